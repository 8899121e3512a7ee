"""A bounded sample of the posts that mention each name, from which to count the independent voices behind it.

The sample is of the posts whose words hash lowest. So copies fall together, and samples merge to the same rows however
the posts were ordered or batched.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Strings, as_texts, to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.tagging.voices import MINHASHES, Fingerprints, fingerprints, hash_texts, voices_of
from monoseme.text.tokenizer import tokenize

MOST_POSTS = 256  # For one name. Past this, and past `MOST_ROWS`, counts are estimates.
MOST_ROWS = 100_000
LEAST_BACKLOG = 20_000  # Rows that may wait to be merged.
FORMAT = b"mentions 1\n\0\0\0\0\0"  # Then an Arrow stream, which wants to start at a multiple of 8.
_HASHES = 2.0**64


class Mentions:
    """The `sample` of all the rows that were added."""

    def __init__(self, rows: pa.Table | None = None) -> None:
        self._parts = [rows] if rows else []
        self._merged, self._waiting = 0, len(rows or ())

    @classmethod
    def of(cls, names: Sequence[Iterable[str]], texts: Strings, authors: Strings) -> "Mentions":
        """Take the names in each post, its text, and its author if that is known."""
        each = list(map(list, names))
        flat = as_texts(chain.from_iterable(each))
        posts = np.repeat(np.arange(len(each)), np.fromiter(map(len, each), np.int64, len(each)))
        prints = fingerprints(tokenize(texts), as_texts(authors))
        return cls(mention_rows(posts, hash_texts(flat), prints, {"name": flat.to_arrow()}))

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Mentions":
        if stored and not stored.startswith(FORMAT):
            raise InputError("a stream's state holds mentions in a form that this monoseme cannot read")
        return cls(pa.ipc.open_stream(stored[len(FORMAT) :]).read_all() if stored else None)

    def to_bytes(self) -> bytes:
        if (rows := self.rows) is None:
            return b""
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), rows.schema) as writer:
            writer.write_table(rows)
        return FORMAT + sink.getvalue().to_pybytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return Mentions.from_bytes, (self.to_bytes(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mentions) and self.rows == other.rows

    def add(self, other: "Mentions") -> "Mentions":
        self._parts += other._parts
        self._waiting += other._merged + other._waiting
        if self._waiting > max(self._merged, LEAST_BACKLOG):
            self._merge()
        return self

    @property
    def rows(self) -> pa.Table | None:
        if self._waiting:
            self._merge()
        return self._parts[0] if self._parts else None

    def _merge(self) -> None:
        rows = sample(pa.concat_tables(self._parts), MOST_POSTS, MOST_ROWS)
        self._parts, self._merged, self._waiting = [rows], len(rows), 0


def mention_rows(posts: np.ndarray, keys: np.ndarray, prints: Fingerprints, more: Mapping[str, pa.Array]) -> pa.Table:
    """A row for each mention: the `key` of its name, the fingerprints of its post, and `more` columns."""
    sketches = pa.py_buffer(prints.minhashes[posts].ravel())
    hashes = {"key": keys, "words": prints.words[posts], "author": prints.authors[posts]}
    return pa.table(
        {
            **{name: to_arrow(values) for name, values in hashes.items()},
            **more,
            "opening": to_arrow(prints.openings[posts]),
            "minhashes": pa.Array.from_buffers(pa.binary(MINHASHES), len(posts), [None, sketches]),
        }
    )


def sample(rows: pa.Table, most_posts: int, most_rows: int) -> pa.Table:
    """A row for each name and distinct post, in order of `key`. Of copies, that with the greatest values stays."""
    rows = rows.combine_chunks()
    ties = [(name, "descending") for name in rows.column_names[2:-2]]
    order = to_numpy(pc.sort_indices(rows, [("key", "ascending"), ("words", "ascending"), *ties]))
    keys, words = to_numpy(rows["key"])[order], to_numpy(rows["words"])[order]
    kept = group_bounds(keys, words)[:-1]
    bounds = group_bounds(keys[kept])
    kept = kept[np.arange(len(kept)) - np.repeat(bounds[:-1], np.diff(bounds)) < most_posts]
    if len(kept) > most_rows:
        kept = kept[np.sort(np.argsort(words[kept], kind="stable")[:most_rows])]
    return rows.take(to_arrow(order[kept]))


class Voices(NamedTuple):
    """The independent voices in a `sample`. Name i has the rows from `bounds[i]` up to `bounds[i + 1]`.

    Attributes:
        sizes: For each row, how many of the name's sampled posts its voice has.
        sampled: For each name, the number of voices in the sample.
        estimated: The same for all the posts, where some were left out.
    """

    bounds: np.ndarray
    sizes: np.ndarray
    sampled: np.ndarray
    estimated: np.ndarray

    @classmethod
    def of(cls, rows: pa.Table) -> "Voices":
        words, bounds = to_numpy(rows["words"]), group_bounds(to_numpy(rows["key"]))
        minhashes = np.frombuffer(rows["minhashes"].chunk(0).buffers()[1], np.uint8, len(rows) * MINHASHES)
        prints = words, to_numpy(rows["author"]), to_numpy(rows["opening"]), minhashes.reshape(-1, MINHASHES)
        firsts = voices_of(Fingerprints(*prints), bounds)
        sizes = np.bincount(firsts, minlength=len(rows))
        ceilings = np.where(np.diff(bounds) < MOST_POSTS, _HASHES, words[bounds[1:] - 1])
        rates = np.minimum(ceilings, _HASHES if len(rows) != MOST_ROWS else words.max()) / _HASHES
        lone, joined = (np.add.reduceat(kind, bounds[:-1], dtype=np.int64) for kind in (sizes == 1, sizes > 1))
        # A voice with one sampled post stands for those passed over. The only such one may be a flood of near copies.
        scaled = np.where(lone > 1, np.rint(lone / rates).astype(np.int64), lone)
        return cls(bounds, sizes[firsts], lone + joined, scaled + joined)


def group_bounds(*columns: np.ndarray) -> np.ndarray:
    """Where each run of equal rows starts, and where the last ends."""
    return np.flatnonzero(np.r_[True, np.any([column[1:] != column[:-1] for column in columns], axis=0), True])
