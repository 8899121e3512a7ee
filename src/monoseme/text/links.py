"""Finding the end of a URL, a host name, a handle or an emoji code, inside kernels."""

from typing import Any

import numpy as np

from monoseme.core.hashing import SEED, absorb, is_among, word_hash, word_hashes
from monoseme.core.jit import inline, noalloc_kernel
from monoseme.text import alphabet as kind
from monoseme.text.alphabet import Alphabet
from monoseme.text.characters import LOWER_CASE, SMALL_A, is_digit, is_letter, peek, read

DOT, COLON, SLASH, DASH, QUOTE, LESS, GREATER, PLUS, UNDERSCORE, QUESTION_MARK, EQUALS = b'.:/-"<>+_?='
REDDIT_PREFIXES = tuple(b"ru")
MAX_HOST, MAX_EMOJI_CODE, DOTS_IN_ADDRESS = 253, 64, 3
DOMAINS = kind.load_domains()
WWW = word_hash("www")
# With these endings a host name is one word, which may be a keyword: booking.com.
USUAL_DOMAINS = word_hashes("com org net edu gov info biz io co fm tv ly uk ca au de fr ru jp")
# After a lone dot and with no path, these more often open a sentence whose space was left out.
SENTENCE_OPENERS = word_hashes("am as at be by do id im in is it me my no so to us you now how new here today lol wow")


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
        if found > kind.INVISIBLE or found == kind.CASELESS:
            return at
        at = after


@inline
def _is_alphanumeric(data: np.ndarray, at: int, start: int, end: int) -> bool:
    return start <= at < end and (is_letter(data[at]) or is_digit(data[at]))


@noalloc_kernel
def emoji_code_end(data: np.ndarray, colon: int, start: int, end: int) -> int:
    """The end of the :emoji_code: or Discord's <:code:123> that opens at a colon of the text, or 0."""
    at, letters, capitals = colon + 1, 0, 0
    while at < min(end, colon + MAX_EMOJI_CODE) and (
        _is_alphanumeric(data, at, start, end) or data[at] in (UNDERSCORE, DASH, PLUS)
    ):
        letters, capitals = letters + is_letter(data[at]), capitals + (is_letter(data[at]) and data[at] < SMALL_A)
        at += 1
    if not letters or at == end or data[at] != COLON:
        return 0
    number_end = at + 1
    while number_end < end and is_digit(data[number_end]):
        number_end += 1
    if at + 1 < number_end < end and data[number_end] == GREATER:
        return number_end
    is_label = capitals > 0 and _is_alphanumeric(data, colon - 1, start, end)  # News:Netflix: prices rise
    return 0 if is_label or _is_alphanumeric(data, at + 1, start, end) else at + 1


@inline
def _label(data: np.ndarray, at: int, end: int, alphabet: Alphabet) -> tuple[Any, int]:
    """One part of a host name: the hash of its folded letters and digits, and its end."""
    state = SEED
    while at < end:
        code, after = read(data, at, end)
        if alphabet.kinds[code] > kind.DIGIT and alphabet.kinds[code] != kind.MARK:
            break
        for i in range(alphabet.fold_bounds[code], alphabet.fold_bounds[code + 1]):
            state = absorb(state, alphabet.folds[i])
        at = after
    return state, at


@inline
def _is_domain(label: Any) -> bool:
    low, high = 0, len(DOMAINS) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if DOMAINS[middle] < label else (low, middle)
    return DOMAINS[low] == label


@inline
def _has_path(data: np.ndarray, at: int, end: int) -> bool:
    """Whether a path or a query follows the host name that ends here, perhaps after a port."""
    if at + 1 < end and data[at] == COLON and is_digit(data[at + 1]):
        at += 1
        while at < end and is_digit(data[at]):
            at += 1
    if at < end and data[at] == QUESTION_MARK:
        at += 1
        while at < end and (_is_alphanumeric(data, at, at, end) or data[at] == UNDERSCORE):
            at += 1
        return at < end and data[at] == EQUALS
    return at < end and data[at] == SLASH


@inline
def _is_reddit_name(data: np.ndarray, at: int, start: int, end: int) -> bool:
    """Whether u/user or r/community opens at a position. "w/r/t" has neither."""
    if at + 2 >= end or data[at] not in REDDIT_PREFIXES or data[at + 1] != SLASH:
        return False
    chained = at > start and data[at - 1] == SLASH and _is_alphanumeric(data, at - 2, start, end)
    return not chained and (_is_alphanumeric(data, at + 2, start, end) or data[at + 2] == UNDERSCORE)


@noalloc_kernel
def link_ends(data: np.ndarray, first: int, start: int, end: int, alphabet: Alphabet) -> tuple[int, int, int]:
    """What opens at `first`: the ends of a URL, of a host name that is one word, and of any host name. Each may be 0.

    Whether a host is one word never depends on its letter case, since keywords are stored in small letters.
    """
    if _is_reddit_name(data, first, start, end):
        return handle_end(data, first + 2, end, alphabet), 0, 0
    limit = min(end, first + MAX_HOST)
    label, at = _label(data, first, limit, alphabet)
    has_scheme = at + 2 < end and data[at] == COLON and data[at + 1] == SLASH and data[at + 2] == SLASH
    if has_scheme or (label == WWW and at < end and data[at] == DOT):
        return url_end(data, at, end, alphabet), 0, 0
    word_end, host_end, dots, numbers_item = 0, 0, 0, is_digit(data[first]) and at - first <= 2  # 1.netflix
    while at < limit and data[at] in (DOT, DASH) and peek(data, at + 1, limit, alphabet)[0] <= kind.DIGIT:
        dotted, label_start = data[at] == DOT, at + 1
        label, at = _label(data, label_start, limit, alphabet)
        dots += dotted
        if not dotted:
            continue
        initial, second = peek(data, label_start, at, alphabet)
        capitalised = initial == kind.BIG and peek(data, second, at, alphabet)[0] == kind.SMALL  # It ended.Today we…
        usual, real = is_among(label, USUAL_DOMAINS), _is_domain(label)
        is_address = initial == kind.DIGIT and dots == DOTS_IN_ADDRESS
        if (usual or is_address or (real and (not capitalised or at - label_start == 2))) and _has_path(data, at, end):
            return url_end(data, at, end, alphabet), 0, 0
        if usual:
            word_end = at
        elif real and not capitalised and (dots > 1 or not (numbers_item or is_among(label, SENTENCE_OPENERS))):
            host_end = at
    return 0, word_end, host_end


@inline
def spelling_hash(data: np.ndarray, start: int, stop: int) -> Any:
    """The hash of an opaque token: of its bytes, whatever the case of its ASCII letters."""
    state = SEED
    for i in range(start, stop):
        state = absorb(state, data[np.uint64(i)] | LOWER_CASE)
    return state
