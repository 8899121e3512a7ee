"""Reading and folding one word, inside kernels."""

from typing import Any

import numpy as np

from monoseme.core.hashing import SEED, absorb
from monoseme.core.jit import inline, int64, noalloc_kernel
from monoseme.text import alphabet as kind
from monoseme.text import flags
from monoseme.text.alphabet import Alphabet
from monoseme.text.characters import SMALL_A, SMALL_Z, is_letter, peek, read

SMALL_S, PLUS, DOLLAR, DOT, BLANK = b"s+$. "
MAX_INITIALS = 2  # The letters before an ampersand that stays inside a word: AT&T.


@noalloc_kernel
def possessive_end(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> int:
    """Given the position after an apostrophe, the end of the lone s that follows it, or 0."""
    if at < end:
        code, after = read(data, at, end, alphabet)
        first, last = alphabet.fold_bounds[code], alphabet.fold_bounds[code + 1]
        is_s = last - first == 1 and alphabet.folds[first] == SMALL_S
        if is_s and peek(data, after, end, alphabet)[0] > kind.UNDERSCORE:
            return after
    return 0


@noalloc_kernel
def _stays_inside(data: np.ndarray, at: int, end: int, alphabet: Alphabet, length: int, last: int) -> bool:
    """Whether the sign at a position belongs to the word before it: O'Neal, AT&T, 2.0, Ke$ha, C++, C#."""
    found, after = peek(data, at, end, alphabet)
    following = peek(data, after, end, alphabet)[0]
    if found == kind.APOSTROPHE:
        return following <= kind.BIG and not possessive_end(data, after, end, alphabet)
    if found == kind.AMPERSAND:
        return following <= kind.BIG and length <= MAX_INITIALS
    if found == kind.DOT:
        return following == kind.DIGIT and last == kind.DIGIT
    if last > kind.BIG:
        return False
    if data[at] == PLUS:
        return length <= 2 and (data[at - 1] == PLUS or (length == 1 and after < end and data[after] == PLUS))
    if found == kind.HASH:
        return length == 1 and following > kind.CJK
    return data[at] == DOLLAR and following <= kind.BIG


@inline
def _initial_follows(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> bool:
    return at < end and is_letter(data[at]) and peek(data, at + 1, end, alphabet)[0] > kind.MARK


@inline
def read_word(
    data: np.ndarray, at: int, end: int, alphabet: Alphabet, folded: np.ndarray, size: int, host_end: int
) -> tuple[int, int, Any, int, bool]:
    """Append the word at a position to `folded[:size]`. Dots and hyphens before `host_end` are part of it.

    Returns its end, the new size, its hash, its flags and whether it is only initials. U.S.A folds to "usa".
    """
    state, first_size, word_end = SEED, size, at
    capitals, inner_capitals, digits, characters, dots, last = 0, 0, 0, 0, 0, kind.SPACE
    while at < end:
        byte = data[np.uint64(at)]
        if SMALL_A <= byte <= SMALL_Z and last != kind.CJK:
            folded[np.uint64(size)], state = byte, absorb(state, byte)
            at, size, characters, last = at + 1, size + 1, characters + 1, kind.SMALL
            word_end = at
            continue
        if byte == BLANK:
            break
        code, after = read(data, at, end, alphabet) if byte >= 0x80 or not is_letter(byte) else (int64(byte), at + 1)
        found = int64(alphabet.kinds[code])
        if found <= kind.CJK:
            if characters and (found == kind.CJK) != (last == kind.CJK):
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
            if not _stays_inside(data, at, end, alphabet, size - first_size, last):
                break
        for i in range(alphabet.fold_bounds[code], alphabet.fold_bounds[code + 1]):
            folded[size], state, size = alphabet.folds[i], absorb(state, alphabet.folds[i]), size + 1
        at = after
        word_end = word_end if found == kind.INVISIBLE else at
    shape = flags.NUMBER if digits == characters else 0
    if capitals:
        no_small_letter = capitals + digits == characters
        shape |= flags.CAPITAL
        shape |= flags.ALL_CAPS if no_small_letter and capitals > 1 else 0
        shape |= flags.INNER_CAPITAL if inner_capitals and not no_small_letter else 0
    return word_end, size, state, shape, characters == dots + 1 and last <= kind.BIG
