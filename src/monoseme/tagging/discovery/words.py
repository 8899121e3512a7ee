"""How English words were written before the feed began: the background against which a name stands out."""

from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from monoseme.core.arrays import to_numpy
from monoseme.core.key_table import KeyTable
from monoseme.text.tokenizer import tokenize

DATA = Path(__file__).parents[2] / "data" / "discovery"
WORDS_FILE = DATA / "words.parquet"
# Doublings of a word's uses in the crawl, and of those in small letters in posts. Then, in per cent, its uses inside a
# sentence that have a capital, and those of them that have a capitalised word before and after.
STATISTICS = ("uses", "chat_uses", "capital", "follows", "leads")
MOST_ORDINARY_CAPITAL, LEAST_CHAT_USES = 60, 4


class Words:
    """`statistics` and `ordinary` have a row for each word and a last one, of zeros, for all others."""

    def __init__(self, table: pa.Table) -> None:
        tokens = tokenize(table["word"])
        whole = np.flatnonzero(np.diff(tokens.offsets) == 1)
        self._keys = KeyTable()
        rows = self._keys.add(tokens.hashes[tokens.offsets[whole]])
        self.statistics = np.zeros((len(self._keys) + 1, len(STATISTICS)), np.uint8)
        self.statistics[rows] = np.column_stack([to_numpy(table[name]) for name in STATISTICS])[whole]
        uses, chat_uses, capital = self.statistics.T[:3]
        self.ordinary = np.where(uses > 0, capital <= MOST_ORDINARY_CAPITAL, chat_uses >= LEAST_CHAT_USES)

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """The row for each word's hash."""
        return self._keys.find(hashes)


@cache
def english() -> Words:
    return Words(pq.ParquetFile(WORDS_FILE).read(use_threads=False))
