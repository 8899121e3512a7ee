"""Contexts as arrays of word numbers, which every kind of feature is counted from."""

from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.text import flags
from monoseme.text.tokenizer import Tokens, tokenize

HEADLESS = -1
NOT_A_WORD = flags.NUMBER | flags.OPAQUE | flags.POSSESSIVE


class Context(NamedTuple):
    """A text, and the span of its head word in code points if it has one."""

    text: str
    start: int | None = None
    end: int | None = None

    @classmethod
    def joining(cls, before: str, head: str, after: str) -> "Context":
        return cls(before + head + after, len(before), len(before) + len(head))

    def has_head(self) -> bool:
        """Whether the span is given and lies in the text."""
        text, start, end = self
        return isinstance(start, Integral) and isinstance(end, Integral) and 0 <= start < end <= len(text)


class Corpus(NamedTuple):
    """The words of `size` contexts, without numbers, links and possessives.

    `rows`, `words`, `distances` and `flags` have an entry for each word in the running text; `words` points into
    `hashes` and `spellings`, which have one for each distinct word.
    """

    size: int
    rows: np.ndarray
    words: np.ndarray
    distances: np.ndarray  # In words from the head: 0 within it, HEADLESS in a context without one.
    flags: np.ndarray
    hashes: np.ndarray
    spellings: pa.Array

    @classmethod
    def of(cls, contexts: Sequence[Context]) -> "Corpus":
        tokens = tokenize([context.text for context in contexts])
        rows = np.repeat(np.arange(len(contexts), dtype=np.int32), np.diff(tokens.offsets))
        kept = np.flatnonzero(tokens.flags & NOT_A_WORD == 0)
        encoded = to_arrow(tokens.hashes[kept]).dictionary_encode()
        words, hashes = to_numpy(encoded.indices), to_numpy(encoded.dictionary)
        examples = np.empty(len(hashes), np.int64)
        examples[words] = kept
        distances = _distances(contexts, rows[kept], tokens.starts[kept], tokens.ends[kept])
        spellings = tokens.words().take(to_arrow(examples))
        return cls(len(contexts), rows[kept], words, distances, tokens.flags[kept], hashes, spellings)

    def within(self, scope: int | None) -> "Corpus":
        """Only the words up to `scope` places from the head. Headless contexts stay whole."""
        if scope is None:
            return self
        near = self.distances <= scope
        return self._replace(
            rows=self.rows[near], words=self.words[near], distances=self.distances[near], flags=self.flags[near]
        )


def positions(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Where each key is among the known ones, or -1."""
    return to_numpy(pc.index_in(to_arrow(keys), value_set=to_arrow(known)).fill_null(-1))


def occurrences(tokens: Tokens, phrase: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The texts that hold the phrase, with the first and the last token of its first occurrence in each."""
    wanted = tokenize([phrase]).hashes
    if not len(wanted):
        raise InputError(f"{phrase!r} has no word to look for")
    firsts = np.flatnonzero(tokens.hashes == wanted[0])
    firsts = firsts[firsts + len(wanted) <= len(tokens.hashes)]
    for step, word in enumerate(wanted[1:], 1):
        firsts = firsts[(tokens.hashes[firsts + step] == word) & (tokens.flags[firsts + step] & flags.CLAUSE == 0)]
    rows, earliest = np.unique(np.searchsorted(tokens.offsets, firsts, side="right") - 1, return_index=True)
    return rows, firsts[earliest], firsts[earliest] + len(wanted) - 1


def with_target(contexts: Sequence[Context], target: str) -> list[Context]:
    """The contexts, in which those without a head take the target's first occurrence as theirs, if they hold it."""
    tokens = tokenize([context.text for context in contexts])
    marked = list(contexts)
    for row, first, last in zip(*occurrences(tokens, target), strict=True):
        text, start, _ = contexts[row]
        if start is None:
            marked[row] = Context(text, _code_points(text, tokens.starts[first]), _code_points(text, tokens.ends[last]))
    return marked


def _code_points(text: str, size: int) -> int:
    return len(text.encode(errors="surrogatepass")[:size].decode(errors="surrogatepass"))


def _distances(contexts: Sequence[Context], rows: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    heads = np.full((2, len(contexts)), HEADLESS, np.int32)
    for row, (text, start, end) in enumerate(contexts):
        if start is not None:
            heads[:, row] = [len(text[:place].encode(errors="surrogatepass")) for place in (start, end)]
    before, after = ends <= heads[0, rows], starts >= heads[1, rows]
    bounds = np.searchsorted(rows, np.arange(len(contexts) + 1)).astype(np.int32)
    first = bounds[:-1] + np.bincount(rows[before], minlength=len(contexts)).astype(np.int32)
    last = bounds[1:] - np.bincount(rows[after], minlength=len(contexts)).astype(np.int32) - 1
    places = np.arange(len(rows), dtype=np.int32)
    distances = np.maximum(np.maximum(first[rows] - places, places - last[rows]), 0)
    return np.where(heads[0, rows] == HEADLESS, HEADLESS, distances)
