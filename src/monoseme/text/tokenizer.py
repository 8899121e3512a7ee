"""Splits texts into folded words, each with its place, its shape and the kind of gap before it."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Strings, Texts, as_texts
from monoseme.core.hashing import EMPTY, extend, hash_of, is_among, word_hash, word_hashes
from monoseme.core.jit import inline, int64, noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.text import alphabet as kind
from monoseme.text import flags
from monoseme.text.alphabet import MAX_GROWTH, Alphabet
from monoseme.text.characters import SMALL_A, peek, read
from monoseme.text.gaps import BEFORE_SPACE, read_gap
from monoseme.text.links import emoji_code_end, handle_end, link_ends, spelling_hash
from monoseme.text.plain_words import read_plain_word
from monoseme.text.words import SMALL_S, read_clitic, read_word

BLANK, DOT, COLON, SLASH, DASH, PLUS, AMPERSAND = b" .:/-+&"
ABBREVIATIONS = word_hashes("mr mrs ms dr prof st ste mt ft jr sr vs bros sen rep gov gen lt col rev pres capt sgt")
PRONOUN_I, AMPERSAND_HASH = map(word_hash, ("i", "&"))
AROUND_LINK = flags.BREAK | flags.CLAUSE | flags.BARRIER
LINK = flags.OPAQUE | AROUND_LINK
ENDS_WORD = np.isin(np.arange(256), list(b' ,;!?)]"\n'))  # The bytes that do so whatever follows them.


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
        """The folded words. That of a link is empty."""
        return Texts(self.folded, self.folded_bounds).to_arrow()


def tokenize(strings: Strings | Texts) -> Tokens:
    texts = as_texts(strings)
    room = room_for_tokens(len(texts.bounds) - 1, texts.bounds[-1] - texts.bounds[0])
    fill_tokens(texts.data, texts.bounds, kind.load(), room)
    count = room.offsets[-1]
    per_token = room.hashes[:count], room.flags[:count], room.starts[:count], room.ends[:count]
    return Tokens(room.offsets, *per_token, room.folded[: room.folded_bounds[count]], room.folded_bounds[: count + 1])


def room_for_tokens(texts: int, size: int) -> Tokens:
    """Room for `fill_tokens` to write those of so many texts and bytes. What is never written takes no memory."""
    return Tokens(
        offsets=np.zeros(texts + 1, np.int64),
        hashes=np.empty(size, np.uint64),
        flags=np.empty(size, np.uint32),
        starts=np.empty(size, np.int32),
        ends=np.empty(size, np.int32),
        folded=np.empty(size * MAX_GROWTH, np.uint8),
        folded_bounds=np.empty(size + 1, np.int64),
    )


def keyword_keys(strings: Strings | Texts) -> np.ndarray:
    """The key of all the words in each text, whatever the symbols around them."""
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
    return word_end + 1 < end and data[word_end] in (DOT, COLON, DASH, SLASH) and data[word_end + 1] != BLANK


@noalloc_kernel
def _mailbox(data: np.ndarray, base: int, at: int, tokens: Tokens, first: int, count: int) -> int:
    """The first of the words that lead up to the @ of an e-mail address, or `count`."""
    while count > first and base + tokens.ends[count - 1] == at:
        if tokens.flags[count - 1] & (flags.OPAQUE | flags.HASHTAG):
            break
        count -= 1
        at = base + tokens.starts[count] - 1
        if at < base or data[at] not in (DOT, DASH, PLUS):
            break
    return count


@noalloc_kernel
def _fold(data: np.ndarray, at: int, end: int, alphabet: Alphabet, folded: np.ndarray, size: int) -> int:
    """Append some characters to `folded[:size]`, and give the new size."""
    while at < end:
        code, at = read(data, at, end)
        for i in range(alphabet.fold_bounds[code], alphabet.fold_bounds[code + 1]):
            folded[size], size = alphabet.folds[i], size + 1
    return size


@noalloc_kernel
def _clitic_end(data: np.ndarray, at: int, end: int, alphabet: Alphabet, attached: bool) -> int:
    """The end of the clitic after an apostrophe, or 0. Only 's may stand apart, as in "France 's".

    That of 's-Hertogenbosch and the quoted 'S Club 7' are none.
    """
    letters, after = read_clitic(data, at, end, alphabet)
    is_small_s = letters == SMALL_S and data[at] == SMALL_S
    return after if attached or (is_small_s and peek(data, after, end, alphabet)[0] != kind.DASH) else 0


@inline
def _ends_plainly(data: np.ndarray, at: int, after: int, end: int, word: Any) -> bool:
    """Whether some letters are a whole word that is no initial or abbreviation."""
    if after == end or ENDS_WORD[data[np.uint64(after)]]:
        return True
    is_full_stop = data[after] == DOT and (after + 1 == end or ENDS_WORD[data[after + 1]])
    return is_full_stop and after - at > 1 and not is_among(word, ABBREVIATIONS)


@inline
def _note(tokens: Tokens, count: int, word: Any, marks: int, start: int, end: int, size: int) -> int:
    t = np.uint64(count)
    tokens.hashes[t], tokens.flags[t], tokens.starts[t], tokens.ends[t] = word, marks, start, end
    tokens.folded_bounds[np.uint64(count + 1)] = size
    return count + 1


@noalloc_kernel
def fill_tokens(data: np.ndarray, bounds: np.ndarray, alphabet: Alphabet, tokens: Tokens) -> None:
    count, size, folded = int64(0), int64(0), tokens.folded  # A literal would have each helper compiled twice.
    tokens.folded_bounds[0] = 0
    for row in range(len(bounds) - 1):
        base, end, first = bounds[row], bounds[row + 1], count
        at, previous_end, host_end, gap = base, -1, 0, int64(flags.NEW_SENTENCE | flags.LINE)
        while at < end:
            byte = data[np.uint64(at)]
            if byte == BLANK:
                at += 1
                continue
            after, state = read_plain_word(data, at, end, folded, size)
            if after > at and _ends_plainly(data, at, after, end, state):
                size, shape = size + after - at, flags.CAPITAL if byte < SMALL_A else 0
                count = _note(tokens, count, state, gap | shape, at - base, after - base, size)
                at, previous_end, gap = after + (after < end and data[np.uint64(after)] == BLANK), after, 0
                continue
            if BEFORE_SPACE[byte] and at + 1 < end and data[np.uint64(at + 1)] == BLANK:
                at, gap = at + 2, gap | BEFORE_SPACE[byte]
                continue
            found, after = peek(data, at, end, alphabet)
            shape, next_gap, skip, joined = 0, 0, 0, not gap & flags.BREAK
            code_end = emoji_code_end(data, at, base, end) if byte == COLON else 0
            attached = at == previous_end
            clitic_end = _clitic_end(data, after, end, alphabet, attached) if found == kind.APOSTROPHE else 0
            if found <= kind.CASELESS and found != kind.UNDERSCORE:
                word_size, word_end = size, int64(0)
                while True:  # Twice only for a host name that is one word.
                    after, size, state, shape, initials = read_word(
                        data, at, end, alphabet, folded, word_size, word_end, gap
                    )
                    if word_end or not _may_open_link(data, after, end):
                        break
                    url_end, word_end, name_end = link_ends(data, at, base, end, alphabet)
                    host_end = max(host_end, name_end)
                    if url_end:
                        after, size, shape, initials = url_end, word_size, LINK, False
                    if word_end <= after:
                        break
                is_shortened = (initials and state != PRONOUN_I) or is_among(state, ABBREVIATIONS)
                if after < end and data[after] == DOT and is_shortened and shape != LINK:
                    next_gap, skip = flags.ABBREVIATION | (flags.IN_HOST if after < host_end else 0), 1
            elif found == kind.AT and peek(data, after, end, alphabet)[0] <= kind.UNDERSCORE:
                name, mailbox = after, _mailbox(data, base, at, tokens, first, count)
                after, shape = handle_end(data, name, end, alphabet), LINK
                if mailbox < count:
                    count, gap = mailbox, tokens.flags[mailbox] & (flags.NEW_SENTENCE | flags.LINE)
                    at, size = base + tokens.starts[count], tokens.folded_bounds[count]
                else:
                    size, shape = _fold(data, name, after, alphabet, folded, size), LINK | flags.HANDLE
            elif code_end:
                after, shape = code_end, LINK
            elif clitic_end:
                word_size, after = size, clitic_end
                size = _fold(data, at, after, alphabet, folded, size)
                state = hash_of(folded, word_size, size)
                shape = flags.POSSESSIVE | (tokens.flags[count - 1] & flags.CAPITAL if joined else 0)
            elif found == kind.AMPERSAND and joined:
                folded[size], size, state = AMPERSAND, size + 1, AMPERSAND_HASH
            else:
                after, marks, earlier = read_gap(data, at, base, end, alphabet, gap, attached)
                if earlier:
                    tokens.flags[count - 1] |= earlier
                at, gap = after, gap | marks | (flags.IN_HOST if at < host_end else 0)
                continue
            if shape & flags.OPAQUE:
                state, next_gap = spelling_hash(data, at, after), AROUND_LINK
            count = _note(tokens, count, state, gap | shape, at - base, after - base, size)
            at, gap = after + skip, next_gap
            previous_end = -1 if state == AMPERSAND_HASH else at
        tokens.offsets[row + 1] = count
