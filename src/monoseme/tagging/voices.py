"""Which posts are one voice: near copies of one another, or by one author."""

from typing import Any, NamedTuple

import numpy as np

from monoseme.core.arrays import Texts
from monoseme.core.hashing import EMPTY, SEED, absorb, extend
from monoseme.core.jit import inline, noalloc_kernel
from monoseme.text import flags
from monoseme.text.tokenizer import Tokens

MINHASHES = 32
NEAR_COPY = 16  # Of the minhashes: about half of two posts' words and word pairs are shared.
TEMPLATE_WORDS, TEMPLATE = 4, 7  # Posts that open with the same words need to share less.
UNKNOWN = 0  # The hash of no author.

_HALF = np.uint64(32)
_MULTIPLIERS = np.array([pow(0x9E3779B1, 2 * i + 1, 2**32) for i in range(MINHASHES)], np.uint32)
_UNSET = np.uint32(2**32 - 1)


class Fingerprints(NamedTuple):
    """For each post, hashes of its words, of its author and of its first words, and a MinHash of a byte a place."""

    words: np.ndarray
    authors: np.ndarray
    openings: np.ndarray
    minhashes: np.ndarray


def fingerprints(tokens: Tokens, authors: Texts) -> Fingerprints:
    """Links and handles are left out, since copies differ in them. An author's hash is too short to be an id."""
    posts = len(tokens.offsets) - 1
    prints = Fingerprints(
        np.empty(posts, np.uint64),
        (hash_texts(authors) >> _HALF).astype(np.uint32) * (np.diff(authors.bounds) > 0),
        np.empty(posts, np.uint32),
        np.empty((posts, MINHASHES), np.uint8),
    )
    _fingerprint(tokens, prints, np.empty(MINHASHES, np.uint32))
    return prints


def hash_texts(texts: Texts) -> np.ndarray:
    return hash_spans(texts.data, texts.bounds[:-1], texts.bounds[1:])


def hash_spans(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    hashes, view = np.empty(len(starts), np.uint64), data.view()
    view.flags.writeable = False  # Or Numba would compile once for Arrow's bytes and again for NumPy's.
    _hash_spans(view, starts, ends, hashes)
    return hashes


def voices_of(prints: Fingerprints, bounds: np.ndarray) -> np.ndarray:
    """For each post, the first post of its voice. Only posts between the same two `bounds` are compared."""
    firsts = np.arange(len(prints.words))
    _join(prints, bounds, firsts)
    return firsts


@noalloc_kernel
def _hash_spans(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(hashes)):
        state = SEED
        for byte in data[starts[row] : ends[row]]:
            state = absorb(state, byte)
        hashes[row] = extend(EMPTY, state)


@inline
def _lower(least: np.ndarray, shingle: Any) -> None:
    bits = np.uint32(shingle >> _HALF)
    for i in range(MINHASHES):
        least[i] = min(least[i], np.uint32(bits * _MULTIPLIERS[i]))


@noalloc_kernel
def _fingerprint(tokens: Tokens, prints: Fingerprints, least: np.ndarray) -> None:
    for post in range(len(prints.words)):
        words, opening, previous, count = EMPTY, EMPTY, EMPTY, 0
        least[:] = _UNSET
        for t in range(tokens.offsets[post], tokens.offsets[post + 1]):
            if tokens.flags[t] & flags.OPAQUE:
                continue
            word = extend(EMPTY, tokens.hashes[t])
            _lower(least, word)
            _lower(least, extend(previous, tokens.hashes[t]))
            words, previous, count = extend(words, tokens.hashes[t]), word, count + 1
            opening = words if count <= TEMPLATE_WORDS else opening
        prints.words[post], prints.openings[post] = words, opening >> _HALF
        for i in range(MINHASHES):
            prints.minhashes[post, i] = least[i] & 0xFF


@inline
def _one_voice(prints: Fingerprints, a: int, b: int) -> bool:
    shared = 0
    for i in range(MINHASHES):
        shared += prints.minhashes[a, i] == prints.minhashes[b, i]
    known = prints.authors[a] != UNKNOWN and prints.authors[b] != UNKNOWN
    if prints.openings[a] == prints.openings[b] and (shared >= TEMPLATE or not known):
        return True
    return shared >= NEAR_COPY or (known and prints.authors[a] == prints.authors[b])


@inline
def _first(firsts: np.ndarray, post: int) -> int:
    while firsts[post] != post:
        firsts[post] = firsts[firsts[post]]
        post = firsts[post]
    return post


@noalloc_kernel
def _join(prints: Fingerprints, bounds: np.ndarray, firsts: np.ndarray) -> None:
    """Union-find over all pairs, which is quick because `Mentions` keeps each group small."""
    for group in range(len(bounds) - 1):
        for a in range(bounds[group], bounds[group + 1]):
            for b in range(bounds[group], a):
                if _one_voice(prints, a, b):
                    one, other = _first(firsts, a), _first(firsts, b)
                    firsts[max(one, other)] = min(one, other)
    for post in range(len(firsts)):
        firsts[post] = _first(firsts, post)
