"""Telling what a file holds. Every reader starts from a `Source`, so a format is resolved once and in one way."""

import csv
import logging
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from monoseme.core.errors import InputError
from monoseme.io import lines
from monoseme.io.columns import Column, match
from monoseme.io.json_text import ASSIGNMENT, MAX_DOCUMENT_BYTES, load_document
from monoseme.io.lines import BLOCK_BYTES, WHOLE, Span
from monoseme.io.streams import open_stream, read_start

NAMES = {
    "jsonl": "JSON Lines",
    "json": "one JSON document",
    "csv": "a delimited table",
    "parquet": "Parquet",
    "text": "plain text",
    "warc": "WARC or WET",
    "mediawiki": "a MediaWiki dump",
    "wikiextractor": "WikiExtractor output",
    "html": "HTML",
    "xml": "XML",
    "mbox": "a mailbox",
    "blank": "empty",
}
DELIMITERS = ",\t;|"
HEAD_BYTES = 1 << 16
_OPENINGS = re.compile(
    rb"""(?P<parquet>PAR1[^\w ]) | \s*+(?:
        (?P<json>\[\s*+\{\s*+(?!.*\]\r?\n\[)["}]  # A list of objects, but not one on each line;
               | \[\s*+\]\s*+\Z | %b | \{[ \t\r]*+\n\s*+["}]  # or an object that goes on past its first line.
               | \{\s*+".*+(?:(?<=[,\[{])|(?<=[,\[{]\r))\n(?!\{".*\}\r?\n))
      | (?P<jsonl>(?:\[\s*+)?\{\s*+["}])
      | (?P<warc>WARC/\d) | (?P<wikiextractor><doc\ ) | (?P<mbox>From\ \S.*+\n[\w-]+:)
      | (?:<\?xml[^>]*>\s*)?(?: (?P<mediawiki><mediawiki) | (?P<html>(?i:<!doctype\ html|<html)) )
      | (?P<xml><(?:\?xml|!DOCTYPE|!--|corpus|lexelt|instance))
    )"""
    % ASSIGNMENT.pattern.replace(b" ", rb"\ "),
    re.VERBOSE,
)
_LATER_JSON = re.compile(rb'(?:.*\n){1,2}\{\s*".*\}\r?$', re.MULTILINE)  # A shard may begin in the middle of a line.
_SUFFIXES = re.compile(
    r"\.(?:(?P<jsonl>jsonl?|ndjson)|(?P<csv>[ct]sv|xls)|(?P<warc>warc|wet)|(?P<html>html?)|(?P<parquet>parquet))"
    r"(?:\.(?:gz|bz2|zstd?|xz))?$",
    re.IGNORECASE,
)
_REFUSED = {
    b"PK\x03\x04": "is a workbook or a zip archive: unpack it, or save the table as CSV",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook: save the table as CSV",
    b"%PDF-": "is a PDF: extract its text",
    b"filedesc://": "is an ARC archive: convert it with 'warcio recompress'",
}
_TAR_MARK = slice(257, 262)
_MAX_ODD_SHARE = 0.1


def say(note: str) -> None:
    """Tell the user what was guessed about an input."""
    logging.getLogger("monoseme").info("%s", note)


class Source(NamedTuple):
    """A file whose format is known. `head` is its first lines, in UTF-8: all of them if it `is_whole`."""

    path: str
    format: str
    compression: str | None
    encoding: str | None  # Unless it is UTF-8.
    size: int
    splittable: bool  # Whether its lines can be read from the middle.
    head: bytes = b""
    is_whole: bool = False

    @classmethod
    def open(cls, path: str, format: str | None = None, columns: Sequence[Column] = ()) -> "Source":
        """`format` is one of `NAMES`, and by default what `sniff` finds."""
        start, is_whole, codec, size = read_start(path, HEAD_BYTES, lines.MAX_LINE_BYTES)
        text = b"".join(lines.as_lines(iter([start])))
        text = text if is_whole else text[: text.rfind(b"\n") + 1 or None]
        format, wide = sniff(text, path, columns, format), lines.WIDE_MARK.match(start)
        text = text.removeprefix(BOM_UTF8) + b"\n" * (not text.endswith(b"\n"))
        head = text if format in ("parquet", "warc") else lines.as_utf8(text)
        encoding = str(wide.lastgroup).upper().replace("_", "-") if wide else None if head == text else "Windows-1252"
        splittable = not (codec or wide or lines.ends_lines_with_cr(start))
        return cls(path, format, codec, encoding, size, splittable, head, is_whole)

    def blocks(
        self,
        counters: Counter[str] | None = None,
        span: Span = WHOLE,
        block_bytes: int = BLOCK_BYTES,
        end: bytes = b"\n",
    ) -> Iterator[bytes]:
        """Like `line_blocks`. A small file is not opened again."""
        if self.is_whole and span == WHOLE:
            return iter([self.head])
        return lines.line_blocks(self.path, counters, span, block_bytes, end)

    def document(self, limit: int = MAX_DOCUMENT_BYTES) -> Any:
        """The one JSON value that fills the file."""
        with open_stream(self.path) as stream:
            chunks = lines.whole_records(lines.as_lines(iter(stream.read1, b"")), self.path, None, limit=limit)
            return load_document(map(lines.as_utf8, chunks), self.path, limit)

    def __reduce__(self) -> tuple:
        return Source, self[:-2]  # A job's graph has no room for the heads of thousands of files.

    def __str__(self) -> str:
        details = ", ".join(filter(None, (self.compression, self.encoding)))
        return f"{NAMES[self.format]} ({details})" if details else NAMES[self.format]


def sniff(head: bytes, name: str = "", columns: Sequence[Column] = (), told: str | None = None) -> str:
    """The format that the first bytes show, or else the name, unless it is `told`. What no reader takes is refused.

    Text under any other name is a delimited table only if it has a header that names some of `columns`.
    """
    head = head.removeprefix(BOM_UTF8)
    found = (opening := _OPENINGS.match(head)) and opening.lastgroup
    if not head or head.isspace():
        return "blank"
    if found == "jsonl" and len(head) > lines.MAX_LINE_BYTES and b"\n" not in head and ".jsonl" not in name:
        found = "json"  # As an API or an archive writes it, on one line.
    if found in ("parquet", "json", "jsonl"):
        return found if told in (None, "json", "jsonl") else told
    named = told or ((suffix := _SUFFIXES.search(name)) and suffix.lastgroup)
    if found and named not in ("csv", "jsonl") and not told:
        return named if named and found == "xml" else found
    for magic, problem in _REFUSED.items():
        if head.startswith(magic):
            raise InputError(f"{name or 'the input'} {problem}")
    if head[_TAR_MARK] == b"ustar":
        raise InputError(f"{name or 'the input'} is a tar archive: unpack it")
    if named not in ("warc", "html", "parquet") and not _is_text(head[:HEAD_BYTES]):
        raise InputError(f"{name or 'the input'} is not text, or not in an encoding that can be told: save it as UTF-8")
    return named or ("jsonl" if _LATER_JSON.match(head) else "csv" if _has_header(head, columns) else "text")


def cells(line: str, delimiter: str) -> list[str]:
    """The fields of one line, without the space around them."""
    return [cell.strip() for cell in next(csv.reader([line[:HEAD_BYTES].replace("\r", "")], delimiter=delimiter), [])]


def _is_text(head: bytes) -> bool:
    """Windows-1252 has a stray byte here and there. Cyrillic or CJK in an old encoding has runs of them."""
    strays = sum(len(run) for run in lines.STRAY_BYTES.findall(head.decode(errors="surrogateescape")) if len(run) > 2)
    return head.count(b"\0") <= 1 + len(head) // 100 and strays <= len(head) * _MAX_ODD_SHARE


def _has_header(head: bytes, columns: Sequence[Column]) -> bool:
    """Prose may name one column by chance, as "Nice post,Message" does, but the lines below it are not as wide."""
    first = [line for line in head.decode(errors="replace").split("\n", 25)[:25] if line.strip()] if columns else []
    for mark in DELIMITERS:
        for number, line in enumerate(first[:4]):
            if len(header := cells(line, mark)) > 1 and (named := len(match(columns, header))):
                below = (line[:4000].replace("\r", "") for line in first[number + 1 :])
                alike = [len(row) == len(header) for row in islice(csv.reader(below, delimiter=mark), 10)]
                if named > 1 or sum(alike) > 0.75 * len(alike):
                    return True
    return False
