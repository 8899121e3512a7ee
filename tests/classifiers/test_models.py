import json
import pickle

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC

from monoseme.core.errors import InputError
from monoseme.lexicon.classifiers import catalogue
from monoseme.lexicon.classifiers.auxiliary import auxiliary_scores
from monoseme.lexicon.classifiers.catalogue import load_trained
from monoseme.lexicon.classifiers.labels import read_labels
from monoseme.lexicon.classifiers.model import SHIPPED, Model
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.classifiers.scaling import Scaling
from monoseme.lexicon.classifiers.svm import METRICS, Svm
from monoseme.lexicon.counting.features import Totals
from monoseme.lexicon.training import boosting, sklearn_trees, svm
from monoseme.lexicon.training.examples import Examples
from monoseme.lexicon.training.sklearn_trees import as_trees
from monoseme.lexicon.training.validation import folds_of
from support.builds import count


def examples(seed, size=300, width=5):
    """Two views of each keyword. The label follows from two inputs and from searches, and not from senses."""
    rng = np.random.default_rng(seed)
    inputs, searches = rng.normal(size=(size, width)).astype(np.float32), rng.normal(size=size)
    labels = inputs[:, 0] + inputs[:, 1] ** 2 + searches > 1
    keys, zeros = rng.permutation(size).astype(np.uint64), np.zeros(size, np.int64)
    return Examples.joined([Examples(keys, zeros + view, labels, zeros, inputs, searches, zeros) for view in (0, 1)])


@given(st.integers(0, 100))
@settings(max_examples=4)
def test_stored_trees_decide_as_scikit_learn_does(seed):
    booster, rows = boosting.boost(examples(seed), rounds=15), examples(seed + 1).inputs
    trees = as_trees(booster)
    np.testing.assert_allclose(trees.log_odds(rows), booster.decision_function(rows), atol=1e-3)
    start = trees.values[trees.roots].sum()
    np.testing.assert_allclose(start + trees.contributions(rows).sum(axis=1), trees.log_odds(rows), atol=1e-3)


def test_the_stored_svm_decides_as_scikit_learn_does():
    known = examples(0)
    parameters, _ = svm.fit(known)
    scaling = Scaling(*(np.full(5, value, np.float32) for value in (-9, 9, 0, 1)))
    stored = Svm(Model("svm", list(METRICS), scaling, parameters, {}))
    rows = examples(1).inputs
    found = stored.log_odds(pa.table(dict(zip(METRICS, rows.T, strict=True))), Totals(1))
    machines = [SVC(C=cost, gamma=stored.gamma, class_weight="balanced") for cost in svm.COSTS]
    decisions = [machine.fit(known.inputs, known.labels).decision_function(scaling.apply(rows)) for machine in machines]
    assert min(np.abs(found - decision).max() for decision in decisions) < 0.02


def test_auxiliary_evidence_gets_weight_only_if_it_tells():
    weights = boosting.fit(examples(0))[0]["weights"]
    assert weights["searches"] > 1
    assert weights["senses"] == 0


def test_the_views_of_a_keyword_share_a_fold():
    known = examples(0)
    assert len(set(zip(known.keys, folds_of(known), strict=True))) == len(set(known.keys))


def test_searches_count_by_their_support():
    table = pa.table({"sessions": [0, 1, 10, 1000, 1000], "exact_sessions": [0, 1, 10, 1000, 0]})
    none, one, ten, many, never = auxiliary_scores(table, Totals(1, 5000, name_ser=0.2))["searches"]
    assert never < none == pytest.approx(0)
    assert 0 < one < ten < many


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model["parameters"]["trees"]["lefts"].__setitem__(0, 10**9),
        lambda model: model["parameters"]["trees"]["inputs"].__setitem__(0, 5000),
        lambda model: model["parameters"]["trees"]["roots"].__setitem__(0, -1),
        lambda model: model["parameters"]["trees"]["cuts"].pop(),
        lambda model: model["scaling"]["mean"].pop(),
        lambda model: model["inputs"].__setitem__(0, "no such input"),
        lambda model: model.pop("versions"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    model = json.loads((SHIPPED / "learned.json").read_text())
    damage(model)
    (tmp_path / "model.json").write_text(json.dumps(model))
    with pytest.raises(InputError, match="damaged"):
        load_trained(str(tmp_path / "model.json")).judge(count(["so Nokia", "to Nokia"]), Totals(2))


def test_labels_as_people_save_them(tmp_path):
    (tmp_path / "a.csv").write_text("My labels\n\nKeyword;Label\nNokia;YES\napple;no\nparis;maybe\nford;yes\nFord;no\n")
    labels = read_labels(str(tmp_path / "a.csv")).to_pydict()
    assert labels == {"keyword": ["Nokia", "apple", "Ford"], "unambiguous": [True, False, False]}
    (tmp_path / "b.csv").write_text("keyword,label\nnokia,perhaps\n")
    with pytest.raises(InputError, match="'nokia' as 'perhaps'"):
        read_labels(str(tmp_path / "b.csv"))


def test_training_falls_back_on_public_trees_if_the_private_ones_move(monkeypatch, request):
    assert sklearn_trees.can_read_histogram_trees()
    request.addfinalizer(sklearn_trees.can_read_histogram_trees.cache_clear)
    sklearn_trees.can_read_histogram_trees.cache_clear()
    monkeypatch.setattr(sklearn_trees, "_private_nodes", lambda booster: booster._no_such_part)
    booster, rows = boosting.boost(examples(0), rounds=15), examples(1).inputs
    assert type(booster).__name__ == "GradientBoostingClassifier"
    np.testing.assert_allclose(as_trees(booster).log_odds(rows), booster.decision_function(rows), atol=1e-3)


def test_a_model_that_is_replaced_is_not_mixed_in(tmp_path):
    path = tmp_path / "model.json"
    path.write_bytes((SHIPPED / "svm.json").read_bytes() + b" ")
    started, waiting = Policy(str(path)), pickle.dumps(Policy(str(path)))
    judge = started.judge
    path.write_bytes((SHIPPED / "learned.json").read_bytes())
    assert started.judge is judge
    catalogue._load.cache_clear()  # As on a worker that starts late.
    with pytest.raises(InputError, match="was replaced"):
        _ = pickle.loads(waiting).judge
    assert Policy(str(path)).judge.model.classifier == "learned"
