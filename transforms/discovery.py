"""Finding new names in a bounded collection of posts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import apache_beam as beam
import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.io.posts.model import Post
from monoseme.tagging.discovery import Discovery
from monoseme.tagging.discovery.candidates import candidates
from monoseme.tagging.discovery.evidence import evidence
from monoseme.tagging.mentions import Mentions

# Each has a bounded sample. The number is fixed, so that the names found do not depend on the runner or its workers.
PARTITIONS = 16


class DiscoverNames(beam.PTransform):
    """Takes lists of `Post`s, and gives one table: the layer of the names that `discovery` finds new."""

    def __init__(self, discovery: Discovery) -> None:
        super().__init__()
        self._discovery = discovery

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return (
            batches
            | "Candidates" >> beam.FlatMap(_partitioned_mentions)
            | "Sample" >> beam.CombinePerKey(_AddMentions())
            | "Samples" >> beam.Values()
            | "Evidence" >> beam.Map(_evidence, self._discovery.fewest_voices)
            | "Collect" >> beam.combiners.ToList()
            | "Judge" >> beam.Map(_judge, self._discovery)
        )


def _partitioned_mentions(posts: Sequence[Post]) -> Iterator[tuple[int, Mentions]]:
    rows = candidates([post.without_links or post.text for post in posts], [post.author for post in posts])
    partitions = (to_numpy(rows["key"]) >> np.uint64(32)) % np.uint64(PARTITIONS)
    for partition in np.unique(partitions).tolist():
        yield partition, Mentions(rows.take(to_arrow(np.flatnonzero(partitions == partition))))


class _AddMentions(beam.CombineFn):
    def create_accumulator(self) -> Mentions:
        return Mentions()

    def add_input(self, total: Mentions, mentions: Mentions) -> Mentions:
        return total.add(mentions)

    def merge_accumulators(self, totals: Iterable[Mentions]) -> Mentions:
        return reduce(Mentions.add, totals, Mentions())

    def extract_output(self, total: Mentions) -> Mentions:
        return total


def _evidence(mentions: Mentions, least_voices: int) -> pa.Table | None:
    return evidence(mentions.rows, least_voices)


def _judge(parts: list[pa.Table | None], discovery: Discovery) -> pa.Table:
    tables = [part for part in parts if part]
    return discovery.judge(pa.concat_tables(tables).combine_chunks() if tables else None)
