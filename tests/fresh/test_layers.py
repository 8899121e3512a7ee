import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.lexicon.layers import Layer, overlay
from monoseme.lexicon.stored import SHIPPED, Lexicon, completed, files_of, write_lexicon
from monoseme.tagging.reloading import Reloading
from monoseme.tagging.sources import TaggerSource
from monoseme.tagging.tagger import Tagger


def verdicts(**rows):
    """Each row is a verdict (yes, shield or no), its support, and perhaps an entity."""
    return pa.Table.from_pylist(
        [
            {
                "keyword": name.replace("_", " "),
                "score": 0.7 if verdict == "yes" else 0.2,
                "unambiguous": verdict == "yes",
                "rejected": verdict == "no",
                "docs": docs,
                "entity": entity[0] if entity else None,
            }
            for name, (verdict, docs, *entity) in rows.items()
        ]
    )


def built(path, **rows):
    write_lexicon(verdicts(**rows), str(path), {"classifier": "learned"})
    return path


def listed(path, *keywords):
    path.write_text("".join(f"{keyword}\n" for keyword in keywords))
    return path


def tags(lexicon, text, min_score=None):
    return [tag.keyword for tag in Tagger(lexicon, min_score).tag(text)]


@pytest.fixture
def big(tmp_path):
    rows = {"georgia": ("no", 900), "london": ("yes", 800, "London"), "jack_london": ("shield", 40), "zed": ("no", 3)}
    return built(tmp_path / "big" / "lexicon.parquet", **rows)


def test_a_small_layer_adds_names_and_overrules_only_weaker_verdicts(big, tmp_path):
    small = built(tmp_path / "small.parquet", georgia=("yes", 9), london=("no", 5), zed=("yes", 30), kopi=("yes", 4))
    for order in ([big, small], [small, big]):
        assert tags(Lexicon.load(order), "Georgia, London, Zed, Kopi") == ["london", "zed", "kopi"]


def test_a_list_overrules_any_verdict_and_a_lexicon_without_support_overrules_none(big, tmp_path):
    assert tags(Lexicon.load([big, listed(tmp_path / "mine.txt", "georgia")]), "Georgia") == ["georgia"]
    old = built(tmp_path / "old.parquet", georgia=("yes", None), kopi=("yes", None))
    assert tags(Lexicon.load([big, old]), "Georgia, Kopi") == ["kopi"]


def test_rejected_keywords_shield_nothing(tmp_path):
    path = built(tmp_path / "lexicon.parquet", london=("yes", 9), in_london=("no", 9))
    assert tags(Lexicon.load(path), "in London") == ["london"]
    assert Lexicon.load(path, rejected=True).table["keyword"].to_pylist() == ["london", "in london"]
    assert pq.ParquetFile(path).num_row_groups == 2


def test_allow_beats_shields_and_the_least_score_and_block_beats_allow(big, tmp_path):
    allow = listed(tmp_path / "allow.txt", "Jack London", "LONDON", "Georgia")
    lexicon = Lexicon.load(big, allow=allow, block=[listed(tmp_path / "block.txt", "georgia")])
    assert tags(lexicon, "Jack London in London, Georgia", min_score=0.99) == ["jack london", "london"]
    assert lexicon.blocked == ("georgia",)
    assert {row["keyword"]: row["entity"] for row in lexicon.table.to_pylist()}["london"] == "London"


def test_a_blocked_keyword_is_not_tagged_as_a_hashtag_either(big):
    assert tags(Lexicon.of(["new york"]).blocking(["New York"]), "#NewYork New York") == []


def test_a_sign_makes_another_keyword():
    assert tags(Lexicon.of(["dal", "$DAL"]).blocking(["dal"]), "dal and $DAL") == ["$DAL"]


def test_a_list_in_another_language_is_tagged_over_the_english_lexicon(tmp_path):
    lexicon = Lexicon.load(["english", listed(tmp_path / "mine.txt", "feijoada")]).allowing(["eu"])
    assert tags(lexicon, "eu não sei se a feijoada que você fez ontem estava boa") == ["feijoada"]


def test_an_entry_that_can_never_match_is_named(big, tmp_path, caplog):
    Lexicon.load(big, allow=listed(tmp_path / "allow.txt", "kopi", "!!!"))
    assert "'!!!'" in caplog.text


def test_the_version_names_the_layers_and_lists(big, tmp_path):
    some, none = listed(tmp_path / "some.txt", "kopi"), listed(tmp_path / "none.txt")
    loaded = [Lexicon.load(big), Lexicon.load([big, some]), Lexicon.load(big, some), Lexicon.load(big, block=some)]
    assert len({lexicon.version for lexicon in loaded}) == 4
    assert Lexicon.load(big, block=none).version == loaded[0].version


def test_english_is_the_shipped_lexicon_unless_the_user_has_one(tmp_path, monkeypatch):
    assert files_of("english")[0].startswith(SHIPPED)
    built(tmp_path / "english" / "lexicon.parquet", kopi=("yes", 2))
    monkeypatch.chdir(tmp_path)
    assert Lexicon.load("english").table["keyword"].to_pylist() == ["kopi"]


def test_entities_are_found_beside_a_builds_own_lexicon(big):
    (entities := big.with_name("entities.parquet")).touch()
    other = built(big.with_name("other.parquet"), kopi=("yes", 2))
    assert Lexicon.load([big.parent, other]).entity_files == (str(entities),)
    assert Lexicon.load(other).entity_files == ()


VERDICTS = st.tuples(st.sampled_from(["yes", "shield", "no"]), st.none() | st.integers(1, 3))
ROWS = st.dictionaries(st.sampled_from("abcde"), VERDICTS, min_size=1)


@given(ROWS, ROWS, st.booleans())
def test_overlay_agrees_with_a_plain_version(below, above, classified):
    expected, unsupported = dict(below), classified and all(docs is None for _, docs in above.values())
    for name, (verdict, docs) in above.items():
        rival, rival_docs = below.get(name, (None, None))
        if rival is None or (verdict, rival) == ("shield", "no"):
            wins = True
        elif rival_docs is None:
            wins = verdict != "no"
        else:
            wins = not unsupported if docs is None else docs >= rival_docs
        expected[name] = (verdict, docs) if wins else below[name]
    found = overlay(completed(verdicts(**below)), Layer(completed(verdicts(**above)), classified))
    assert found.sort_by("keyword").equals(completed(verdicts(**expected)).sort_by("keyword"))


def eventually(reloading, done):
    deadline = time.monotonic() + 20
    while not done(reloading.current()):
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_tagger_follows_its_lists(big, tmp_path):
    allow, block = listed(tmp_path / "allow.txt"), listed(tmp_path / "block.txt")
    reloading = TaggerSource([str(big)], allow=[str(allow)], block=[str(block)], reload_seconds=0.001).open()
    first = reloading.version
    listed(allow, "kopi")
    listed(block, "london")
    eventually(reloading, lambda tagger: [tag.keyword for tag in tagger.tag("Kopi in London")] == ["kopi"])
    assert reloading.version != first


def test_a_file_that_cannot_be_loaded_leaves_the_last_one_in_use(tmp_path):
    path = listed(tmp_path / "number", "1")
    reloading = Reloading(lambda: int(path.read_text()), lambda: [str(path)], 0.001, "number")
    assert 0 <= reloading.age < 60
    listed(path, "one")
    eventually(reloading, lambda number: reloading.trouble)
    assert reloading.current() == 1
    listed(path, "22")
    eventually(reloading, lambda number: number == 22 and not reloading.trouble)
    assert reloading.reloads == 1
