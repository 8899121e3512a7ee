"""Proposes the runs of words that may be names, and finds a known set of them again in any letter case."""

from typing import NamedTuple

import numpy as np

from monoseme.core.bloom import expect, holds
from monoseme.core.hashing import EMPTY, extend
from monoseme.core.jit import AHEAD, inline, noalloc_kernel
from monoseme.text import flags
from monoseme.text.cues import IS_INNER, IS_OPENER, role_of
from monoseme.text.tokenizer import AMPERSAND_HASH, Tokens

MAX_WORDS = 6
MAX_SMALL_WORDS = 2  # In a row: Lord of the Rings.
MAX_WORD_BYTES = 64
MAX_LEADING_DIGITS = 3  # 50 Cent, but not 1990 World Cup.
MENU_CAPITALS = 10  # So many capitalised words with no stop or comma between them are a menu or a headline.
APART = flags.BREAK | flags.LINE  # In a crawl, no keyword crosses a line's end.
STARTS = flags.SENTENCE | flags.LINE | flags.OPENING  # Where any word may take a capital.


class Runs(NamedTuple):
    """Runs of tokens, in the order of their first. Those of text i are `offsets[i]` up to `offsets[i + 1]`."""

    offsets: np.ndarray
    keys: np.ndarray
    firsts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def room_for(cls, tokens: Tokens) -> "Runs":
        room = MAX_WORDS * len(tokens.hashes)
        return cls(np.zeros_like(tokens.offsets), *(np.empty(room, type) for type in (np.uint64, np.int32, np.int8)))

    def trimmed(self) -> "Runs":
        return Runs(self.offsets, *(column[: self.offsets[-1]] for column in self[1:]))


def propose(tokens: Tokens) -> Runs:
    """Every name of two words or more, and every such part of it. Single words need no proposing."""
    runs = Runs.room_for(tokens)
    _propose(tokens, runs)
    return runs.trimmed()


def find(tokens: Tokens, bloom_filter: np.ndarray) -> Runs:
    """Every single word, and every longer run that the Bloom filter holds."""
    runs = Runs.room_for(tokens)
    _list_all(tokens, runs)
    _sift(runs, bloom_filter)
    return runs.trimmed()


@inline
def hide(tokens: Tokens, first: int, last: int, end: int) -> None:
    """Leave the tokens from `first` up to `last` out of every count."""
    for t in range(first, last):
        tokens.flags[t] |= flags.OPAQUE | flags.BREAK
    if last < end:
        tokens.flags[last] |= flags.NEW_SENTENCE


@noalloc_kernel
def hide_menus(tokens: Tokens) -> None:
    for text in range(len(tokens.offsets) - 1):
        t, end = tokens.offsets[text], tokens.offsets[text + 1]
        while t < end:
            first, capitals, t = t, 1, t + 1
            if not tokens.flags[first] & flags.CAPITAL:
                continue
            last = t
            while t < end and t - last <= MAX_SMALL_WORDS and not tokens.flags[t] & (flags.CLAUSE | flags.LINE):
                if tokens.flags[t] & flags.CAPITAL:
                    capitals, last = capitals + (not tokens.flags[t] & (flags.BREAK | flags.POSSESSIVE)), t + 1
                elif tokens.hashes[t] != AMPERSAND_HASH:
                    break
                t += 1
            if capitals >= MENU_CAPITALS:
                hide(tokens, first, last, end)


@inline
def _size(tokens: Tokens, t: int) -> int:
    return tokens.folded_bounds[t + 1] - tokens.folded_bounds[t]


@inline
def only_opens(tokens: Tokens, t: int) -> bool:
    """Whether a word has its capital only from its place, like the first in "In Thailand"."""
    return tokens.flags[t] & STARTS != 0 and role_of(tokens.hashes[t]) & IS_OPENER != 0


@inline
def may_open(tokens: Tokens, first: int) -> bool:
    shape = tokens.flags[first]
    if shape & (flags.OPAQUE | flags.POSSESSIVE):
        return False
    if shape & flags.CAPITAL:
        return not only_opens(tokens, first)
    return shape & flags.NUMBER != 0 and _size(tokens, first) <= MAX_LEADING_DIGITS


@inline
def name_lengths(tokens: Tokens, first: int, end: int) -> int:
    """A mask with bit n set where the n words from `first` are written as a name."""
    lengths, small_words, named = 0, 0, tokens.flags[first] & flags.CAPITAL
    for t in range(first + 1, min(end, first + MAX_WORDS)):
        shape = tokens.flags[t]
        if shape & APART or _size(tokens, t) > MAX_WORD_BYTES:
            break
        if shape & flags.CAPITAL or (shape & flags.NUMBER and named and not small_words):
            lengths, small_words, named = lengths | 1 << (t - first + 1), 0, flags.CAPITAL
        elif named and small_words < MAX_SMALL_WORDS and (shape & flags.HYPHEN or role_of(tokens.hashes[t]) & IS_INNER):
            lengths |= (shape & flags.HYPHEN != 0 and not small_words) << (t - first + 1)  # Ban Ki-moon
            small_words += 1
        else:
            break
    return lengths


@inline
def _note(runs: Runs, count: int, key: int, first: int, length: int) -> int:
    runs.keys[count], runs.firsts[count], runs.lengths[count] = key, first, length
    return count + 1


@noalloc_kernel
def _propose(tokens: Tokens, runs: Runs) -> None:
    count = 0
    for text in range(len(tokens.offsets) - 1):
        end = tokens.offsets[text + 1]
        for first in range(tokens.offsets[text], end):
            if may_open(tokens, first):
                lengths, length, key = name_lengths(tokens, first, end), 0, EMPTY
                while lengths >> length > 1:
                    key, length = extend(key, tokens.hashes[first + length]), length + 1
                    if lengths >> length & 1:
                        count = _note(runs, count, key, first, length)
        runs.offsets[text + 1] = count


@noalloc_kernel
def _list_all(tokens: Tokens, runs: Runs) -> None:
    count = 0
    for text in range(len(tokens.offsets) - 1):
        end = tokens.offsets[text + 1]
        for first in range(tokens.offsets[text], end):
            if (
                tokens.flags[first] & (flags.OPAQUE | flags.POSSESSIVE)
                or not 0 < _size(tokens, first) <= MAX_WORD_BYTES
            ):
                continue
            key = extend(EMPTY, tokens.hashes[first])
            if not tokens.flags[first] & flags.NUMBER:
                count = _note(runs, count, key, first, 1)
            for t in range(first + 1, min(end, first + MAX_WORDS)):
                if tokens.flags[t] & APART:
                    break
                key = extend(key, tokens.hashes[t])
                count = _note(runs, count, key, first, t - first + 1)
        runs.offsets[text + 1] = count


@noalloc_kernel
def _sift(runs: Runs, bloom_filter: np.ndarray) -> None:
    """A pass of its own, so that many reads of the Bloom filter, which is too large for the cache, can overlap."""
    count, start, last = 0, 0, runs.offsets[-1] - 1
    for text in range(1, len(runs.offsets)):
        for i in range(start, runs.offsets[text]):
            expect(bloom_filter, runs.keys[min(i + AHEAD, last)])
            if runs.lengths[i] == 1 or holds(bloom_filter, runs.keys[i]):
                count = _note(runs, count, runs.keys[i], runs.firsts[i], runs.lengths[i])
        start, runs.offsets[text] = runs.offsets[text], count
