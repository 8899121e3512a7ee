"""Sampling keywords' contexts from a crawl, and finding their senses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import counted, increment
from monoseme.transforms.lineage import notes
from monoseme.transforms.shuffle import Shuffle, gather_in_steps
from monoseme.transforms.tables import as_tables

PARTITION_CONTEXTS = 25_000
PROCESS_CONTEXTS = 300_000  # Finding senses holds the GIL. With this much of it, processes repay their start.
CONTEXT_BYTES = 400

Samples = dict[str, pa.Table]


class SampleContexts(beam.PTransform):
    """Take up to `size` contexts of each keyword, one to a page, from the tables of `ReadCrawl`.

    The output is `(partition, {keyword: contexts})` pairs, which hold every keyword, also those that the crawl lacks.
    """

    def __init__(self, keywords: Sequence[str], size: int = SIZE) -> None:
        super().__init__()
        sampling.check_size(len(keywords), size)
        self.size = size
        self._keywords = pa.table({"key": to_arrow(keyword_keys(keywords)), "keyword": pa.array(keywords, pa.string())})

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        keywords = as_tables(documents.pipeline | "Keywords" >> beam.Create([self._keywords], reshuffle=False))
        sample = costing(beam.ParDo(_SampleFn(self.size), AsIter(keywords)), notes(documents).size, work=3)
        sources = {"keywords": keywords, "contexts": as_tables(documents | "Sample" >> sample)}
        # A context is a part of a page, so there are seldom more bytes of them than of pages.
        size, text = len(self._keywords) * self.size * CONTEXT_BYTES, notes(documents).size
        ratio = min(text / (size + 1), 1) if isinstance(text, int) else 0
        groups = sources | Shuffle("key", size, PARTITION_CONTEXTS * CONTEXT_BYTES, ratio)
        samples = groups | "Merge" >> beam.Map(_merge, self.size)
        notes(samples).size = size
        return samples


class FindSenses(beam.PTransform):
    """Turn the output of `SampleContexts` into `(partition, table)` pairs, with a row of the audit for each keyword.

    `vectors` is the path of word vectors to use in place of the English ones.
    """

    def __init__(self, least_contexts: int = LEAST_CONTEXTS, vectors: str | None = None) -> None:
        super().__init__()
        self.least_contexts, self.vectors = least_contexts, vectors

    def expand(self, samples: beam.PCollection) -> beam.PCollection:
        size = notes(samples).size
        many = isinstance(size, int) and size >= PROCESS_CONTEXTS * CONTEXT_BYTES
        step = costing(beam.FlatMap(_audit, self.least_contexts, self.vectors), size, work=30, holds_gil=many)
        return counted(samples, "Audit", step)


class _SampleFn(beam.DoFn):
    """The sampler outlives a bundle, even one that is run again: a rank that it has seen belongs to a real page."""

    def __init__(self, size: int) -> None:
        self.size = size

    def setup(self) -> None:
        self._sampler: sampling.Sampler | None = None

    def process(self, documents: pa.Table, keywords: Iterable[pa.Table]) -> Iterator[pa.Table]:
        if self._sampler is None:
            self._sampler = sampling.Sampler(to_numpy(pa.concat_tables(keywords)["key"]), self.size)
        self._sampler.add(documents)
        if self._sampler.full:
            yield self._sampler.drain()

    def finish_bundle(self) -> Iterator[WindowedValue]:
        if self._sampler:
            yield GlobalWindows.windowed_value(self._sampler.drain())


@no_annotations
def _merge(group: tuple[int, Iterable[bytes]], size: int) -> tuple[int, Samples]:
    partition, blobs = group
    keywords: list[str] = []

    def contexts() -> Iterator[pa.Table]:
        for step in gather_in_steps(blobs):
            keywords.extend(step["keywords"]["keyword"].to_pylist() if "keywords" in step else ())
            yield step.get("contexts", sampling.SCHEMA.empty_table())

    samples = sampling.merge(contexts(), size)
    return partition, sampling.split(samples, sorted(keywords))


@no_annotations
def _audit(part: tuple[int, Samples], least_contexts: int, path: str | None) -> Iterator[Any]:
    partition, samples = part
    vectors = word_vectors.load(path)
    rows = [audit_keyword(keyword, sample, vectors, least_contexts) for keyword, sample in samples.items()]
    yield partition, pa.Table.from_pylist(rows, store.SCHEMA)
    outcomes = Counter("keywords.audited" if row["senses"] else "keywords.dropped.too_few_contexts" for row in rows)
    yield from increment({**outcomes, "keywords.read": len(rows), "contexts": sum(row["contexts"] for row in rows)})
