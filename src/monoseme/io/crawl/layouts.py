"""Telling a crawl file's format."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Protocol

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io.crawl.plain import PlainText
from monoseme.io.streams import open_stream
from monoseme.io.tables import Column, Span, find_layout, read_head

COLUMNS = (
    Column("text", ("content", "body", "raw_content", "contents", "plain_text", "maintext", "article", "markdown")),
    Column("url", ("uri", "link", "metadata.url", "meta.url"), required=False),
    Column("title", ("headline", "metadata.title", "meta.title"), required=False),
)
_TABLE_NAME = re.compile(r"\.(jsonl?|ndjson|parquet|csv|tsv)(\.(gz|bz2|zstd?|xz))?$", re.IGNORECASE)
_OPENINGS = re.compile(
    rb"""\s*(?:
        (?P<table>PAR1|\{\s*"|\[\s*\{)
      | (?P<warc>WARC/\d)
      | (?P<extracted><doc\ )
      | (?:<\?xml[^>]*>\s*)?(?: (?P<dump><mediawiki) | (?P<html>(?i:<!doctype\ html|<html)) )
      | (?P<unknown><\?xml|%PDF-|filedesc://|PK\x03\x04)
    )""",
    re.VERBOSE,
)
_KIND_BY_NAME = re.compile(r"\.(?:(?P<warc>warc|wet)|(?P<html>html?))(?:\.(?:gz|bz2|zstd?|xz))?$", re.IGNORECASE)
_FORMATS = "WARC, WET, JSON Lines, Parquet, CSV, HTML, plain text, a MediaWiki dump or WikiExtractor output"


class Layout(Protocol):
    """How one file holds its documents."""

    def spans(self, size: int, span_bytes: int) -> list[Span]:
        """Parts of about `span_bytes` that hold every document once, or one part if the file cannot be split."""

    def batches(self, dropped: Counter[str], span: Span, /) -> Iterator[pa.Table]:
        """A part's `text`, and its `url` and `title` if it has them. Records without a row are counted by reason."""


def kind_of(path: str) -> str:
    """One of table, warc, extracted, dump, html and text: by the first bytes, else by the name."""
    if _TABLE_NAME.search(path):
        return "table"
    with open_stream(path) as stream:
        known = _OPENINGS.match(stream.peek())
    head = b"" if known else read_head(path)
    known = known or _OPENINGS.match(head)
    kind = found.lastgroup if (found := known or _KIND_BY_NAME.search(path)) else "text"
    if kind == "unknown" or (kind == "text" and head.count(b"\0") > 1 + len(head) // 500):
        raise InputError(f"{path} is not {_FORMATS}")
    return kind or "text"


def layout_of(path: str, kind: str, text_unit: str | None) -> Layout | None:
    """The reader of a file, whose libraries are imported only now. A blank table has none."""
    match kind:
        case "table":
            return find_layout(path, COLUMNS)
        case "warc":
            from monoseme.io.crawl.warc import Warc

            return Warc(path)
        case "html":
            from monoseme.io.crawl.pages import HtmlFile

            return HtmlFile(path)
        case "dump" | "extracted":
            from monoseme.io.crawl.wiki import Dump, Extracted

            return Dump.of(path, read_head(path)) if kind == "dump" else Extracted(path)
    return PlainText.of(path, read_head(path), text_unit)
