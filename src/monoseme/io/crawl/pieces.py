"""Cutting a crawl into pieces of work of like size: large files are split, and small ones batched."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean, median, mode
from typing import NamedTuple

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.crawl.layouts import kind_of, layout_of
from monoseme.io.crawl.plain import TEXT_UNITS
from monoseme.io.streams import DamagedFile, compression
from monoseme.io.tables import Span

PIECE_BYTES = 16 << 20
_MOST_CUTS = 2000  # A crawl of more files than this keeps any cluster busy without splitting them.
_FILES_CHECKED = 50  # Of each suffix. A fault in another is counted when it is read.
_MANY_FILES, _SMALL_FILE_BYTES = 10, 256 << 10
_COMPRESSION_RATIO = 3.5
_PARQUET_RATIO = 2.0
_TEXT_SHARE = {"warc": 0.1, "html": 0.1, "dump": 0.4}  # The rest is markup.


class Part(NamedTuple):
    """A span of one file."""

    path: str
    span: Span
    text_unit: str | None
    text_bytes: int
    is_html: bool


@dataclass(frozen=True)
class Piece:
    """What one worker reads in one go."""

    parts: tuple[Part, ...]

    @property
    def text_bytes(self) -> int:
        """An estimate of the text in the piece, from the stored size and the usual ratios of its format."""
        return sum(part.text_bytes for part in self.parts)


def plan(patterns: Iterable[str], text_unit: str | None = None, piece_bytes: int = PIECE_BYTES) -> list[Piece]:
    """Pieces of about `piece_bytes` of text that hold every document once.

    `text_unit` says what a document is in plain text: a line, a paragraph or a file. A pattern that matches nothing,
    an unknown format and a table without a text column raise `InputError`.
    """
    if text_unit not in (None, *TEXT_UNITS):
        raise InputError(f"the text unit must be one of {', '.join(TEXT_UNITS)}, not {text_unit!r}")
    files = storage.expand(patterns)
    least_span = sum(file.size for file in files) // _MOST_CUTS
    alike = defaultdict(list)
    for file in files:
        if file.size:
            alike[_suffixes(file.path)].append(file)
    parts = (part for group in alike.values() for part in _parts(group, text_unit, piece_bytes, least_span))
    return list(_batched(parts, piece_bytes))


def _parts(files: list[storage.File], text_unit: str | None, piece_bytes: int, least_span: int) -> Iterator[Part]:
    if len(files) >= _MANY_FILES and median(file.size for file in files) < _SMALL_FILE_BYTES:
        text_unit = text_unit or "file"
    checked = files[:: -(-len(files) // _FILES_CHECKED)]
    kinds = [_checked_kind(file.path, text_unit) for file in checked]
    ratio = fmean(_text_ratio(file.path, kind) for file, kind in zip(checked, kinds, strict=True))
    is_html = mode(kinds) in ("warc", "html")
    span_bytes = max(int(piece_bytes / max(ratio, 1)), least_span, 1)
    for path, size in files:
        spans = _spans(path, size, span_bytes, text_unit) if size >= 2 * span_bytes else [Span()]
        yield from (Part(path, span, text_unit, int(size * ratio / len(spans)), is_html) for span in spans)


def _checked_kind(path: str, text_unit: str | None) -> str:
    """Check that a file can be read, and tell its kind. An archive of ready text counts as text."""
    with suppress(DamagedFile):
        layout_of(path, kind := kind_of(path), text_unit)
        return "text" if ".wet" in _suffixes(path) else kind
    return "text"


def _text_ratio(path: str, kind: str) -> float:
    """A guess at the bytes of text that a stored byte gives."""
    if path.endswith(".parquet"):
        return _PARQUET_RATIO
    return _TEXT_SHARE.get(kind, 1.0) * (_COMPRESSION_RATIO if compression(path) else 1)


def _spans(path: str, size: int, span_bytes: int, text_unit: str | None) -> list[Span]:
    with suppress(DamagedFile):
        if layout := layout_of(path, kind_of(path), text_unit):
            return layout.spans(size, span_bytes)
    return [Span()]


def _batched(parts: Iterable[Part], piece_bytes: int) -> Iterator[Piece]:
    batch: list[Part] = []
    size = 0
    for part in parts:
        if batch and size + part.text_bytes > piece_bytes:
            yield Piece(tuple(batch))
            batch, size = [], 0
        batch.append(part)
        size += part.text_bytes
    if batch:
        yield Piece(tuple(batch))


def _suffixes(path: str) -> str:
    return "".join(re.findall(r"\.[a-z]\w{0,7}\b", path.rpartition("/")[2].lower())[-2:])
