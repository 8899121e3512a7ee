"""What earlier releases stored still opens. The folders were made from the README's example."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from monoseme import Tagger
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.stored import SCHEMA, Lexicon
from monoseme.senses.audit.store import read_audit
from monoseme.text.tokenizer import keyword_keys
from support.builds import stored_features

V1, V2 = Path(__file__).with_name("v1"), Path(__file__).with_name("v2")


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
    lexicon = lexicon.filter(pc.invert(lexicon["rejected"])).select(SCHEMA.names)
    assert lexicon.to_pylist() == Lexicon.load(str(V1 / f"by-{name}.parquet")).table.to_pylist()


def test_an_audit():
    assert read_audit(str(V1), ["nokia"])["dominant_share"].to_pylist() == [1]


def test_counts_of_tokenizer_1_lose_only_the_words_that_it_read_with_their_markdown(tmp_path):
    old = pq.read_table(V1 / "features" / "part-00000.parquet")
    nokia, added = old.filter(pc.field("keyword") == "nokia"), ["_nokia_", "__", "new nokia_", "nokia_'s", "nokia_n9"]
    rows = [nokia.set_column(0, "keyword", pa.array([keyword])) for keyword in added]
    shutil.copytree(V1, tmp_path, dirs_exist_ok=True)
    pq.write_table(pa.concat_tables([old, *rows]), tmp_path / "features" / "part-00000.parquet")
    (features,) = Build.open(str(tmp_path)).features()
    assert features["keyword"].to_pylist() == [*old["keyword"].to_pylist(), "nokia_n9"]
    assert len(set(keyword_keys(features["keyword"]))) == len(features)


def test_every_keyword_of_a_lexicon_still_tags_itself_and_no_other(tmp_path):
    old = pq.read_table(V1 / "lexicon.parquet")
    added = [{"keyword": keyword, "score": 0.9, "unambiguous": True} for keyword in ("_apple_", "sa'd", "نوكياn9")]
    table = pa.concat_tables([old, pa.Table.from_pylist(added, old.schema)])
    pq.write_table(table, tmp_path / "lexicon.parquet")
    tagger, keywords = Tagger.load(tmp_path), table.filter(table["unambiguous"])["keyword"]
    assert tagger.tag_batch(keywords).flatten().field("keyword").to_pylist() == keywords.to_pylist()
    assert tagger.tag("an apple") == []


def test_a_build_of_format_2_with_its_entities():
    assert len(stored_features(V2)) == Build.open(str(V2)).manifest["keywords"] == 181
    tagger = Tagger.load(V2)
    assert [tag.keyword for tag in tagger.tag("an apple for Lionel Messi")] == ["lionel messi"]
    assert [(entity.name, entity.type) for entity in tagger.link("my new Nokia")] == [("Nokia", "organization")]
