"""Counting each page once, however often a crawl repeats it and whichever build first had it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable


def distinct_pages(pages: pa.Table) -> pa.Table:
    """One page for each text. Among copies the first by title and URL stays, so the input's order is no matter."""
    keys = to_numpy(pages["page"])
    rows = KeyTable().add(keys)
    copies = np.flatnonzero(np.bincount(rows)[rows] > 1)
    if not len(copies):
        return pages
    order = [(name, "ascending") for name in ("page", "title", "url") if name in pages.column_names]
    names = pages.select([name for name, _ in order]).take(to_arrow(copies))
    ordered = to_numpy(names.append_column("row", to_arrow(copies)).sort_by(order)["row"])
    kept = np.ones(len(pages), np.bool_)
    kept[ordered[1:][keys[ordered[1:]] == keys[ordered[:-1]]]] = False
    return pages.filter(to_arrow(kept))


def without_known(pages: pa.Table, known: Sequence[pa.Table]) -> pa.Table:
    if not known:
        return pages
    table = KeyTable(to_numpy(pa.concat_tables(known)["page"]))
    return pages.filter(to_arrow(table.find(to_numpy(pages["page"])) == ABSENT))
