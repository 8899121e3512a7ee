"""Cutting crawls and logs into pieces of work of like size: large files are split, and small ones put together."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from statistics import fmean
from typing import NamedTuple, Protocol

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.formats import Source, say
from monoseme.io.layouts import Layout
from monoseme.io.lines import WHOLE, Span
from monoseme.io.streams import DamagedFile
from monoseme.io.tables.objects import first_keys
from monoseme.io.times import AmbiguousDate

FILES_CHECKED = 32  # Of each suffix. A fault in another small file is counted when it is read.
TEXT_WORTH_PROCESSES = 16 << 20  # Less is extracted before worker processes would have paid for their start.
_MOST_CUTS = 2000  # More files than this keep any cluster busy without being split.
_PIECES_WORTH_SAYING = 20
_FILES_JOINED = 128
_SUFFIX = re.compile(r"\.[a-z]\w{0,7}\b")


class Reader(Protocol):
    """What differs between crawls and logs."""

    def open(self, path: str) -> Source: ...

    def layout(self, source: Source) -> Layout: ...


class Part(NamedTuple):
    """A whole file, or a span of one whose layout is known."""

    path: str
    text_bytes: int  # An estimate, from the stored size and the usual ratios of the format.
    holds_gil: bool
    layout: Layout | None = None
    span: Span = WHOLE


@dataclass(frozen=True)
class Piece:
    """What one worker reads in one go."""

    reader: Reader
    parts: list[Part]

    @property
    def text_bytes(self) -> int:
        return sum(part.text_bytes for part in self.parts)

    def batches(self, dropped: Counter[str]) -> Iterator[pa.Table]:
        for layout, parts in groupby(self.parts, lambda part: part.layout):
            if layout:
                yield from (batch for part in parts for batch in layout.batches(dropped, part.span))
            for source in () if layout else _joined(self._sources(parts, dropped)):
                with _counted(dropped):
                    yield from self.reader.layout(source).batches(dropped)

    def _sources(self, parts: Iterable[Part], dropped: Counter[str]) -> Iterator[Source]:
        for part in parts:
            with _counted(dropped):
                yield self.reader.open(part.path)


@dataclass(frozen=True)
class Plan:
    """Pieces that hold every record once, and `notes` of what was guessed about the files, for a manifest."""

    pieces: list[Piece]
    notes: tuple[str, ...]
    layouts: list[Layout] = field(repr=False)  # Of the files that were looked at.

    def __iter__(self) -> Iterator[Piece]:
        return iter(self.pieces)

    def __len__(self) -> int:
        return len(self.pieces)

    @property
    def text_bytes(self) -> int:
        return sum(piece.text_bytes for piece in self)

    @property
    def holds_gil(self) -> bool:
        """Whether there is so much markup, whose parsers hold the GIL, that a local run should use processes."""
        markup = sum(part.text_bytes for piece in self for part in piece.parts if part.holds_gil)
        return markup > max(TEXT_WORTH_PROCESSES, self.text_bytes / 4)

    def say(self) -> "Plan":
        for note in self.notes:
            say(note)
        return self


class _Look(NamedTuple):
    """What the head of one file shows."""

    layout: Layout | None = None
    notes: Sequence[str] = ()
    spans: Sequence[Span] = (WHOLE,)


def plan_files(files: list[storage.File], reader: Reader, piece_bytes: int) -> Plan:
    """Only the heads of files are read, side by side: of a sample of the small ones, and of each that will be split."""
    total = sum(file.size for file in files)

    def span_bytes(text_ratio: float) -> int:
        return max(int(piece_bytes / max(text_ratio, 1)), total // _MOST_CUTS + 1)

    def look(file: storage.File) -> _Look:
        try:
            layout = reader.layout(reader.open(file.path))
        except DamagedFile:
            return _Look(notes=["damaged from its start"])
        step = span_bytes(layout.text_ratio)
        spans = layout.spans(step) if file.size >= 2 * step else [WHOLE]
        alone = len(spans) == 1 and file.size > max(_PIECES_WORTH_SAYING * step, total / 2)
        return _Look(layout, layout.notes() + ["it cannot be split, so one worker reads it all"] * alone, spans)

    looks: dict[storage.File, _Look] = {}
    parts = []
    with ThreadPoolExecutor(FILES_CHECKED if any(storage.is_remote(file.path) for file in files) else 1) as pool:
        for group in _by_suffix(files):
            sample = group[:: -(-len(group) // FILES_CHECKED)]
            looks |= zip(sample, pool.map(look, sample), strict=True)
            layouts = [layout for file in sample if (layout := looks[file].layout)]
            ratio = fmean([layout.text_ratio for layout in layouts] or [1])
            holds_gil, least_split = any(layout.holds_gil for layout in layouts), 2 * span_bytes(ratio)
            large = [file for file in group if file.size >= least_split and file not in looks]
            looks |= zip(large, pool.map(look, large), strict=True)
            for file in group:
                layout, _, spans = looks.get(file, _Look())
                share = int(file.size * ratio / len(spans))
                parts += [Part(file.path, share, holds_gil, layout if spans[1:] else None, span) for span in spans]
    layouts = [look.layout for look in looks.values() if look.layout]
    return Plan(list(_packed(parts, reader, piece_bytes)), tuple(_notes(looks, len(files))), layouts)


def account(counters: Counter[str], noun: str, kept: int, dropped: Counter[str]) -> None:
    """Add `<noun>.read`, which is the sum of `<noun>.kept` and each `<noun>.dropped.<reason>`."""
    counters.update({f"{noun}.read": kept + dropped.total(), f"{noun}.kept": kept})
    counters.update({f"{noun}.dropped.{reason}": count for reason, count in dropped.items() if count})


def _by_suffix(files: list[storage.File]) -> Iterable[list[storage.File]]:
    alike = defaultdict(list)
    for file in files:
        alike["".join(_SUFFIX.findall(file.path.rpartition("/")[2].lower())[-2:])].append(file)
    return alike.values()


def _notes(looks: dict[storage.File, _Look], files: int) -> Iterator[str]:
    paths = defaultdict(list)
    for file, look in looks.items():
        for note in look.notes:
            paths[note].append(file.path)
    for note, (first, *others) in paths.items():
        yield f"{first} and {len(others):,} more: {note}" if others else f"{first}: {note}"
    if len(looks) < files:
        yield f"{files - len(looks):,} more files with the same suffixes are told apart as they are read"


def _packed(parts: Iterable[Part], reader: Reader, piece_bytes: int) -> Iterator[Piece]:
    batch: list[Part] = []
    size = 0
    for part in parts:
        if batch and size + part.text_bytes > piece_bytes:
            yield Piece(reader, batch)
            batch, size = [], 0
        batch.append(part)
        size += part.text_bytes
    if batch:
        yield Piece(reader, batch)


@contextmanager
def _counted(dropped: Counter[str]) -> Iterator[None]:
    """A file that cannot be read does not end a job, unless a flag would make it right."""
    try:
        yield
    except AmbiguousDate:
        raise
    except InputError as error:
        logging.getLogger("monoseme").warning("%s", error)
        dropped[error.reason if isinstance(error, DamagedFile) else "unreadable_file"] += 1


def _joined(sources: Iterable[Source]) -> Iterator[Source]:
    """Small shards of JSON Lines that begin with the same keys are parsed as one, which is several times as fast."""
    for _, alike in groupby(enumerate(sources), lambda s: (s[0] // _FILES_JOINED, first_keys(s[1]) or s[0])):
        first, *others = (source for _, source in alike)
        yield first._replace(head=b"".join(source.head for source in (first, *others))) if others else first
