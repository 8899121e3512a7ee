"""A user's own PCollection, of dictionaries, rows, strings or tables, as the tables that our readers give."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.typehints import no_annotations

from monoseme.core.errors import InputError
from monoseme.lexicon.counting.records import as_record, weight_of
from monoseme.transforms.counters import SumCounters, counted, increment
from monoseme.transforms.lineage import upstream
from monoseme.transforms.tables import as_tables

BATCH_BYTES = 8 << 20


class Tabulate(beam.PTransform):
    """Batch records into tables in the global window. Bad ones are counted by reason, and too many fail the job.

    Args:
        convert: Makes a table of some dictionaries or of a table, and counts the rows that it drops.
        noun: Opens the name of each counter.
        field: What a plain string is taken for.
    """

    def __init__(self, convert: Callable[[Any, Counter[str]], pa.Table], noun: str, field: str) -> None:
        super().__init__()
        self.convert, self.noun, self.field = convert, noun, field

    def expand(self, records: beam.PCollection) -> beam.PCollection:
        is_counted = any(note.counters is not None for note in upstream(records))  # By the reader that they came from.
        batch = beam.BatchElements(BATCH_BYTES, BATCH_BYTES, element_size_fn=weight_of, record_metrics=False)
        batches = records | beam.WindowInto(beam.window.GlobalWindows()) | "Batch" >> batch
        tables = counted(batches, "Convert", beam.FlatMap(_convert, self.convert, self.noun, self.field, is_counted))
        tables | SumCounters() | beam.combiners.ToDict() | "Check" >> beam.Map(_check, self.noun, self.field)
        return as_tables(tables)


@no_annotations
def _convert(batch: list[Any], convert: Callable[..., pa.Table], noun: str, field: str, counted: bool) -> Iterator[Any]:
    tables = [pa.table(each) for each in batch if isinstance(each, pa.Table | pa.RecordBatch)]
    records = [as_record(each, field) for each in batch if not isinstance(each, pa.Table | pa.RecordBatch)]
    dropped: Counter[str] = Counter()
    tables = [table for rows in (*tables, records) if len(rows) and len(table := convert(rows, dropped))]
    yield from tables
    kept = sum(map(len, tables))
    counts = {"kept": -dropped.total()} if counted else {"read": kept + dropped.total(), "kept": kept}
    counts |= {f"dropped.{reason}": count for reason, count in dropped.items()}
    yield from increment({f"{noun}.{name}": count for name, count in counts.items()})


def _check(counters: dict[str, int], noun: str, field: str) -> None:
    if (lacking := counters.get(f"{noun}.dropped.no_{field}", 0)) > 9 * counters.get(f"{noun}.kept", 0):
        raise InputError(f"almost no {noun} could be read: {lacking:,} records have no string named {field!r}")
