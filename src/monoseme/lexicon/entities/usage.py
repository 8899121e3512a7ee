"""How a build's crawl and posts write each name, and which names its lexicon accepts."""

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.entities.claims import name_keys

MAX_KEYWORDS = 500_000  # Those on fewest pages get no entity, and are tagged as things of their own.
COUNTS = (
    *("docs", "named_docs", "alone_docs", "inner", "inner_named", "named", "all_caps", "alone"),
    *("after_in", "after_the", "before_said", "post_docs", "post_inner", "post_inner_named"),
)


def usage_of(features: pa.Table) -> pa.Table:
    """The counts that `Usage` needs, for the keywords that are ever written as names."""
    named = features.filter(to_arrow(to_numpy(features["named_docs"]) + to_numpy(features["post_inner_named"]) > 0))
    counts = {name: to_arrow(to_numpy(named[name]).clip(max=2**31 - 1).astype(np.int32)) for name in COUNTS}
    return pa.table({"key": to_arrow(name_keys(named["keyword"])), **counts})


class Usage:
    """Args:
    counts: Tables of `usage_of`, or None.
    settled: The keys of keywords that have entities already, which are left out of `keywords`.
    """

    def __init__(self, counts: pa.Table | None, lexicon: pa.Table, settled: np.ndarray | None = None) -> None:
        columns = {name: to_numpy(counts[name]) if counts else np.zeros(0, np.int32) for name in ("key", *COUNTS)}
        keys, firsts = np.unique(columns.pop("key").astype(np.uint64), return_index=True)
        # One more row, which `ABSENT` selects, stands for a name that the crawl lacks.
        self._table, self._counts = (
            KeyTable(keys),
            {name: np.append(n[firsts], np.int32(0)) for name, n in columns.items()},
        )
        self.keywords = lexicon["keyword"].filter(lexicon["unambiguous"]).combine_chunks().sort()
        keys = name_keys(self.keywords)
        pages = self._counts["named_docs"][self._table.find(keys)]
        kept = np.sort(np.argsort(-pages, kind="stable")[:MAX_KEYWORDS])
        self.keywords, keys = self.keywords.take(to_arrow(kept)), keys[kept]
        self._accepted = KeyTable(keys)
        if settled is not None:
            self.keywords = self.keywords.filter(to_arrow(KeyTable(settled).find(keys) == ABSENT))

    def of(self, keys: np.ndarray) -> "Counts":
        """Each of `COUNTS` for some keys, and whether each is `accepted`."""
        counts = Counts(self._counts, self._table.find(keys))
        counts["accepted"] = self._accepted.find(keys) != ABSENT
        return counts


class Counts(dict[str, np.ndarray]):
    """Some rows of columns, each taken when it is first asked for."""

    def __init__(self, columns: dict[str, np.ndarray], rows: np.ndarray) -> None:
        self._columns, self._rows = columns, rows

    def __missing__(self, name: str) -> np.ndarray:
        return self.setdefault(name, self._columns[name][self._rows])


def capitals(counts: dict[str, np.ndarray], prefix: str = "") -> np.ndarray:
    """The share of uses inside a sentence that are written as a name. It is a half where there are none."""
    return (counts[f"{prefix}inner_named"] + 0.5) / (counts[f"{prefix}inner"] + 1)
