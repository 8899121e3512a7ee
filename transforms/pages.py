"""From documents to distinct pages."""

from collections.abc import Iterable, Iterator

import apache_beam as beam
import pyarrow as pa
from apache_beam.typehints import no_annotations

from monoseme.text.repeats import distinct_pages, with_page_keys
from monoseme.transforms.counters import WithCounters, increment, with_counters
from monoseme.transforms.shuffle import Route, gather_in_steps, scatter

PARTITION_BYTES = 8 << 20


class DropDuplicatePages(beam.PTransform):
    """Keep one page for each text, from the tables of `ReadCrawl`.

    Pages are grouped by a digest of their text, which also spreads one huge shard over all the workers. The counters
    move each copy from `<noun>.kept` to `<noun>.dropped.duplicate`.
    """

    def __init__(self, text_bytes: int, noun: str = "documents") -> None:
        super().__init__()
        self.partitions, self.noun = 1 + text_bytes // PARTITION_BYTES, noun

    @no_annotations
    def expand(self, documents: beam.PCollection) -> WithCounters:
        blobs = documents | "Scatter" >> beam.FlatMap(_scatter, self.partitions) | Route(self.partitions)
        groups = blobs | beam.GroupByKey() | beam.Values()
        pages = with_counters(groups, "Distinct", beam.FlatMap(_distinct, self.noun))
        pages.records.element_type = pa.Table
        return pages


def _scatter(documents: pa.Table, partitions: int) -> Iterator[tuple[int, bytes]]:
    return scatter(with_page_keys(documents), "page", partitions)


@no_annotations
def _distinct(blobs: Iterable[bytes], noun: str) -> Iterator[pa.Table | beam.pvalue.TaggedOutput]:
    kept: list[pa.Table] = []
    read = 0
    for pages in gather_in_steps(blobs):  # One page may have millions of copies.
        kept, read = [distinct_pages(pa.concat_tables([*kept, pages]))], read + len(pages)
    yield from kept
    copies = read - sum(map(len, kept))
    yield from increment({f"{noun}.kept": -copies, f"{noun}.dropped.duplicate": copies})
