"""Tells texts in other languages from English, and their ordinary words from the names that they look like.

A stored table gives each common word its lean: how much commoner it is in some other language of the Latin script
than in English, in tenths of a power of ten. "the" leans -15, "netflix" about 0, and "nao" 45.
`python -m monoseme.text.word_leans` writes it.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import as_texts, to_arrow
from monoseme.core.hashing import EMPTY, extend
from monoseme.core.jit import inline, int64, noalloc_kernel
from monoseme.text import flags
from monoseme.text.segmenter import STARTS
from monoseme.text.tokenizer import Tokens

TABLE = Path(__file__).parents[1] / "data" / "word-leans.npz"

# An entry of the table, which is an open hash table, is the top of a word's key and then its lean less UNKNOWN.
LEAN_BITS, KEY_SHIFT = 8, 40
UNKNOWN = -100
GRAMMAR = 100  # The lean of the few dozen commonest words of another language: "über", "não".

SHARED = 10  # Names and loanwords lean no further than this.
ORDINARY = 20  # From here on, a word is not a name even with a capital, which German gives every noun.
MOST_PER_WORD, MOST_PER_NAME = 25, 8
ENGLISH, ENGLISH_WEIGHT = -3, 2  # Other languages borrow so much that English words lean little.
FOREIGN_TEXT = 12
AROUND = 15  # So many words on each side tell the language of a word.
FIRST_BEYOND_LATIN = 0xCE  # The first byte of a Greek letter. Those of later scripts are higher.
NO_EVIDENCE = flags.OPAQUE | flags.NUMBER | flags.POSSESSIVE | flags.HASHTAG | flags.CASHTAG | flags.IN_HOST

SAMPLE = 20_000
ENGLISH_LINKS = (b" of ", b" the ", b" and ")
FOREIGN_LINKS = (b" de ", b" da ", b" do ", b" del ", b" di ", b" der ", b" von ", b" und ", b" van ", b" la ", b" i ")


@cache
def load() -> np.ndarray:
    with np.load(TABLE) as table:
        return table["leans"]


def are_english(keywords: pa.Array | pa.ChunkedArray) -> bool:
    """Whether learned keywords came from English text, going by the small words inside the longer names."""
    sample = keywords.take(to_arrow(np.arange(0, len(keywords), len(keywords) // SAMPLE + 1)))
    letters = as_texts(sample).data.tobytes()
    return sum(map(letters.count, ENGLISH_LINKS)) > sum(map(letters.count, FOREIGN_LINKS))


@inline
def place_of(leans: np.ndarray, word: Any) -> tuple[int, int]:
    """Where a word's entry is or belongs, and what tells it from others."""
    key = extend(EMPTY, word)
    slot, mark = int64(key >> np.uint64(1)) & len(leans) - 1, int64(key >> np.uint64(KEY_SHIFT))
    while leans[slot] and leans[slot] >> LEAN_BITS != mark:
        slot = slot + 1 & len(leans) - 1
    return slot, mark


@inline
def lean_of(leans: np.ndarray, word: Any) -> int:
    return int64(leans[place_of(leans, word)[0]] & (1 << LEAN_BITS) - 1) + UNKNOWN


@inline
def _is_written_as_name(marks: int) -> bool:
    return marks & flags.CAPITAL != 0 and not marks & STARTS


@inline
def _is_shouted(tokens: Tokens, t: int) -> bool:
    return not tokens.flags[t] & STARTS and tokens.flags[t] & tokens.flags[t - 1] & flags.ALL_CAPS != 0


@noalloc_kernel
def _evidence(leans: np.ndarray, tokens: Tokens, first: int, end: int, but: Any) -> int:
    """How foreign some tokens are, `but` for one word. Names and lone letters, found in any language, say little."""
    total = 0
    for t in range(first, end):
        marks, start, stop = tokens.flags[t], tokens.folded_bounds[t], tokens.folded_bounds[t + 1]
        if marks & NO_EVIDENCE or tokens.hashes[t] == but or (stop - start < 2 and not marks & flags.ACCENTED):
            continue
        lean = lean_of(leans, tokens.hashes[t])
        if lean == UNKNOWN:
            total += MOST_PER_WORD if start < stop and tokens.folded[start] >= FIRST_BEYOND_LATIN else 0
        elif lean < ENGLISH:
            total += (lean - ENGLISH) * ENGLISH_WEIGHT
        elif lean > SHARED and (not _is_written_as_name(marks) or _is_shouted(tokens, t)):
            may_be_name = marks & (flags.CAPITAL | flags.ACCENTED) == flags.CAPITAL and not _is_shouted(tokens, t)
            total += min(lean - SHARED, MOST_PER_NAME if may_be_name else MOST_PER_WORD)
    return total


@noalloc_kernel
def are_foreign_words(leans: np.ndarray, tokens: Tokens, text: int, first: int, end: int) -> bool:
    """Whether some tokens of a text, which spell a name in English, are ordinary words among foreign ones."""
    if end - first > 1 and tokens.flags[first] & tokens.flags[end - 1] & flags.CAPITAL:
        return False
    for t in range(first, end):
        marks, lean = tokens.flags[t], lean_of(leans, tokens.hashes[t])
        if lean == UNKNOWN:
            if marks & (flags.CAPITAL | flags.HASHTAG):
                return False
        elif lean <= (ORDINARY if _is_written_as_name(marks) and not _is_shouted(tokens, t) else SHARED):
            return False
    start, stop, word = tokens.offsets[text], tokens.offsets[text + 1], tokens.hashes[first]
    before = _evidence(leans, tokens, max(start, first - AROUND), first, word)
    return before + _evidence(leans, tokens, end, min(stop, end + AROUND), word) >= FOREIGN_TEXT


@inline
def is_accented_word(leans: np.ndarray, tokens: Tokens, t: int, english: bool) -> bool:
    """Whether a word with an accent is plainly not the name without it: "über" is not Uber in any text.

    Unless the name was learned from English, only the commonest words are: "joão" may well be a listed "joao".
    """
    lean = lean_of(leans, tokens.hashes[t])
    return lean == GRAMMAR or (english and lean > ORDINARY and not tokens.flags[t] & (flags.CAPITAL | flags.HASHTAG))
