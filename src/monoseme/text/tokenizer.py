"""Splits texts into folded words, each with its place, its shape and the kind of gap before it."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Strings, Texts, as_texts
from monoseme.core.hashing import EMPTY, SEED, absorb, extend, word_hash
from monoseme.core.jit import inline, kernel, noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.text import alphabet as kind
from monoseme.text import flags
from monoseme.text.alphabet import MAX_GROWTH, Alphabet
from monoseme.text.characters import LOWER_CASE, SMALL_A, SMALL_Z, is_letter, peek
from monoseme.text.links import handle_end, link_end
from monoseme.text.words import possessive_end, read_word

BLANK, COMMA, DOT, COLON, DASH, PLUS, APOSTROPHE, SMALL_S, AMPERSAND = b" ,.:-+'s&"
SHORTENED = "mr mrs ms dr prof st ste mt ft jr sr vs bros sen rep gov gen lt col rev"
ABBREVIATIONS = np.array([word_hash(word) for word in SHORTENED.split()])
PRONOUN_I, POSSESSIVE_HASH, AMPERSAND_HASH = map(word_hash, ("i", "'s", "&"))
AFTER_LINK = flags.BREAK | flags.CLAUSE

GAP_FLAGS = np.full(kind.OTHER + 1, flags.BREAK, np.int64)
GAP_FLAGS[[kind.MARK, kind.INVISIBLE, kind.SPACE]] = 0
GAP_FLAGS[[kind.DOT, kind.STOP]] = flags.NEW_SENTENCE
GAP_FLAGS[kind.PAUSE] |= flags.CLAUSE | flags.COMMA
GAP_FLAGS[kind.OPEN_BRACKET] |= flags.BRACKET
GAP_FLAGS[kind.OPENER] |= flags.OPENING


class Tokens(NamedTuple):
    """The words of some texts. Those of text i are `offsets[i]` up to `offsets[i + 1]`."""

    offsets: np.ndarray
    hashes: np.ndarray
    flags: np.ndarray
    starts: np.ndarray  # In bytes from the start of the word's own text.
    ends: np.ndarray
    folded: np.ndarray  # Word t is the UTF-8 in folded[folded_bounds[t] : folded_bounds[t + 1]].
    folded_bounds: np.ndarray

    def words(self) -> pa.Array:
        """The folded words. An opaque token's is empty."""
        return Texts(self.folded, self.folded_bounds).to_arrow()


def tokenize(strings: Strings | Texts) -> Tokens:
    return tokens_of(as_texts(strings), kind.load())


@kernel
def tokens_of(texts: Texts, alphabet: Alphabet) -> Tokens:
    """`tokenize`, for other kernels."""
    room = texts.bounds[-1] - texts.bounds[0]  # Room that is never written to takes no memory.
    tokens = Tokens(
        offsets=np.zeros(len(texts.bounds), np.int64),
        hashes=np.empty(room, np.uint64),
        flags=np.empty(room, np.uint16),
        starts=np.empty(room, np.int32),
        ends=np.empty(room, np.int32),
        folded=np.empty(room * MAX_GROWTH, np.uint8),
        folded_bounds=np.empty(room + 1, np.int64),
    )
    _tokenize(texts.data, texts.bounds, alphabet, tokens)
    count = tokens.offsets[-1]
    per_token = tokens.hashes[:count], tokens.flags[:count], tokens.starts[:count], tokens.ends[:count]
    folded, bounds = tokens.folded[: tokens.folded_bounds[count]], tokens.folded_bounds[: count + 1]
    return Tokens(tokens.offsets, *per_token, folded, bounds)


def keyword_keys(strings: Strings | Texts) -> np.ndarray:
    """The key of all the words in each text."""
    tokens = tokenize(strings)
    keys = np.empty(len(tokens.offsets) - 1, np.uint64)
    _fill_keys(tokens, keys)
    return keys


def listed(keywords: Strings, entries: Strings) -> np.ndarray:
    """Whether each keyword is one of the entries, however either is spelled."""
    return KeyTable(keyword_keys(entries)).find(keyword_keys(keywords)) != ABSENT


@inline
def key_of(tokens: Tokens, first: int, last: int) -> Any:
    """The key of the words from `first` up to `last`."""
    key = EMPTY
    for t in range(first, last):
        key = extend(key, tokens.hashes[t])
    return key


@noalloc_kernel
def _fill_keys(tokens: Tokens, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        keys[row] = key_of(tokens, tokens.offsets[row], tokens.offsets[row + 1])


@inline
def _may_open_link(data: np.ndarray, word_end: int, end: int) -> bool:
    return word_end + 1 < end and data[word_end] in (DOT, COLON, DASH) and data[word_end + 1] != BLANK


@noalloc_kernel
def _hide_mailbox(data: np.ndarray, base: int, at: int, tokens: Tokens, first: int, count: int) -> None:
    """Mark as opaque the words that lead up to the @ of an e-mail address."""
    t = count - 1
    while t >= first and base + tokens.ends[t] == at and not tokens.flags[t] & flags.OPAQUE:
        tokens.flags[t] |= flags.OPAQUE | AFTER_LINK
        tokens.hashes[t] = SEED
        at = base + tokens.starts[t] - 1
        if at < base or data[at] not in (DOT, DASH, PLUS):
            break
        t -= 1


@inline
def _read_plain_word(data: np.ndarray, at: int, end: int, folded: np.ndarray, size: int) -> tuple[int, Any]:
    """Fold an ASCII letter and the small ones after it, and give their end and their hash."""
    state, byte = SEED, data[np.uint64(at)] | LOWER_CASE
    while SMALL_A <= byte <= SMALL_Z:
        folded[np.uint64(size)], state, at, size = byte, absorb(state, byte), at + 1, size + 1
        byte = data[np.uint64(at)] if at < end else BLANK
    return at, state


@inline
def _note(tokens: Tokens, count: int, word: Any, marks: int, start: int, end: int, size: int) -> int:
    t = np.uint64(count)
    tokens.hashes[t], tokens.flags[t], tokens.starts[t], tokens.ends[t] = word, marks, start, end
    tokens.folded_bounds[np.uint64(count + 1)] = size
    return count + 1


@inline
def _is_abbreviation(word: Any) -> bool:
    found = False
    for known in ABBREVIATIONS:
        found |= word == known
    return found


@noalloc_kernel
def _tokenize(data: np.ndarray, bounds: np.ndarray, alphabet: Alphabet, tokens: Tokens) -> None:
    count, size, folded = 0, 0, tokens.folded
    tokens.folded_bounds[0] = 0
    for row in range(len(bounds) - 1):
        base, end, first = bounds[row], bounds[row + 1], count
        at, previous_end, gap = base, -1, flags.NEW_SENTENCE | flags.LINE
        while at < end:
            byte = data[np.uint64(at)]
            if byte == BLANK:
                at += 1
                continue
            after, state = at, SEED
            if is_letter(byte):  # Most words are small ASCII letters, but for the first, with a space after them.
                after, state = _read_plain_word(data, at, end, folded, size)
            if after > at and (after == end or data[np.uint64(after)] in (BLANK, COMMA)):
                size, shape = size + after - at, flags.CAPITAL if byte < SMALL_A else 0
                count = _note(tokens, count, state, gap | shape, at - base, after - base, size)
                at, previous_end, gap = after, after, 0
                continue
            found, after = peek(data, at, end, alphabet)
            state, shape, next_gap, skip = SEED, 0, 0, 0
            if found <= kind.CJK:
                word_size, host_end = size, 0
                while True:  # Twice only for a host name, which is one word.
                    after, size, state, shape, initials = read_word(
                        data, at, end, alphabet, folded, word_size, host_end
                    )
                    if host_end or not _may_open_link(data, after, end):
                        break
                    host_end, bare = link_end(data, at, end, alphabet)
                    if not bare:
                        after, size, state = host_end, word_size, SEED
                        shape, next_gap = flags.OPAQUE | AFTER_LINK, AFTER_LINK
                    if not bare or host_end <= after:
                        break
                if (
                    after < end
                    and data[after] == DOT
                    and ((initials and state != PRONOUN_I) or _is_abbreviation(state))
                ):
                    next_gap, skip = flags.ABBREVIATION, 1
            elif found == kind.AT and peek(data, after, end, alphabet)[0] <= kind.UNDERSCORE:
                _hide_mailbox(data, base, at, tokens, first, count)
                after, shape, next_gap = handle_end(data, after, end, alphabet), flags.OPAQUE | AFTER_LINK, AFTER_LINK
            elif found == kind.APOSTROPHE and not gap & flags.BREAK and possessive_end(data, after, end, alphabet):
                folded[size], folded[size + 1], size = APOSTROPHE, SMALL_S, size + 2
                after, state = possessive_end(data, after, end, alphabet), POSSESSIVE_HASH
                shape = flags.POSSESSIVE | tokens.flags[count - 1] & flags.CAPITAL
            elif found == kind.AMPERSAND and not gap & flags.BREAK:
                folded[size], size, state = AMPERSAND, size + 1, AMPERSAND_HASH
            else:
                gap |= _gap_flags(found, gap, at == previous_end, peek(data, after, end, alphabet)[0] <= kind.CJK)
                at = after
                continue
            count = _note(tokens, count, state, gap | shape, at - base, after - base, size)
            at = previous_end = after + skip
            gap = next_gap
        tokens.offsets[row + 1] = count


@inline
def _gap_flags(found: int, gap: int, word_before: bool, word_after: bool) -> int:
    """What a character between words adds to the gap so far."""
    if found == kind.NEWLINE:
        return flags.NEW_SENTENCE if gap & flags.LINE else flags.LINE
    if found == kind.DASH and word_before and word_after:
        return flags.HYPHEN
    if found == kind.HASH and word_after:
        return flags.BREAK | flags.HASHTAG
    return GAP_FLAGS[found]
