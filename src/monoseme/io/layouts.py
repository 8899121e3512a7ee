"""How a file holds its records, and how workers share it out."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import pyarrow as pa

from monoseme.io import storage
from monoseme.io.formats import Source
from monoseme.io.lines import WHOLE, Span
from monoseme.io.streams import DamagedFile, open_stream

_MEMBERS = {"gzip": rb"(\x1f\x8b\x08)", "bzip2": rb"(BZh[1-9]1AY&SY)"}
_FIRST_MEMBER_BYTES = 1 << 20
_WINDOW_BYTES = 1 << 18
_OVERLAP_BYTES = 32  # More than any boundary takes.
_COMPRESSION_RATIO = 3.5


class Boundary(NamedTuple):
    """How to tell the start of a record: patterns for what comes just before it, and for its first bytes."""

    before: bytes = b"\n"
    opening: bytes = b""


@dataclass(frozen=True)
class Layout:
    """The reader of one file. A format overrides `read`, and `boundary` if its records are not lines.

    A large file is planned as equal spans of bytes, without looking into them. The worker that gets a span moves both
    of its ends on to a `cut`, as its neighbours do, so that each record is read once.
    """

    source: Source
    boundary: ClassVar[Boundary | None] = Boundary()
    text_share: ClassVar[float] = 1.0  # The rest is markup.
    holds_gil: ClassVar[bool] = False

    @property
    def text_ratio(self) -> float:
        """A guess at the bytes of text that a stored byte gives."""
        return self.text_share * (_COMPRESSION_RATIO if self.source.compression else 1)

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        """The records between two cuts, in order. Those that give no row are set aside by reason."""
        return iter(())

    def notes(self) -> list[str]:
        """What was guessed, in words. A file that is plainly being misread raises `InputError`."""
        return [str(self.source)]

    def splittable(self) -> bool:
        if self.boundary and self.boundary.opening and self.source.compression:
            return any(self.record_starts(1, _FIRST_MEMBER_BYTES))
        return self.source.splittable and self.boundary is not None

    def spans(self, span_bytes: int) -> list[Span]:
        starts = range(0, self.source.size, span_bytes)
        return [Span(start, start + span_bytes) for start in starts] if self.splittable() else [WHOLE]

    def batches(self, counters: Counter[str] | None, span: Span = WHOLE) -> Iterator[pa.Table]:
        """The rows of one of the `spans`."""
        if span.stop is None:
            return self.read(counters, span)
        if (start := span.start and self.cut(span.start, span.stop)) is None:
            return iter(())
        step = span.stop - span.start
        later = (self.cut(offset, offset + step) for offset in range(span.stop, self.source.size, step))
        return self.read(counters, Span(start, next(filter(None, later), None)))

    def cut(self, start: int, stop: int) -> int | None:
        """A place in the range at which a record surely begins, if there is one."""
        return next(self.record_starts(start, stop), None)

    def record_starts(self, start: int, stop: int) -> Iterator[int]:
        """The stored offsets in a range that fit the boundary. In a compressed file a member must begin there too."""
        assert self.boundary
        path, codec = self.source.path, self.source.compression
        if codec is None:
            yield from _offsets(path, b"%b(%b)" % self.boundary, start, stop)
        elif codec in _MEMBERS:
            members = _offsets(path, _MEMBERS[codec], start, stop)
            yield from (offset for offset in members if _opens_with(path, offset, self.boundary.opening))


@dataclass(frozen=True)
class TableLayout(Layout):
    """Its batches have the wanted columns that the file has, under their own names, with values as they are stored."""

    header: tuple[str, ...]
    names: Mapping[str, str]  # What the file calls each of those columns.

    def first_rows(self) -> pa.Table:
        """The rows in the head of the file, or its first batch."""
        head = replace(self, source=self.source._replace(is_whole=bool(self.source.head)))
        return next(filter(len, head.batches(Counter())), pa.table({}))

    def notes(self) -> list[str]:
        columns = (name if name == theirs else f"{name} from {theirs!r}" for name, theirs in self.names.items())
        return [f"{self.source}, with {', '.join(columns) or 'no rows'}"]


def _offsets(path: str, pattern: bytes, start: int, stop: int) -> Iterator[int]:
    """Where the pattern's first group starts, for each match that begins in the range."""
    with storage.open_file(path) as file:
        for offset in range(start, min(stop, file.size()), _WINDOW_BYTES):
            file.seek(offset)
            for found in re.finditer(pattern, file.read(_WINDOW_BYTES + _OVERLAP_BYTES)):
                if found.start() < _WINDOW_BYTES and offset + found.start(1) < stop:
                    yield offset + found.start(1)


def _opens_with(path: str, offset: int, opening: bytes) -> bool:
    try:
        with open_stream(path, offset) as member:
            return re.match(opening, member.peek().lstrip()) is not None
    except DamagedFile:
        return False
