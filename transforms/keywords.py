"""Counting keywords in pages and in posts."""

from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsIter, TaggedOutput
from apache_beam.transforms.window import GlobalWindows
from apache_beam.typehints import no_annotations
from apache_beam.utils.shared import Shared
from apache_beam.utils.windowed_value import WindowedValue

from monoseme.lexicon.counting.counter import MIN_DOCS, KeywordCounter, Selection, add_up
from monoseme.lexicon.counting.newcomers import LEAST_POSTS
from monoseme.lexicon.counting.survey import merge, survey
from monoseme.text.repeats import MAX_REPEATED_LINES
from monoseme.transforms.bloom_filters import BuildBloomFilter, Slice, whole
from monoseme.transforms.combiners import Top
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import counted, increment
from monoseme.transforms.lineage import holding
from monoseme.transforms.pages import distinct
from monoseme.transforms.shuffle import Shuffle, gather, gather_sources
from monoseme.transforms.tables import Size, as_tables, size_of

PARTITION_BYTES = 12 << 20  # Of text, for each partition of the keywords.


class CountKeywords(beam.PTransform):
    """Count every keyword of a crawl, as tables of `key`, `keyword` and a column for each count.

    The input is that of `ReadCrawl`, or your own dictionaries, rows or tables with a `text` and perhaps a `title`.
    Duplicate pages are dropped. A first pass finds the names and the repeated lines, and a second counts each name in
    any letter case.

    Args:
        min_docs: The fewest pages that must have a keyword.
        earlier: The counts of other pages, from `ReadCounts`, to which these are added.
    """

    def __init__(self, min_docs: int = MIN_DOCS, earlier: beam.PCollection | None = None) -> None:
        super().__init__()
        self.min_docs, self.earlier = min_docs, {} if earlier is None else {"earlier": earlier}

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        pages = distinct(documents)
        size, total = size_of(pages), size_of(pages, *self.earlier.values())
        names, lines = _surveyed(pages, size)
        names = names | "Names" >> _Common(self.min_docs, size, ratio=0.2)
        lines = lines | "Lines" >> _Common(2, size, ratio=0.05)
        repeated = lines | "Repeated" >> Top(MAX_REPEATED_LINES, [("pages", "descending"), ("key", "ascending")], size)
        wanted = (names, *self.earlier.values()) | BuildBloomFilter()
        count = beam.ParDo(_CountFn("pages"), AsIter(wanted), AsIter(repeated))
        partial = as_tables(counted(pages, "Count", costing(count, size, work=5)))
        groups = {"new": partial, **self.earlier} | "Counts" >> Shuffle("key", total, PARTITION_BYTES, ratio=0.3)
        counts = groups | "AddUp" >> costing(beam.FlatMap(_add_up, self.min_docs), total, work=1)
        return holding("web", as_tables(counts, total), min_docs=self.min_docs)


class CountPosts(beam.PTransform):
    """Count keywords in posts, as evidence for `JoinFeatures`.

    The input is that of `ReadPosts`, or your own strings or records with a `text`. Given the PCollections that hold
    the keywords, such as that of `CountKeywords`, it counts only those and the posts' own names, which is much faster.
    """

    def __init__(self, *keywords: beam.PCollection) -> None:
        super().__init__()
        self.keywords = keywords

    def expand(self, posts: beam.PCollection) -> beam.PCollection:
        posts = distinct(posts, "posts")
        size, wanted = size_of(posts), None
        if self.keywords:
            names = _surveyed(posts, size)[0] | "Names" >> _Common(LEAST_POSTS, size, ratio=0.2)
            wanted = AsIter((names, *self.keywords) | BuildBloomFilter())
        count = costing(beam.ParDo(_CountFn("posts"), wanted), size, work=5)
        return holding("posts", as_tables(counted(posts, "Count", count), size))


class _CountFn(beam.DoFn):
    """Adds up a whole bundle of pages before it emits, as a lifted combiner would, but in one compiled table."""

    def __init__(self, noun: str) -> None:
        self.noun, self._shared = noun, Shared()

    def start_bundle(self) -> None:
        self._counter: KeywordCounter | None = None

    @no_annotations
    def process(self, pages: pa.Table, wanted: Iterable[Slice] | None, lines: Iterable[Any] = ()) -> Iterator[Any]:
        if self._counter is None:
            self._counter = KeywordCounter(self._shared.acquire(lambda: Selection(whole(wanted), *lines)))
        repeats = self._counter.repeated_lines
        yield from self._counter.add(pages)
        yield from increment(
            {f"{self.noun}.counted": len(pages), "lines.repeated": self._counter.repeated_lines - repeats}
        )

    def finish_bundle(self) -> Iterator[WindowedValue]:
        if self._counter:
            partial, self._counter = self._counter.drain(), None
            yield GlobalWindows.windowed_value(partial)


@beam.ptransform_fn
def _Common(sightings: beam.PCollection, least: int, size: Size, ratio: float) -> beam.PCollection:
    """The keys of a survey that are on at least so many pages."""
    groups = sightings | Shuffle("key", size, PARTITION_BYTES, ratio)
    return as_tables(groups | "Merge" >> costing(beam.Map(_merge, least), size, work=ratio))


def _surveyed(pages: beam.PCollection, size: Size) -> tuple[beam.PCollection, beam.PCollection]:
    step = costing(beam.FlatMap(_survey), size, work=3)
    seen = pages | "Survey" >> step.with_outputs("names", "lines")
    return as_tables(seen.names), as_tables(seen.lines)


@no_annotations
def _survey(pages: pa.Table) -> Iterator[TaggedOutput]:
    for names, lines in survey(pages):
        yield from (TaggedOutput("names", names), TaggedOutput("lines", lines))


def _merge(group: tuple[int, Iterable[bytes]], least: int) -> pa.Table:
    return merge(gather(group[1]), least)


def _add_up(group: tuple[int, Iterable[bytes]], min_docs: int) -> Iterator[pa.Table]:
    sources = gather_sources(group[1])
    if counts := add_up(sources.get("new"), min_docs, sources.get("earlier")):
        yield counts
