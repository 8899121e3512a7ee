"""Names that are kept only so that the keywords inside them are not tagged: "Jack London" shields "London"."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.jit import noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.classifiers.rules import GREETINGS
from monoseme.lexicon.counting.relatives import is_single_word
from monoseme.text.segmenter import MAX_WORDS
from monoseme.text.tokenizer import Tokens, key_of, keyword_keys, listed, tokenize

OWN_TITLES = ("titles", "titles_with_bracket", "titles_with_comma")
LEAST_NAMED_SHARE, LEAST_SCORE = 0.7, 0.25
BETWEEN_NAMES = " (and|or|at|by|for|from|in|is|on|to|vs|with) |'s "
PARTS = tuple((first, end) for first in range(MAX_WORDS) for end in range(first + 1, MAX_WORDS + 1))


def is_name(features: pa.Table, scores: np.ndarray) -> np.ndarray:
    """Whether a run of several words is a name in its own right, ambiguous or not.

    It is if it is mostly written as one, and either has a page or stands alone and is not far from being accepted.
    "London on Friday" is two names, and in "Merry Christmas" the word still means the feast.
    """
    n = {name: to_numpy(features[name]) for name in ("docs", "named_docs", "alone_docs", *OWN_TITLES)}
    keywords = features["keyword"]
    is_list = to_numpy(pc.match_substring_regex(keywords, BETWEEN_NAMES))
    titled = np.any([n[name] for name in OWN_TITLES], axis=0)
    stands = (n["alone_docs"] >= np.maximum(2, n["named_docs"] / 2)) & (scores >= LEAST_SCORE) & ~is_list
    named = (n["docs"] > 0) & (n["named_docs"] >= LEAST_NAMED_SHARE * n["docs"])
    names = ~to_numpy(is_single_word(keywords)) & named & (titled | stands)
    names[names] = ~listed(keywords.filter(to_arrow(names)), GREETINGS)
    return names


def holds_keyword(names: pa.ChunkedArray, keywords: pa.ChunkedArray) -> np.ndarray:
    """Whether some run of each name's words is one of the keywords."""
    tokens, table = tokenize(names), KeyTable(keyword_keys(keywords))
    found, keys = np.zeros(len(names), np.bool_), np.empty(len(names), np.uint64)
    for first, end in PARTS:
        _fill_part_keys(tokens, first, end, keys)
        found |= table.find(keys) != ABSENT
    return found


@noalloc_kernel
def _fill_part_keys(tokens: Tokens, first: int, end: int, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        start = tokens.offsets[row]
        keys[row] = key_of(tokens, start + first, start + end if start + end <= tokens.offsets[row + 1] else 0)
