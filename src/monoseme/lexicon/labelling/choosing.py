"""Which keywords to rate, and in what order."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import floats, to_arrow, to_numpy
from monoseme.lexicon.builds import Build
from monoseme.text.tokenizer import keyword_keys, listed

ALPHA = 0.9  # The dominant share from which a keyword is unambiguous.
NAME_CFR = 0.5
ACCEPTED, REJECTED_NAME, OTHER = range(3)
TURNS = np.array([2, 2, 1])  # Of each kind, in every five keywords.


def drawn(build: Build, accepted: pa.ChunkedArray, passed: Sequence[str], documents: int, count: int) -> list[str]:
    """A repeatable draw of keywords that are in enough documents and not `passed`.

    A plain draw would be nearly all ordinary words, which teach a classifier little. So accepted keywords, rejected
    names and the rest take turns, and in each kind a keyword's chance grows with the root of its documents.
    """
    parts = build.features(["keyword", "docs", "cfr"])
    table = pa.concat_tables(part.filter(to_arrow(to_numpy(part["docs"]) >= documents)) for part in parts)
    table = table.filter(to_arrow(~listed(table["keyword"], passed)))
    is_name = floats(table["cfr"]) >= NAME_CFR
    kinds = np.select([listed(table["keyword"], accepted), is_name], [ACCEPTED, REJECTED_NAME], OTHER)
    waits = -np.log((keyword_keys(table["keyword"]) + 0.5) / 2.0**64) / np.sqrt(to_numpy(table["docs"]))
    order = np.lexsort((waits, kinds))
    kinds = kinds[order]
    turns = (np.arange(len(kinds)) - kinds.searchsorted(kinds) + 0.5) / TURNS[kinds]
    return table["keyword"].take(to_arrow(order[turns.argsort(kind="stable")[:count]])).to_pylist()


def doubtful(audit: pa.Table, accepted: pa.ChunkedArray) -> list[str]:
    """The keywords whose verdict an audit contradicts, the worst first; then those that it cannot settle."""
    share, low, high = (floats(audit[f"dominant_{name}"]) for name in ("share", "low", "high"))
    is_accepted = listed(audit["keyword"], accepted)
    excess = np.where(is_accepted, ALPHA - high, low - ALPHA)
    contradicted, unsettled = excess > 0, (low <= ALPHA) & (high >= ALPHA)
    order = np.lexsort((keyword_keys(audit["keyword"]), np.where(contradicted, -excess, abs(share - ALPHA))))
    return audit["keyword"].take(to_arrow(order[(contradicted | unsettled)[order]])).to_pylist()
