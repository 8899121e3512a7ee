"""Joining the counts into features, and reading and writing them."""

from collections.abc import Iterable, Iterator, Mapping

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsDict, AsSingleton
from apache_beam.typehints import no_annotations

from monoseme.core.arrays import to_arrow
from monoseme.lexicon import builds as store
from monoseme.lexicon.counting import relatives
from monoseme.lexicon.counting.columns import COLUMNS
from monoseme.lexicon.counting.features import Totals, assemble
from monoseme.text.tokenizer import keyword_keys
from monoseme.transforms.combiners import KeepTop
from monoseme.transforms.shuffle import Route, gather, pack, scatter


class ReadCounts(beam.PTransform):
    """The crawl counts of an earlier build, as `CountKeywords` gave them."""

    def __init__(self, build: store.Build, partitions: int) -> None:
        super().__init__()
        self.paths, self.partitions = [file.path for file in build.files], partitions

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        parts = begin | beam.Create(self.paths) | "Read" >> beam.FlatMap(_read_counts, self.partitions)
        groups = parts | Route(self.partitions) | beam.GroupByKey()
        return groups | "Gather" >> beam.MapTuple(lambda place, blobs: (place, gather(blobs)))


class JoinFeatures(beam.PTransform):
    """Join `{"web": ..., "searches": ..., "posts": ...}` into `(partition, feature table)` pairs.

    Only "web", from `CountKeywords`, is needed. `counters` holds the `(name, count)` sums that give the totals.
    """

    def __init__(self, partitions: int, counters: beam.PCollection) -> None:
        super().__init__()
        self.partitions, self.counters = partitions, counters

    @no_annotations
    def expand(self, sources: Mapping[str, beam.PCollection]) -> beam.PCollection:
        web = sources["web"]
        counts = web | beam.Values()
        commonest = KeepTop(relatives.MAX_WORDS_SHARED, [("docs", "descending"), ("key", "ascending")])
        words = counts | "Words" >> beam.Map(relatives.word_profiles) | "CommonWords" >> beam.CombineGlobally(commonest)
        scattered = {name: blobs for name, blobs in sources.items() if name != "web"}
        scattered["extensions"] = counts | "Extend" >> beam.FlatMap(_extend, self.partitions)
        parts = {name: blobs | f"Route{name.title()}" >> Route(self.partitions) for name, blobs in scattered.items()}
        parts["web"] = web | "Pack" >> beam.MapTuple(_pack)
        return (
            parts
            | beam.CoGroupByKey()
            | "Assemble" >> beam.ParDo(_Assemble(), AsSingleton(words), AsDict(self.counters))
        )


class WriteFeatures(beam.PTransform):
    """Write each partition of `JoinFeatures` under `folder/features`, and give the number of its rows."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.folder = folder

    def expand(self, features: beam.PCollection) -> beam.PCollection:
        return features | "Write" >> beam.Map(_write, self.folder)


class _Assemble(beam.DoFn):
    def setup(self) -> None:
        self._words: relatives.WordProfiles | None = None

    def process(
        self, group: tuple[int, Mapping[str, Iterable[bytes]]], words: pa.Table, counters: Mapping[str, int]
    ) -> Iterator[tuple[int, pa.Table]]:
        partition, sources = group
        tables = {source: gather(blobs) for source, blobs in sources.items() if blobs}
        if web := tables.pop("web", None):
            self._words = self._words or relatives.WordProfiles(words)
            yield partition, assemble(web, self._words, Totals.of(counters), **tables)


def _read_counts(path: str, partitions: int) -> Iterator[tuple[int, bytes]]:
    counts = store.read_features(path, ["keyword", *COLUMNS])
    return scatter(counts.add_column(0, "key", to_arrow(keyword_keys(counts["keyword"]))), "key", partitions)


def _pack(partition: int, counts: pa.Table) -> tuple[int, bytes]:
    return partition, pack(counts)


def _extend(counts: pa.Table, partitions: int) -> Iterator[tuple[int, bytes]]:
    return scatter(relatives.extensions_of(counts), "key", partitions)


def _write(part: tuple[int, pa.Table], folder: str) -> int:
    partition, features = part
    store.write_features(features, folder, partition)
    return len(features)
