"""Between Arrow arrays and the NumPy arrays that kernels take, without copies.

`pa.array` and `to_numpy` would do much of this, but they import pandas, which takes longer than tagging a post.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

Strings: TypeAlias = pa.Array | pa.ChunkedArray | Iterable[str | None]
CHUNK_BYTES = 1 << 17
ENCODED_AT_ONCE = 512  # So few strings that their bytes are still in the processor's cache when they are joined.


class Texts(NamedTuple):
    """Text i is the UTF-8 in `data[bounds[i] : bounds[i + 1]]`."""

    data: np.ndarray
    bounds: np.ndarray

    def to_arrow(self) -> pa.Array:
        buffers = [None, pa.py_buffer(self.bounds), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_string(), len(self.bounds) - 1, buffers)


def as_texts(strings: Strings | Texts) -> Texts:
    """View strings, or a data frame's column, as one run of bytes.

    A missing value is an empty text, and a lone surrogate is one character.
    """
    if isinstance(strings, Texts):
        return strings
    if isinstance(strings, str):
        raise TypeError("expected several texts, not one string")
    if not isinstance(strings, pa.Array | pa.ChunkedArray):
        if hasattr(type(strings), "columns"):
            raise TypeError("expected one column of texts, not a table")
        if not hasattr(strings, "__arrow_c_stream__") or str(getattr(strings, "dtype", "")) == "object":
            return _encode(strings if isinstance(strings, list) else list(strings))
        strings = pa.chunked_array(strings)
    if pa.types.is_dictionary(strings.type):  # Arrow cannot decode one of string views, which Polars gives.
        strings = strings.cast(pa.dictionary(strings.type.index_type, pa.large_string()))
    if isinstance(strings, pa.ChunkedArray):
        strings = strings.chunk(0) if strings.num_chunks == 1 else strings.cast(pa.large_string()).combine_chunks()
    if strings.type not in (pa.string(), pa.large_string()):
        strings = strings.cast(pa.large_string())
    if strings.null_count:
        strings = strings.fill_null("")
    if not len(strings):
        return as_texts([])
    _, offsets, data = strings.buffers()
    width = np.int32 if strings.type == pa.string() else np.int64
    bounds = np.frombuffer(offsets, width, strings.offset + len(strings) + 1)[strings.offset :].astype(np.int64)
    return Texts(np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8), bounds)


def text_of(value: Any) -> str:
    """A string itself, or an empty one for what data frames put in a gap: None, NaN and pandas' NA."""
    if isinstance(value, str):
        return value
    is_nan = isinstance(value, float | np.floating) and np.isnan(value)
    if value is None or is_nan or type(value).__name__ == "NAType":
        return ""
    raise TypeError(f"expected a text, not the {type(value).__name__} {value!r:.40}")


def _encode(strings: Sequence[Any]) -> Texts:
    blocks, lengths = [], [np.zeros(1, np.int64)]
    for at in range(0, len(strings), ENCODED_AT_ONCE):
        some = strings[at : at + ENCODED_AT_ONCE]
        try:
            encoded = list(map(str.encode, some))
        except (TypeError, UnicodeEncodeError):
            encoded = [text_of(text).encode("utf-8", "surrogatepass") for text in some]
        blocks.append(b"".join(encoded))
        lengths.append(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return Texts(np.frombuffer(b"".join(blocks), np.uint8), np.concatenate(lengths).cumsum())


def to_arrow(numbers: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    """View numbers or truth values as an Arrow array, null where `valid` is false."""
    if numbers.dtype == np.bool_:
        return to_arrow(numbers.view(np.uint8), valid).cast(pa.bool_())
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def to_numpy(numbers: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """View a column of numbers or truth values that has no nulls."""
    if numbers.type == pa.bool_():
        return to_numpy(numbers.cast(pa.uint8())).view(np.bool_)
    if isinstance(numbers, pa.ChunkedArray):
        numbers = numbers.chunk(0) if numbers.num_chunks == 1 else numbers.combine_chunks()
    return np.from_dlpack(numbers)


def in_chunks(texts: Texts, size: int = CHUNK_BYTES) -> Iterator[Texts]:
    """Whole texts, about `size` bytes at a time, so that their tokens stay in the processor's cache."""
    row, rows = 0, len(texts.bounds) - 1
    while row < rows:
        stop = min(rows, int(texts.bounds.searchsorted(texts.bounds[row] + size, "right")))
        yield Texts(texts.data, texts.bounds[row : stop + 1])
        row = stop


def regrouped(tables: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    """The same rows, with small tables put together until they have `size` bytes."""
    held, total = [], 0
    for table in tables:
        held.append(table)
        total += table.nbytes
        if total >= size:
            yield pa.concat_tables(held)
            held, total = [], 0
    if held:
        yield pa.concat_tables(held)


def floats(numbers: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A column of numbers, with NaN for null."""
    nan = to_arrow(np.array([np.nan]))[0]
    return to_numpy(numbers.cast(pa.float64(), safe=False).fill_null(nan))
