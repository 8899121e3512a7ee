"""Words and keywords as 64-bit keys."""

from typing import Any

import numpy as np

from monoseme.core.jit import inline

EMPTY = np.uint64(0)  # The key of no words, from which `extend` starts. It also marks a free slot in hash tables.
SEED = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)
_ONE = np.uint64(1)


@inline
def absorb(state: Any, byte: Any) -> Any:
    """One step of FNV-1a. A word's hash is `SEED` after it has absorbed each folded byte."""
    return (state ^ np.uint64(byte)) * _FNV_PRIME


@inline
def extend(key: Any, word_hash: Any) -> Any:
    """The key of a keyword with one more word. Its bits are well mixed, and it is never `EMPTY`."""
    mixed = key * _GOLDEN + word_hash
    mixed = (mixed ^ (mixed >> _HALF)) * _MIXER
    return (mixed ^ (mixed >> _HALF)) | _ONE


@inline
def slot_of(keys: np.ndarray, key: Any) -> Any:
    """Where a key is, or belongs, in an open hash table whose size is a power of two and that has a free slot."""
    mask = np.uint64(len(keys) - 1)
    slot = (key >> _ONE) & mask
    while keys[slot] != key and keys[slot] != EMPTY:
        slot = (slot + _ONE) & mask
    return slot


def empty_table(entries: int) -> np.ndarray:
    """The keys of a table for `slot_of`, which that many entries fill to at most a half."""
    return np.zeros(2 << max(entries, 1).bit_length(), np.uint64)


@inline
def is_among(word: Any, hashes: np.ndarray) -> bool:
    """Whether a word's hash is one of a few, from `word_hashes`."""
    found = False
    for known in hashes:
        found |= word == known
    return found


@inline
def hash_of(folded: np.ndarray, start: int, stop: int) -> Any:
    """The hash of the word that some folded bytes spell."""
    state = SEED
    for i in range(start, stop):
        state = absorb(state, folded[i])
    return state


def word_hashes(words: str) -> np.ndarray:
    return np.array([word_hash(word) for word in words.split()])


def word_hash(folded: str) -> np.uint64:
    """The hash of a word that is already folded, for constants."""
    state = int(SEED)
    for byte in folded.encode():
        state = ((state ^ byte) * int(_FNV_PRIME)) % 2**64
    return np.uint64(state)
