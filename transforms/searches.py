"""Counting keywords in sessions."""

from collections.abc import Iterator

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.typehints import no_annotations

from monoseme.core.arrays import to_numpy
from monoseme.lexicon.counting.searches import count_searches
from monoseme.transforms.counters import WithCounters, increment, with_counters
from monoseme.transforms.shuffle import scatter


class CountSearches(beam.PTransform):
    """Count the sessions that hold each keyword in `bloom_filter`, a PCollection of one `monoseme.core.bloom`.

    The records are partial sums of `key`, `sessions` and `exact_sessions`, scattered for `GroupByKey`. The counter
    `sessions` counts all sessions.
    """

    def __init__(self, bloom_filter: beam.PCollection, partitions: int) -> None:
        super().__init__()
        self.bloom_filter, self.partitions = bloom_filter, partitions

    @no_annotations
    def expand(self, sessions: beam.PCollection) -> WithCounters:
        count = beam.FlatMap(_count, beam.pvalue.AsSingleton(self.bloom_filter), self.partitions)
        return with_counters(sessions, "Count", count.with_output_types(tuple[int, bytes]))


@no_annotations
def _count(
    sessions: pa.Table, bloom_filter: np.ndarray, partitions: int
) -> Iterator[tuple[int, bytes] | beam.pvalue.TaggedOutput]:
    yield from scatter(count_searches(sessions, bloom_filter), "key", partitions)
    yield from increment({"sessions": to_numpy(sessions["weight"]).sum()})
