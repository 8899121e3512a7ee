"""Counting keywords in sessions."""

from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsIter
from apache_beam.typehints import no_annotations
from apache_beam.utils.shared import Shared

from monoseme.core.arrays import to_numpy
from monoseme.lexicon.counting.searches import count_searches
from monoseme.transforms.bloom_filters import BuildBloomFilter, Slice, whole
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import counted, increment
from monoseme.transforms.lineage import holding
from monoseme.transforms.tables import as_tables, size_of


class CountSearches(beam.PTransform):
    """Count the sessions that hold each run of words, as partial sums of `key`, `sessions` and `exact_sessions`.

    Given the PCollections that hold the keywords, such as that of `CountKeywords`, it counts only those. The features
    are the same, and much less is shuffled.
    """

    def __init__(self, *keywords: beam.PCollection) -> None:
        super().__init__()
        self.keywords = keywords

    def expand(self, sessions: beam.PCollection) -> beam.PCollection:
        size = size_of(sessions)
        wanted = AsIter(self.keywords | BuildBloomFilter()) if self.keywords else None
        count = costing(beam.FlatMap(_count, wanted, Shared()), size, work=2)
        if self.keywords and isinstance(size, int):
            size //= 8  # The counts are so much smaller than the logs.
        return holding("searches", as_tables(counted(sessions, "Count", count), size))


@no_annotations
def _count(sessions: pa.Table, wanted: Iterable[Slice] | None, shared: Shared) -> Iterator[Any]:
    yield count_searches(sessions, shared.acquire(lambda: whole(wanted)))
    yield from increment({"sessions": to_numpy(sessions["weight"]).sum()})
