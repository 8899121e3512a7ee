"""Finding the end of a URL, a host name or a handle, inside kernels."""

import numpy as np

from monoseme.core.jit import inline, noalloc_kernel
from monoseme.text import alphabet as kind
from monoseme.text.alphabet import Alphabet, pack_name
from monoseme.text.characters import LOWER_CASE, is_digit, is_letter, peek

DOT, COLON, SLASH, DASH, QUOTE, LESS, GREATER = b'.:/-"<>'
MAX_HOST = 253
WWW = pack_name("www")
# Endings that make a host name even with no path after them. Those that are also words, such as .me, do not.
DOMAINS = tuple(
    map(
        pack_name,
        [
            "com",
            "org",
            "net",
            "edu",
            "gov",
            "info",
            "biz",
            "io",
            "co",
            "fm",
            "tv",
            "ly",
            "uk",
            "ca",
            "au",
            "de",
            "fr",
            "ru",
            "jp",
        ],
    )
)


@noalloc_kernel
def url_end(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> int:
    """A URL runs to a space, a double quote, an angle bracket or punctuation beyond ASCII."""
    while at < end and data[at] not in (QUOTE, LESS, GREATER):
        found, after = peek(data, at, end, alphabet)
        if found in (kind.SPACE, kind.NEWLINE) or (data[at] >= 0x80 and found > kind.INVISIBLE):
            break
        at = after
    return at


@noalloc_kernel
def handle_end(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> int:
    """The end of what follows an @: words joined by dots, hyphens or another @."""
    while True:
        found, after = peek(data, at, end, alphabet)
        if found in (kind.DOT, kind.DASH, kind.AT):
            found, after = peek(data, after, end, alphabet)
        if found > kind.INVISIBLE or found == kind.CJK:
            return at
        at = after


@inline
def _label(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """One part of a host name: its last letters, packed, and its end."""
    packed = 0
    while at < end and (is_letter(data[at]) or is_digit(data[at])):
        packed, at = (packed << 8 | data[at] | LOWER_CASE) & 0xFFFFFFFFFF, at + 1
    return packed, at


@noalloc_kernel
def link_end(data: np.ndarray, start: int, end: int, alphabet: Alphabet) -> tuple[int, bool]:
    """The end of the link that opens at `start`, or `start`; and whether it is a bare host, such as booking.com."""
    limit = min(end, start + MAX_HOST)
    label, at = _label(data, start, limit)
    if at + 2 < end and data[at] == COLON and data[at + 1] == SLASH and data[at + 2] == SLASH:
        return url_end(data, at, end, alphabet), False
    if label == WWW and data[min(at, end - 1)] == DOT:
        return url_end(data, at, end, alphabet), False
    host_end, dotted = start, False
    while at + 1 < limit and data[at] in (DOT, DASH) and (is_letter(data[at + 1]) or is_digit(data[at + 1])):
        label_start, dotted = at + 1, data[at] == DOT
        label, at = _label(data, label_start, limit)
        if dotted and label in DOMAINS:
            host_end = at
        has_path = at < end and data[at] == SLASH
        if has_path and (host_end == at or (dotted and at - label_start == 2 and is_letter(data[at - 1]))):
            return url_end(data, at, end, alphabet), False
    return host_end, True
