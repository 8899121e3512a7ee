"""Evidence in the kinds of a keyword's words: a forename and a surname, a rank, a size, or plain words only."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_numpy
from monoseme.core.key_table import KeyTable
from monoseme.senses.audit import word_kinds
from monoseme.senses.audit.word_kinds import Kind
from monoseme.text.tokenizer import tokenize

UNITS = "[kmgt]i?b|[kmg]?hz|[kmg]?wh?|mah|mp|[cmkn]m|ml|kg|oz|lbs?|ft|inch|fps|[kmg]bps|[kpvx]"
SHAPES = {
    "size": rf"(^| )\d[\d.,]* ?({UNITS})( |$)",
    "code": r"\pL\d|\d\pL",
    "year": r"(^| )(1[89]|20)\d\d( |$)",
    "no_vowel": r"^[^aeiouy]*$",
    "address": r"\pL\.\pL\pL",
    "foreign_letters": r"[^\x00-\x7f]",
}


def kinds_of(keywords: pa.ChunkedArray) -> dict[str, np.ndarray]:
    tokens, (words, bits) = tokenize(keywords), _word_kinds()
    kinds, firsts, lasts = bits[words.find(tokens.hashes)], tokens.offsets[:-1], tokens.offsets[1:] - 1
    columns = {name: to_numpy(pc.match_substring_regex(keywords, pattern)) for name, pattern in SHAPES.items()}
    for name, kind in Kind.__members__.items():
        columns |= {
            f"{edge}_{name.lower()}": kinds[at] & kind != 0 for edge, at in (("first", firsts), ("last", lasts))
        }
    columns["plain_words"] = np.add.reduceat(kinds & Kind.PLAIN, firsts) / np.diff(tokens.offsets)
    columns["full_name"] = columns["first_forename"] & columns["last_surname"] & (lasts > firsts)
    return columns


def follows_rank(keywords: pa.ChunkedArray) -> np.ndarray:
    """Whether each keyword ends in a rank and a full name, as "ceo sam altman" does."""
    tokens, (words, bits) = tokenize(keywords), _word_kinds()
    kinds, ends = np.append(bits[words.find(tokens.hashes)], [0, 0, 0]), tokens.offsets[1:]
    rank, forename, surname = (kinds[ends - back] for back in (3, 2, 1))
    fits = (forename & (Kind.PLAIN | Kind.FORENAME) != Kind.PLAIN) & (
        surname & (Kind.PLAIN | Kind.SURNAME) != Kind.PLAIN
    )
    return (np.diff(tokens.offsets) > 2) & (rank & Kind.TITLE != 0) & fits


@cache
def _word_kinds() -> tuple[KeyTable, np.ndarray]:
    """The last of the kinds, which `ABSENT` selects, is that of a word with none."""
    kinds = word_kinds.load()
    return KeyTable(np.fromiter(kinds, np.uint64)), np.array([*kinds.values(), 0], np.int64)
