"""Counting keywords in pages."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.pvalue import AsSingleton
from apache_beam.transforms.window import GlobalWindows
from apache_beam.typehints import no_annotations
from apache_beam.utils.windowed_value import WindowedValue

from monoseme.lexicon.counting.counter import MIN_DOCS, KeywordCounter, add_up
from monoseme.lexicon.counting.survey import merge, survey
from monoseme.text.repeats import MAX_REPEATED_LINES
from monoseme.transforms.combiners import BuildBloomFilter, KeepTop
from monoseme.transforms.counters import WithCounters, increment, with_counters
from monoseme.transforms.shuffle import Route, gather, scatter

PARTITION_BYTES = 16 << 20  # Of text, for each partition of the keywords.
BYTES_PER_KEYWORD = 100  # Of text. Real crawls have fewer keywords than this gives.


@dataclass(frozen=True)
class Scale:
    """What follows from the size of a crawl."""

    partitions: int
    keywords: int

    @classmethod
    def of(cls, text_bytes: int) -> "Scale":
        return cls(1 + text_bytes // PARTITION_BYTES, text_bytes // BYTES_PER_KEYWORD)


class CountKeywords(beam.PTransform):
    """Count every keyword in the pages of `DropDuplicatePages`, in two passes.

    The first finds the names and the repeated lines, and the second counts each name in any letter case. The records
    are `(partition, table)` pairs, with a row for each keyword that at least `min_docs` pages have.
    """

    def __init__(self, scale: Scale, min_docs: int = MIN_DOCS) -> None:
        super().__init__()
        self.scale, self.min_docs = scale, min_docs

    @no_annotations
    def expand(self, pages: beam.PCollection) -> WithCounters:
        partitions = self.scale.partitions
        seen = pages | "Survey" >> beam.FlatMap(_survey, partitions).with_outputs("names", "lines")
        names = seen.names | "MergeNames" >> _MergeSightings(partitions, self.min_docs)
        repeats = seen.lines | "MergeLines" >> _MergeSightings(partitions, 2)
        bloom_filter = names | "BloomFilter" >> beam.CombineGlobally(BuildBloomFilter(self.scale.keywords))
        most_repeated = KeepTop(MAX_REPEATED_LINES, [("pages", "descending"), ("key", "ascending")])
        lines = repeats | "RepeatedLines" >> beam.CombineGlobally(most_repeated)
        counter = CountFn(partitions)
        partial = with_counters(pages, "Count", beam.ParDo(counter, AsSingleton(bloom_filter), AsSingleton(lines)))
        groups = partial.records | Route(partitions) | "GroupCounts" >> beam.GroupByKey()
        return WithCounters(groups | "AddUp" >> beam.Map(_add_up, self.min_docs), partial.counters)


class CountFn(beam.DoFn):
    """Adds up a whole bundle of pages before it emits, as a lifted combiner would, but in one compiled table."""

    def __init__(self, partitions: int) -> None:
        self.partitions = partitions

    def start_bundle(self) -> None:
        self._counter: KeywordCounter | None = None

    @no_annotations
    def process(
        self, pages: pa.Table, bloom_filter: np.ndarray, lines: pa.Table | None = None
    ) -> Iterator[tuple[int, bytes] | beam.pvalue.TaggedOutput]:
        self._counter = self._counter or KeywordCounter(bloom_filter, lines)
        yield from increment({"pages.counted": len(pages), "lines.repeated": self._counter.add(pages)})
        if self._counter.full:
            yield from scatter(self._counter.drain(), "key", self.partitions)

    def finish_bundle(self) -> Iterator[WindowedValue]:
        if self._counter:
            yield from map(GlobalWindows.windowed_value, scatter(self._counter.drain(), "key", self.partitions))
        self._counter = None


@beam.ptransform_fn
def _MergeSightings(sightings: beam.PCollection, partitions: int, least: int) -> beam.PCollection:
    groups = sightings | Route(partitions) | beam.GroupByKey() | beam.Values()
    return groups | "Merge" >> beam.Map(lambda blobs: merge(gather(blobs), least))


@no_annotations
def _survey(pages: pa.Table, partitions: int) -> Iterator[beam.pvalue.TaggedOutput]:
    for kind, sightings in zip(("names", "lines"), survey(pages), strict=True):
        for part in scatter(sightings, "key", partitions):
            yield beam.pvalue.TaggedOutput(kind, part)


def _add_up(group: tuple[int, Iterable[bytes]], min_docs: int) -> tuple[int, pa.Table]:
    partition, blobs = group
    return partition, add_up(gather(blobs), min_docs)
