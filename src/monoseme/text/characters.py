"""Reading one character from UTF-8, inside kernels."""

import sys

import numpy as np

from monoseme.core.jit import inline, int64, noalloc_kernel
from monoseme.text.alphabet import MAX_ESCAPE_NAME, SPACE, Alphabet

REPLACEMENT = 0xFFFD
LAST_CODE = sys.maxunicode
AMPERSAND, NUMBER_SIGN, SEMICOLON = b"&#;"
ZERO, NINE, SMALL_A, SMALL_F, SMALL_X, SMALL_Z = b"09afxz"
LOWER_CASE = 0x20  # The bit that makes an ASCII letter small.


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
def _read_escape(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> tuple[int, int]:
    if at + 1 < end and data[at + 1] == NUMBER_SIGN:
        return _read_numeric_escape(data, at, end)
    name, i = 0, at + 1
    while i < min(end, at + 1 + MAX_ESCAPE_NAME) and (is_letter(data[i]) or is_digit(data[i])):
        name, i = name << 8 | data[i], i + 1
    if i < end and data[i] == SEMICOLON:
        for row, known in enumerate(alphabet.escape_names):
            if known == name:
                return alphabet.escape_codes[row], i + 1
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


@inline
def read(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> tuple[int, int]:
    """The character at a position, an HTML escape being one, and the position after it."""
    byte = int64(data[np.uint64(at)])
    if byte == AMPERSAND:
        return _read_escape(data, at, end, alphabet)
    return (byte, at + 1) if byte < 0x80 else _read_sequence(data, at, end)


@inline
def peek(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> tuple[int, int]:
    """The kind of the character at a position, and the position after it. The text's end counts as a space."""
    if at >= end:
        return SPACE, end
    code, after = read(data, at, end, alphabet)
    return int64(alphabet.kinds[code]), after
