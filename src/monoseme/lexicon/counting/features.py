"""The feature table: the paper's five metrics, the counts behind them, and further evidence."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.counting.columns import COLUMNS, Count
from monoseme.lexicon.counting.counter import merged, unpack_counts
from monoseme.lexicon.counting.known_names import known_columns
from monoseme.lexicon.counting.newcomers import with_newcomers
from monoseme.lexicon.counting.relatives import WordProfiles, extension_columns, extensions_of

SEARCH_COUNTS = ("sessions", "exact_sessions")
POST_COUNTS = (
    Count.DOCS,
    Count.INNER,
    Count.HASHTAGS,
    Count.NAMED,
    Count.INNER_NAMED,
    Count.ALL_CAPS,
    Count.EXTENDED_LEFT,
    Count.EXTENDED_RIGHT,
)
POST_COLUMNS = tuple(f"post_{count.name.lower()}" for count in POST_COUNTS)
NAME_SEARCHES = ("name_searches.exact", "name_searches.all")
LEADING = ("docs", "occurrences", "capitalized", *SEARCH_COUNTS, "idf", "cfr", "sidf", "ser", "sb")
_NO_COUNTS = pa.Table.from_batches(
    [], pa.schema({"key": pa.uint64(), "keyword": pa.string(), **dict.fromkeys(COLUMNS, pa.int64())})
)


class Totals(NamedTuple):
    """What counts are measured against: the sizes of the sources, and the usual SER of a name in this log."""

    documents: int
    sessions: int = 0
    posts: int = 0
    name_ser: float = 0.0
    things: int = 0

    @classmethod
    def of(cls, counters: Mapping[str, int]) -> "Totals":
        sizes = (counters.get(name, 0) for name in ("pages.counted", "sessions", "posts.counted"))
        exact, searched = (counters.get(name, 0) for name in NAME_SEARCHES)
        return cls(*sizes, name_ser=exact / max(searched, 1), things=counters.get("things.kept", 0))  # type: ignore[misc]


def metrics(count: Mapping[str, np.ndarray], totals: Totals) -> dict[str, np.ndarray]:
    """The paper's metrics. One with no evidence is not finite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "idf": np.log(totals.documents / count["docs"]),
            "cfr": count["capitalized"] / count["occurrences"],
            "sidf": np.log(totals.sessions / count["sessions"]),
            "ser": count["exact_sessions"] / count["sessions"],
            "sb": (count["exact_sessions"] / totals.sessions) / (count["capitalized_docs"] / totals.documents),
        }


def assemble(
    counts: pa.Table | None,
    words: WordProfiles,
    totals: Totals,
    extensions: pa.Table | None = None,
    searches: pa.Table | None = None,
    posts: pa.Table | None = None,
    listings: pa.Table | None = None,
    stored: pa.Table | None = None,
) -> pa.Table:
    """Join what is known about one partition's keywords.

    Posts and the listings of known things may add keywords to the crawl's, and searches never do. `stored` has the
    columns that an earlier build counted in sources which are not given again.
    """
    counts = with_newcomers(merged(counts) if counts else _NO_COUNTS, posts, listings)
    if stored:
        counts = with_newcomers(counts, None, stored)
    keywords = KeyTable(to_numpy(counts["key"]))
    columns = {name: to_numpy(counts[name]) for name in COLUMNS}
    columns |= extension_columns(keywords, extensions or extensions_of(counts[:0])) | words.columns(counts["keyword"])
    search_parts = [to_numpy(searches[name]) for name in SEARCH_COUNTS] if searches else ()
    columns |= _sums(keywords, searches, SEARCH_COUNTS, search_parts)
    post_parts = unpack_counts(posts, max(POST_COUNTS) + 1).T[list(POST_COUNTS)] if posts else ()
    columns |= _sums(keywords, posts, POST_COLUMNS, post_parts)
    columns |= known_columns(keywords, listings)
    if stored:
        names = [name for name in stored.column_names if name in columns]
        columns |= _sums(keywords, stored, names, [to_numpy(stored[name]) for name in names])
    arrays = {name: to_arrow(values) for name, values in columns.items()}
    arrays |= {name: to_arrow(values, np.isfinite(values)) for name, values in metrics(columns, totals).items()}
    return pa.table({"keyword": counts["keyword"], **dict.fromkeys(LEADING), **arrays})


def _sums(
    keywords: KeyTable, table: pa.Table | None, names: Sequence[str], parts: Iterable[np.ndarray]
) -> dict[str, np.ndarray]:
    sums = {name: np.zeros(len(keywords), np.int64) for name in names}
    if table:
        rows = keywords.find(to_numpy(table["key"]))
        for name, part in zip(names, parts, strict=True):
            np.add.at(sums[name], rows[rows != ABSENT], part[rows != ABSENT].astype(np.int64))
    return sums
