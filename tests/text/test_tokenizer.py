from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monoseme.core.arrays import Texts, as_texts, in_chunks
from monoseme.core.hashing import word_hash
from monoseme.text import flags
from monoseme.text.tokenizer import keyword_keys, tokenize
from support import plain_tokenizer

WORDS = [
    "nokia",
    "Nokia",
    "iPhone",
    "NASA",
    "Ünï",
    "İş",
    "e\u0301te",
    "𝐍𝐨𝐤",
    "Łódź",
    "STRAßE",
    "Москва",
    "42",
    "2.0",
    "x_y",
]
WORDS += [
    "東京",
    "서울",
    "U.S.A",
    "AT&T",
    "AT&amp;T",
    "O’Neal",
    "caf&eacute;",
    "St",
    "I",
    "so\u00adft",
    "Bob's",
    "Bob ’s",
]
GAPS = [
    " ",
    "  ",
    "\u00a0",
    "\n",
    "\n\n",
    "-",
    "\u2011",
    " - ",
    ", ",
    ". ",
    "! ",
    " (",
    ") ",
    ' "',
    " #",
    " & ",
    "/",
    "🎉",
]
GAPS += ["&nbsp;", " &lt; ", "' ", " **", "** ", " _", "__ ", " * ", " 1️⃣", " $", "+ "]
WORDS += ["Nokia’ll", "Bob'd", "we're", "I'd", "l'iPhone"]
prose = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)).map("".join), max_size=12).map("".join)
SHAPES = flags.ALL_CAPS | flags.INNER_CAPITAL | flags.NUMBER


def words(text):
    tokens = tokenize([text])
    return [
        word for word, marks in zip(tokens.words().to_pylist(), tokens.flags, strict=True) if not marks & flags.OPAQUE
    ]


@given(st.lists(prose, max_size=4))
@settings(max_examples=300)
def test_agrees_with_the_plain_tokenizer(texts):
    tokens = tokenize(texts)
    folded = tokens.words().to_pylist()
    for text, (first, last) in zip(texts, pairwise(tokens.offsets), strict=True):
        data = text.encode()
        found = [
            (
                folded[t],
                *(len(data[:at].decode()) for at in (tokens.starts[t], tokens.ends[t])),
                int(tokens.flags[t]) & plain_tokenizer.FLAGS,
            )
            for t in range(first, last)
        ]
        assert found == plain_tokenizer.tokenize(text)
    assert list(tokens.hashes) == [word_hash(word) for word in folded]


@given(
    st.lists(
        st.binary(max_size=12) | st.text("aA.:/@-&#;'s+$w9 \n東ﷺ_*lr\ufe0f\u20e3", max_size=16).map(str.encode),
        max_size=8,
    )
)
@settings(max_examples=500)
def test_any_bytes_give_ordered_tokens_inside_their_text(texts):
    bounds = np.cumsum([0, *map(len, texts)])
    tokens = tokenize(Texts(np.frombuffer(b"".join(texts), np.uint8), bounds))
    for text, (first, last) in zip(texts, pairwise(tokens.offsets), strict=True):
        places = [0, *np.column_stack([tokens.starts[first:last], tokens.ends[first:last]]).ravel(), len(text)]
        assert places == sorted(places)
        assert all(tokens.starts[first:last] < tokens.ends[first:last])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see https://example.com/a?b=Nokia#c now", ["see", "now"]),
        ("www.nokia.fi, t.co/nokia and bit.ly/x", ["and"]),
        ("ask first.last+tag@example.com or @nokia_fan@example.social", ["ask", "or"]),
        ("Booking.com is late.Nokia is not", ["booking.com", "is", "late", "nokia", "is", "not"]),
        ("C++ and C# by Ke$ha", ["c++", "and", "c#", "by", "ke$ha"]),
        ("我买了Nokia手机", ["我买了", "nokia", "手机"]),
        ("ＮＯＫＩＡ Ⓝokia Nokia™", ["nokia"] * 3),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("a \ud83d b", ["a", "b"]),
        ("share.google/x foo.blog/a münchen.de/b пример.рф/c a.dev:80/d b.app?q=e 10.0.0.1/f", []),
        ("Node.js/React, done.Google/Apple", ["node", "js", "react", "done", "google", "apple"]),
        ("u/nokia /r/nokia w/r/t R/GA", ["w", "r", "t", "r", "ga"]),
        (":nokia: so:flag_fi::x: <:Nokia:123> 10:30:45 News:Nokia: a", ["so", "10", "30", "45", "news", "nokia", "a"]),
        ("1️⃣a 2⃣b ℹ️c Ⓜ️d e3️⃣ Ⓜⓔ", ["a", "b", "c", "d", "e", "me"]),
        ("_a_ __b c__ d_e _Bob's_ ___", ["a", "b", "c", "d_e", "bob", "'s"]),
        (
            "Nokia'll they'll I'd ma'am 's-Hertogenbosch",
            ["nokia", "'ll", "they'll", "i'd", "ma'am", "s", "hertogenbosch"],
        ),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_handles_and_cashtags_are_marked():
    tokens = tokenize(["@Nike_Running $KO $5 me@nike.com $$cash #a@b"])
    marked = zip(tokens.words().to_pylist(), tokens.flags & (flags.HANDLE | flags.CASHTAG), strict=True)
    expected = {"nike_running": flags.HANDLE, "ko": flags.CASHTAG, "b": flags.HANDLE}
    assert {word: marks for word, marks in marked if marks} == expected


def test_shapes():
    found = tokenize(["plain Name NASA iPhone 42"]).flags & (SHAPES | flags.CAPITAL)
    capital = flags.CAPITAL
    assert list(found) == [0, capital, capital | flags.ALL_CAPS, capital | flags.INNER_CAPITAL, flags.NUMBER]


def test_keys_ignore_spelling_but_not_word_order_or_boundaries():
    same = keyword_keys(["coca cola", "COCA-Cola", "Cóca\u00a0cola"])
    other = keyword_keys(["cola coca", "cocacola", "coca"])
    assert len(set(same)) == 1
    assert len({*same, *other}) == 4


@given(st.lists(st.none() | prose | st.just("a\0b"), max_size=6), st.integers(0, 3), st.integers(1, 40))
def test_every_kind_of_input_gives_the_same_bytes(texts, skip, size):
    expected = [text or "" for text in texts[skip:]]
    arrays = [pa.array(texts, kind)[skip:] for kind in (pa.string(), pa.large_string())]
    for source in (texts[skip:], iter(texts[skip:]), *arrays, pa.chunked_array([arrays[0][:1], arrays[0][1:]])):
        chunks = in_chunks(as_texts(source), size)
        assert [text for chunk in chunks for text in chunk.to_arrow().to_pylist()] == expected
