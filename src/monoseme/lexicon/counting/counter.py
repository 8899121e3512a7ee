"""The second pass over a crawl: counts for every keyword, and their sums across workers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Texts, as_texts, to_arrow, to_numpy
from monoseme.core.jit import noalloc_kernel
from monoseme.core.key_table import KeyTable
from monoseme.lexicon.counting.columns import COLUMNS, Count
from monoseme.lexicon.counting.occurrences import NOTES, ROW_WIDTH, count_texts, count_titles
from monoseme.lexicon.counting.relatives import is_single_word
from monoseme.lexicon.counting.survey import tokenize_pages
from monoseme.text import flags
from monoseme.text.repeats import RepeatedLines
from monoseme.text.segmenter import MAX_WORDS, Runs, find, hide_menus
from monoseme.text.tokenizer import BLANK, Tokens, keyword_keys

MIN_DOCS = 2
MAX_ROWS = 1_500_000  # A counter is full at this many keywords, about 400 MB,
MAX_TOKENS = 1 << 31  # or before a 32-bit count could overflow.
PACKED_ROW = pa.binary(ROW_WIDTH * np.dtype(np.uint32).itemsize)


class KeywordCounter:
    """Counts the single words of pages, and the longer keywords that a Bloom filter holds."""

    def __init__(self, bloom_filter: np.ndarray, repeated_lines: pa.Table | None = None) -> None:
        self._bloom_filter, self._repeated = bloom_filter, RepeatedLines(repeated_lines)
        self._reset()

    @property
    def full(self) -> bool:
        return len(self._table) >= MAX_ROWS or self._tokens >= MAX_TOKENS

    def add(self, pages: pa.Table) -> int:
        """Count some distinct pages, and say how many of their lines were left out as repeats."""
        repeats = 0
        for tokens, keys in tokenize_pages(pages):
            repeats += self._repeated.hide(tokens, keys)
            hide_menus(tokens)
            runs, rows = self._look_up(tokens)
            count_texts(self._counts, rows, runs, tokens, self._pages)
            self._pages += len(keys)
        for tokens, _ in tokenize_pages(pages, "title"):
            runs, rows = self._look_up(tokens)
            count_titles(self._counts, rows, runs, tokens)
        return repeats

    def drain(self) -> pa.Table:
        """Hand over (key, keyword, counts), for `add_up`, and start afresh."""
        counts = self._counts[: len(self._table)]
        counts[:, :NOTES] = 0  # Zeros compress.
        packed = pa.Array.from_buffers(PACKED_ROW, len(counts), [None, pa.py_buffer(counts)])
        keywords = pa.concat_arrays(self._spellings)
        table = pa.table({"key": to_arrow(self._table.keys), "keyword": keywords, "counts": packed})
        self._reset()
        return table

    def _reset(self) -> None:
        self._table, self._spellings = KeyTable(), [as_texts([]).to_arrow()]
        self._counts = np.zeros((MAX_ROWS, ROW_WIDTH), np.uint32)  # Memory is taken only as rows are used.
        self._pages = self._tokens = 0

    def _look_up(self, tokens: Tokens) -> tuple[Runs, np.ndarray]:
        runs, known = find(tokens, self._bloom_filter), len(self._table)
        rows = self._table.add(runs.keys)
        if len(self._table) > len(self._counts):
            counts, self._counts = self._counts, np.zeros((2 * len(self._table), ROW_WIDTH), np.uint32)
            self._counts[:known] = counts[:known]
        room = MAX_WORDS**2 * (len(tokens.folded) + len(tokens.hashes))
        spelled = Texts(np.empty(room, np.uint8), np.zeros(len(self._table) - known + 1, np.int64))
        _spell(tokens, runs, rows, known, spelled)
        self._spellings.append(Texts(spelled.data[: spelled.bounds[-1]].copy(), spelled.bounds).to_arrow())
        self._tokens += len(tokens.hashes)
        return runs, rows


def unpack_counts(partial: pa.Table) -> np.ndarray:
    """The counts from `drain` as a matrix, with a column for each `Count` and cue."""
    packed = partial["counts"].combine_chunks()
    rows = np.frombuffer(packed.buffers()[1] or b"", np.uint32).reshape(-1, ROW_WIDTH)
    return rows[packed.offset : packed.offset + len(packed), NOTES:]


def add_up(partial: pa.Table, min_docs: int) -> pa.Table:
    """One row for each keyword that enough pages have, with a column for each count."""
    table = KeyTable()
    rows = table.add(to_numpy(partial["key"]))
    parts = unpack_counts(partial)
    sources = np.empty(len(table), np.int64)
    sources[rows] = np.arange(len(rows))
    keywords = partial["keyword"].take(to_arrow(sources))
    # A longer keyword must have been written as a name on enough pages. This undoes the Bloom filter's false positives.
    is_word = to_numpy(is_single_word(keywords))
    docs, named_docs = (np.bincount(rows, parts[:, count]) for count in (Count.DOCS, Count.NAMED_DOCS))
    kept = np.flatnonzero(np.where(is_word, docs, named_docs) >= min_docs)
    kept = kept[np.argsort(table.keys[kept])]  # Partial counts come in any order.
    keywords = pc.utf8_normalize(keywords.take(to_arrow(kept)), "NFC").cast(pa.string())
    stands = keyword_keys(keywords) == table.keys[kept]  # "&" is a word between others, but not by itself.
    kept, keywords = kept[stands], keywords.filter(to_arrow(stands))
    places = np.full(len(table), -1, np.int32)
    places[kept] = np.arange(len(kept))
    totals = np.zeros((len(COLUMNS), len(kept)), np.int64)
    _sum_rows(parts, places[rows], totals)
    counts = {name: to_arrow(total) for name, total in zip(COLUMNS, totals, strict=True)}
    return pa.table({"key": to_arrow(table.keys[kept]), "keyword": keywords, **counts})


@noalloc_kernel
def _spell(tokens: Tokens, runs: Runs, rows: np.ndarray, known: int, spelled: Texts) -> None:
    """Write out the keywords whose rows are new: folded words with a space between them, but none before 's."""
    size, new = 0, 0
    for i, row in enumerate(rows):
        if row == known + new:
            for t in range(runs.firsts[i], runs.firsts[i] + runs.lengths[i]):
                if t > runs.firsts[i] and not tokens.flags[t] & flags.POSSESSIVE:
                    spelled.data[size], size = BLANK, size + 1
                for at in range(tokens.folded_bounds[t], tokens.folded_bounds[t + 1]):
                    spelled.data[size], size = tokens.folded[at], size + 1
            new += 1
            spelled.bounds[new] = size


@noalloc_kernel
def _sum_rows(parts: np.ndarray, places: np.ndarray, totals: np.ndarray) -> None:
    for i, place in enumerate(places):
        if place >= 0:
            for column in range(parts.shape[1]):
                if parts[i, column]:
                    totals[column, place] += parts[i, column]
