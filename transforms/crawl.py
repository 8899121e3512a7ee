"""Reading a crawl."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.typehints import no_annotations

from monoseme.io.crawl import Piece, plan, read_documents
from monoseme.transforms.counters import WithCounters, increment, with_counters

_TEXT_WORTH_PROCESSES = 16 << 20  # Less is extracted before worker processes would have paid for their start.


class ReadCrawl(beam.PTransform):
    """Read crawl files as Arrow tables of `url`, `title` and `text`, with counters of the documents kept and dropped.

    The files are listed and checked here, so that a bad glob or a missing column fails before a job is launched.
    `text_unit` says what a document is in plain text: a `"line"`, a `"paragraph"` or a `"file"`. `noun` opens the
    name of each counter.
    """

    def __init__(self, patterns: str | Iterable[str], text_unit: str | None = None, noun: str = "documents") -> None:
        super().__init__()
        self.noun = noun
        self.pieces = plan([patterns] if isinstance(patterns, str) else patterns, text_unit)

    @property
    def text_bytes(self) -> int:
        """An estimate of the size of all the text, uncompressed."""
        return sum(piece.text_bytes for piece in self.pieces)

    @property
    def holds_gil(self) -> bool:
        """Whether there is so much HTML, whose parser holds the GIL, that a local run should use processes."""
        html = sum(part.text_bytes for piece in self.pieces for part in piece.parts if part.is_html)
        return html > max(_TEXT_WORTH_PROCESSES, self.text_bytes / 4)

    @no_annotations
    def expand(self, begin: beam.pvalue.PBegin) -> WithCounters:
        pieces = begin | "Pieces" >> beam.Create(self.pieces).with_output_types(Any)
        return with_counters(pieces, "Read", beam.FlatMap(_read, self.noun))


def _read(piece: Piece, noun: str) -> Iterator[Any]:
    counts: Counter[str] = Counter()
    yield from read_documents(piece, counts)
    yield from increment({name.replace("documents", noun, 1): count for name, count in counts.items()})
