"""The second pass over a crawl: counts for every keyword, and their sums across workers."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Texts, as_texts, to_arrow, to_numpy
from monoseme.core.jit import noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.counting import partial
from monoseme.lexicon.counting.columns import COLUMNS, Count
from monoseme.lexicon.counting.occurrences import NOTES, ROW_WIDTH, count_texts, count_titles
from monoseme.lexicon.counting.relatives import is_single_word
from monoseme.lexicon.counting.survey import tokenize_pages
from monoseme.text import flags
from monoseme.text.repeats import RepeatedLines
from monoseme.text.segmenter import MAX_WORDS, Runs, find, hide_menus
from monoseme.text.tokenizer import BLANK, Tokens, keyword_keys

MIN_DOCS = 2
MAX_ROWS = 1_000_000  # A counter is full at this many keywords, about 350 MB,
MAX_TOKENS = 1 << 31  # or before a 32-bit count could overflow.
_SPARE_ROWS = 1 << 18  # For the chunk of text that fills it.


class Selection:
    """What is counted: single words, and the longer keywords in a Bloom filter, but not in copies of a line."""

    def __init__(self, bloom_filter: np.ndarray, repeated_lines: pa.Table | None = None) -> None:
        self.bloom_filter, self.repeated = bloom_filter, RepeatedLines(repeated_lines)


class KeywordCounter:
    """Counts keywords in a table of bounded size, and gives them as partial counts: (key, keyword, counts)."""

    def __init__(self, selection: Selection) -> None:
        self._selection, self.repeated_lines = selection, 0
        self._reset()

    def add(self, pages: pa.Table) -> Iterator[pa.Table]:
        """Count some distinct pages, and `drain` whenever the table is full."""
        for tokens, keys in tokenize_pages(pages):
            self.repeated_lines += self._selection.repeated.hide(tokens, keys)
            hide_menus(tokens)
            runs, rows = self._look_up(tokens)
            count_texts(self._counts, rows, runs, tokens, self._pages)
            self._pages += len(keys)
            yield from self._overflow()
        for tokens, _ in tokenize_pages(pages, "title"):
            runs, rows = self._look_up(tokens)
            count_titles(self._counts, rows, runs, tokens)
            yield from self._overflow()

    def drain(self) -> pa.Table:
        """Hand over the counts, for `add_up`, and start afresh."""
        counts, keywords = partial.encode(self._counts[: len(self._table), NOTES:]), pa.concat_arrays(self._spellings)
        table = pa.table({"key": to_arrow(self._table.keys), "keyword": keywords, "counts": counts})
        self._reset()
        return table

    def _overflow(self) -> Iterator[pa.Table]:
        if len(self._table) >= MAX_ROWS or self._tokens >= MAX_TOKENS:
            yield self.drain()

    def _reset(self) -> None:
        self._table, self._spellings = KeyTable(), [as_texts([]).to_arrow()]
        self._counts = np.zeros((MAX_ROWS + _SPARE_ROWS, ROW_WIDTH), np.uint32)  # Unused rows take no memory.
        self._pages = self._tokens = 0

    def _look_up(self, tokens: Tokens) -> tuple[Runs, np.ndarray]:
        runs, known = find(tokens, self._selection.bloom_filter), len(self._table)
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


def unpack_counts(parts: pa.Table, columns: int = Count.NAMED_DOCS + 1) -> np.ndarray:
    """The first `columns` of some partial counts, as a matrix with a row for each of theirs."""
    return partial.totals(parts["counts"], np.arange(len(parts), dtype=np.int32), len(parts), columns).T


def add_up(parts: pa.Table | None, min_docs: int, earlier: pa.Table | None = None) -> pa.Table | None:
    """One row for each keyword that enough pages or the `earlier` counts have, in order of key."""
    if parts is None:
        return earlier and merged(earlier)
    table = KeyTable()
    rows = table.add(to_numpy(parts["key"]))
    sources = np.empty(len(table), np.int64)
    sources[rows] = np.arange(len(rows))
    pages = partial.totals(parts["counts"], rows, len(table), Count.NAMED_DOCS + 1)
    known = KeyTable(to_numpy(earlier["key"]) if earlier else None).find(table.keys) != ABSENT
    kept = np.flatnonzero(known | (pages[Count.DOCS] >= min_docs))
    kept = kept[np.argsort(table.keys[kept])]  # Partial counts come in any order.
    keywords = parts["keyword"].combine_chunks().take(to_arrow(sources[kept]))
    keywords = pc.utf8_normalize(keywords, "NFC").cast(pa.string())
    # A longer keyword must have been written as a name on enough pages. This undoes the Bloom filter's false positives.
    stands = known[kept] | to_numpy(is_single_word(keywords)) | (pages[Count.NAMED_DOCS, kept] >= min_docs)
    stands &= keyword_keys(keywords) == table.keys[kept]  # "&" is a word between others, but not by itself.
    kept, keywords = kept[stands], keywords.filter(to_arrow(stands))
    places = np.full(len(table), -1, np.int32)
    places[kept] = np.arange(len(kept))
    totals = dict(zip(COLUMNS, map(to_arrow, partial.totals(parts["counts"], places[rows], len(kept))), strict=True))
    counts = pa.table({"key": to_arrow(table.keys[kept]), "keyword": keywords, **totals})
    return merged(pa.concat_tables([earlier, counts])) if earlier else counts


def merged(counts: pa.Table) -> pa.Table:
    """Counts in order of key, with the rows that share one added up."""
    keys = to_numpy(counts["key"])
    if (keys[1:] > keys[:-1]).all():
        return counts
    order = to_numpy(
        pc.sort_indices(counts.select(["key", "keyword"]), [("key", "ascending"), ("keyword", "ascending")])
    )
    opens = np.append(True, keys[order[1:]] != keys[order[:-1]])
    firsts, others = order[opens], order[~opens]
    places = (np.cumsum(opens) - 1)[~opens]
    sums = {}
    for name in COLUMNS:
        column = to_numpy(counts[name])
        sums[name] = column[firsts]
        np.add.at(sums[name], places, column[others])
    keywords = counts["keyword"].combine_chunks().take(to_arrow(firsts))
    return pa.table({"key": to_arrow(keys[firsts]), "keyword": keywords, **{n: to_arrow(sums[n]) for n in COLUMNS}})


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
