"""The parsers that crawls, logs and posts share."""

import argparse
import gzip
import logging
from datetime import UTC, date, datetime

import pytest

from monoseme.core.durations import duration, duration_in
from monoseme.core.errors import InputError
from monoseme.io.columns import Column
from monoseme.io.field_paths import getter
from monoseme.io.formats import Source, sniff
from monoseme.io.json_text import BadJson, loads
from monoseme.io.keyword_lists import read_keywords
from monoseme.io.times import AmbiguousDate, parse_time

COLUMNS = [Column("text", ("message",)), Column("id")]


@pytest.mark.parametrize(
    ("head", "name", "expected"),
    [
        (b'{"a": 1}\n{"a": 2}\n', "a.json", "jsonl"),
        (b'of a line"}\n{"a": 2}\n', "", "jsonl"),
        (b'{"a": [\n{"a": 2}\n{"a": 3}\n', "", "jsonl"),
        (b'[{"a": 1}]\n[{"a": 2}]\n', "", "jsonl"),
        (b'[{"a": 1}]\n', "a.jsonl", "json"),
        (b'\xef\xbb\xbf[\r\n {"a": 1}\r\n]', "", "json"),
        (b'{\n "a": 1\n}', "", "json"),
        (b'{"a": [\n {"b": 1},\n', "", "json"),
        (b'window.YTD.tweets.part0 = [\n {"a": 1}]', "tweets.js", "json"),
        (b"[1] A footnote\n{curly} words\nx = [1]\n", "", "text"),
        (b"PAR1 is a receptor\n", "", "text"),
        (b"id;text\n", "", "csv"),
        (b"A title\n\nwho,text\na,b\n", "", "csv"),
        (b"Nice post,Message\nNokia rose\nSony, too\n", "", "text"),
        (b"<html>,b\n", "a.csv.gz", "csv"),
        (b'<?xml version="1.0"?>\n<mediawiki>', "", "mediawiki"),
        (b" \n", "a.csv", "blank"),
    ],
)
def test_a_format_is_told_by_content_and_then_by_name(head, name, expected):
    assert sniff(head, name, COLUMNS) == expected


def test_a_source_says_its_format_and_can_be_told_another(tmp_path):
    (path := tmp_path / "a").write_bytes(gzip.compress(b'{"a": 1}\n'))
    assert [str(Source.open(str(path), told)) for told in (None, "text")] == ["JSON Lines (gzip)", "plain text (gzip)"]


@pytest.mark.parametrize(("head", "cause"), [(b"%PDF-1.7", "PDF"), (b"a".ljust(257, b"\0") + b"ustar", "tar archive")])
def test_what_no_reader_takes_is_refused_with_the_cause(head, cause):
    with pytest.raises(InputError, match=cause):
        sniff(head)


def test_loose_json():
    assert loads(b'\xef\xbb\xbf["a\tb \\ud83d", "\\ud83d\\ude00", NaN]') == ["a\tb \ufffd", "😀", None]
    for text, reason in ((b"[" * 5000 + b"]" * 5000, "too_deep"), (b'{"a":', "invalid_json")):
        with pytest.raises(BadJson) as error:
            loads(text)
        assert error.value.reason == reason


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("poll.options.title", ["Nokia", "Sony"]),
        ("poll.options.*.title", ["Nokia", "Sony"]),
        ("poll.options[].title", ["Nokia", "Sony"]),
        ("poll.options[?votes > `1`].title", ["Sony"]),
        ("poll.options.1.title", "Sony"),
        ("poll.options.9.title", None),
        ("card.links[].title", None),
        ("a.b", 1),
        ("Date [UTC+1]", 2),
    ],
)
def test_field_paths(path, expected):
    options = [{"title": "Nokia", "votes": 1}, {"title": "Sony", "votes": 2}, 7]
    assert getter(path)({"poll": {"options": options}, "a.b": 1, "Date [UTC+1]": 2}) == expected


def test_a_bad_field_path_is_refused():
    with pytest.raises(InputError, match="not a field path"):
        getter("poll[")


def test_one_time():
    noon = datetime(2024, 2, 1, 12, tzinfo=UTC)
    spelt = [noon, noon.timestamp(), "1706788800000000", "Thu Feb 01 13:00:00 +0100 2024", "Feb 1, 2024 @ 12:00:00.000"]
    assert {*map(parse_time, spelt), parse_time("01/02/2024 12:00", day_first=True)} == {1_706_788_800_000}
    assert parse_time(date(1970, 1, 2)) == 86_400_000
    assert set(map(parse_time, ["soon", True, [1], float("nan"), "9" * 5000])) == {None}
    with pytest.raises(AmbiguousDate):
        parse_time("01/02/2024")


def test_a_bare_duration_is_refused_or_its_unit_said(caplog):
    assert list(map(duration, ["0", "50ms", "1.5 min", "2d"])) == [0, 0.05, 90, 172_800]
    with pytest.raises(argparse.ArgumentTypeError, match="30s for seconds or 30m for minutes"):
        duration("30")
    with caplog.at_level(logging.INFO, "monoseme"):
        assert list(map(duration_in("seconds", "--window"), ["30", "1m", "0"])) == [30, 60, 0]
    assert caplog.messages == ["--window 30 is taken as 30 seconds"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "nokia\nkeyword\nsony\n", ["nokia", "keyword", "sony"]),
        ("a.csv", "nokia\nKeywords\nsony\n", ["nokia", "Keywords", "sony"]),
        ("a.txt", "nokia\n\nkeyword\nsony\n", ["nokia", "keyword", "sony"]),
        (
            "a.txt",
            "nokia\nkeyword, the\nTyler, the Creator\nsony\n",
            ["nokia", "keyword, the", "Tyler, the Creator", "sony"],
        ),
        ("a.txt", "keyword, the\nsony\n", ["keyword, the", "sony"]),
        ("a.txt", "# Our brands\nkeyword\nnokia\n# More\n#sony\n", ["nokia", "#sony"]),
        ("a.csv", "Our brands\n\nkeyword\nnokia\n", ["nokia"]),
        ("a.csv", "Our brands\nkeyword,note\nnokia,phones\n", ["nokia"]),
    ],
)
def test_a_list_loses_no_entry_to_a_header(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert read_keywords(str(tmp_path / name)) == expected


def test_a_table_without_a_keyword_column_is_not_read_as_a_list(tmp_path):
    (tmp_path / "a.csv").write_text("name,note\nnokia,phones\n")
    with pytest.raises(InputError, match="no column named 'keyword'"):
        read_keywords(str(tmp_path / "a.csv"))


@pytest.mark.parametrize(
    ("encoding", "said"), [("utf-8-sig", ""), ("utf-16", " (UTF-16)"), ("cp1252", " (Windows-1252)")]
)
def test_a_source_says_its_encoding(tmp_path, encoding, said):
    (path := tmp_path / "a").write_text("Beyoncé sang", encoding)
    source = Source.open(str(path))
    assert (str(source), source.head.decode()) == (f"plain text{said}", "Beyoncé sang\n")


@pytest.mark.parametrize("start", [b"", b"{", b"[{", b"From ", b"x = "])
@pytest.mark.parametrize("filler", [b" ", b"\n", b"x"])
def test_a_long_run_of_one_byte_is_sniffed_in_one_pass(start, filler):
    assert sniff(start + filler * 1_000_000 + b".\n") == "text"


@pytest.mark.parametrize("text", ["", "# None yet\n", "keyword\n"])
def test_an_empty_list_is_refused_unless_it_may_be(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert read_keywords(str(tmp_path / "a.txt"), may_be_empty=True) == []
    with pytest.raises(InputError, match="holds no keyword"):
        read_keywords(str(tmp_path / "a.txt"))
