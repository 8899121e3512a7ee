"""A hash table of keywords, and the look-up of the longest one that starts at a token."""

from typing import Any, NamedTuple

import numpy as np

from monoseme.core import bloom
from monoseme.core.arrays import Texts
from monoseme.core.hashing import EMPTY, SEED, absorb, empty_table, extend, hash_of, slot_of
from monoseme.core.jit import inline, int64, noalloc_kernel
from monoseme.text import flags
from monoseme.text.keywords import MARKED, signs_of
from monoseme.text.segmenter import STARTS
from monoseme.text.tokenizer import Tokens, key_of, tokenize

NO_ROW = -1
AS_HASHTAG = np.uint64(1)  # The key from which the hashtag spelling of a keyword starts.
UNSPELLED = tuple(b"'&._")  # What hashtags leave out, or add.
APOSTROPHE, AMPERSAND, SEMICOLON, BLANK, LAST_ASCII = b"'&; \x7f"
MAX_AFFIX = 7  # Bytes, so that it packs into one integer.

# What is known of a keyword. The first two are given, and the others are read from its spelling.
LEARNED = 1  # A crawl gave its words, but not the punctuation between them.
ENGLISH = 2  # It was learned from English text.
SIGNED = 4  # It has a symbol that a text must have too.
AFFIXED = 8  # It has symbols before its first word or after its last.

YEAR_DIGITS = 4
LEAST_LETTERS = 3  # The capital of "vitamin E" does not make it E!.
MOST_WORDS_IN_PLACE = 2  # "Los Angeles, California" is two names, but "University of California, Davis" is one.
LISTED = flags.COMMA | flags.CAPITAL
INNER = flags.HASHTAG | flags.DETACHABLE  # The words that may hold a keyword that they do not start.
UNUSUAL = flags.BREAK | flags.IN_HOST  # The gaps that a match does not cross without a closer look.


class Index(NamedTuple):
    # Bloom filters, which fit in the processor's cache as the table does not:
    openings: np.ndarray  # Of each keyword's first two words, or its only one.
    hashtags: np.ndarray  # Of its spelling as a hashtag.
    # For each slot of the table:
    keys: np.ndarray
    rows: np.ndarray  # The first keyword with these words, or NO_ROW if they only start longer ones.
    extensible: np.ndarray  # Whether some keyword continues them.
    # For each keyword:
    shown: np.ndarray  # Whether it is tagged, or only shields the words inside it.
    traits: np.ndarray
    rivals: np.ndarray  # The next keyword with the same words, as Disney is for Disney+.
    affixes: np.ndarray  # The symbols before it and after it, each packed with the nearest byte lowest.
    offsets: np.ndarray  # Where its words' flags start in:
    flags: np.ndarray


def index_keywords(keywords: Texts, shown: np.ndarray, traits: np.ndarray | None = None) -> Index:
    """Where two keywords are spelled alike, the earlier wins. `traits` may mark each as LEARNED and ENGLISH."""
    tokens, count = tokenize(keywords), len(shown)
    keys = empty_table(len(tokens.hashes) + count)
    index = Index(
        openings=bloom.empty(count),
        hashtags=bloom.empty(count),
        keys=keys,
        rows=np.full(len(keys), NO_ROW, np.int32),
        extensible=np.zeros(len(keys), np.bool_),
        shown=np.array(shown, np.bool_),
        traits=np.zeros(count, np.uint8) if traits is None else traits.astype(np.uint8),
        rivals=np.full(count, NO_ROW, np.int32),
        affixes=np.zeros((count, 2), np.int64),
        offsets=tokens.offsets,
        flags=tokens.flags.copy(),
    )
    _describe(index, keywords, tokens)
    openings, hashtags = np.zeros((2, count), np.uint64)
    _fill(index, tokens, openings, hashtags)
    bloom.add(index.openings, openings)
    bloom.add(index.hashtags, hashtags)
    return index


@inline
def _affix(data: np.ndarray, at: int, stop: int, step: int) -> int:
    """The ASCII symbols that touch a word, packed."""
    packed = 0
    for count, i in enumerate(range(at, stop, step)):
        if count == MAX_AFFIX or not BLANK < data[i] < LAST_ASCII:
            break
        packed |= int64(data[i]) << 8 * count
    return packed


@noalloc_kernel
def _describe(index: Index, keywords: Texts, tokens: Tokens) -> None:
    for row in range(len(index.shown)):
        first, end, base = tokens.offsets[row], tokens.offsets[row + 1], keywords.bounds[row]
        for t in range(first, end):
            if tokens.flags[t] & MARKED and signs_of(int64(tokens.flags[t]), end - first == 1) != (0, 0):
                index.traits[row] |= SIGNED
        if first < end:
            before = _affix(keywords.data, base + tokens.starts[first] - 1, base - 1, -1)
            after = _affix(keywords.data, base + tokens.ends[end - 1], keywords.bounds[row + 1], 1)
            if before or after:
                index.affixes[row, 0], index.affixes[row, 1] = before, after
                index.traits[row] |= AFFIXED


@inline
def _hashtag_key(folded: np.ndarray, start: int, stop: int) -> Any:
    state = SEED
    for i in range(start, stop):
        if folded[i] not in UNSPELLED:
            state = absorb(state, folded[i])
    return extend(AS_HASHTAG, state)


@inline
def _enter(index: Index, key: Any) -> Any:
    slot = slot_of(index.keys, key)
    index.keys[slot] = key
    return slot


@noalloc_kernel
def _fill(index: Index, tokens: Tokens, openings: np.ndarray, hashtags: np.ndarray) -> None:
    """Rivals are chained from the last entered: those with symbols come first, and then the earlier."""
    for signed in (0, SIGNED):
        for row in range(len(index.shown) - 1, -1, -1):
            first, end = tokens.offsets[row], tokens.offsets[row + 1]
            if first == end or index.traits[row] & SIGNED != signed:
                continue
            key, opaque = extend(EMPTY, tokens.hashes[first]), tokens.flags[first] & flags.OPAQUE
            for t in range(first + 1, end):
                index.extensible[_enter(index, key)] = True
                key, opaque = extend(key, tokens.hashes[t]), opaque | tokens.flags[t] & flags.OPAQUE
            slot, openings[row] = _enter(index, key), key_of(tokens, first, min(first + 2, end))
            index.rivals[row], index.rows[slot] = index.rows[slot], row
            if index.shown[row] and not (signed or opaque):
                hashtags[row] = _hashtag_key(tokens.folded, tokens.folded_bounds[first], tokens.folded_bounds[end])
                index.rows[_enter(index, hashtags[row])] = row


@inline
def hashtag_row(index: Index, folded: np.ndarray, start: int, stop: int) -> int:
    """The keyword that some folded bytes spell with its spaces left out, or NO_ROW."""
    key = _hashtag_key(folded, start, stop)
    return index.rows[slot_of(index.keys, key)] if bloom.holds(index.hashtags, key) else NO_ROW


@inline
def spelled(index: Index, tokens: Tokens, t: int) -> int:
    """The keyword that a hashtag or a handle spells, or NO_ROW."""
    return hashtag_row(index, tokens.folded, tokens.folded_bounds[t], tokens.folded_bounds[t + 1])


@inline
def _capitals_show_name(tokens: Tokens, t: int, end: int, dotted: bool) -> bool:
    """Whether a word's capitals stand in for its symbols: "the US economy" and "on Jeopardy", but not "JOIN US"."""
    marks = tokens.flags[t]
    before = 0 if marks & (STARTS | flags.BREAK) else tokens.flags[t - 1]
    after = 0 if t + 1 == end or tokens.flags[t + 1] & flags.BREAK else tokens.flags[t + 1]
    if marks & flags.ALL_CAPS:
        return not (before | after) & flags.ALL_CAPS
    if dotted or not marks & flags.CAPITAL or tokens.ends[t] - tokens.starts[t] < LEAST_LETTERS:
        return False
    return marks & flags.HASHTAG != 0 or not (marks & STARTS or before & flags.CAPITAL)


@inline
def _is_tagged(index: Index, tokens: Tokens, first: int, end: int) -> bool:
    row = index.rows[slot_of(index.keys, key_of(tokens, first, end))]
    return row != NO_ROW and index.shown[row]


@inline
def _may_cross(index: Index, tokens: Tokens, first: int, t: int, last: int, end: int) -> bool:
    """Whether a learned name may hold the punctuation before token t, as Yahoo! Finance and Tyler, the Creator do.

    It must be written as a name, and be neither two keywords (Houston, Texas) nor two words of a list or a score.
    """
    marks = tokens.flags
    if marks[t] & (flags.BARRIER | flags.LINE) or not marks[first] & flags.CAPITAL:
        return False
    if not marks[last] & flags.CAPITAL:
        digits = tokens.ends[last] - tokens.starts[last] if marks[last] & flags.NUMBER else 0
        if digits < (YEAR_DIGITS if marks[last] & flags.CLAUSE else 1):
            return False
    if not marks[t] & (flags.COMMA | flags.HASHTAG):
        return True
    in_list = marks[first] & flags.COMMA != 0 or (last + 1 < end and marks[last + 1] & LISTED == LISTED)
    ends_name = not marks[first] & (STARTS | flags.BREAK) and marks[first - 1] & flags.CAPITAL != 0
    if last == first + 1 and (in_list or ends_name):  # Walled Lake, Michigan
        return False
    is_pair = t - first <= MOST_WORDS_IN_PLACE and _is_tagged(index, tokens, first, t)
    return not (is_pair and _is_tagged(index, tokens, t, last + 1))


@noalloc_kernel
def _first_that_fits(index: Index, tokens: Tokens, row: int, first: int, last: int, end: int) -> int:
    """Among the rivals from `row` on, the first whose symbols the tokens have and whose punctuation allows theirs."""
    marks = tokens.flags
    if marks[first] & flags.IN_HOST or (last + 1 < end and marks[last + 1] & flags.IN_HOST):
        return NO_ROW
    while row != NO_ROW:
        fits, own = True, index.offsets[row] - first
        for t in range(first, last + 1):
            wanted, found = int64(index.flags[own + t]), int64(marks[t])
            hard, soft = signs_of(wanted, first == last)
            if (wanted ^ found) & hard or (t == first and found & ~wanted & flags.CASHTAG):
                fits = False
            elif (wanted ^ found) & soft:
                fits &= _capitals_show_name(tokens, t, end, soft & flags.DOTTED != 0)
            elif t > first and found & ~wanted & (flags.BREAK | flags.CLAUSE | flags.BARRIER):
                is_learned_name = index.traits[row] & LEARNED != 0 and index.shown[row]
                fits &= is_learned_name and _may_cross(index, tokens, first, t, last, end)
        if fits:
            break
        row = index.rivals[row]
    return row


@inline
def _stem_start(tokens: Tokens, t: int) -> int:
    """Where in `folded` a word goes on after its elided article."""
    at = tokens.folded_bounds[t]
    while tokens.folded[at] != APOSTROPHE:
        at += 1
    return at + 1


@inline
def _walk(index: Index, tokens: Tokens, word: Any, first: int, end: int) -> tuple[int, int]:
    row, last, t = NO_ROW, first, first
    key, crossed = extend(EMPTY, word), tokens.flags[first] & (flags.CASHTAG | flags.IN_HOST)
    if not bloom.holds(index.openings, key):  # The word is no keyword by itself.
        t += 1
        if t == end or not bloom.holds(index.openings, extend(key, tokens.hashes[t])):
            return row, last
        key, crossed = extend(key, tokens.hashes[t]), crossed | tokens.flags[t] & UNUSUAL
    while True:
        slot = slot_of(index.keys, key)
        if index.keys[slot] == EMPTY:
            return row, last
        gap = tokens.flags[t + 1] if t + 1 < end else 0
        found = int64(index.rows[slot])
        if found != NO_ROW and (crossed or gap & flags.IN_HOST or index.traits[found] & SIGNED):
            found = _first_that_fits(index, tokens, found, first, t, end)
        if found != NO_ROW:
            row, last = found, t
        t += 1
        if t == end or not index.extensible[slot]:
            return row, last
        key, crossed = extend(key, tokens.hashes[t]), crossed | gap & UNUSUAL


@noalloc_kernel
def _look_up(index: Index, tokens: Tokens, first: int, end: int) -> tuple[int, int]:
    word, marks = tokens.hashes[first], tokens.flags[first]
    while True:  # Twice only for a word like l'iPhone.
        row, last = _walk(index, tokens, word, first, end)
        if row != NO_ROW or not marks & flags.DETACHABLE or word != tokens.hashes[first]:
            break
        word = hash_of(tokens.folded, _stem_start(tokens, first), tokens.folded_bounds[first + 1])
    return (spelled(index, tokens, first) if row == NO_ROW and marks & flags.HASHTAG else row), last


@inline
def longest(index: Index, tokens: Tokens, first: int, end: int) -> tuple[int, int]:
    """The row of the longest keyword that starts at a token, or NO_ROW; and its last token."""
    one = extend(EMPTY, tokens.hashes[np.uint64(first)])
    two = extend(one, tokens.hashes[np.uint64(min(first + 1, end - 1))])
    may_start = bloom.holds(index.openings, one) | bloom.holds(index.openings, two)
    if may_start | (tokens.flags[np.uint64(first)] & INNER != 0):
        return _look_up(index, tokens, first, end)
    return NO_ROW, first


@inline
def _past(affix: int, data: np.ndarray, at: int, stop: int, step: int) -> int:
    """How many bytes of a packed affix the text has from `at` on."""
    count = 0
    while affix and at + count * step != stop and data[at + count * step] == affix & 0xFF:
        affix, count = affix >> 8, count + 1
    return count


@inline
def span(index: Index, tokens: Tokens, data: np.ndarray, base: int, row: int, first: int, last: int) -> tuple[int, int]:
    """The bytes of a match in the text `data[base:]`: with the keyword's own symbols, and without an elided article."""
    start, stop = base + tokens.starts[first], base + tokens.ends[last]
    if tokens.flags[first] & flags.DETACHABLE and not index.flags[index.offsets[row]] & flags.ELISION:
        start += _stem_start(tokens, first) - tokens.folded_bounds[first] - 1
        escaped = data[start] == AMPERSAND
        start += 1
        while data[start - 1] != SEMICOLON if escaped else data[start] & 0xC0 == 0x80:
            start += 1
    if index.traits[row] & AFFIXED:
        start -= _past(index.affixes[row, 0], data, start - 1, base - 1, -1)
        stop += _past(index.affixes[row, 1], data, stop, len(data), 1)
    return start - base, stop - base
