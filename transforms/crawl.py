"""Reading a crawl."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.typehints import no_annotations

from monoseme.io.crawl import Piece, plan, read_pages
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import COUNTERS, accounted, increment
from monoseme.transforms.lineage import holding, notes
from monoseme.transforms.tables import as_tables

_REDIRECTS = "redirects"


class ReadCrawl(beam.PTransform):
    """Read crawl files as Arrow tables of `url`, `title`, `text` and what else the format tells about a page.

    The files are listed and checked here, so that a bad glob or a missing column fails before a job is launched.
    Whatever is guessed about them is logged.

    Args:
        patterns: Paths, folders or globs.
        text_unit: What a document is in plain text: a `"line"`, a `"paragraph"` or a `"file"`.
        format: Overrides what the files seem to be.
        links: Whether to fill the `links` column of a wiki's pages.
    """

    def __init__(
        self,
        patterns: str | Iterable[str],
        text_unit: str | None = None,
        format: str | None = None,
        links: bool = False,
    ) -> None:
        super().__init__()
        self.plan = plan([patterns] if isinstance(patterns, str) else patterns, text_unit, format=format, links=links)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        size, slow = self.plan.say().text_bytes, self.plan.holds_gil
        pieces = begin | "Pieces" >> beam.Create(self.plan.pieces).with_output_types(Any)
        step = costing(beam.FlatMap(_read), size, work=30 if slow else 1, holds_gil=slow)
        read = pieces | "Read" >> step.with_outputs(COUNTERS, _REDIRECTS, main="documents")
        documents = holding("documents", as_tables(accounted(read.documents, read[COUNTERS]), size))
        notes(documents).guesses = {"crawl": self.plan.notes}
        notes(documents).redirects = as_tables(read[_REDIRECTS], size // 100)
        return documents


@no_annotations
def _read(piece: Piece) -> Iterator[Any]:
    counts: Counter[str] = Counter()
    for documents, redirects in read_pages(piece, counts):
        if documents:
            yield documents
        if redirects:
            yield beam.pvalue.TaggedOutput(_REDIRECTS, redirects)
    yield from increment(counts)
