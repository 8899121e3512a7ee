"""Leftmost-longest matching of tokens against a hash table of keywords."""

from typing import Any, NamedTuple

import numpy as np

from monoseme.core.arrays import Texts, in_chunks, one_text
from monoseme.core.hashing import EMPTY, SEED, absorb, empty_table, extend, slot_of
from monoseme.core.jit import inline, kernel, noalloc_kernel
from monoseme.text import alphabet, flags
from monoseme.text.alphabet import Alphabet
from monoseme.text.tokenizer import Tokens, tokenize, tokens_of

NO_ROW = -1  # The entry is only the start of longer keywords.
PUNCTUATED = np.uint64(0x5BD1E995)  # Sets apart a word after a slash, a colon or the like: AC/DC.
AS_HASHTAG = np.uint64(1)  # The key from which the hashtag spelling of a keyword starts.
UNSPELLED = tuple(b"'&._")  # What hashtags leave out, or add.


class Index(NamedTuple):
    keys: np.ndarray
    rows: np.ndarray
    extensible: np.ndarray  # Whether some keyword continues this entry.
    shown: np.ndarray  # For each keyword, whether it is tagged or only shields the words inside it.


class Matches(NamedTuple):
    """Those of text i are `offsets[i]` up to `offsets[i + 1]`."""

    offsets: np.ndarray
    rows: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


def index_keywords(keywords: Texts, shown: np.ndarray) -> Index:
    """Where two keywords are spelled alike, the earlier wins."""
    tokens = tokenize(keywords)
    punctuated = np.count_nonzero(tokens.flags & (flags.BREAK | flags.CLAUSE) == flags.BREAK)
    keys = empty_table(len(tokens.hashes) * (2 if punctuated else 1) + len(shown))
    index = Index(keys, np.full(len(keys), NO_ROW, np.int32), np.zeros(len(keys), np.bool_), np.array(shown))
    _fill(index, tokens)
    return index


def match(index: Index, texts: Texts, utf16: bool) -> Matches:
    counts, found = np.zeros(len(texts.bounds), np.int32), [np.empty((0, 3), np.int32)]
    done = 1
    for chunk in in_chunks(texts):
        found.append(_matches(index, chunk, alphabet.load(), utf16, counts[done:]).copy())
        done += len(chunk.bounds) - 1
    return Matches(counts.cumsum(dtype=np.int32), *np.concatenate(found).T)


def match_one(index: Index, text: str, utf16: bool) -> list[list[int]]:
    """The row, start and end of each match, with the least work around the kernel."""
    return _matches(index, one_text(text), alphabet.load(), utf16, np.zeros(1, np.int32)).tolist()


@kernel
def _matches(index: Index, texts: Texts, letters: Alphabet, utf16: bool, counts: np.ndarray) -> np.ndarray:
    tokens = tokens_of(texts, letters)
    room = np.empty((len(tokens.hashes), 3), np.int32)
    return room[: _match(index, texts, tokens, utf16, counts, room)]


@inline
def _step(key: Any, tokens: Tokens, t: int, punctuation: bool) -> Any:
    return extend(
        key, tokens.hashes[t] ^ PUNCTUATED if punctuation and tokens.flags[t] & flags.BREAK else tokens.hashes[t]
    )


@inline
def _hashtag_key(tokens: Tokens, first: int, last: int) -> Any:
    state = SEED
    for i in range(tokens.folded_bounds[first], tokens.folded_bounds[last]):
        if tokens.folded[i] not in UNSPELLED:
            state = absorb(state, tokens.folded[i])
    return extend(AS_HASHTAG, state)


@inline
def _enter(index: Index, key: Any, row: int) -> None:
    slot = slot_of(index.keys, key)
    index.keys[slot] = key
    if row == NO_ROW:
        index.extensible[slot] = True
    elif index.rows[slot] == NO_ROW:
        index.rows[slot] = row


@noalloc_kernel
def _fill(index: Index, tokens: Tokens) -> None:
    for row in range(len(index.shown)):
        first, last = tokens.offsets[row], tokens.offsets[row + 1]
        if first == last or tokens.flags[first] & flags.OPAQUE:
            continue
        plain = written = extend(EMPTY, tokens.hashes[first])
        for t in range(first + 1, last):
            _enter(index, plain, NO_ROW)
            _enter(index, written, NO_ROW)
            plain, written = (
                _step(plain, tokens, t, False),
                _step(written, tokens, t, not tokens.flags[t] & flags.CLAUSE),
            )
        _enter(index, plain, row)
        _enter(index, written, row)
        if index.shown[row]:
            _enter(index, _hashtag_key(tokens, first, last), row)


@inline
def longest(index: Index, tokens: Tokens, first: int, end: int) -> tuple[int, int]:
    """The row of the longest keyword that starts at a token, and its last token."""
    row, last, t = NO_ROW, first, first
    key = extend(EMPTY, tokens.hashes[t])
    while True:
        slot = slot_of(index.keys, key)
        if index.keys[slot] == EMPTY:
            break
        if index.rows[slot] != NO_ROW:
            row, last = index.rows[slot], t
        t += 1
        if not index.extensible[slot] or t == end or tokens.flags[t] & flags.CLAUSE:
            break
        key = _step(key, tokens, t, True)
    if row == NO_ROW and tokens.flags[first] & flags.HASHTAG:
        row = index.rows[slot_of(index.keys, _hashtag_key(tokens, first, first + 1))]
    return row, last


@inline
def _units(data: np.ndarray, start: int, end: int, utf16: bool) -> int:
    """How many code points, or UTF-16 units, some bytes hold."""
    units = 0
    for byte in data[start:end]:
        units += (byte & 0xC0 != 0x80) + (utf16 and byte >= 0xF0)
    return units


@noalloc_kernel
def _match(index: Index, texts: Texts, tokens: Tokens, utf16: bool, counts: np.ndarray, found: np.ndarray) -> int:
    total = 0
    for text in range(len(texts.bounds) - 1):
        t, end, base = tokens.offsets[text], tokens.offsets[text + 1], texts.bounds[text]
        at, position = base, 0
        while t < end:
            row, last = longest(index, tokens, t, end)
            if row != NO_ROW and index.shown[row]:
                start = position + _units(texts.data, at, base + tokens.starts[t], utf16)
                at = base + tokens.ends[last]
                position = start + _units(texts.data, base + tokens.starts[t], at, utf16)
                found[total, 0], found[total, 1], found[total, 2] = row, start, position
                total += 1
                counts[text] += 1
            t = last + 1
    return total
