"""Reading and folding one word, inside kernels."""

from typing import Any

import numpy as np

from monoseme.core.hashing import SEED, absorb, is_among, word_hashes
from monoseme.core.jit import inline, int64, noalloc_kernel
from monoseme.text import alphabet as kind
from monoseme.text import flags
from monoseme.text.alphabet import Alphabet, pack_name
from monoseme.text.characters import LOWER_CASE, SMALL_A, SMALL_Z, is_letter, peek, read

SMALL_S, SMALL_D, PLUS, DOLLAR, DOT, BLANK = b"sd+$. "
MAX_INITIALS = 2  # The letters before an ampersand that stays inside a word: AT&T.
CONTRACTIONS = tuple(map(pack_name, ("ll", "d", "ve", "re")))
PRONOUNS = word_hashes(  # With a contraction, these are one word.
    "you he she it we they who what that this there here where when why how could would should must might"
)
ELIDED = word_hashes("l d qu jusqu lorsqu puisqu all coll dall dell nell sull quell un")


@noalloc_kernel
def read_clitic(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> tuple[int, int]:
    """Given the position after an apostrophe: the s, ll, d, ve or re that ends a word there, packed, and its end.

    With none, both are 0.
    """
    letters = 0
    for _ in range(2):
        if peek(data, at, end, alphabet)[0] > kind.BIG:
            break
        code, at = read(data, at, end)
        first, last = alphabet.fold_bounds[code], alphabet.fold_bounds[code + 1]
        letters = letters << 8 | (alphabet.folds[first] if last - first == 1 else 0xFF)
    is_clitic = (letters == SMALL_S or letters in CONTRACTIONS) and peek(data, at, end, alphabet)[0] > kind.DIGIT
    return (letters, at) if is_clitic else (0, 0)


@noalloc_kernel
def _stays_inside(data: np.ndarray, at: int, end: int, alphabet: Alphabet, word: Any, length: int, last: int) -> bool:
    """Whether the sign at a position belongs to the word before it: O'Neal, AT&T, 2.0, Ke$ha, C++, C#."""
    found, after = peek(data, at, end, alphabet)
    following = peek(data, after, end, alphabet)[0]
    if found == kind.APOSTROPHE:
        clitic = read_clitic(data, after, end, alphabet)[0]
        splits = clitic == SMALL_S or (clitic != 0 and length > 1 and not is_among(word, PRONOUNS))
        return following <= kind.BIG and not splits
    if found == kind.AMPERSAND:
        return following <= kind.BIG and length <= MAX_INITIALS
    if found == kind.DOT:
        return following == kind.DIGIT and last == kind.DIGIT
    if last > kind.BIG:
        return False
    if data[at] == PLUS:
        return length <= 2 and (data[at - 1] == PLUS or (length == 1 and after < end and data[after] == PLUS))
    if found == kind.HASH:
        return length == 1 and following > kind.CASELESS
    return data[at] == DOLLAR and following <= kind.BIG


@noalloc_kernel
def _joins_words(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> bool:
    """Whether the underscores at a position have more of the word after them, and so are not Markdown's."""
    found = kind.UNDERSCORE
    while found == kind.UNDERSCORE:
        found, at = peek(data, at, end, alphabet)
    return found <= kind.DIGIT


@noalloc_kernel
def _elision(data: np.ndarray, start: int, apostrophe: int, word: Any, length: int, opens_sentence: bool) -> int:
    """The flags of a word that has so far been these letters and an apostrophe."""
    if not is_among(word, ELIDED):
        return 0
    as_article = data[start] >= SMALL_A or (opens_sentence and data[start] | LOWER_CASE != SMALL_D)
    return flags.ELISION | (flags.DETACHABLE if as_article and apostrophe - start == length else 0)


@inline
def _initial_follows(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> bool:
    return at < end and is_letter(data[at]) and peek(data, at + 1, end, alphabet)[0] > kind.MARK


@inline
def read_word(
    data: np.ndarray, at: int, end: int, alphabet: Alphabet, folded: np.ndarray, size: int, host_end: int, gap: int
) -> tuple[int, int, Any, int, bool]:
    """Append the word at a position to `folded[:size]`. Dots and hyphens before `host_end` are part of it.

    Returns its end, the new size, its hash, its flags and whether it is only initials. U.S.A folds to "usa".
    """
    state, first_size, start, word_end, shape = SEED, size, at, at, 0
    capitals, inner_capitals, digits, characters, dots, last = 0, 0, 0, 0, 0, int64(kind.SPACE)
    while at < end:
        byte = data[np.uint64(at)]
        if SMALL_A <= byte <= SMALL_Z and last != kind.CASELESS:
            folded[np.uint64(size)], state = byte, absorb(state, byte)
            at, size, characters, last = at + 1, size + 1, characters + 1, kind.SMALL
            word_end = at
            continue
        if byte == BLANK:
            break
        code, after = read(data, at, end) if byte >= 0x80 or not is_letter(byte) else (int64(byte), at + 1)
        found = int64(alphabet.kinds[code])
        if found <= kind.CASELESS:
            if characters and (found == kind.CASELESS) != (last == kind.CASELESS):
                break
            if found == kind.UNDERSCORE and last != kind.UNDERSCORE and not _joins_words(data, at, end, alphabet):
                break
            capitals, digits = capitals + (found == kind.BIG), digits + (found == kind.DIGIT)
            inner_capitals += found == kind.BIG and characters > 0
            characters, last = characters + 1, found
        elif found > kind.INVISIBLE and at >= host_end:
            if (
                byte == DOT
                and characters == dots + 1
                and last <= kind.BIG
                and _initial_follows(data, after, end, alphabet)
            ):
                at, dots = after, dots + 1
                continue
            if not _stays_inside(data, at, end, alphabet, state, size - first_size, last):
                break
            if found == kind.APOSTROPHE:
                shape |= _elision(data, start, at, state, size - first_size, gap & flags.SENTENCE != 0)
        shape |= flags.ACCENTED if code >= 0x80 and found <= kind.MARK else 0
        for i in range(alphabet.fold_bounds[code], alphabet.fold_bounds[code + 1]):
            folded[size], state, size = alphabet.folds[i], absorb(state, alphabet.folds[i]), size + 1
        at = after
        word_end = word_end if found == kind.INVISIBLE else at
    shape |= (flags.NUMBER if digits == characters else 0) | (flags.DOTTED if dots else 0)
    if capitals:
        no_small_letter = capitals + digits == characters
        shape |= flags.CAPITAL
        shape |= flags.ALL_CAPS if no_small_letter and capitals > 1 else 0
        shape |= flags.INNER_CAPITAL if inner_capitals and not no_small_letter else 0
    return word_end, size, state, shape, characters == dots + 1 and last <= kind.BIG
