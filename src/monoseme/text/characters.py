"""Reading one character from UTF-8, inside kernels."""

import sys
from html.entities import name2codepoint

import numpy as np

from monoseme.core.jit import inline, int64, noalloc_kernel
from monoseme.text.alphabet import SPACE, Alphabet, pack_name

REPLACEMENT = 0xFFFD
CIRCLED_M, AS_EMOJI, KEYCAP = 0x24C2, 0xFE0F, 0x20E3
FIRST_LEAD_OF_KEYCAP = 0xE2
LAST_CODE = sys.maxunicode
AMPERSAND, NUMBER_SIGN, SEMICOLON = b"&#;"
ZERO, NINE, SMALL_A, SMALL_F, SMALL_X, SMALL_Z = b"09afxz"
LOWER_CASE = 0x20  # The bit that makes an ASCII letter small.
MAX_ESCAPE_NAME = 8  # So that the name of an HTML escape packs into one integer.
_ESCAPES = {**name2codepoint, "apos": ord("'"), "AMP": ord("&")}
ESCAPE_NAMES, ESCAPE_CODES = np.array([pack_name(name) for name in _ESCAPES]), np.array(list(_ESCAPES.values()))


@inline
def is_letter(byte: int) -> bool:
    return SMALL_A <= byte | LOWER_CASE <= SMALL_Z


@inline
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= NINE


@noalloc_kernel
def _read_numeric_escape(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    hexadecimal = at + 2 < end and data[at + 2] | LOWER_CASE == SMALL_X
    first, code = at + 2 + hexadecimal, 0
    for i in range(first, min(end, first + MAX_ESCAPE_NAME)):
        if is_digit(data[i]):
            code = code * (16 if hexadecimal else 10) + data[i] - ZERO
        elif hexadecimal and SMALL_A <= data[i] | LOWER_CASE <= SMALL_F:
            code = code * 16 + (data[i] | LOWER_CASE) - SMALL_A + 10
        elif data[i] == SEMICOLON and i > first and code <= LAST_CODE:
            return code, i + 1
        else:
            break
    return AMPERSAND, at + 1


@noalloc_kernel
def _read_escape(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    if at + 1 < end and data[at + 1] == NUMBER_SIGN:
        return _read_numeric_escape(data, at, end)
    name, i = 0, at + 1
    while i < min(end, at + 1 + MAX_ESCAPE_NAME) and (is_letter(data[i]) or is_digit(data[i])):
        name, i = name << 8 | data[i], i + 1
    if i < end and data[i] == SEMICOLON:
        for row, known in enumerate(ESCAPE_NAMES):
            if known == name:
                return ESCAPE_CODES[row], i + 1
    return AMPERSAND, at + 1


@noalloc_kernel
def _read_sequence(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    lead = int64(data[at])
    length = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0xC0 or at + length > end:
        return REPLACEMENT, at + 1
    code = lead & (0x7F >> length)
    for i in range(at + 1, at + length):
        code = code << 6 | data[i] & 0x3F
    return int64(min(code, LAST_CODE)), at + length


@noalloc_kernel
def _unless_emoji(data: np.ndarray, code: int, after: int, end: int) -> tuple[int, int]:
    """A digit or a circled M, or else a symbol if what follows makes an emoji of it: 1️⃣, Ⓜ️."""
    mark, mark_end = _read_sequence(data, after, end) if after < end else (0, end)
    if mark == AS_EMOJI and code == CIRCLED_M:
        return REPLACEMENT, mark_end
    if mark == AS_EMOJI and mark_end < end:
        mark, mark_end = _read_sequence(data, mark_end, end)
    return (REPLACEMENT, mark_end) if mark == KEYCAP else (code, after)


@noalloc_kernel
def _read_unusual(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    byte = int64(data[at])
    if byte == AMPERSAND:
        return _read_escape(data, at, end)
    code, after = (byte, at + 1) if byte < 0x80 else _read_sequence(data, at, end)
    return _unless_emoji(data, code, after, end) if code == CIRCLED_M or is_digit(code) else (code, after)


@inline
def read(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The character at a position, an HTML escape or a keycap being one, and the position after it."""
    byte = int64(data[np.uint64(at)])
    may_be_keycap = is_digit(byte) and at + 1 < end and data[np.uint64(at + 1)] >= FIRST_LEAD_OF_KEYCAP
    if byte >= 0x80 or byte == AMPERSAND or may_be_keycap:
        return _read_unusual(data, at, end)
    return byte, at + 1


@inline
def peek(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> tuple[int, int]:
    """The kind of the character at a position, and the position after it. The text's end counts as a space."""
    if at >= end:
        return SPACE, end
    code, after = read(data, at, end)
    return int64(alphabet.kinds[code]), after
