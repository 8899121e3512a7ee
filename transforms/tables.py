"""PCollections of Arrow tables: how they are encoded, and how large they are."""

from typing import Any, TypeAlias

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsSingleton

from monoseme.transforms.lineage import notes

Size: TypeAlias = int | beam.PCollection  # Bytes: estimated before the job starts, or measured as it runs.

_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)


def pack(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_WRITING) as writer:
        writer.write(table)
    return sink.getvalue().to_pybytes()


def unpack(blob: bytes) -> pa.Table:
    return pa.ipc.open_stream(blob, options=_READING).read_all()


class _AnyTable(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, pa.Table)


class PackedTable(pa.Table, metaclass=_AnyTable):
    """The type hint that selects `TableCoder`. A coder for `pa.Table` itself would change users' own PCollections."""


class TableCoder(beam.coders.Coder):
    """For tables that a runner keeps between stages. Pickles would be several times as large."""

    def encode(self, table: pa.Table) -> bytes:
        return pack(table)

    def decode(self, blob: bytes) -> pa.Table:
        return unpack(blob)

    def estimate_size(self, table: pa.Table) -> int:
        """Beam samples sizes for its counters, and would otherwise pack the table to find one."""
        return table.get_total_buffer_size()

    def to_type_hint(self) -> type:
        return PackedTable


def as_tables(pcoll: beam.PCollection, size: Size | None = None) -> beam.PCollection:
    """Declare that a PCollection holds tables and, if it is known, the size by which to partition them."""
    beam.coders.registry.register_coder(PackedTable, TableCoder)
    pcoll.element_type, notes(pcoll).size = PackedTable, size
    return pcoll


def size_of(*tables: beam.PCollection) -> Size:
    """The bytes in some PCollections of tables. Where no reader has estimated them, the job measures them."""
    for number, pcoll in enumerate(tables):
        if notes(pcoll).size is None:
            sizes = pcoll | f"Measure{number}" >> beam.Map(_bytes_in)
            notes(pcoll).size = sizes | f"Size{number}" >> beam.CombineGlobally(sum)
    sizes = [notes(pcoll).size for pcoll in tables]
    if len(sizes) == 1:
        return sizes[0]
    if all(isinstance(size, int) for size in sizes):
        return sum(sizes)
    once = tables[0].pipeline | "Once" >> beam.Impulse()
    return once | "AddSizes" >> beam.Map(_add, *map(as_argument, sizes))


def as_argument(size: Size) -> Any:
    """A size as an argument of a step, which receives it as a number."""
    return size if isinstance(size, int) else AsSingleton(size)


def _bytes_in(table: pa.Table) -> int:
    return table.nbytes


def _add(_: bytes, *sizes: int) -> int:
    return sum(sizes)
