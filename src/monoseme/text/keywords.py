"""What a keyword's own spelling asks of a text, beyond the same words in the same order."""

from typing import Any

import numpy as np

from monoseme.core.arrays import Strings, Texts, as_texts, to_arrow
from monoseme.core.hashing import EMPTY, extend
from monoseme.core.jit import inline, int64, noalloc_kernel
from monoseme.text import flags
from monoseme.text.flags import SIGN_AFTER_SHIFT, SIGN_BEFORE_SHIFT, SIGN_MASK
from monoseme.text.tokenizer import Tokens, tokenize

LAST_HARD_SIGN = len(flags.HARD_SIGNS)
MARKED = flags.DOTTED | SIGN_MASK << SIGN_BEFORE_SHIFT | SIGN_MASK << SIGN_AFTER_SHIFT


def spelling_keys(keywords: Strings | Texts) -> np.ndarray:
    """Like `keyword_keys`, but Disney+, $KO and U.S. differ from the plain words, as they do for a tagger."""
    tokens = tokenize(keywords)
    keys = np.empty(len(tokens.offsets) - 1, np.uint64)
    _fill_keys(tokens, keys)
    return keys


def unmatchable(keywords: Strings) -> list[str]:
    """The keywords that no text can match, since they hold no word: "!!!", or an emoji."""
    texts = as_texts(keywords)
    wordless = texts.to_arrow().take(to_arrow(np.flatnonzero(np.diff(tokenize(texts).offsets) == 0)))
    return [keyword.decode(errors="replace") for keyword in wordless.view("large_binary").to_pylist()]


@inline
def signs_of(marks: int, alone: bool) -> tuple[int, int]:
    """Which flags of a keyword's word a text must have too: always, and unless its capitals show the name.

    The second kind tells a name of one word from a plain one: U.S., Jeopardy!. Longer names need no such help.
    """
    hard, soft = 0, marks & flags.DOTTED
    for shift in (SIGN_BEFORE_SHIFT, SIGN_AFTER_SHIFT):
        sign = marks >> shift & SIGN_MASK
        hard |= SIGN_MASK << shift if 0 < sign <= LAST_HARD_SIGN else 0
        soft |= SIGN_MASK << shift if sign > LAST_HARD_SIGN else 0
    return hard, soft if alone else 0


@inline
def spelling_key(tokens: Tokens, first: int, end: int) -> Any:
    key = EMPTY
    for t in range(first, end):
        marks = int64(tokens.flags[t])
        hard, soft = signs_of(marks, end - first == 1)
        key = extend(key, tokens.hashes[t] + np.uint64(marks & (hard | soft)))
    return key


@noalloc_kernel
def _fill_keys(tokens: Tokens, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        keys[row] = spelling_key(tokens, tokens.offsets[row], tokens.offsets[row + 1])
