"""What earlier releases stored still opens. The folders were made from the README's example."""

from pathlib import Path

import pytest

from monoseme import Tagger
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.stored import Lexicon
from monoseme.senses.audit.store import read_audit
from support.builds import stored_features

V1 = Path(__file__).with_name("v1")


def test_features_and_their_lexicon():
    features = stored_features(V1)
    assert len(features) == Build.open(str(V1)).manifest["keywords"] == 181
    assert features["nokia"]["cfr"] == 1
    assert [tag.keyword for tag in Tagger.load(V1).tag("an apple for Lionel Messi")] == ["lionel messi"]


@pytest.mark.parametrize("name", ["learned", "svm"])
def test_a_model_gives_the_lexicon_that_it_gave(name):
    build, policy = Build.open(str(V1)), Policy(str(V1 / f"{name}.json"))
    (features,) = build.features()
    lexicon = policy.lexicon(policy.entries(features, build.totals)).sort_by("keyword")
    assert lexicon.to_pylist() == Lexicon.load(str(V1 / f"by-{name}.parquet")).table.to_pylist()


def test_an_audit():
    assert read_audit(str(V1), ["nokia"])["dominant_share"].to_pylist() == [1]
