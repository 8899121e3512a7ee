"""Keywords that belong to the rows of a user's table: the one mechanism behind profiles, campaigns and watchlists."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Texts, as_texts, in_chunks, to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.core.jit import noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.entities.claims import name_keys
from monoseme.lexicon.entities.grouping import spread
from monoseme.tagging.index import NO_ROW, Index, index_keywords, longest
from monoseme.text.tokenizer import Tokens, tokenize

MAX_ROWS = 1_000_000
_OWNER_BITS = 32


class Unusable(NamedTuple):
    """A name or keyword that will never match, the profile or campaign that lists it, and why."""

    keyword: str
    owner: str
    reason: str


class Directory:
    """Finds the owners of keywords. `keywords[i]` belongs to `owners[i]`, and spellings count as the tagger's do."""

    def __init__(self, keywords: Sequence[str], owners: Sequence[int]) -> None:
        keys, owner_array = name_keys(as_texts(keywords).to_arrow()), np.array(owners, np.int64)
        keys = np.where(keys, keys, np.arange(2, 2 * len(keys) + 1, 2, dtype=np.uint64))  # No tag has an even key.
        order = np.lexsort((owner_array, keys))
        keys, owner_array = keys[order], owner_array[order]
        is_new = np.ones(len(keys), np.bool_)
        is_new[1:] = (keys[1:] != keys[:-1]) | (owner_array[1:] != owner_array[:-1])
        self.keywords = [keywords[i] for i in order[is_new].tolist()]
        self.keys, self.owners = keys[is_new], owner_array[is_new]
        distinct, self._firsts, self._counts = np.unique(self.keys, return_index=True, return_counts=True)
        self._table = KeyTable(distinct)
        self._entries = np.repeat(np.arange(len(distinct)) << _OWNER_BITS, self._counts) | self.owners  # In order.

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of a place in `keys` and an owner of the key there, in order of place."""
        slots = self._table.find(keys)
        places = np.flatnonzero(slots != ABSENT)
        which, entries = spread(self._firsts[slots[places]], self._counts[slots[places]])
        return places[which], self.owners[entries]

    def held(
        self, texts: Sequence[str] | pa.Array | pa.ChunkedArray, posts: np.ndarray, owners: np.ndarray
    ) -> np.ndarray:
        """For pairs of a text's number and an owner, whether the text has any of the owner's keywords."""
        held = np.zeros(len(posts), np.bool_)
        asked = np.flatnonzero(np.isin(owners, self.owners)) if len(self.owners) else ()
        if len(asked):
            read, text = np.unique(posts[asked], return_inverse=True)
            is_arrow = isinstance(texts, pa.Array | pa.ChunkedArray)
            chosen = pc.take(texts, to_arrow(read)) if is_arrow else [texts[post] for post in read.tolist()]
            holders, rows = self.occurrences(as_texts(chosen))
            order = np.argsort(text, kind="stable")
            bounds = text[order].searchsorted(np.arange(len(read) + 1))
            which, places = spread(bounds[holders], np.diff(bounds)[holders])
            pairs = asked[order[places]]
            held[pairs[self._owns(owners[pairs], self.keys[rows[which]])]] = True
        return held

    def occurrences(self, texts: Texts) -> np.ndarray:
        """The text and the entry of every occurrence of a keyword, also of those that overlap."""
        found, done, (index, most) = [np.empty((0, 2), np.int64)], 0, self._index
        for chunk in in_chunks(texts):
            tokens = tokenize(chunk)
            room = np.empty((len(tokens.hashes) * most, 2), np.int64)
            found.append(room[: _occurrences(index, tokens, room)] + np.array([done, 0]))
            done += len(chunk.bounds) - 1
        return np.concatenate(found).T

    def shared(self) -> np.ndarray:
        """For each entry, whether its keyword has another owner too."""
        return np.repeat(self._counts > 1, self._counts)

    def listed(self, chosen: np.ndarray, owner_names: Sequence[str], reason: str) -> list[Unusable]:
        entries = sorted((self.owners[i], self.keywords[i]) for i in np.flatnonzero(chosen).tolist())
        return [Unusable(keyword, owner_names[owner], reason) for owner, keyword in entries]

    @cached_property
    def _index(self) -> tuple[Index, int]:
        """With the most keywords that can start at one word: one of each length, or a hashtag."""
        index = index_keywords(as_texts(self.keywords), np.ones(len(self.keys), np.bool_))
        return index, len(np.unique(np.diff(index.offsets))) + 1

    def _owns(self, owners: np.ndarray, keys: np.ndarray) -> np.ndarray:
        entries = self._table.find(keys).astype(np.int64) << _OWNER_BITS | owners
        return self._entries.searchsorted(entries, "right") > self._entries.searchsorted(entries)


def small_table(batches: Iterable[pa.Table], path: object) -> pa.Table:
    """A file's rows, if they are few enough to be sent to every worker."""
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        if (rows := rows + len(batch)) > MAX_ROWS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows")
    if not rows:
        raise InputError(f"{path} has no rows")
    return pa.concat_tables(held)


def tag_keys(tags: pa.ListArray) -> np.ndarray:
    """The key of each tag that `Tagger.tag_batch` gave."""
    return name_keys(tags.flatten().field("keyword"))


def tag_bounds(tags: pa.ListArray) -> np.ndarray:
    """The tags or entities of post i are `bounds[i]` up to `bounds[i + 1]` of them all."""
    offsets = to_numpy(tags.offsets)
    return offsets - offsets[0]


@noalloc_kernel
def _occurrences(index: Index, tokens: Tokens, found: np.ndarray) -> int:
    total = 0
    for text in range(len(tokens.offsets) - 1):
        for first in range(tokens.offsets[text], tokens.offsets[text + 1]):
            end = tokens.offsets[text + 1]
            while end > first:
                row, end = longest(index, tokens, first, end)
                if row != NO_ROW:
                    found[total, 0], found[total, 1] = text, row
                    total += 1
    return total
