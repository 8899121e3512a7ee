import gzip
from pathlib import Path

import pytest

from monoseme.io.crawl import warc
from monoseme.io.crawl.records import MAX_DOCUMENT_BYTES
from support.crawl_files import read, read_texts, response, warc_record

FIRST, LAST = response(b"<p>First</p>"), response(b"<p>Last</p>")
PACKINGS = {
    "plain": b"".join,
    "gzip by record": lambda records: b"".join(map(gzip.compress, records)),
    "gzip as a whole": lambda records: gzip.compress(b"".join(records)),
}
packings = pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
FRENCH = "Zoë a bu un café très fort à Besançon"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "crawl"


def lines(text):
    return [line.strip() for line in text.split("\n") if line.strip()]


def test_a_page_gives_its_url_title_and_main_text(path):
    html = b"<title> Nokia\n news </title><nav><a href=/>Home</a></nav><script>x()</script><p>It rose &amp; fell.</p>"
    path.write_bytes(response(html, url="<https://example.com/a>"))
    assert read(path) == ([{"url": "https://example.com/a", "title": "Nokia news", "text": "It rose & fell."}], {})


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (b"<p>Lionel</p><p>Messi <b>N</b>okia</p>", ["Lionel", "Messi Nokia"]),
        (b"<table><tr><td>Lionel<td>Messi</table>", ["Lionel", "Messi"]),
        (b"<p>Lionel<br>Messi", ["Lionel", "Messi"]),
        (b"<p>Lionel\n\tMessi", ["Lionel Messi"]),
        (b"<div>" * 500 + b"Messi", ["Messi"]),
        (b"<p><font size=2>Messi" * 100 + b"<b id=1></b>" * 2000, ["Messi"] * 100),
    ],
    ids=["paragraphs", "cells", "break", "wrapped", "deep", "open fonts"],
)
def test_blocks_end_lines_and_inline_markup_does_not(path, html, expected):
    (text,), _ = read_texts(path, response(html))
    assert lines(text) == expected


@pytest.mark.parametrize(
    ("body", "charset", "expected"),
    [
        (FRENCH.encode("latin-1"), "; charset=ISO-8859-1", FRENCH),
        (FRENCH.encode(), "; charset=ISO-8859-1", FRENCH),
        (FRENCH.encode(), "; charset=nonsense", FRENCH),
        (FRENCH.encode("latin-1"), "; charset=nonsense", FRENCH),
        (FRENCH.encode() + b" \xff", "; charset=utf-8", f"{FRENCH} \ufffd"),
        (FRENCH.encode() + b" \xff", "", f"{FRENCH} \ufffd"),
        (b'<meta charset="koi8-r">' + "Москва".encode("koi8-r"), "", "Москва"),
        ("東京".encode("shift_jis"), '; Charset="Shift_JIS"', "東京"),
    ],
)
def test_charsets(path, body, charset, expected):
    assert read_texts(path, response(b"<p>" + body, content_type=f"text/html{charset}")) == ([expected], {})


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"5\r\n<p>No\r\n3\r\nkia\r\n0\r\n\r\n", ["Transfer-Encoding: chunked"]),
        (gzip.compress(b"<p>Nokia", mtime=0), ["Content-Encoding: gzip"]),
        (
            b"1c\r\n" + gzip.compress(b"<p>Nokia", mtime=0) + b"\r\n0\r\n\r\n",
            ["Transfer-Encoding: chunked", "Content-Encoding: gzip"],
        ),
        (b"<p>Nokia", ["Transfer-Encoding: chunked", "Content-Encoding: gzip"]),
    ],
    ids=["chunked", "gzipped", "both", "already decoded"],
)
def test_http_encodings(path, body, headers):
    assert read_texts(path, response(body, *headers)) == (["Nokia"], {})


def test_records_without_a_page_are_counted_by_reason(path):
    records = [
        warc_record(b"GET / HTTP/1.1\r\n\r\n", "request"),
        response(b"<p>Not found", status="404 Not Found"),
        response(b"GIF89a", content_type="image/gif"),
        response(b"<script>x()</script>"),
        response(b"\x1f\x8b\x08 not gzip at all", "Content-Encoding: gzip"),
        response(gzip.compress(b" " * (MAX_DOCUMENT_BYTES + 1)), "Content-Encoding: gzip"),
        response(b" " * MAX_DOCUMENT_BYTES),
        response(b"<br>" * 100_001),
        response(b"<div>" * 600),
        response(b"".join(b"<p><b id=%d>x" % number for number in range(2000))),
        LAST,
    ]
    dropped = {"http_status": 1, "not_text": 1, "empty": 1, "damaged_record": 1, "too_long": 3, "too_deep": 2}
    assert read_texts(path, b"".join(records)) == (["Last"], dropped)


@packings
@pytest.mark.parametrize(
    "bad",
    [
        b"junk\r\nand more\r\n\r\n",
        response(b"<p>Lost").replace(b"WARC/1.0", b"WARP/1.0"),
        response(b"<p>Lost", length="many"),
        response(b"<p>Lost", length=10**6),
        response(b"<p>Lost", length=10**12),
    ],
    ids=["junk", "version", "no length", "too long", "far too long"],
)
def test_a_bad_record_in_the_middle_costs_only_itself(path, pack, bad):
    assert read_texts(path, pack([FIRST, bad, LAST])) == (["First", "Last"], {"damaged_record": 1})


def test_a_corrupt_gzip_member_costs_only_itself(path):
    first, middle, last = map(gzip.compress, (FIRST, response(b"<p>Lost"), LAST))
    data = first + first + middle[:30] + b"\xff" * 20 + middle[50:] + last
    assert read_texts(path, data) == (["First", "First", "Last"], {"damaged_record": 1})


@packings
@pytest.mark.parametrize("kept", [30, -10], ids=["in its header", "in its body"])
def test_a_last_record_cut_short_is_counted(path, pack, kept):
    assert read_texts(path, pack([FIRST, LAST[:kept]])) == (["First"], {"damaged_record": 1})


@packings
@pytest.mark.parametrize("piece_bytes", [1, 100, 10**6])
def test_a_record_quoted_in_a_body_is_text(path, pack, piece_bytes):
    quoting = response(response(b"<p>Quoted") + b"as the standard shows", content_type="text/plain")
    texts, dropped = read_texts(path, pack([FIRST, quoting, LAST]), piece_bytes=piece_bytes)
    assert ([text[:8] for text in texts], dropped) == (["First", "WARC/1.0", "Last"], {})


def test_a_hopeless_archive_is_given_up(path, monkeypatch):
    monkeypatch.setattr(warc, "MAX_REPAIRS", 3)
    assert read_texts(path, (FIRST + b"junk\r\n") * 9) == (["First"] * 3, {"damaged_record": 3, "cut_off_file": 1})


@packings
def test_an_old_archive_with_bare_line_feeds_and_a_url_that_is_not_utf8(path, pack):
    body = b"HTTP/1.1 200 OK\nContent-Type: text/html\n\n<p>Nokia"
    head = b"WARC/0.18\nWARC-Type: response\nWARC-Target-URI: http://a.example/\xe9\nContent-Type: application/http\n"
    record = head + b"Content-Length: %d\n\n%b\n\n" % (len(body), body)
    assert read_texts(path, pack([record] * 9), piece_bytes=200) == (["Nokia"] * 9, {})


def test_a_saved_page_is_one_document(tmp_path):
    assert read_texts(tmp_path / "page.html", b"<p>Nokia <i>rose</i>") == (["Nokia rose"], {})


@pytest.mark.parametrize("name", ["clueweb.warc", "dict.warc.zst"])
def test_bare_line_feeds_and_zstd_with_a_dictionary(name):
    texts, dropped = read_texts(Path(__file__).with_name("files") / name)
    assert (len(texts), dropped) == (2, {})
    assert all("Beyonce" in text or "Netflix" in text for text in texts)
