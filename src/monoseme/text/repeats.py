"""Counts each page and each line once, however often the crawl repeats it."""

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Texts, as_texts, to_arrow, to_numpy
from monoseme.core.hashing import EMPTY, SEED, extend
from monoseme.core.jit import noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.text import flags
from monoseme.text.segmenter import Runs, hide
from monoseme.text.tokenizer import Tokens

MAX_REPEATED_LINES = 4_000_000  # Every worker gets this many at most: those on the most pages.


def with_page_keys(documents: pa.Table) -> pa.Table:
    """Add `page`, a digest of the text. Builds store these, so the digest must never change."""
    keys = np.empty(len(documents), np.uint64)
    _digest(as_texts(documents["text"]), keys)
    others = [name for name in documents.column_names if name != "page"]
    return documents.select(others).append_column("page", to_arrow(keys))


def lines_of(tokens: Tokens) -> Runs:
    """The lines of each text, keyed by their words and capitals."""
    firsts = np.flatnonzero(tokens.flags & flags.LINE)
    lengths = np.diff(firsts, append=len(tokens.flags))
    lines = Runs(firsts.searchsorted(tokens.offsets), np.empty(len(firsts), np.uint64), firsts, lengths)
    _key_lines(tokens, lines)
    return lines


def pages_of(runs: Runs, pages: np.ndarray) -> np.ndarray:
    return np.repeat(pages, np.diff(runs.offsets))


class RepeatedLines:
    """Lines that several pages have, each with the one page on which it counts."""

    def __init__(self, lines: pa.Table | None) -> None:
        self._table = KeyTable(to_numpy(lines["key"])) if lines else None
        self._owners = to_numpy(lines["owner"]) if lines else np.empty(0, np.uint64)

    def hide(self, tokens: Tokens, pages: np.ndarray) -> int:
        """Hide the copies, and say how many there were."""
        if self._table is None:
            return 0
        lines = lines_of(tokens)
        rows = self._table.find(lines.keys)
        copies = (rows != ABSENT) & (self._owners[rows] != pages_of(lines, pages))
        _hide_lines(tokens, lines.firsts[copies], lines.lengths[copies])
        return int(copies.sum())


@noalloc_kernel
def _digest(texts: Texts, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        key, word = extend(EMPTY, np.uint64(texts.bounds[row + 1] - texts.bounds[row])), EMPTY
        for i, byte in enumerate(texts.data[texts.bounds[row] : texts.bounds[row + 1]]):
            word = word << np.uint64(8) | np.uint64(byte)
            if i & 7 == 7:
                key = extend(key, word)
        keys[row] = extend(key, word)


@noalloc_kernel
def _key_lines(tokens: Tokens, lines: Runs) -> None:
    for line, first in enumerate(lines.firsts):
        key = EMPTY
        for t in range(first, first + lines.lengths[line]):
            word = SEED if tokens.flags[t] & flags.OPAQUE else tokens.hashes[t]  # Any link is like any other.
            key = extend(key, word + np.uint64(tokens.flags[t] & flags.CAPITAL))
        lines.keys[line] = key


@noalloc_kernel
def _hide_lines(tokens: Tokens, firsts: np.ndarray, lengths: np.ndarray) -> None:
    for line, first in enumerate(firsts):
        hide(tokens, first, first + lengths[line], 0)
