import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import SkipTestWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils import estimator_checks

from monoseme import ContextDiscriminator
from monoseme.core.errors import InputError
from monoseme.senses.criteria import CRITERIA
from support.contexts import make_contexts

TEXTS, TOPICS = make_contexts({"code": 50, "island": 30, "fruit": 20})


def test_scikit_learns_checks_for_text_input():
    with pytest.warns(SkipTestWarning, match="requires input"):  # The others feed it numbers.
        results = estimator_checks.check_estimator(ContextDiscriminator())
    assert {result["status"] for result in results} == {"passed"}


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
    ],
)
def test_scikit_learns_checks_that_need_no_data(check):
    check("ContextDiscriminator", ContextDiscriminator())


def test_the_default_finds_the_senses_and_labels_them():
    found = ContextDiscriminator(target="java").fit(TEXTS)
    assert found.labels_.tolist() == [["code", "island", "fruit"].index(topic) for topic in TOPICS]
    island = found.cluster_labels_[1]
    assert {TOPICS[row] for row in island.typical} == {"island"}
    for phrase in [*island.words, *island.discriminating]:
        assert {topic for text, topic in zip(TEXTS, TOPICS, strict=True) if phrase in text} == {"island"}


def test_the_default_can_answer_one():
    assert ContextDiscriminator(target="java").fit(make_contexts({"code": 100})[0]).n_clusters_ == 1


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "senseclusters"},
        *({"representation": name, "svd": svd} for name in ("first-order", "second-order", "lsa") for svd in (0, 10)),
        {"features": "co-occurrences", "window": 4, "association": "log-likelihood", "representation": "second-order"},
        {"features": "target-co-occurrences", "window": 6},
        {"feature_texts": make_contexts({"code": 30, "island": 30, "fruit": 30}, seed=1)[0], "stop_words": "auto"},
        *({"clustering": how, "criterion": c} for how in ("bisections", "direct", "agglomerative") for c in CRITERIA),
    ],
    ids=lambda options: str(options)[:60],
)
def test_every_method_separates_plain_topics(options):
    labels = ContextDiscriminator(3, target="java", **options).fit_predict(TEXTS)
    assert adjusted_rand_score(TOPICS, labels) > 0.85


def test_a_seed_repeats_through_cloning_and_pickling():
    first = ContextDiscriminator(7, preset="senseclusters", random_state=5).fit(TEXTS)
    again = pickle.loads(pickle.dumps(clone(first))).fit(pd.Series(TEXTS))
    np.testing.assert_array_equal(first.labels_, again.labels_)


@pytest.mark.parametrize("preset", ["default", "senseclusters"])
def test_degenerate_contexts_get_a_sensible_answer(preset):
    discriminator = ContextDiscriminator(preset=preset)
    assert discriminator.fit_predict(["one context"]).tolist() == [0]
    assert discriminator.fit_predict(["the same text"] * 9).tolist() == [0] * 9
    assert discriminator.fit_predict([*TEXTS, "", "?!", None])[-3:].tolist() == [-1] * 3


@pytest.mark.parametrize(
    ("options", "contexts", "message"),
    [
        ({}, [], "no context"),
        ({}, "one string", "expected a list"),
        ({}, ["?", "!"], "no context has a feature"),
        ({}, [("short", 2, 9)], "head cannot span"),
        ({"target": "python"}, TEXTS, "no context holds the target"),
        ({"n_clusters": 5}, TEXTS[:3], "5 clusters were asked of 3"),
        ({"criterion": "i3"}, TEXTS, "must be one of i1"),
        ({"features": "target-co-occurrences"}, TEXTS, "need a head word"),
    ],
)
def test_what_cannot_be_clustered_gets_a_message(options, contexts, message):
    with pytest.raises(InputError, match=message):
        ContextDiscriminator(**options).fit(contexts)


@pytest.mark.parametrize("options", [{}, {"svd": 20}])
def test_lsa_finds_clear_senses_under_words_that_all_contexts_share(options):
    texts = [f"Officials said on Monday that {text}, according to a report." for text in TEXTS]
    found = ContextDiscriminator(target="java", representation="lsa", **options).fit(texts)
    assert found.n_clusters_ == 3
    assert adjusted_rand_score(TOPICS, found.labels_) > 0.9


def test_what_is_guessed_is_noted_and_an_idle_option_is_named(caplog):
    foreign = [" ".join(f"{word}xq" for word in text.split()) for text in TEXTS]
    found = ContextDiscriminator(3, scope=5, max_clusters=4, criterion="h2").fit(foreign)
    assert [note.split()[:3] for note in found.notes_] == [["scope", "has", "no"], ["the", "word", "vectors"]]
    assert [message.split()[0] for message in caplog.messages] == ["max_clusters", "criterion"]
