"""Reading query logs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.typehints import no_annotations

from monoseme.core.arrays import regrouped
from monoseme.io.planning import Piece
from monoseme.io.queries.logs import PIECE_BYTES, plan, read_piece
from monoseme.io.queries.options import QueryOptions
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import counted, increment
from monoseme.transforms.lineage import holding, notes
from monoseme.transforms.tables import as_tables

_TABLE_BYTES = 32 << 20


class ReadQueries(beam.PTransform):
    """Read query logs as Arrow tables for `WindowIntoSessions`. Users and words are hashed at once.

    The files are listed and checked here, so that a bad glob or a missing column fails before a job is launched.
    """

    def __init__(
        self, patterns: str | Iterable[str], options: QueryOptions | None = None, piece_bytes: int = PIECE_BYTES
    ) -> None:
        super().__init__()
        self.plan = plan([patterns] if isinstance(patterns, str) else patterns, options or QueryOptions(), piece_bytes)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        size = self.plan.say().text_bytes
        pieces = begin | "Pieces" >> beam.Create(self.plan.pieces).with_output_types(Any)
        read = costing(beam.FlatMap(_read), size, work=4)
        queries = holding("queries", as_tables(counted(pieces, "Read", read), size))
        notes(queries).guesses = {"queries": self.plan.notes}
        return queries


@no_annotations
def _read(piece: Piece) -> Iterator[Any]:
    """Small tables are put together, since each will be split among all the partitions."""
    counts: Counter[str] = Counter()
    yield from regrouped(read_piece(piece, counts), _TABLE_BYTES)
    yield from increment(counts)
