"""Tags settle the senses of the words near them, and nothing else does."""

import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme import Tagger
from monoseme.cli import main
from monoseme.senses.audit.store import read_audit
from monoseme.tagging.beacons import Beacons
from support.streams import conforms, read_folder

LEXICON = ["lionel messi", "microsoft", "bali", "java sea", "xyzzy"]
TAGGER = Tagger.from_keywords(LEXICON)


@pytest.fixture(scope="module")
def beacons(audited):
    return Beacons(str(audited / "audit"))


def settle(beacons, texts, utf16=False):
    return beacons.settle(texts, TAGGER, utf16)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What a goal by Lionel Messi", [("goal", "lionel messi", "football")]),  # An audited beacon,
        ("Microsoft backs #Java", [("java", "microsoft", "code")]),  # and those known by their own words.
        ("Xyzzy flew from Bali to Java", [("java", "bali", "island")]),
        ("The striker scored a goal", []),  # No beacon.
        ("Xyzzy the striker scored a goal", []),  # One that says nothing.
        ("Lionel Messi likes Java", []),  # One that fits no sense.
        ("Bali lies by the Java Sea", []),  # A part of a name.
        ("Lionel Messi" + " and so on" * 30 + " goal", []),  # Too far.
    ],
)
def test_senses(beacons, text, expected):
    def topic(sense):
        return read_audit(beacons.folder, [sense.word])["examples"][0][sense.sense][0]["url"].as_py().split("/")[3]

    assert [(sense.word, sense.beacon, topic(sense)) for sense in settle(beacons, [text])[0]] == expected


WORDS = st.sampled_from([*LEXICON, "goal", "Java", "apple", "😀", "scored", ".", "so " * 50])


@given(st.lists(st.lists(WORDS, max_size=12).map(" ".join), max_size=8))
def test_a_post_is_settled_the_same_in_any_batch_and_in_either_unit(beacons, texts):
    together = settle(beacons, texts, utf16=True)
    for text, wide in zip(texts, together, strict=True):
        (alone,) = settle(beacons, [text])
        assert [(s.word, s.sense, s.beacon) for s in wide] == [(s.word, s.sense, s.beacon) for s in alone]
        for one, other in zip(alone, wide, strict=True):
            units = text.encode("utf-16-le")[2 * other.start : 2 * other.end]
            assert text[one.start : one.end].lower() == units.decode("utf-16-le").lower() == one.word
            assert 0.5 <= one.confidence <= 1


def test_workers_get_the_folder_and_not_its_content(beacons):
    sent, texts = pickle.dumps(beacons), ["Lionel Messi goal"]
    assert len(sent) < 500
    assert settle(pickle.loads(sent), texts) == settle(beacons, texts) != [[]]


def test_tag_and_stream_add_the_same_field(audited, monoseme, tmp_path):
    (tmp_path / "lexicon.txt").write_text("\n".join(LEXICON))
    (tmp_path / "posts.jsonl").write_text('{"text": "Lionel Messi, goal!"}\n{"text": "goal"}\n')
    options = ["--input", tmp_path / "posts.jsonl", "--lexicon", tmp_path / "lexicon.txt", "--audit", audited / "audit"]
    first, second = records = list(map(json.loads, monoseme("tag", *options).stdout.splitlines()))
    assert [(sense["start"], sense["beacon"]) for sense in first["senses"]] == [(14, "lionel messi")]
    assert second["senses"] == []
    assert conforms(first, "post.v1")
    assert main(["stream", *map(str, [*options, "--output", tmp_path / "out", "--dead-letter", tmp_path / "x"])]) == 0
    assert read_folder(tmp_path / "out") == records


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--audit", "."], "not the output of 'monoseme audit'"),
        (["--audit", ".", "--min-confidence", "50"], "between 0 and 1"),
        (["--min-confidence", "0.5"], "needs --audit"),
    ],
)
def test_bad_options(capsys, options, message):
    assert main(["tag", "goal", *options]) == 2
    assert message in capsys.readouterr().err


def test_an_audit_without_senses_settles_nothing(audited, tmp_path):
    (tmp_path / "keywords.txt").write_text("nowhere")
    options = ["--crawl", audited / "crawl.jsonl", "--keywords", tmp_path / "keywords.txt", "--output", tmp_path]
    assert main(["audit", *map(str, options)]) == 0
    assert settle(Beacons(str(tmp_path)), ["Lionel Messi goal", ""]) == [[], []]
