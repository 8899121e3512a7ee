"""What counts as one thing, and what as several."""

import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.senses.audit.describing import describe
from monoseme.senses.audit.forms import read_forms
from monoseme.senses.audit.store import SCHEMA
from monoseme.senses.corpus import Context
from support.audits import audit_texts, make_pages

TEXTS = [page["text"] for page in make_pages()]


def forms(keyword, *texts):
    return read_forms([Context(text, *re.search(keyword, text, re.IGNORECASE).span()) for text in texts], keyword)


@pytest.mark.parametrize(
    ("keyword", "text", "expected"),
    [
        ("apple", "She ate an apple.", (False, "", "")),
        ("apple", "Apple is here.", (None, "", "")),
        ("apple", "all in lower case, apple", (None, "", "")),
        ("apple", "She has an Apple Watch.", (True, "", "")),
        ("the beatles", "She likes the Beatles.", (True, "", "")),
        ("obama", "She met President Obama.", (True, "", "")),
        ("jordan", "She met Michael B. Jordan.", (True, "michael jordan", "")),
        ("jordan", "É, she swam the Jordan River.", (True, "jordan river", "")),
        ("georgia", "She swam the Strait of Georgia.", (True, "strait of georgia", "")),
        ("georgia", "She met Georgia Xyzzy (born 1990).", (True, "georgia xyzzy", "")),
        ("portland", "She lives in Portland, Maine.", (True, "", "maine")),
        ("portland", "She saw Portland, Boston and Denver.", (True, "", "")),
        ("ksu", "She left Kent State University (KSU).", (True, "kent state university ksu", "")),
    ],
)
def test_forms(keyword, text, expected):
    assert forms(keyword, text, f"Nobody knows {keyword.title()}.")[0][:3] == expected


def test_a_keyword_that_never_stands_alone_is_told_by_its_neighbours():
    found = forms("motor speedway", "At Texas Motor Speedway.", "At Bristol Motor Speedway.")
    assert [form.bearer for form in found] == ["texas motor speedway", "bristol motor speedway"]


@pytest.mark.parametrize(
    ("keyword", "sizes", "named", "dominant"),
    [
        ("xbox live", [50], [True], 1),  # Two topics, one thing.
        ("jordan", [12, 8], [True, True], 0.6),  # One topic, two things.
        ("java", [40, 20], [True, True], 2 / 3),
        ("apple", [30, 10], [True, False], 0.75),
        ("goal", [30, 30], [False, False], 0),  # A word names nothing.
    ],
)
def test_senses(keyword, sizes, named, dominant):
    row = audit_texts(keyword, TEXTS)
    assert [round(share * row["contexts"]) for share in row["shares"]] == sizes
    assert (row["named"], row["dominant_share"]) == (named, pytest.approx(dominant))


def test_a_label_opens_with_the_longer_name():
    assert [label.split(",")[0] for label in audit_texts("jordan", TEXTS)["labels"]] == [
        "michael jordan",
        "barbara jordan",
    ]


WORDS = st.sampled_from(
    [
        "Jordan",
        "jordan",
        "JORDAN",
        "(JORDAN)",
        "Michael",
        "River",
        "of",
        "Gulf",
        ",",
        ".",
        "\n",
        "日本",
        "😀",
        "\x1b[2J",
    ]
)


@given(st.lists(st.lists(WORDS, max_size=9).map(" ".join), max_size=40))
def test_any_sample_gives_a_consistent_row(texts):
    row = audit_texts("jordan", [*texts, "Jordan"])
    pa.Table.from_pylist([row], SCHEMA).validate(full=True)
    assert {len(row[name]) for name in ("labels", "shares", "named", "examples", "cues")} == {row["senses"]}
    assert row["shares"] == sorted(row["shares"], reverse=True)
    assert sum(row["shares"]) == pytest.approx(1)
    assert row["dominant_low"] - 1e-9 <= row["dominant_share"] <= row["dominant_high"] + 1e-9
    assert {e["text"][e["start"] : e["end"]].lower() for examples in row["examples"] for e in examples} == {"jordan"}
    assert all(map(str.isprintable, describe(row)))
