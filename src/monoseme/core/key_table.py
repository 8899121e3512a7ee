"""A growing hash table that numbers 64-bit keys in order of first sight."""

from typing import Any, NamedTuple

import numpy as np

from monoseme.core.hashing import EMPTY, empty_table, slot_of
from monoseme.core.jit import inline, noalloc_kernel

ABSENT = -1


class Slots(NamedTuple):
    """A `KeyTable` as kernels take it, until more keys are added."""

    keys: np.ndarray
    rows: np.ndarray


class KeyTable:
    def __init__(self, keys: np.ndarray | None = None) -> None:
        self._slots, self._rows, self._size = empty_table(0), np.empty(0, np.int32), 0
        self._keys = np.empty(0, np.uint64)
        self.add(self._keys if keys is None else keys)

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> np.ndarray:
        return self._keys[: self._size]

    @property
    def slots(self) -> Slots:
        return Slots(self._slots, self._rows)

    def add(self, keys: np.ndarray) -> np.ndarray:
        """The row of each key. New keys take the next rows."""
        if self._size + len(keys) >= len(self._keys):
            self._grow(self._size + len(keys))
        rows = np.empty(len(keys), np.int32)
        self._size = _add(self._slots, self._rows, self._keys, self._size, _read_only(keys), rows)
        return rows

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The row of each key, or `ABSENT`."""
        rows = np.empty(len(keys), np.int32)
        _find(self.slots, _read_only(keys), rows)
        return rows

    def _grow(self, entries: int) -> None:
        known = self.keys
        self._slots = empty_table(entries)
        self._rows, self._keys = np.empty(len(self._slots), np.int32), np.empty(len(self._slots) // 2, np.uint64)
        _add(self._slots, self._rows, self._keys, 0, _read_only(known), np.empty(len(known), np.int32))


@inline
def row_of(table: Slots, key: Any) -> int:
    """The row of a key, or `ABSENT`."""
    slot = slot_of(table.keys, key)
    return ABSENT if table.keys[slot] == EMPTY else table.rows[slot]


def _read_only(keys: np.ndarray) -> np.ndarray:
    """Numba would compile once for arrays that Arrow owns and again for NumPy's."""
    view = np.ascontiguousarray(keys).view()
    view.flags.writeable = False
    return view


@noalloc_kernel
def _add(slots: np.ndarray, rows: np.ndarray, known: np.ndarray, size: int, keys: np.ndarray, out: np.ndarray) -> int:
    for i, key in enumerate(keys):
        slot = slot_of(slots, key)
        if slots[slot] == EMPTY:
            slots[slot], rows[slot], known[size] = key, size, key
            size += 1
        out[i] = rows[slot]
    return size


@noalloc_kernel
def _find(table: Slots, keys: np.ndarray, out: np.ndarray) -> None:
    for i, key in enumerate(keys):
        out[i] = row_of(table, key)
