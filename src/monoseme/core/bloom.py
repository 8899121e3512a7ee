"""A Bloom filter of keyword keys: what workers share in place of the vocabulary.

It only saves work. A key that passes by chance is counted and then dropped, so its size never changes a result.
"""

from typing import Any

import numpy as np

from monoseme.core.jit import inline, noalloc_kernel, prefetch

MAX_BYTES = 256 << 20
BITS_PER_KEY = 16
_ONE, _BIT, _WORD_SHIFT = np.uint64(1), np.uint64(63), np.uint64(25)


def words_for(expected_keys: int) -> int:
    return min(1 << (max(expected_keys, 64) * BITS_PER_KEY // 64).bit_length(), MAX_BYTES // 8)


def empty(expected_keys: int) -> np.ndarray:
    return np.zeros(words_for(expected_keys), np.uint64)


def slice_of(keys: np.ndarray, slices: int, words: int) -> np.ndarray:
    """Which slice of a filter holds each key. A slice is itself a filter of so many words, a power of two."""
    return (keys >> _WORD_SHIFT) // np.uint64(words) % np.uint64(slices)


@inline
def _bit(key: Any, shift: int) -> Any:
    return _ONE << ((key >> np.uint64(shift)) & _BIT)


@inline
def _place(bloom_filter: np.ndarray, key: Any) -> tuple[Any, Any]:
    """A key's four bits lie in one word, so that a test reads memory once."""
    bits = _bit(key, 1) | _bit(key, 7) | _bit(key, 13) | _bit(key, 19)
    return (key >> _WORD_SHIFT) & np.uint64(len(bloom_filter) - 1), bits


@inline
def holds(bloom_filter: np.ndarray, key: Any) -> bool:
    word, bits = _place(bloom_filter, key)
    return bloom_filter[word] & bits == bits


@inline
def expect(bloom_filter: np.ndarray, key: Any) -> None:
    prefetch(bloom_filter, _place(bloom_filter, key)[0])


@noalloc_kernel
def add(bloom_filter: np.ndarray, keys: np.ndarray) -> None:
    for key in keys:
        word, bits = _place(bloom_filter, key)
        bloom_filter[word] |= bits
