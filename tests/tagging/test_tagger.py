import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme import Tagger
from monoseme.core.errors import InputError
from monoseme.lexicon.stored import Lexicon, write_lexicon
from monoseme.tagging.matching import SHORT_BYTES
from monoseme.tagging.packing import PackedLexicon
from monoseme.text import flags
from support import plain_tokenizer

WORDS = ["new", "New", "york", "YORK", "city", "Café", "cafe", "東京", "Bob's", "bob"]
GAPS = [" ", "  ", "-", ", ", ". ", "\n", "\n\n", "\u00a0", " 🎉 "]
texts = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)).map("".join), max_size=10).map("".join)
keywords = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join), min_size=1, max_size=6)


def plain_spans(entries, text):
    spellings = {tuple(word.folded for word in plain_tokenizer.tokenize(entry)) for entry in entries}
    words, spans, first = plain_tokenizer.tokenize(text), [], 0
    while first < len(words):
        ends = [
            end
            for end in range(first + 1, len(words) + 1)
            if tuple(word.folded for word in words[first:end]) in spellings
            and not any(word.flags & flags.BREAK for word in words[first + 1 : end])
        ]
        spans += [(words[first].start, words[ends[-1] - 1].end)] if ends else []
        first = max(ends, default=first + 1)
    return spans


def lexicon_of(**entries):
    rows = [{"keyword": key.replace("_", " "), "score": abs(s), "unambiguous": s > 0} for key, s in entries.items()]
    return pa.Table.from_pylist(rows)


@given(keywords, st.lists(texts, max_size=4))
def test_agrees_with_the_plain_matcher(entries, batch):
    tagger = Tagger.from_keywords(entries)
    for text, tags in zip(batch, tagger.tag_batch(batch).to_pylist(), strict=True):
        assert [(tag["start"], tag["end"]) for tag in tags] == plain_spans(entries, text)
        assert [tag._asdict() for tag in tagger.tag(text)] == tags


@given(st.lists(st.text(max_size=8), max_size=5), st.text(st.characters() | st.sampled_from("#@ &;"), max_size=30))
def test_any_keywords_and_text_give_ordered_spans(entries, text):
    text += " ".join(entries)
    places = [0, *(at for tag in Tagger.from_keywords(entries).tag(text) for at in (tag.start, tag.end)), len(text)]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("keyword", "text", "found"),
    [
        ("nokia", "İİ 𝐍𝐨𝐤𝐢𝐚!", ["𝐍𝐨𝐤𝐢𝐚"]),
        ("nokia", "Nokias, unnokia", []),
        ("nokia", "Nokia’s phone", ["Nokia"]),
        ("mcdonald's", "at McDonald’s", ["McDonald’s"]),
        ("at&t", "AT&amp;T", ["AT&amp;T"]),
        ("nokia", "@nokia nokia@example.com http://example.com/nokia www.nokia.com", []),
        ("justin bieber", "#JustinBieber #justinbieber #JustinBieberFans", ["JustinBieber", "justinbieber"]),
        ("justin bieber", "Justin, Bieber. Justin\n\nBieber Justin-Bieber", ["Justin-Bieber"]),
        ("iphone", "新しいiPhoneを買った", ["iPhone"]),
        ("st louis", "in St. Louis", ["St. Louis"]),
    ],
)
def test_matching_rules(keyword, text, found):
    assert [text[tag.start : tag.end] for tag in Tagger.from_keywords([keyword]).tag(text)] == found


def test_utf16_offsets_and_arrow_input():
    tagger = Tagger.from_keywords(["oslo"])
    assert tagger.tag("🎉 Oslo", utf16=True)[0][1:3] == (3, 7)
    sliced = pa.chunked_array([["Oslo", None], ["no", "to Oslo"]])[1:]
    assert [len(tags) for tags in tagger.tag_batch(sliced)] == [0, 0, 1]


GAPPED = ["to Oslo", None, "no", "🎉 Oslo"]
COLUMNS = {
    "a list with NaN": lambda: [np.nan if text is None else text for text in GAPPED],
    "NumPy": lambda: np.array(GAPPED, object),
    "pandas": lambda: pd.Series(GAPPED, index=[9, 7, 5, 3]),
    "pandas objects": lambda: pd.Series([pd.NA if text is None else text for text in GAPPED], dtype=object),
    "pandas strings": lambda: pd.Series(GAPPED, dtype="string[python]"),
    "pandas categories": lambda: pd.Series(GAPPED, dtype="category"),
    "a pandas index": lambda: pd.Index(GAPPED),
    "Polars": lambda: pl.concat([pl.Series(GAPPED[:1]), pl.Series(GAPPED[1:])], rechunk=False),
    "Polars categories": lambda: pl.Series(GAPPED, dtype=pl.Categorical),
    "Arrow views": lambda: pa.array(GAPPED, pa.string_view()),
    "an Arrow dictionary": lambda: pa.array(GAPPED).dictionary_encode(),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_with_gaps_is_tagged(name):
    tagged = Tagger.from_keywords(["oslo"]).tag_batch(COLUMNS[name]()).to_pylist()
    assert [[tag["start"] for tag in tags] for tags in tagged] == [[3], [], [], [2]]


def test_what_is_all_gaps_has_no_tags_and_what_is_no_text_is_refused():
    tagger = Tagger.from_keywords(["oslo"])
    for column in (pd.Series([np.nan]), pl.Series([None]), pa.nulls(1)):
        assert tagger.tag_batch(column).to_pylist() == [[]]
    assert tagger.tag(None) == tagger.tag(np.nan) == tagger.tag(pd.NA) == []
    for wrong in (
        "Oslo",
        ["Oslo", 7],
        pd.DataFrame({"text": GAPPED}),
        pl.DataFrame({"a": GAPPED}),
        pa.table({"a": [1]}),
    ):
        with pytest.raises(TypeError, match="expected"):
            tagger.tag_batch(wrong)


def test_threads_share_a_tagger_for_texts_of_any_length():
    tagger, counts = Tagger.from_keywords(["a"]), [1, 7, SHORT_BYTES // 2, SHORT_BYTES // 2 + 1] * 8
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda count: tagger.tag("a " * count), counts))
    assert [[tag.start for tag in tags] for tags in found] == [list(range(0, 2 * count, 2)) for count in counts]


@pytest.mark.parametrize(
    "lexicon",
    [Lexicon.load, lambda: Lexicon.load().allowing(["Zorblat"]).blocking(["Netflix"]), lambda: Lexicon.of(["Zorblat"])],
)
def test_a_pickled_tagger_is_small_and_tags_alike(lexicon):
    tagger, text = Tagger(lexicon(), 0.9), "Zorblat, Netflix and Lionel Messi"
    assert tagger.tag(text)
    sent = pickle.dumps(tagger)
    assert len(sent) < 20_000
    received = pickle.loads(sent)
    assert (received.lexicon, received.min_score, received.tag(text)) == (tagger.lexicon, 0.9, tagger.tag(text))


def test_a_pickle_of_another_shipped_lexicon_is_refused():
    with pytest.raises(InputError, match="same release"):
        replace(PackedLexicon.of(Lexicon.load()), shipped_version="other").unpacked()


def test_a_longer_name_shields_its_words_and_min_score_drops_weak_keywords():
    lexicon = Lexicon(lexicon_of(london=0.7, jack_london=-0.3, nokia=0.9), "test")
    text = "Jack London took a Nokia to London"
    assert [tag.keyword for tag in Tagger(lexicon).tag(text)] == ["nokia", "london"]
    assert [tag.keyword for tag in Tagger(lexicon, min_score=0.8).tag(text)] == ["nokia"]


@pytest.mark.parametrize("content", ["Oslo\r\n\r\nNew York\r\n", "Keyword;Note\nOslo;a\nNew York;b\n"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_or_table_of_keywords_is_a_lexicon(tmp_path, content, encoding):
    (tmp_path / "list.txt").write_bytes(content.encode(encoding))
    assert Lexicon.load(str(tmp_path / "list.txt")).table["keyword"].to_pylist() == ["Oslo", "New York"]


def test_a_damaged_or_foreign_lexicon_is_refused(tmp_path):
    path = tmp_path / "lexicon.parquet"
    write_lexicon(lexicon_of(oslo=1.0), str(path), {})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        Tagger.load(path)
    pq.write_table(lexicon_of(oslo=1.0).replace_schema_metadata({"tokenizer_version": "99"}), path)
    with pytest.raises(InputError, match="tokenizer version 99"):
        Tagger.load(path)
    pq.write_table(lexicon_of(oslo=1.0).drop_columns("score"), path)
    with pytest.raises(InputError, match="no 'score' column"):
        Tagger.load(path)
