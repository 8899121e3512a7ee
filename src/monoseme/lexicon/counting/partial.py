"""Partial counts, as workers send them: for each keyword, only the columns that are not zero.

Most keywords are rare, so this is a tenth of the size of a full row. A column's number is followed by its count, seven
bits to a byte.
"""

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Texts, as_texts
from monoseme.core.jit import int64, noalloc_kernel
from monoseme.lexicon.counting.columns import COLUMNS

_MORE, _SEVEN_BITS = 0x80, 0x7F
_MOST_BYTES = 6  # For a column and a 32-bit count.


def encode(counts: np.ndarray) -> pa.Array:
    """A binary value for each row of a matrix that has a column for each of `COLUMNS`."""
    room = counts.size * _MOST_BYTES  # Room that is never written to takes no memory.
    rows = Texts(np.empty(room, np.uint8), np.zeros(len(counts) + 1, np.int64))
    _encode(counts, rows)
    return Texts(rows.data[: rows.bounds[-1]], rows.bounds).to_arrow().view(pa.large_binary())


def totals(encoded: pa.ChunkedArray, places: np.ndarray, size: int, columns: int = len(COLUMNS)) -> np.ndarray:
    """The sums of the first `columns`, as `totals[column, place]`. A row whose place is negative is left out."""
    sums, start = np.zeros((columns, size), np.int64), 0
    for chunk in encoded.chunks:
        _add_rows(as_texts(chunk.view(pa.large_string())), places[start : (start := start + len(chunk))], sums)
    return sums


@noalloc_kernel
def _encode(counts: np.ndarray, rows: Texts) -> None:
    size = 0
    for row in range(len(counts)):
        for column in range(counts.shape[1]):
            count = int64(counts[row, column])
            if count:
                rows.data[size], size = column, size + 1
                while count > _SEVEN_BITS:
                    rows.data[size], size, count = count & _SEVEN_BITS | _MORE, size + 1, count >> 7
                rows.data[size], size = count, size + 1
        rows.bounds[row + 1] = size


@noalloc_kernel
def _add_rows(rows: Texts, places: np.ndarray, sums: np.ndarray) -> None:
    for row, place in enumerate(places):
        at, end = rows.bounds[row], rows.bounds[row + 1]
        while place >= 0 and at < end and rows.data[at] < len(sums):
            column, count, shift, at = rows.data[at], 0, 0, at + 1
            while rows.data[at] & _MORE:
                count, shift, at = count | int64(rows.data[at] & _SEVEN_BITS) << shift, shift + 7, at + 1
            sums[column, place] += count | int64(rows.data[at]) << shift
            at += 1
