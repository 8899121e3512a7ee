"""Parquet files as tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from monoseme.io.json_lines import KeyPath
from monoseme.io.lines import BLOCK_BYTES, set_aside
from monoseme.io.streams import FREE_BYTES, MAX_RATIO, DamagedFile, StoredFile
from monoseme.io.tables.columns import Column, require
from monoseme.io.tables.spans import Span

_MAX_BATCH_ROWS = 1 << 16


@dataclass(frozen=True)
class Parquet:
    """The fields in which a Parquet file keeps the wanted columns, and how many row groups it has."""

    path: str
    fields: Mapping[str, KeyPath]
    groups: int

    @classmethod
    def of(cls, path: str, columns: Sequence[Column]) -> "Parquet":
        with StoredFile(path) as file:
            try:
                parquet = pq.ParquetFile(file)
            except (pa.ArrowException, OSError) as error:
                file.check()
                raise DamagedFile(f"{path} is a cut-off or damaged Parquet file") from error
        if not parquet.metadata.num_rows:
            return cls(path, {}, 0)
        paths = list(_field_paths(parquet.schema_arrow))
        found = require(path, columns, [".".join(keys) for keys in paths])
        return cls(path, {name: paths[place] for name, place in found.items()}, parquet.num_row_groups)

    @property
    def found(self) -> frozenset[str]:
        return frozenset(self.fields)

    def spans(self, size: int, span_bytes: int) -> list[Span]:
        step = max(self.groups * span_bytes // size, 1)
        return [Span(start, start + step) for start in range(0, self.groups, step)]

    def batches(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        names = list(dict.fromkeys(keys[0] for keys in self.fields.values()))
        with StoredFile(self.path) as file:
            metadata = pq.read_metadata(file)
            for group in range(self.groups)[span.start : span.stop]:
                stored = metadata.row_group(group)
                unread = stored.num_rows
                rows = min(1 + unread * BLOCK_BYTES // max(stored.total_byte_size, 1), _MAX_BATCH_ROWS)
                parquet = pq.ParquetFile(file, metadata=metadata, read_dictionary=list(_repetitive(stored)))
                try:
                    for batch in parquet.iter_batches(rows, [group], names, use_threads=False):
                        if _expanded_bytes(batch) > max(FREE_BYTES, MAX_RATIO * batch.nbytes):
                            problem = f"{self.path} expands to over {MAX_RATIO} times its size"
                            set_aside(counters, "decompression_bomb", problem, unread)
                            break
                        yield pa.table({name: _values(batch, keys) for name, keys in self.fields.items()})
                        unread -= len(batch)
                except (pa.ArrowException, OSError):
                    file.check()
                    set_aside(counters, "damaged_row_group", f"{self.path} has a damaged row group", unread)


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
    """A field's values, with lists and structs as JSON text, as the other formats give them."""
    values = batch[keys[0]]
    for key in keys[1:]:
        values = pc.struct_field(values, [key])
    if pa.types.is_dictionary(values.type):
        return values.dictionary_decode()
    if not pa.types.is_nested(values.type):
        return values
    return pa.array(
        [v if v is None else orjson.dumps(v, default=str).decode() for v in values.to_pylist()], pa.string()
    )
