"""Parquet files as tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from monoseme.io.columns import Column, require
from monoseme.io.formats import Source
from monoseme.io.layouts import TableLayout
from monoseme.io.lines import BLOCK_BYTES, WHOLE, Span, set_aside
from monoseme.io.streams import FREE_BYTES, MAX_RATIO, DamagedFile, StoredFile
from monoseme.io.tables.json_lines import KeyPath

_MAX_BATCH_ROWS = 1 << 16


@dataclass(frozen=True)
class Parquet(TableLayout):
    """Its spans are ranges of row groups."""

    fields: Mapping[str, KeyPath]
    groups: int
    text_share = 2.0

    @classmethod
    def of(cls, source: Source, columns: Sequence[Column]) -> "Parquet":
        with StoredFile(source.path) as file:
            try:
                parquet = pq.ParquetFile(file)
            except (pa.ArrowException, OSError) as error:
                file.check()
                raise DamagedFile(f"{source.path} is a cut-off or damaged Parquet file") from error
        paths = list(_field_paths(parquet.schema_arrow))
        header = tuple(".".join(keys) for keys in paths)
        found = require(source.path, columns, header) if parquet.metadata.num_rows else {}
        fields = {name: paths[place] for name, place in found.items()}
        return cls(
            source, header, {n: header[p] for n, p in found.items()}, fields, len(found) and parquet.num_row_groups
        )

    def spans(self, span_bytes: int) -> list[Span]:
        step = max(self.groups * span_bytes // self.source.size, 1)
        return [Span(start, start + step) for start in range(0, self.groups or 1, step)]

    def batches(self, counters: Counter[str] | None, span: Span = WHOLE) -> Iterator[pa.Table]:
        names = list(dict.fromkeys(keys[0] for keys in self.fields.values()))
        with StoredFile(self.source.path) as file:
            metadata = pq.read_metadata(file)
            for group in range(self.groups)[span.start : span.stop]:
                stored = metadata.row_group(group)
                unread = stored.num_rows
                rows = min(1 + unread * BLOCK_BYTES // max(stored.total_byte_size, 1), _MAX_BATCH_ROWS)
                parquet = pq.ParquetFile(file, metadata=metadata, read_dictionary=list(_repetitive(stored)))
                try:
                    for batch in parquet.iter_batches(rows, [group], names, use_threads=False):
                        if _expanded_bytes(batch) > max(FREE_BYTES, MAX_RATIO * batch.nbytes):
                            problem = f"{self.source.path} expands to over {MAX_RATIO} times its size"
                            set_aside(counters, "decompression_bomb", problem, unread)
                            break
                        yield pa.table({name: _values(batch, keys) for name, keys in self.fields.items()})
                        unread -= len(batch)
                except (pa.ArrowException, OSError):
                    file.check()
                    set_aside(counters, "damaged_row_group", f"{self.source.path} has a damaged row group", unread)


def _repetitive(group: pq.RowGroupMetaData) -> Iterator[str]:
    """The text columns that are mostly a dictionary, so that their stored size says little of their true one."""
    for column in map(group.column, range(group.num_columns)):
        start = column.dictionary_page_offset
        is_coded = start is not None and 2 * (column.data_page_offset - start) > column.total_compressed_size
        if is_coded and column.physical_type == "BYTE_ARRAY" and "." not in column.path_in_schema:
            yield column.path_in_schema


def _expanded_bytes(batch: pa.RecordBatch) -> int:
    coded = (
        c for c in batch.columns if pa.types.is_dictionary(c.type) and not pa.types.is_primitive(c.type.value_type)
    )
    return sum(pc.sum(pc.binary_length(c.dictionary).take(c.indices), min_count=0).as_py() for c in coded)


def _field_paths(fields: pa.Schema | pa.StructType, above: KeyPath = ()) -> Iterator[KeyPath]:
    for field in fields:
        yield (*above, field.name)
        if pa.types.is_struct(field.type):
            yield from _field_paths(field.type, (*above, field.name))


def _values(batch: pa.RecordBatch, keys: KeyPath) -> pa.Array:
    values = pc.struct_field(batch[keys[0]], list(keys[1:])) if keys[1:] else batch[keys[0]]
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
