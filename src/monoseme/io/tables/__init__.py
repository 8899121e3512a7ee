"""One reader for every table that users bring: CSV, TSV, JSON Lines, JSON and Parquet, as people save them.

With a `counters`, bad records are counted by reason and the rest are read. Without one, the first raises `InputError`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, Protocol

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io.lines import line_blocks
from monoseme.io.streams import open_stream
from monoseme.io.tables.columns import Column, MissingColumn
from monoseme.io.tables.delimited import Delimited
from monoseme.io.tables.objects import MAX_DOCUMENT_BYTES, Objects
from monoseme.io.tables.spans import Span
from monoseme.io.tables.values import typed

__all__ = [
    "Column",
    "Layout",
    "MissingColumn",
    "Span",
    "file_kind",
    "find_layout",
    "read_batches",
    "read_head",
    "read_table",
]

Kind = Literal["parquet", "json", "text", "blank"]
_HEAD_BYTES = 1 << 16
_JSON = re.compile(rb'\A\s*(\[\s*[{\]]|\{\s*["}])|^\{".*\}\s*$', re.MULTILINE)
_JSON_LINES_SOUGHT = 3
_MAX_ODD_SHARE = 0.1
_STRAY_RUN = re.compile("[\udc80-\udcff]{3,}")
_REFUSED = {
    b"PK\x03\x04": "is a workbook or a zip archive: save the table as CSV",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook: save the table as CSV",
}


class Layout(Protocol):
    """How one file holds the wanted columns. It is found once, and can be pickled for workers."""

    @property
    def found(self) -> frozenset[str]:
        """The names of the wanted columns that the file has."""

    def spans(self, size: int, span_bytes: int) -> list[Span]:
        """Parts of about `span_bytes` that hold every row once, or one part if the file cannot be split."""

    def batches(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        """The rows of a part, in order, with values as they are stored."""


def read_table(path: str, columns: Sequence[Column], counters: Counter[str] | None = None) -> pa.Table:
    """All rows, with exactly the given columns under their own names. An absent optional column is all null."""
    empty = pa.schema((column.name, column.type) for column in columns).empty_table()
    return pa.concat_tables([empty, *read_batches(path, columns, counters)]).combine_chunks()


def read_batches(path: str, columns: Sequence[Column], counters: Counter[str] | None = None) -> Iterator[pa.Table]:
    """Like `read_table`, a few megabytes at a time."""
    if layout := find_layout(path, columns):
        for batch in layout.batches(counters, Span()):
            if len(batch):
                yield typed(batch, columns, counters, path)


def find_layout(path: str, columns: Sequence[Column]) -> Layout | None:
    """Tell the format by the content and find the columns, or raise `MissingColumn`. A blank file has no layout."""
    kind, head = _look_into(path)
    if kind == "parquet":
        from monoseme.io.tables.parquet import Parquet

        return Parquet.of(path, columns)
    if kind == "blank":
        return None
    return (Objects.of if kind == "json" else Delimited.under_header)(path, head, columns)


def file_kind(path: str) -> Kind:
    """What a file holds, by its content and not its name."""
    return _look_into(path)[0]


def _look_into(path: str) -> tuple[Kind, bytes]:
    with open_stream(path) as stream:
        start = stream.peek()
    magic = start[:4]
    if magic in _REFUSED:
        raise InputError(f"{path} {_REFUSED[magic]}")
    if magic == b"PAR1":
        return "parquet", b""
    head = (whole_head := read_head(path)).lstrip()
    if head.count(b"\0") > len(head) * _MAX_ODD_SHARE or _in_other_script(start):
        raise InputError(f"{path} is not text, or not in an encoding that can be told: save it as UTF-8")
    if _JSON.search(b"\n".join(head.split(b"\n", _JSON_LINES_SOUGHT)[:_JSON_LINES_SOUGHT])):
        return "json", whole_head
    return "text" if head else "blank", whole_head


def _in_other_script(start: bytes) -> bool:
    """Windows-1252 has a stray byte here and there. Cyrillic or CJK in an old encoding has runs of them."""
    strays = sum(map(len, _STRAY_RUN.findall(start.decode(errors="surrogateescape"))))
    return b"\0" not in start and strays > len(start) * _MAX_ODD_SHARE


def read_head(path: str) -> bytes:
    """The first lines of a text file."""
    return next(line_blocks(path, Counter(), block_bytes=_HEAD_BYTES, max_line_bytes=MAX_DOCUMENT_BYTES), b"")
