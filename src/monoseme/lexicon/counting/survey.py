"""The first pass over a crawl: which names are proposed, and which lines repeat, on how many pages."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import as_texts, in_chunks, to_arrow, to_numpy
from monoseme.core.jit import noalloc_kernel
from monoseme.core.key_table import KeyTable
from monoseme.text.repeats import lines_of, pages_of
from monoseme.text.segmenter import hide_menus, propose
from monoseme.text.tokenizer import Tokens, tokenize

CHUNK_BYTES = 1 << 18
MOST_SIGHTINGS = 1 << 20  # That are held at a time.


def tokenize_pages(pages: pa.Table, column: str = "text") -> Iterator[tuple[Tokens, np.ndarray]]:
    """Tokens a chunk at a time, with the keys of their pages."""
    keys, done = to_numpy(pages["page"]), 0
    for chunk in in_chunks(as_texts(pages[column]), CHUNK_BYTES):
        yield tokenize(chunk), keys[done : (done := done + len(chunk.bounds) - 1)]


def survey(pages: pa.Table) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Names, as (key, pages), and lines, as (key, pages, owner), for some of the pages at a time."""
    names, lines, held, left = [], [], 0, len(pages)
    for tokens, keys in tokenize_pages(pages):
        found = lines_of(tokens)
        lines.append((found.keys, pages_of(found, keys)))
        hide_menus(tokens)
        found = propose(tokens)
        names.append((found.keys.copy(), pages_of(found, keys)))
        held, left = held + len(names[-1][0]) + len(lines[-1][0]), left - len(keys)
        if held >= MOST_SIGHTINGS or not left:
            yield _count_pages(names).select(["key", "pages"]), _count_pages(lines)
            names, lines, held = [], [], 0


def merge(sightings: pa.Table, least: int) -> pa.Table:
    """Add up tables from `survey`, and keep the keys that are on at least so many pages."""
    table = KeyTable()
    rows = table.add(to_numpy(sightings["key"]))
    columns = {"key": table.keys, "pages": np.bincount(rows, to_numpy(sightings["pages"])).astype(np.int64)}
    if "owner" in sightings.column_names:
        columns["owner"] = np.full(len(table), np.iinfo(np.uint64).max)
        np.minimum.at(columns["owner"], rows, to_numpy(sightings["owner"]))
    kept = columns["pages"] >= least
    return pa.table({name: to_arrow(column[kept]) for name, column in columns.items()})


def _count_pages(sightings: list[tuple[np.ndarray, np.ndarray]]) -> pa.Table:
    keys, pages = (np.concatenate(column) for column in zip(*sightings, strict=True))
    table = KeyTable()
    rows = table.add(keys)
    counts, owners = np.zeros(len(table), np.uint32), np.full(len(table), np.iinfo(np.uint64).max)
    _note_pages(rows, pages, counts, owners, np.zeros_like(owners))
    return pa.table({"key": to_arrow(table.keys), "pages": to_arrow(counts), "owner": to_arrow(owners)})


@noalloc_kernel
def _note_pages(rows: np.ndarray, pages: np.ndarray, counts: np.ndarray, owners: np.ndarray, last: np.ndarray) -> None:
    for i, row in enumerate(rows):
        if last[row] != pages[i]:
            counts[row], owners[row], last[row] = counts[row] + 1, min(owners[row], pages[i]), pages[i]
