import json
import pickle
import random
from collections import deque
from importlib.resources import files

import jsonschema
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.cli import main
from monoseme.lexicon.stored import Lexicon, write_lexicon
from monoseme.tagging.discovery import DIGEST_ROWS, Discovery
from monoseme.tagging.discovery.candidates import Mark, candidates
from monoseme.tagging.tagger import Tagger


@pytest.fixture(scope="module")
def lexicon(tmp_path_factory):
    rows = [("tarvo quillen", True, 50), ("velmira tosk", False, 50), ("orsolo brandvik", False, 2)]
    table = pa.Table.from_pylist(
        [
            {"keyword": keyword, "score": float(yes), "unambiguous": yes, "rejected": not yes, "docs": docs}
            | {"entity": "Tarvo Quillen (writer)" if yes else None}
            for keyword, yes, docs in rows
        ]
    )
    write_lexicon(table, path := str(tmp_path_factory.mktemp("lexicon") / "base.parquet"), {"classifier": "learned"})
    return path


def found(lexicon, texts, authors=None, **options):
    discovery = Discovery(lexicon, **options)
    layer = discovery.find([discovery.gather(texts, authors or [None] * len(texts))])
    return {row["keyword"]: row["entity"] for row in layer.to_pylist()}


def write_posts(path, texts):
    path.write_text("".join(json.dumps({"text": text, "author": f"by {text}"}) + "\n" for text in texts))
    return str(path)


def test_a_name_is_found_and_its_parts_and_ordinary_words_are_not(lexicon, chatter):
    texts = [*chatter("Marit Okonjek", 12), *chatter("Good Morning", 12), *chatter("zorping", 12)]
    assert found(lexicon, texts) == {"marit okonjek": "Marit Okonjek"}


def test_what_the_lexicon_has_judged_is_not_new_unless_it_was_too_rare(lexicon, chatter, tmp_path):
    names = ("Tarvo Quillen", "Velmira Tosk", "Orsolo Brandvik", "Marit Okonjek")
    (block := tmp_path / "block.txt").write_text("marit okonjek\n")
    assert list(found(lexicon, [text for name in names for text in chatter(name, 12)], block=block)) == [
        "orsolo brandvik"
    ]


def test_copies_one_account_or_a_few_friends_make_no_name(lexicon, chatter):
    assert not found(lexicon, chatter("Marit Okonjek", 40), ["one"] * 40)
    assert not found(lexicon, chatter("Marit Okonjek", 4), list("abcd"))
    copies = [f"{chatter('Marit Okonjek', 1)[0]} {i}" for i in range(40)]
    assert not found(lexicon, copies, [f"bot{i}" for i in range(40)])


def test_a_name_that_can_be_no_persons_needs_fewer_voices(lexicon, chatter):
    assert list(found(lexicon, chatter("NovaKite", 4))) == ["novakite"]
    assert not found(lexicon, chatter("NovaKite", 4), min_voices=10)


def test_a_brand_that_is_only_in_listings_makes_no_name(lexicon, chatter):
    assert not found(lexicon, [f"GorvaHome {text.title()}" for text in chatter("", 40)])


def test_spellings_hashtags_and_surnames_share_an_entity(lexicon, chatter):
    uses = {"NovaKite": 14, "Nova Kite": 3, "#novakite": 2, "Marit Okonjek": 9, "Okonjek": 5}
    uses |= {"Tarvo Quillen": 9, "Quillen": 5}
    assert found(lexicon, [text for name, count in uses.items() for text in chatter(name, count)]) == {
        "novakite": "NovaKite",
        "nova kite": "NovaKite",
        "marit okonjek": "Marit Okonjek",
        "okonjek": "Marit Okonjek",
        "quillen": "Tarvo Quillen (writer)",
    }


def test_a_post_in_another_language_has_no_candidates():
    assert not candidates(["Gestern wurde mein Fahrradschloss wieder nicht richtig geöffnet, leider"], [None])


PIECES = st.sampled_from([*"aZé9 #@.-'\n🎉", "Zorp", " Zorp", " of ", " Water"])


@given(st.lists(st.lists(PIECES, max_size=12).map("".join) | st.none(), max_size=5))
def test_candidates_are_pieces_of_their_own_posts_whatever_the_batch(texts):
    rows = candidates(texts, [None] * len(texts)).to_pylist()
    apart = [(text, row) for text in texts for row in candidates([text], [None]).to_pylist()]
    assert sorted(map(repr, rows)) == sorted(repr(row) for _, row in apart)
    for text, row in apart:
        assert row["name"] in text
        assert bool(row["full_name"]) <= bool(row["marks"] & Mark.FOLLOWS)


def test_a_stream_adds_up_windows_and_lets_a_name_expire(lexicon, chatter):
    discovery = pickle.loads(pickle.dumps(Discovery(lexicon, history=2)))
    digests, current = deque(maxlen=discovery.history + 1), []
    for window, uses in enumerate([3, 3, 0, 0]):
        texts = [*chatter("Marit Okonjek", uses, window), *chatter("Tarvo Quillen", 5, window)]
        digests.append(discovery.digest(discovery.gather(texts, [None] * len(texts))))
        current.append(discovery.records(discovery.find(digests)))
    assert [[name["posts"] for name in names] for names in current] == [[], [6], [6], []]
    record = {"id": "1", "start": "", "end": "", "posts": 8, "names": current[1]}
    jsonschema.validate(record, json.loads((files("monoseme") / "schemas/discovery.v1.json").read_text()))


def test_a_digest_is_bounded_and_keeps_the_most_used(lexicon, chatter):
    rng = random.Random(0)
    texts = [chatter(f"Z{''.join(rng.choices('bdgkvz', k=8))}", 1)[0] for _ in range(6000)]
    texts += chatter("Marit Okonjek", 9)
    discovery = Discovery(lexicon)
    digest = discovery.digest(discovery.gather(texts, [None] * len(texts)))
    assert len(digest.rows) <= DIGEST_ROWS
    assert discovery.find([digest])["keyword"].to_pylist() == ["marit okonjek"]


def test_the_command_writes_the_same_layer_however_posts_are_split(lexicon, chatter, tmp_path, capsys):
    texts = [*chatter("Marit Okonjek", 12), *chatter("NovaKite", 300), *chatter("today", 20)]
    whole = write_posts(tmp_path / "all.jsonl", texts)
    parts = [write_posts(tmp_path / f"part{i}.jsonl", texts[i::3][::-1]) for i in range(3)]
    layer, written = tmp_path / "new.parquet", []
    for inputs in ([whole], parts):
        assert main(["discover", "--input", *inputs, "--lexicon", lexicon, "--output", str(layer)]) == 0
        written.append(layer.read_bytes())
    assert written[0] == written[1]
    assert "2 new names" in capsys.readouterr().err
    assert pq.read_table(layer).to_pylist()[0] | {"score": 1} == {
        "keyword": "marit okonjek",
        "score": 1,
        "unambiguous": True,
        "docs": 12,
        "entity": "Marit Okonjek",
        "distinct_posts": 12,
        "alone_share": 1,
        "small_share": 0,
        "hashtag_share": 0,
    }
    tags = Tagger(Lexicon.load([lexicon, layer])).tag("Tarvo Quillen on #MaritOkonjek")
    assert [tag.keyword for tag in tags] == ["tarvo quillen", "marit okonjek"]


def test_a_feed_with_no_new_name_gives_an_empty_layer_that_loads(lexicon, tmp_path):
    posts, layer = write_posts(tmp_path / "posts.jsonl", ["nothing new", "🎉"]), str(tmp_path / "new.parquet")
    assert main(["discover", "--input", posts, "--lexicon", lexicon, "--output", layer]) == 0
    assert Lexicon.load([lexicon, layer]).table["keyword"].to_pylist() == ["tarvo quillen"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--output", "{lexicon}"], "base.parquet"),
        (["--output", "{folder}/new.txt"], ".parquet"),
        (["--output", "{folder}/new.parquet", "--min-voices", "1"], "voices"),
        (["--output", "{folder}/new.parquet", "--lexicon", "{folder}/missing"], "no lexicon"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(lexicon, tmp_path, capsys, flags, complaint):
    posts = write_posts(tmp_path / "posts.jsonl", ["hello"])
    assert main(["discover", "--input", posts, *(f.format(lexicon=lexicon, folder=tmp_path) for f in flags)]) == 2
    assert complaint in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["posts.jsonl"]
