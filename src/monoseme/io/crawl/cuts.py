"""Places in a stored file from which a reader can start."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from monoseme.io import storage
from monoseme.io.streams import DamagedFile, compression, open_stream
from monoseme.io.tables import Span

_MEMBER = {"gzip": re.compile(rb"()\x1f\x8b\x08"), "bzip2": re.compile(rb"()BZh[1-9]1AY&SY")}
_WINDOW_BYTES = 1 << 18
_OVERLAP_BYTES = 32  # More than any boundary takes.
_SEARCH_BYTES = 16 << 20


class Boundary(NamedTuple):
    """How to tell the start of a record: patterns for what comes just before it, and for its first bytes."""

    before: bytes
    opening: bytes


def record_starts(path: str, boundary: Boundary, start: int, stop: int) -> Iterator[int]:
    """The stored offsets in a range at which a record begins. In a compressed file a member must begin there too."""
    codec = compression(path)
    if codec is None:
        yield from _offsets(path, re.compile(b"(%b)(?=%b)" % boundary), start, stop)
    elif codec in _MEMBER:
        members = _offsets(path, _MEMBER[codec], start, stop)
        yield from (offset for offset in members if _opens_with(path, offset, boundary.opening))


def record_spans(
    path: str, boundary: Boundary, size: int, span_bytes: int, trusted: Callable[[int], bool] | None = None
) -> list[Span]:
    """Cut a file at `trusted` record starts about `span_bytes` apart, for as long as they can be found."""
    cuts = [0]
    while (wanted := cuts[-1] + span_bytes) < size:
        cut = next(filter(trusted, record_starts(path, boundary, wanted, min(wanted + _SEARCH_BYTES, size))), None)
        if cut is None:
            break
        cuts.append(cut)
    return [Span(start, stop) for start, stop in pairwise([*cuts, size])]


def _offsets(path: str, pattern: re.Pattern[bytes], start: int, stop: int) -> Iterator[int]:
    """Where the pattern's first group ends, for each match that begins in the range."""
    with storage.open_file(path) as file:
        for offset in range(start, stop, _WINDOW_BYTES):
            file.seek(offset)
            for match in pattern.finditer(file.read(_WINDOW_BYTES + _OVERLAP_BYTES)):
                if match.start() < _WINDOW_BYTES and offset + match.end(1) < stop:
                    yield offset + match.end(1)


def _opens_with(path: str, offset: int, opening: bytes) -> bool:
    try:
        with open_stream(path, offset) as member:
            return re.match(opening, member.peek().lstrip()) is not None
    except DamagedFile:
        return False
