"""Sampling keywords' contexts from a crawl, and finding their senses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsIter
from apache_beam.transforms.window import GlobalWindows
from apache_beam.typehints import no_annotations
from apache_beam.utils.windowed_value import WindowedValue

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.senses import word_vectors
from monoseme.senses.audit import sampling, store
from monoseme.senses.audit.auditing import LEAST_CONTEXTS, SIZE, audit_keyword
from monoseme.text.tokenizer import keyword_keys
from monoseme.transforms.counters import WithCounters, increment, with_counters
from monoseme.transforms.shuffle import gather, scatter, unpack

PARTITION_CONTEXTS = 25_000

Samples = dict[str, pa.Table]


class SampleContexts(beam.PTransform):
    """Take up to `size` contexts of each keyword, one to a page, from the tables of `ReadCrawl`.

    The output is `(partition, {keyword: contexts})` pairs, which hold every keyword, also those that the crawl lacks.
    """

    def __init__(self, keywords: Sequence[str], size: int = SIZE) -> None:
        super().__init__()
        sampling.check_size(len(keywords), size)
        self.size, self.partitions = size, 1 + len(keywords) * size // PARTITION_CONTEXTS
        table = pa.table({"key": to_arrow(keyword_keys(keywords)), "keyword": pa.array(keywords, pa.string())})
        self._keywords = list(scatter(table, "key", self.partitions))

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        keywords = documents.pipeline | "Keywords" >> beam.Create(self._keywords, reshuffle=False)
        contexts = documents | "Sample" >> beam.ParDo(_SampleFn(self.size, self.partitions), AsIter(keywords))
        groups = {"keywords": keywords, "contexts": contexts} | beam.CoGroupByKey()
        return groups | "Merge" >> beam.Map(_merge, self.size)


class FindSenses(beam.PTransform):
    """Turn the output of `SampleContexts` into `(partition, table)` pairs, with a row of the audit for each keyword.

    `vectors` is the path of word vectors to use in place of the English ones.
    """

    def __init__(self, least_contexts: int = LEAST_CONTEXTS, vectors: str | None = None) -> None:
        super().__init__()
        self.least_contexts, self.vectors = least_contexts, vectors

    @no_annotations
    def expand(self, samples: beam.PCollection) -> WithCounters:
        return with_counters(samples, "Audit", beam.FlatMap(_audit, self.least_contexts, self.vectors))


class _SampleFn(beam.DoFn):
    """The sampler outlives a bundle, even one that is run again: a rank that it has seen belongs to a real page."""

    def __init__(self, size: int, partitions: int) -> None:
        self.size, self.partitions = size, partitions

    def setup(self) -> None:
        self._sampler: sampling.Sampler | None = None

    def process(self, documents: pa.Table, keywords: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
        if self._sampler is None:
            self._sampler = sampling.Sampler(to_numpy(gather(blob for _, blob in keywords)["key"]), self.size)
        self._sampler.add(documents)
        if self._sampler.full:
            yield from scatter(self._sampler.drain(), "key", self.partitions)

    def finish_bundle(self) -> Iterator[WindowedValue]:
        if self._sampler:
            yield from map(GlobalWindows.windowed_value, scatter(self._sampler.drain(), "key", self.partitions))


@no_annotations
def _merge(group: tuple[int, Mapping[str, Iterable[bytes]]], size: int) -> tuple[int, Samples]:
    partition, blobs = group
    keywords = sorted(gather(blobs["keywords"])["keyword"].to_pylist())
    return partition, sampling.split(sampling.merge(map(unpack, blobs["contexts"]), size), keywords)


@no_annotations
def _audit(part: tuple[int, Samples], least_contexts: int, path: str | None) -> Iterator[Any]:
    partition, samples = part
    vectors = word_vectors.load(path)
    rows = [audit_keyword(keyword, sample, vectors, least_contexts) for keyword, sample in samples.items()]
    yield partition, pa.Table.from_pylist(rows, store.SCHEMA)
    outcomes = Counter("keywords.audited" if row["senses"] else "keywords.dropped.too_few_contexts" for row in rows)
    yield from increment({**outcomes, "keywords.read": len(rows), "contexts": sum(row["contexts"] for row in rows)})
