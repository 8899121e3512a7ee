"""A repeatable sample of each keyword's contexts, one to a page.

A page's rank for a keyword is a hash of the keyword and the page's text, and the sample is the pages of lowest rank. So
the order and the split of a crawl do not matter, copies of a page count once, and a small sample opens a larger one.
`audit`, `label` and `conflate` all draw their contexts here.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from monoseme.core import bloom
from monoseme.core.arrays import Texts, as_texts, in_chunks, to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.core.hashing import extend
from monoseme.core.jit import inline, int64, noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.io.crawl import plan, read_documents
from monoseme.senses.corpus import Context
from monoseme.text.repeats import with_page_keys
from monoseme.text.segmenter import Runs, find, hide_menus
from monoseme.text.tokenizer import Tokens, keyword_keys, tokenize

MAX_KEYWORDS = 200_000
MAX_SIZE = 2_000
MAX_CONTEXTS = 20_000_000  # Keywords times size. Each worker keeps this many 8-byte ranks.
REACH = 250  # Bytes of text, in whole words, on either side of the keyword.
ANY_LENGTH = 1 << 40
MAX_SOURCE = 300  # Characters of a URL or a title.
GOLDEN = 0x9E3779B97F4A7C15  # Spreads small seeds over all the bits.
HELD_BYTES = 128 << 20
UNRANKED = np.iinfo(np.uint64).max

PARTS = ("before", "match", "after")
SCHEMA = pa.schema(
    [("key", pa.uint64()), ("rank", pa.uint64()), *((name, pa.string()) for name in ("url", "title", *PARTS))]
)


class Reach(NamedTuple):
    """How much of the text on either side of the keyword a context takes, at most."""

    size: int = REACH
    words: int = ANY_LENGTH


def check_size(keywords: int, size: int) -> None:
    if not 1 <= size <= MAX_SIZE:
        raise InputError(f"a sample takes from 1 to {MAX_SIZE:,} contexts of a keyword, not {size:,}")
    if keywords > (most := min(MAX_KEYWORDS, MAX_CONTEXTS // size)):
        raise InputError(f"one run takes up to {most:,} keywords at {size:,} contexts each, not {keywords:,}")


class Sampler:
    """Keeps a keyword's first occurrence, in any case and also in a longer name, on pages that may be in its sample.

    With a `scope`, a context is that many words on either side. Each `seed` gives another sample.
    """

    def __init__(self, keys: np.ndarray, size: int, scope: int | None = None, seed: int = 0) -> None:
        self._reach = Reach() if scope is None else Reach(ANY_LENGTH, min(scope, ANY_LENGTH))
        self._salt = np.uint64(seed * GOLDEN % 2**64)
        self._table, self._bloom_filter = KeyTable(keys), bloom.empty(len(keys))
        bloom.add(self._bloom_filter, self._table.keys)
        self._lowest = np.full((len(self._table), size), UNRANKED)  # Each keyword's lowest ranks so far, in order.
        self._held: list[pa.Table] = []
        self._held_bytes = 0

    @property
    def full(self) -> bool:
        return self._held_bytes >= HELD_BYTES

    def add(self, documents: pa.Table) -> None:
        """Look through a table of `url`, `title` and `text`."""
        texts, pages = as_texts(documents["text"]), to_numpy(with_page_keys(documents)["page"]) ^ self._salt
        found, done = [np.empty((0, 6), np.int64)], 0
        last_seen = np.full(len(self._table), -1)
        for chunk in in_chunks(texts):
            tokens = tokenize(chunk)
            hide_menus(tokens)
            runs = find(tokens, self._bloom_filter)
            rows = self._table.find(runs.keys)
            room = np.empty((np.count_nonzero(rows != ABSENT), 6), np.int64)
            chosen = _choose(chunk, tokens, runs, rows, pages, done, last_seen, self._lowest, self._reach, room)
            found.append(room[:chosen].copy())
            done += len(chunk.bounds) - 1
        places, rows, *cuts = np.concatenate(found).T
        ranks = _ranks(pages[places], self._table.keys[rows])
        kept = ranks <= self._lowest[rows, -1]
        columns = [to_arrow(self._table.keys[rows[kept]]), to_arrow(ranks[kept])]
        for name in ("url", "title"):
            columns.append(pc.utf8_slice_codeunits(documents[name], 0, MAX_SOURCE).take(to_arrow(places[kept])))
        columns += [_cut(texts, cuts[part][kept], cuts[part + 1][kept]) for part in range(len(PARTS))]
        self._held.append(pa.Table.from_arrays(columns, schema=SCHEMA))
        self._held_bytes += self._held[-1].nbytes

    def drain(self) -> pa.Table:
        """Hand over the contexts that are still in the running, for `merge`."""
        held = pa.concat_tables([SCHEMA.empty_table(), *self._held])
        self._held, self._held_bytes = [], 0
        limits = self._lowest[self._table.find(to_numpy(held["key"])), -1]
        return held.filter(to_arrow(to_numpy(held["rank"]) <= limits))


def merge(candidates: Iterable[pa.Table], size: int) -> pa.Table:
    """The samples among tables from `Sampler.drain`, in order of key and rank."""
    held, room = [SCHEMA.empty_table()], HELD_BYTES
    for table in candidates:
        held.append(table)
        room -= table.nbytes
        if room < 0:
            held = [_lowest(held, size)]
            room = max(HELD_BYTES, held[0].nbytes)
    return _lowest(held, size)


def split(samples: pa.Table, keywords: Sequence[str]) -> dict[str, pa.Table]:
    """Each keyword's rows of a table from `merge`."""
    found, keys = to_numpy(samples["key"]), keyword_keys(keywords)
    bounds = zip(keywords, found.searchsorted(keys), found.searchsorted(keys, "right"), strict=True)
    return {keyword: samples[start:stop] for keyword, start, stop in bounds}


def sample_contexts(
    crawl: Iterable[str],
    keywords: Sequence[str],
    size: int,
    text_unit: str | None = None,
    counters: Counter[str] | None = None,
    scope: int | None = None,
    seed: int = 0,
) -> dict[str, pa.Table]:
    """Up to `size` contexts of each keyword, from one pass over the crawl's files in this thread."""
    sampler = Sampler(keyword_keys(keywords), size, scope, seed)

    def candidates() -> Iterable[pa.Table]:
        for piece in tqdm(plan(crawl, text_unit).say(), "Sampling", unit=" pieces", leave=False, delay=2, disable=None):
            for documents in read_documents(piece, Counter() if counters is None else counters):
                sampler.add(documents)
                if sampler.full:
                    yield sampler.drain()
        yield sampler.drain()

    return split(merge(candidates(), size), keywords)


def as_contexts(sample: pa.Table) -> list[Context]:
    parts = zip(*(sample[part].to_pylist() for part in PARTS), strict=True)
    return [Context.joining(*three) for three in parts]


def _lowest(candidates: list[pa.Table], size: int) -> pa.Table:
    """Among copies of a page the first URL and title in sorted order stay, so that input order is no matter."""
    table = pa.concat_tables(candidates)
    order = to_numpy(pc.sort_indices(table, [(name, "ascending") for name in ("key", "rank", "url", "title")]))
    keys, ranks = to_numpy(table["key"])[order], to_numpy(table["rank"])[order]
    distinct = np.ones(len(order), np.bool_)
    distinct[1:] = (keys[1:] != keys[:-1]) | (ranks[1:] != ranks[:-1])
    order, keys = order[distinct], keys[distinct]
    return table.take(to_arrow(order[np.arange(len(keys)) - keys.searchsorted(keys) < size]))


def _ranks(pages: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return extend.py_func(pages, keys)  # type: ignore[attr-defined]


def _cut(texts: Texts, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    bounds = np.concatenate([[0], np.cumsum(ends - starts)])
    pieces = Texts(np.empty(bounds[-1], np.uint8), bounds)
    _copy(texts.data, starts, pieces)
    return pieces.to_arrow().cast(pa.string())


@noalloc_kernel
def _copy(data: np.ndarray, starts: np.ndarray, pieces: Texts) -> None:
    for i, start in enumerate(starts):
        piece = pieces.data[pieces.bounds[i] : pieces.bounds[i + 1]]
        for at, byte in enumerate(data[start : start + len(piece)]):
            piece[at] = byte


@inline
def _admit(lowest: np.ndarray, rank: int) -> bool:
    """Put a rank among the lowest, if it belongs there. One that is there already is admitted again."""
    if rank > lowest[-1]:
        return False
    place = len(lowest) - 1
    while place and lowest[place - 1] >= rank:
        place -= 1
    if lowest[place] != rank:
        for later in range(len(lowest) - 1, place, -1):
            lowest[later] = lowest[later - 1]
        lowest[place] = rank
    return True


@inline
def _window(tokens: Tokens, text: int, size: int, first: int, last: int, reach: Reach) -> tuple[int, int, int, int]:
    """Where the context starts, where the keyword starts and ends, and where the context ends."""
    start, end = int64(tokens.starts[first]), int64(tokens.ends[last])
    opening, closing = int64(tokens.offsets[text]), int64(tokens.offsets[text + 1]) - 1
    earliest, latest = max(opening, first - reach.words), min(closing, last + reach.words)
    while first > earliest and start - tokens.starts[first - 1] <= reach.size:
        first -= 1
    while last < latest and tokens.ends[last + 1] - end <= reach.size:
        last += 1
    left = 0 if first == opening and start <= reach.size else int64(tokens.starts[first])
    return left, start, end, size if last == closing and size - end <= reach.size else int64(tokens.ends[last])


@noalloc_kernel
def _choose(
    chunk: Texts,
    tokens: Tokens,
    runs: Runs,
    rows: np.ndarray,
    pages: np.ndarray,
    pages_before: int,
    last_seen: np.ndarray,
    lowest: np.ndarray,
    reach: Reach,
    chosen: np.ndarray,
) -> int:
    """Fill rows of `chosen` with a page, a keyword and a window, and say how many."""
    count = 0
    for text in range(len(runs.offsets) - 1):
        page, base = pages_before + text, chunk.bounds[text]
        for i in range(runs.offsets[text], runs.offsets[text + 1]):
            row, first, last = rows[i], int64(runs.firsts[i]), int64(runs.firsts[i]) + runs.lengths[i] - 1
            if row == ABSENT or last_seen[row] == page or tokens.ends[last] - tokens.starts[first] > 2 * REACH:
                continue
            last_seen[row] = page
            if _admit(lowest[row], extend(pages[page], runs.keys[i])):
                chosen[count, 0], chosen[count, 1] = page, row
                window = _window(tokens, text, chunk.bounds[text + 1] - base, first, last, reach)
                for column, cut in enumerate(window, 2):
                    chosen[count, column] = base + cut
                count += 1
    return count
