"""Checking query logs and cutting them into pieces of work."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from monoseme.io import storage
from monoseme.io.queries.logs import Log, open_log
from monoseme.io.queries.options import QueryOptions
from monoseme.io.tables import Span

PIECE_BYTES = 32 << 20
CHECKED_FILES = 16  # Beyond so many, workers are the first to open a small file.
_USUAL_RATIO = 4
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zstd", ".parquet")


class Part(NamedTuple):
    path: str
    text_bytes: int  # An estimate.
    log: Log | None = None
    span: Span = Span()


Piece = tuple[Part, ...]


def plan(patterns: Iterable[str], options: QueryOptions, piece_bytes: int = PIECE_BYTES) -> list[Piece]:
    """Large files are split where their format allows, and small ones are put together."""
    files = storage.expand(patterns)
    stride = -(-len(files) // CHECKED_FILES)
    pieces: list[list[Part]] = []
    room = 0
    for number, file in enumerate(files):
        for part in _parts(file, options, piece_bytes, checked=number % stride == 0):
            if part.text_bytes > room or not pieces:
                pieces.append([])
                room = piece_bytes
            pieces[-1].append(part)
            room -= part.text_bytes
    return list(map(tuple, pieces))


def read_piece(piece: Piece, options: QueryOptions, counters: Counter[str]) -> Iterator[pa.Table]:
    """Tables of `query_records`. The counter gets `queries.read`, `queries.kept` and `queries.dropped.<reason>`."""
    dropped: Counter[str] = Counter()
    kept = 0
    for part in piece:
        read_before = kept + dropped.total()
        if log := part.log or open_log(part.path, options, dropped):
            for table in log.records(part.span, dropped):
                kept += len(table)
                yield table
        dropped["empty_file"] += not part.span.start and kept + dropped.total() == read_before
    counters.update({"queries.read": kept + dropped.total(), "queries.kept": kept})
    counters.update({f"queries.dropped.{reason}": count for reason, count in dropped.items() if count})


def _parts(file: storage.File, options: QueryOptions, piece_bytes: int, checked: bool) -> list[Part]:
    ratio = _USUAL_RATIO if file.path.endswith(_COMPRESSED) else 1
    log = open_log(file.path, options, Counter()) if checked or file.size * ratio > piece_bytes else None
    if log is None:
        return [Part(file.path, file.size * ratio)]
    log.check()
    spans = log.layout.spans(file.size, max(piece_bytes // ratio, 1))
    return [Part(file.path, file.size * ratio // len(spans), log, span) for span in spans]
