"""Reading query logs."""

from collections import Counter
from collections.abc import Iterable, Iterator

import apache_beam as beam
import pyarrow as pa
from apache_beam.typehints import no_annotations

from monoseme.core.arrays import regrouped
from monoseme.io.queries.options import QueryOptions
from monoseme.io.queries.pieces import PIECE_BYTES, Piece, plan, read_piece
from monoseme.transforms.counters import WithCounters, increment, with_counters

_TABLE_BYTES = 32 << 20


class ReadQueries(beam.PTransform):
    """Read query logs as Arrow tables for `WindowIntoSessions`, with counters of the rows kept and dropped.

    The files are listed and checked here, so that a bad glob or a missing column fails before a job is launched.
    """

    def __init__(
        self, patterns: str | Iterable[str], options: QueryOptions | None = None, piece_bytes: int = PIECE_BYTES
    ) -> None:
        super().__init__()
        self.options = options or QueryOptions()
        self.pieces = plan([patterns] if isinstance(patterns, str) else patterns, self.options, piece_bytes)

    @property
    def partitions(self) -> int:
        """A number of partitions for `WindowIntoSessions` that gives each about a piece of the logs."""
        return 1 + sum(part.text_bytes for piece in self.pieces for part in piece) // PIECE_BYTES

    @no_annotations
    def expand(self, begin: beam.pvalue.PBegin) -> WithCounters:
        pieces = begin | "Pieces" >> beam.Create(self.pieces)
        return with_counters(pieces, "Read", beam.FlatMap(_read, self.options).with_output_types(pa.Table))


@no_annotations
def _read(piece: Piece, options: QueryOptions) -> Iterator[pa.Table | beam.pvalue.TaggedOutput]:
    """Small tables are put together, since each will be split among all the partitions."""
    counts: Counter[str] = Counter()
    yield from regrouped(read_piece(piece, options, counts), _TABLE_BYTES)
    yield from increment(counts)
