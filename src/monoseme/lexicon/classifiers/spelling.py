"""Evidence in the form of a keyword: its length, its small words and its ending."""

import numpy as np
import pyarrow as pa

from monoseme.core.jit import noalloc_kernel
from monoseme.text import flags
from monoseme.text.alphabet import pack_name
from monoseme.text.cues import IS_ARTICLE, IS_INNER, IS_OPENER, role_of
from monoseme.text.tokenizer import Tokens, tokenize

# Endings of plurals, nationalities, doctrines, and words that are seldom names.
ENDINGS = {
    "plural": ("s",),
    "people": ("an", "ese", "ish", "ic", "i"),
    "peoples": ("ans", "ists", "ites"),
    "doctrine": ("ism", "ist", "ity"),
    "verb": ("ing", "ed", "ly"),
    "vowel": ("a", "o"),
    "day": ("day",),
}


def spelling_of(keywords: pa.ChunkedArray) -> dict[str, np.ndarray]:
    tokens = tokenize(keywords)
    firsts, lasts, words = tokens.offsets[:-1], tokens.offsets[1:] - 1, np.diff(tokens.offsets)
    roles, tails = np.empty(len(tokens.hashes), np.int64), np.zeros(len(tokens.hashes), np.int64)
    _describe(tokens, roles, tails)
    lengths = np.diff(tokens.folded_bounds)
    columns = {
        "one_word": words == 1,
        "two_words": words == 2,
        "words": words,
        "letters": np.log1p(np.add.reduceat(lengths, firsts)),
        "first_letters": np.log1p(lengths[firsts]),
        "last_letters": np.log1p(lengths[lasts]),
        "opens_with_article": roles[firsts] & IS_ARTICLE != 0,
        "opens_with_small_word": roles[firsts] & (IS_INNER | IS_OPENER) != 0,
        "ends_with_small_word": roles[lasts] & (IS_INNER | IS_OPENER) != 0,
        "small_words": np.add.reduceat(roles & IS_INNER, firsts),
        "opens_with_number": tokens.flags[firsts] & flags.NUMBER != 0,
        "ends_with_number": tokens.flags[lasts] & flags.NUMBER != 0,
        "ends_with_possessive": tokens.flags[lasts] & flags.POSSESSIVE != 0,
        "has_possessive": np.bitwise_or.reduceat(tokens.flags, firsts) & flags.POSSESSIVE != 0,
    }
    for name, endings in ENDINGS.items():
        matches = [tails[lasts] % 256 ** len(ending) == pack_name(ending) for ending in endings]
        columns[f"ends_as_{name}"] = np.any(matches, axis=0)
    return columns


@noalloc_kernel
def _describe(tokens: Tokens, roles: np.ndarray, tails: np.ndarray) -> None:
    """The role of each word, and its last four bytes, packed."""
    for t, word in enumerate(tokens.hashes):
        roles[t] = role_of(word)
        for byte in tokens.folded[tokens.folded_bounds[t] : tokens.folded_bounds[t + 1]]:
            tails[t] = (tails[t] << 8 | byte) & 0xFFFFFFFF
