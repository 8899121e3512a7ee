"""One reader for every table that users bring: CSV, TSV, JSON Lines, JSON and Parquet, as people save them.

With a `counters`, bad records are counted by reason and the rest are read. Without one, the first raises `InputError`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa

from monoseme.io.columns import Column, MissingColumn
from monoseme.io.formats import Source
from monoseme.io.layouts import TableLayout
from monoseme.io.tables.delimited import Delimited
from monoseme.io.tables.objects import Objects
from monoseme.io.tables.values import typed

__all__ = ["Column", "MissingColumn", "find_layout", "read_batches", "read_table"]


def read_table(path: str | Source, columns: Sequence[Column], counters: Counter[str] | None = None) -> pa.Table:
    """All rows, with exactly the given columns under their own names. An absent optional column is all null."""
    empty = pa.schema((column.name, column.type or pa.null()) for column in columns).empty_table()
    return pa.concat_tables([empty, *read_batches(path, columns, counters)], promote_options="default").combine_chunks()


def read_batches(
    path: str | Source, columns: Sequence[Column], counters: Counter[str] | None = None
) -> Iterator[pa.Table]:
    """Like `read_table`, a few megabytes at a time."""
    if layout := find_layout(path, columns):
        yield from (typed(batch, columns, counters, layout.source.path) for batch in layout.batches(counters) if batch)


def find_layout(path: str | Source, columns: Sequence[Column]) -> TableLayout | None:
    """Find the columns, or raise `MissingColumn`. A blank file has no layout."""
    source = Source.open(path) if isinstance(path, str) else path
    if source.format == "parquet":
        from monoseme.io.tables.parquet import Parquet

        return Parquet.of(source, columns)
    if source.format == "blank":
        return None
    return (Objects if source.format in ("json", "jsonl") else Delimited).of(source, columns)
