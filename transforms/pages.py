"""From documents to distinct pages."""

from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.typehints import no_annotations

from monoseme.lexicon.counting.pages import distinct_pages, without_known
from monoseme.lexicon.counting.records import documents_of
from monoseme.text.repeats import with_page_keys
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import counted, increment
from monoseme.transforms.lineage import holding, notes
from monoseme.transforms.records import Tabulate
from monoseme.transforms.shuffle import Shuffle, gather_in_steps
from monoseme.transforms.tables import as_tables, size_of

PARTITION_BYTES = 8 << 20


class DropDuplicatePages(beam.PTransform):
    """Keep one page for each text, as tables that also have `page`, a digest of the text.

    The input is that of `ReadCrawl`, or your own records with a `text` and perhaps a `title` and a `url`. Grouping by
    the digest also spreads one huge shard over all the workers.

    Args:
        known: Tables of the `page` digests of an earlier build. Those pages are duplicates too.
        noun: Opens the name of each counter.
    """

    def __init__(self, known: beam.PCollection | None = None, noun: str = "documents") -> None:
        super().__init__()
        self.known, self.noun = known, noun

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        if notes(documents).holds != "documents":
            documents = documents | Tabulate(documents_of, self.noun, "text")
        size = size_of(documents)
        sources = {"new": as_tables(documents | "Digest" >> beam.Map(_digest), size)}
        if self.known is not None:
            sources["known"] = self.known
        groups = sources | Shuffle("page", partition_bytes=PARTITION_BYTES, ratio=0.65)
        pages = counted(groups, "Distinct", costing(beam.FlatMap(_distinct, self.noun), size, disk=0.65))
        return holding("pages", as_tables(pages, size))


def distinct(documents: beam.PCollection, noun: str = "documents") -> beam.PCollection:
    """Apply `DropDuplicatePages`, unless it was the last step."""
    return documents if notes(documents).holds == "pages" else documents | DropDuplicatePages(noun=noun)


def _digest(documents: pa.Table) -> pa.Table:
    """A wiki's links are as large as its text, and are read before this."""
    return with_page_keys(documents.select([name for name in documents.column_names if name != "links"]))


@no_annotations
def _distinct(group: tuple[int, Iterable[bytes]], noun: str) -> Iterator[Any]:
    kept: list[pa.Table] = []
    known, read = [], 0
    for step in gather_in_steps(group[1]):  # One page may have millions of copies.
        known += [step["known"]] if "known" in step else []
        if pages := step.get("new"):
            kept, read = [distinct_pages(pa.concat_tables([*kept, pages]))], read + len(pages)
    kept = [new for pages in kept if len(new := without_known(pages, known))]
    yield from kept
    copies = read - sum(map(len, kept))
    yield from increment({f"{noun}.kept": -copies, f"{noun}.dropped.duplicate": copies})
