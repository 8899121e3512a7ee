"""Keywords that belong to the rows of a user's table: the one mechanism behind profile links and ad matching."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import as_texts, to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.io.tables import Column, read_batches
from monoseme.tagging.tagger import Tagger
from monoseme.text import flags
from monoseme.text.tokenizer import keyword_keys, tokenize

AMBIGUOUS = "too ambiguous, or unknown to the lexicon"
MAX_ROWS = 1_000_000
_OWNER_BITS = 32
_SEPARATOR = re.compile(r"[|;\r\n]")


class Unusable(NamedTuple):
    """A name or keyword that will never match, the profile or campaign that lists it, and why."""

    keyword: str
    owner: str
    reason: str


class Directory:
    """Finds the owners of keywords. `keywords[i]` belongs to `owners[i]`, and spellings count as the tagger's do."""

    def __init__(self, keywords: Sequence[str], owners: Sequence[int]) -> None:
        keys, owner_array = _keys(keywords), np.array(owners, np.int64)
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

    def owns(self, owners: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Whether each owner has the key beside it."""
        entries = self._table.find(keys).astype(np.int64) << _OWNER_BITS | owners
        return self._entries.searchsorted(entries, "right") > self._entries.searchsorted(entries)

    def shared(self) -> np.ndarray:
        """For each entry, whether its keyword has another owner too."""
        return np.repeat(self._counts > 1, self._counts)

    def untagged(self, tagger: Tagger) -> np.ndarray:
        """For each entry, whether the tagger would never give its keyword."""
        tokens = tokenize(self.keywords)
        words = pa.LargeListArray.from_arrays(to_arrow(tokens.offsets), tokens.words())
        tags = tagger.tag_batch(pc.binary_join(words, as_texts([" "]).to_arrow()[0]))
        return ~np.isin(self.keys, tag_keys(tags))

    def listed(self, chosen: np.ndarray, owner_names: Sequence[str], reason: str) -> list[Unusable]:
        entries = sorted((self.owners[i], self.keywords[i]) for i in np.flatnonzero(chosen).tolist())
        return [Unusable(keyword, owner_names[owner], reason) for owner, keyword in entries]


def spread(firsts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every number in some ranges, the place of its range and the number."""
    which = np.arange(len(counts)).repeat(counts)
    return which, (firsts - counts.cumsum() + counts)[which] + np.arange(len(which))


def tag_keys(tags: pa.ListArray) -> np.ndarray:
    """The key of each tag that `Tagger.tag_batch` gave."""
    return keyword_keys(tags.flatten().field("keyword"))


def tag_bounds(tags: pa.ListArray) -> np.ndarray:
    """The tags of post i are `bounds[i]` up to `bounds[i + 1]` of `tag_keys`."""
    offsets = to_numpy(tags.offsets)
    return offsets - offsets[0]


def read_rows(path: str, columns: Sequence[Column]) -> pa.Table:
    """A table that is small enough to be sent to every worker."""
    batches, rows = [], 0
    for batch in read_batches(path, columns):
        batches.append(batch)
        if (rows := rows + len(batch)) > MAX_ROWS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows")
    if not rows:
        raise InputError(f"{path} has no rows")
    return pa.concat_tables(batches)


def cell_lists(column: pa.ChunkedArray) -> Iterator[list[str]]:
    """The items of each cell: a list, or text with bars, semicolons or line breaks between. Failing those, commas."""
    cells = [cell or "" for cell in column.to_pylist()]
    separator = _SEPARATOR if any(map(_SEPARATOR.search, cells)) else re.compile(",")
    for cell in cells:
        items = separator.split(cell)
        if cell.startswith("["):
            with suppress(orjson.JSONDecodeError):
                items = [str(item) for item in orjson.loads(cell) if item is not None]
        yield [stripped for item in items if (stripped := item.strip())]


def _keys(keywords: Sequence[str]) -> np.ndarray:
    """Handles, URLs and emoji are no words, and would share a key. Each gets its own, which no tag has."""
    texts = as_texts(keywords)
    tokens = tokenize(texts)
    words = np.concatenate([[0], np.cumsum(tokens.flags & flags.OPAQUE == 0)])
    has_words = np.diff(words[tokens.offsets]) > 0
    return np.where(has_words, keyword_keys(texts), np.arange(1, len(keywords) + 1, dtype=np.uint64))
