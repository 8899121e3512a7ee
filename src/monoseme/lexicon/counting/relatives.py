"""Evidence from related keywords: the longer names around a keyword, and the words inside it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.hashing import EMPTY, SEED, absorb, extend
from monoseme.core.jit import noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.text import flags
from monoseme.text.cues import IS_ARTICLE, role_of
from monoseme.text.tokenizer import AMPERSAND_HASH, Tokens, key_of, tokenize
from monoseme.text.words import SMALL_S

MAX_WORDS_SHARED = 500_000  # Every worker gets the counts of this many words at most: those on the most pages.
PROFILED = ("docs", "named_docs", "inner", "inner_named", "named", "alone", "extended_right")
_NO_COUNTS = to_arrow(np.zeros(0, np.int64))
SIDES = ("left", "right")
EXTENSIONS = pa.schema([("key", pa.uint64()), ("side", pa.uint8()), ("docs", pa.int64()), ("titled", pa.bool_())])


def extensions_of(counts: pa.Table) -> pa.Table:
    """What each name tells the names one word shorter: "justin bieber" extends "bieber" on the left."""
    shorter = np.zeros((len(SIDES), len(counts)), np.uint64)
    _shorten(tokenize(counts["keyword"]), shorter)
    sides, rows = np.nonzero(shorter)
    titles = sum(to_numpy(counts[name]) for name in ("titles", "titles_with_bracket", "titles_with_comma"))
    columns = [shorter[sides, rows], sides, to_numpy(counts["named_docs"])[rows], titles[rows]]  # type: ignore[index]
    return pa.Table.from_arrays([*map(to_arrow, columns)], names=EXTENSIONS.names).cast(EXTENSIONS)


def extension_columns(keywords: KeyTable, extensions: pa.Table) -> dict[str, np.ndarray]:
    """How many names extend each keyword on each side ("Bieber" has one, "Ford" has many), and on how many pages."""
    rows, columns = keywords.find(to_numpy(extensions["key"])), {}
    for side, name in enumerate(SIDES):
        here = (rows != ABSENT) & (to_numpy(extensions["side"]) == side)
        docs, titled = to_numpy(extensions["docs"])[here], to_numpy(extensions["titled"])[here]
        for column, weights in (("extensions", None), ("extension_docs", docs), ("extension_titles", titled)):
            columns[f"{name}_{column}"] = np.bincount(rows[here], weights, len(keywords)).astype(np.int64)
        top = columns[f"{name}_top_extension_docs"] = np.zeros(len(keywords), np.int64)
        np.maximum.at(top, rows[here], docs)
    return columns


def word_profiles(counts: pa.Table) -> pa.Table:
    """What `WordProfiles` needs to know about the single words among some keywords."""
    return counts.select(["key", *PROFILED]).filter(is_single_word(counts["keyword"]))


def is_single_word(keywords: pa.Array | pa.ChunkedArray) -> pa.Array:
    return pc.invert(pc.or_(pc.match_substring(keywords, " "), pc.ends_with(keywords, "'s")))


class WordProfiles:
    """How the crawl uses each word. "Talk Anymore" is made of plain words, and "Quentin Tarantino" is not."""

    def __init__(self, words: pa.Table | None = None) -> None:
        words = words or pa.table({"key": to_arrow(np.zeros(0, np.uint64)), **dict.fromkeys(PROFILED, _NO_COUNTS)})
        self._table = KeyTable(to_numpy(words["key"]))
        # One more row, which `ABSENT` selects, stands for a word too rare to be listed.
        count = {name: np.append(to_numpy(words[name]), 0) for name in words.column_names[1:]}
        self._named_docs = count["named_docs"]
        self._profile = {
            "docs": count["docs"],
            "cfr": ((count["inner_named"] + 0.5) / (count["inner"] + 1)).astype(np.float32),
            "alone": ((count["alone"] + 0.5) / (count["named"] + 1)).astype(np.float32),
            "leads": ((count["extended_right"] + 0.5) / (count["named"] + 1)).astype(np.float32),
        }

    def columns(self, keywords: pa.ChunkedArray) -> dict[str, np.ndarray]:
        tokens = tokenize(keywords)
        spellings = np.zeros((3, len(tokens.hashes)), np.uint64)
        _spell_three_ways(tokens, spellings)
        rows, firsts = self._table.find(spellings[0]), tokens.offsets[:-1]
        lasts = tokens.offsets[1:] - 1
        lasts -= tokens.flags[lasts] & flags.POSSESSIVE != 0
        columns = {
            f"{edge}_word_{name}": values[rows[places]]
            for edge, places in (("first", firsts), ("last", lasts))
            for name, values in self._profile.items()
        }
        unlisted = (tokens.flags & (flags.POSSESSIVE | flags.NUMBER) != 0) | (tokens.hashes == AMPERSAND_HASH)
        own = np.where(unlisted, np.roll(rows, 1), rows)
        own[firsts] = rows[firsts]
        columns["rarest_word_docs"] = np.minimum.reduceat(self._profile["docs"][own], firsts)
        columns["top_word_cfr"] = np.maximum.reduceat(self._profile["cfr"][own], firsts)
        for name, keys in (("plural_docs", spellings[1]), ("singular_docs", spellings[2])):
            columns[name] = self._named_docs[self._table.find(keys[lasts])]
        return columns


@noalloc_kernel
def _shorten(tokens: Tokens, shorter: np.ndarray) -> None:
    for row in range(shorter.shape[1]):
        first, end = tokens.offsets[row], tokens.offsets[row + 1]
        if (
            end - first > 1
            and not role_of(tokens.hashes[first]) & IS_ARTICLE
            and not tokens.flags[first] & flags.NUMBER
        ):
            shorter[0, row] = key_of(tokens, first + 1, end)
        if end - first > 1 and not tokens.flags[end - 1] & (flags.POSSESSIVE | flags.NUMBER):
            shorter[1, row] = key_of(tokens, first, end - 1)


@noalloc_kernel
def _spell_three_ways(tokens: Tokens, keys: np.ndarray) -> None:
    """The key of each word as it is, with an s added, and with a final s taken off."""
    for t, word in enumerate(tokens.hashes):
        keys[0, t], keys[1, t] = extend(EMPTY, word), extend(EMPTY, absorb(word, SMALL_S))
        letters, stem = tokens.folded[tokens.folded_bounds[t] : tokens.folded_bounds[t + 1]], SEED
        if len(letters) and letters[-1] == SMALL_S:
            for byte in letters[:-1]:
                stem = absorb(stem, byte)
        keys[2, t] = extend(EMPTY, stem)
