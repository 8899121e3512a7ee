"""Plain text, in which a document is a line, a paragraph or a whole file."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from monoseme.io.crawl.cuts import Boundary, record_spans
from monoseme.io.crawl.records import MAX_DOCUMENT_BYTES, Document, split_records, tabulate
from monoseme.io.lines import line_blocks, split_lines, splittable
from monoseme.io.tables import Span

TEXT_UNITS = ("line", "paragraph", "file")
_BOUNDARIES = {"line": Boundary(rb"\n", b""), "paragraph": Boundary(rb"\n\r?\n", b"")}
_BLANK_LINES = re.compile(rb"\n\s*\n")
_LINE_END_SPACE = re.compile(rb"(?<![ \t\r])[ \t\r]++\n")
_MOST_LINES_A_PARAGRAPH = 50  # Where blank lines are rarer than this, they are taken as accidents.
_WIDEST_WRAP = 100
_WRAPPED_LINE = re.compile(r"^(.{55,})\n", re.MULTILINE)


@dataclass(frozen=True)
class PlainText:
    path: str
    unit: str

    @classmethod
    def of(cls, path: str, head: bytes, unit: str | None) -> "PlainText":
        """Unless told the unit, take paragraphs if the file sets them apart with blank lines, and else lines."""
        gaps = len(_BLANK_LINES.findall(head.strip()))
        return cls(path, unit or ("paragraph" if gaps * _MOST_LINES_A_PARAGRAPH > head.count(b"\n") else "line"))

    def spans(self, size: int, span_bytes: int) -> list[Span]:
        if self.unit == "file" or not splittable(self.path):
            return [Span()]
        return record_spans(self.path, _BOUNDARIES[self.unit], size, span_bytes)

    def batches(self, dropped: Counter[str], span: Span) -> Iterator[pa.Table]:
        blocks = line_blocks(self.path, dropped, *span)
        if self.unit == "line":
            return (pa.table({"text": split_lines(block)}) for block in blocks)
        blocks = (_LINE_END_SPACE.sub(b"\n", b"\n" + block)[1:] for block in blocks)
        if self.unit == "file":
            return tabulate([self._whole(blocks)], dropped)
        paragraphs = filter(None, map(bytes.strip, split_records(blocks, b"\n\n", dropped)))
        return tabulate((Document("", "", unwrap(text.decode())) for text in paragraphs), dropped)

    def _whole(self, blocks: Iterator[bytes]) -> Document | str:
        text = b""
        for block in blocks:
            if len(text := text + block) > MAX_DOCUMENT_BYTES:
                return "too_long"
        return Document(self.path, "", unwrap(text.decode().strip()))


def unwrap(text: str) -> str:
    """Join the full lines of hard-wrapped text, so that a name can run on. Short ones, such as headings, still end."""
    return text if max(map(len, text.split("\n"))) > _WIDEST_WRAP else _WRAPPED_LINE.sub(r"\1 ", text)
