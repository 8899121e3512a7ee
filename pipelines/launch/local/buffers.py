"""What a job keeps between stages: encoded elements, in files.

The files never have a name, so the system frees them when they are closed or the process ends, however it ends. While
there is memory to spare, the system's cache holds them.
"""

import errno
import heapq
import os
import struct
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Protocol

from monoseme.core.errors import InputError

RUN_BYTES = 32 << 20  # What a grouping holds in memory before it writes a sorted run.
BATCH_BYTES = 1 << 20  # Small groups are handed to a worker together, up to so much.
_BATCHES = (
    256  # But small groups may stand for much work, such as files to read, so there are at least so many batches.
)
_VALUE_OVERHEAD = 256
_HEADER = struct.Struct("<IQQ")  # The bytes of a key, the number of its values, and their bytes.


class Batch(NamedTuple):
    """Some whole elements, which `load` reads. `size` is their share of the buffer's."""

    size: int
    load: Callable[[], bytes]


class Group(NamedTuple):
    key: bytes
    length: int
    parts: list[bytes]  # Together, the encoded values.


class GroupCodec(Protocol):
    def split(self, elements: bytes) -> Iterable[tuple[bytes, memoryview]]:
        """The key and the value of each element."""

    def join(self, groups: list[Group]) -> bytes:
        """The elements that some groups make."""


class ScratchFile:
    def __init__(self, folder: str) -> None:
        self._folder, self._lock, self.size = folder, threading.Lock(), 0
        self._file = tempfile.TemporaryFile(dir=folder, buffering=1 << 16)  # noqa: SIM115

    def append(self, parts: Iterable[bytes | memoryview]) -> range:
        with self._lock:
            try:
                self._file.writelines(parts)
                self._file.flush()
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
                advice = "make room, or name a larger disk with --scratch-dir"
                raise InputError(f"the job has filled the scratch space in {self._folder}: {advice}") from error
            start, self.size = self.size, self._file.tell()
            return range(start, self.size)

    def read(self, place: range) -> bytes:
        return os.pread(self._file.fileno(), len(place), place.start)

    def close(self) -> None:
        with suppress(OSError):  # Whatever a full disk left unwritten is not wanted.
            self._file.close()


class ListBuffer:
    """Elements in the order that they came."""

    def __init__(self, folder: str) -> None:
        self.file, self._places = ScratchFile(folder), list[range]()

    def append(self, elements: bytes) -> None:
        self._places.append(self.file.append([elements]))

    def flush(self) -> None:
        pass

    def batches(self) -> Iterator[Batch]:
        return (Batch(len(place), partial(self.file.read, place)) for place in self._places)


class GroupBuffer:
    """Elements grouped by an external merge sort. Reading holds one key for each run, and one group for each worker."""

    def __init__(self, folder: str, codec: GroupCodec) -> None:
        self.file, self._codec, self._runs = ScratchFile(folder), codec, list[range]()
        self._lock, self._held, self._held_bytes = threading.Lock(), defaultdict[bytes, list[memoryview]](list), 0

    def append(self, elements: bytes) -> None:
        pairs = list(self._codec.split(elements))
        with self._lock:
            for key, value in pairs:
                self._held[key].append(value)
            self._held_bytes += len(elements) + _VALUE_OVERHEAD * len(pairs)
        if self._held_bytes >= RUN_BYTES:
            self.flush()

    def flush(self) -> None:
        with self._lock:
            held, self._held, self._held_bytes = self._held, defaultdict(list), 0
        parts: list[bytes | memoryview] = []
        for key, values in sorted(held.items(), key=itemgetter(0)):
            parts += [_HEADER.pack(len(key), len(values), sum(map(len, values))), key, *values]
        if parts:
            self._runs.append(self.file.append(parts))

    def batches(self) -> Iterator[Batch]:
        limit, size, groups = min(BATCH_BYTES, self.file.size // _BATCHES), 0, []
        for key, found in groupby(heapq.merge(*map(self._entries, self._runs), key=itemgetter(0)), itemgetter(0)):
            _, counts, places = zip(*found, strict=True)
            groups.append((key, sum(counts), places))
            size += sum(_HEADER.size + len(key) + len(place) for place in places)
            if size >= limit:
                yield Batch(size, partial(self._load, groups))
                size, groups = 0, []
        if groups:
            yield Batch(size, partial(self._load, groups))

    def _entries(self, run: range) -> Iterator[tuple[bytes, int, range]]:
        at = run.start
        while at < run.stop:
            key_size, count, size = _HEADER.unpack(self.file.read(range(at, at := at + _HEADER.size)))
            key = self.file.read(range(at, at := at + key_size))
            yield key, count, range(at, at := at + size)

    def _load(self, groups: list[tuple[bytes, int, tuple[range, ...]]]) -> bytes:
        return self._codec.join([Group(key, count, [*map(self.file.read, places)]) for key, count, places in groups])
