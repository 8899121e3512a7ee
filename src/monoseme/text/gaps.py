"""What the characters between two words say, inside kernels."""

import numpy as np

from monoseme.core.jit import inline, int64
from monoseme.text import alphabet as kind
from monoseme.text import flags
from monoseme.text.alphabet import Alphabet
from monoseme.text.characters import peek, read

DOT, DOLLAR = b".$"
MARKUP = tuple(b"*_~`")
TABLED = 0x100  # The tables below are by character, up to here.

KIND_FLAGS = np.full(kind.OTHER + 1, flags.BREAK, np.int64)
KIND_FLAGS[[kind.MARK, kind.INVISIBLE, kind.SPACE]] = 0
KIND_FLAGS[[kind.DOT, kind.STOP]] = flags.NEW_SENTENCE
KIND_FLAGS[kind.PAUSE] |= flags.CLAUSE | flags.COMMA
KIND_FLAGS[kind.OPEN_BRACKET] |= flags.BRACKET
KIND_FLAGS[kind.OPENER] |= flags.OPENING

BEFORE_SPACE = np.zeros(TABLED, np.int64)  # What `read_gap` gives for the commonest gaps, which need not wait for it.
BEFORE_SPACE[list(b",.")] = KIND_FLAGS[kind.PAUSE], KIND_FLAGS[kind.DOT] | flags.BARRIER

SIGN_OF = np.zeros(TABLED, np.uint8)
SIGN_OF[[ord(sign) for sign in flags.SIGNS]] = range(1, len(flags.SIGNS) + 1)
INSIDE_NAMES = tuple(map(ord, ")]/+*$%·®™—"))  # The symbols, beside usual punctuation, that a name may hold.
BETWEEN_ITEMS = tuple(map(ord, ";|•…。"))  # The punctuation that it does not.


@inline
def read_gap(data: np.ndarray, at: int, start: int, end: int, alphabet: Alphabet, gap: int, attached: bool) -> tuple:
    """Read a character that is in no word, or a run of Markdown's. `attached` says that a word ends where it stands.

    Returns its end, what it adds to the gap's flags, and what it adds to those of the word before.
    """
    code, after = read(data, at, end)
    found, last = int64(alphabet.kinds[code]), code
    while code in MARKUP and after < end and data[after] in MARKUP:
        last, after = int64(data[after]), after + 1
    following = peek(data, after, end, alphabet)[0]
    word_after, marks, earlier = following <= kind.CASELESS and following != kind.UNDERSCORE, KIND_FLAGS[found], 0
    is_symbol = found in (kind.OTHER, kind.AT) and code not in INSIDE_NAMES
    if found == kind.NEWLINE:
        marks = flags.NEW_SENTENCE | flags.BARRIER if gap & flags.LINE else flags.LINE
    elif found == kind.DASH and attached and word_after:
        marks = flags.HYPHEN
    elif found == kind.HASH and word_after:
        marks |= flags.HASHTAG
    elif code in MARKUP and attached != word_after:
        marks = 0
    elif code in BETWEEN_ITEMS or (found == kind.DOT and not word_after) or is_symbol:
        marks |= flags.BARRIER
    if attached and not word_after and code < TABLED and code != DOT:
        earlier = int64(SIGN_OF[code]) << flags.SIGN_AFTER_SHIFT
    if word_after and last < TABLED and (found == kind.HASH or not attached):
        is_trailing = last in (DOT, DOLLAR) and at > start and data[at - 1] == last  # wait...net, $$money
        marks |= 0 if is_trailing else int64(SIGN_OF[last]) << flags.SIGN_BEFORE_SHIFT
        marks |= flags.CASHTAG if code == DOLLAR and following <= kind.BIG and not is_trailing else 0
    return after, marks, earlier
