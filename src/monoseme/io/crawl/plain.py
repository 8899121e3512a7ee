"""Plain text, in which a document is a line, a paragraph or a whole file."""

import re
from collections import Counter
from collections.abc import Iterator
from statistics import fmean

import pyarrow as pa

from monoseme.io.crawl.records import MAX_DOCUMENT_BYTES, Document, tabulate
from monoseme.io.formats import Source
from monoseme.io.layouts import Boundary, Layout
from monoseme.io.lines import Span, split_lines, whole_records

TEXT_UNITS = ("line", "paragraph", "file")
_BLANK_LINES = re.compile(rb"\n\s*\n")
_LINE_END_SPACE = re.compile(rb"(?<![ \t\r])[ \t\r]++\n")
_HEADING = re.compile(rb".{0,150}[^.\s]\s*")
_MOST_LINES_A_PARAGRAPH = 50  # Where blank lines are rarer than this, they are taken as accidents.
_WIDEST_WRAP = 100
_WRAPPED_LINE = re.compile(r"^(.{55,})\n", re.MULTILINE)


class PlainText(Layout):
    unit = "line"

    @staticmethod
    def of(source: Source, unit: str | None) -> "PlainText":
        """Unless told the unit, take paragraphs if the file sets them apart with blank lines, and else lines."""
        spaced = len(_BLANK_LINES.findall(source.head.strip())) * _MOST_LINES_A_PARAGRAPH > source.head.count(b"\n")
        layouts = {"line": PlainText, "paragraph": _Paragraphs, "file": _File}
        return layouts[unit or ("paragraph" if spaced else "line")](source)

    def notes(self) -> list[str]:
        return [f"{self.source}, in which each {self.unit} is a document (see --text-unit)"]

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        return (pa.table({"text": split_lines(block)}) for block in self.source.blocks(counters, span))

    def _trimmed(self, counters: Counter[str] | None, span: Span) -> Iterator[bytes]:
        return (_LINE_END_SPACE.sub(b"\n", b"\n" + block)[1:] for block in self.source.blocks(counters, span))


class _Paragraphs(PlainText):
    unit, boundary = "paragraph", Boundary(rb"\n\r?\n")

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        blocks = whole_records(self._trimmed(counters, span), self.source.path, counters, end=b"\n\n")
        texts = (text.strip() for block in blocks for text in block.decode().split("\n\n"))
        return tabulate((Document("", "", _unwrap(text)) for text in texts if text), counters)


class _File(PlainText):
    unit, boundary = "file", None

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        text = b""
        for block in self._trimmed(counters, span):
            if len(text := text + block) > MAX_DOCUMENT_BYTES:
                return tabulate(["too_long"], counters)
        return tabulate([Document(self.source.path, "", _unwrap(text.decode().strip()))], counters)


def is_article(source: Source) -> bool:
    """Whether a file reads as one document: it is short, and has a heading or mail headers above longer paragraphs."""
    first, *others = _BLANK_LINES.split(source.head.strip())
    if not (others and source.is_whole):
        return False
    headed = _HEADING.fullmatch(first) and 2 * len(first.decode()) <= fmean(map(len, others))
    return bool(headed or re.match(rb"(?:From .*\n)?(?:[A-Z][\w-]+: .*\n){2}", first))


def _unwrap(text: str) -> str:
    """Join the full lines of hard-wrapped text, so that a name can run on. Short ones, such as headings, still end."""
    return text if max(map(len, text.split("\n"))) > _WIDEST_WRAP else _WRAPPED_LINE.sub(r"\1 ", text)
