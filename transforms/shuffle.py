"""Grouping for Arrow tables: Beam shuffles one compressed blob for each partition, not rows."""

import math
import zlib
from collections.abc import Iterable, Iterator

import apache_beam as beam
import numpy as np
import pyarrow as pa

from monoseme.core.arrays import regrouped

MOST_BLOBS = 2048  # From one table. Any more would hold a few rows each, and cost more than the rows do.
STEP_BYTES = 64 << 20
_HOME = "_partition"
_IPC = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


def pack(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_IPC) as writer:
        writer.write(table)
    return sink.getvalue().to_pybytes()


def unpack(blob: bytes) -> pa.Table:
    return pa.ipc.open_stream(blob, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


class TableCoder(beam.coders.Coder):
    """For tables that a runner keeps between stages. Pickles would be several times as large."""

    def encode(self, table: pa.Table) -> bytes:
        return pack(table)

    def decode(self, blob: bytes) -> pa.Table:
        return unpack(blob)

    def estimate_size(self, table: pa.Table) -> int:
        """Beam samples sizes for its counters, and would otherwise pack the table to find one."""
        return table.nbytes

    def to_type_hint(self) -> type:
        return pa.Table


beam.coders.registry.register_coder(pa.Table, TableCoder)


def scatter(table: pa.Table, column: str, partitions: int) -> Iterator[tuple[int, bytes]]:
    """Split a table by a column of uint64 hashes into `(partition, blob)` pairs for `Route` and then `GroupByKey`."""
    homes = (table[column].to_numpy() >> np.uint64(32)) % np.uint64(partitions)
    if partitions <= MOST_BLOBS:
        yield from _split(table, homes)
        return
    width = math.isqrt(partitions)
    for neighbourhood, blob in _split(table.append_column(_HOME, pa.array(homes)), homes // np.uint64(width)):
        yield neighbourhood * width + zlib.crc32(blob) % width, blob


class Route(beam.PTransform):
    """Bring what `scatter` gave to its own partitions.

    Among many partitions, `scatter` only gets a row near: it cuts a table by ranges of partitions, and sends each blob
    to any one in its range. That one collects about a partition's worth of rows, and cuts them again. So a table makes
    the square root of the number of partitions in blobs, and the work grows no faster than the input.
    """

    def __init__(self, partitions: int) -> None:
        super().__init__()
        self.partitions = partitions

    def expand(self, blobs: beam.PCollection) -> beam.PCollection:
        if self.partitions <= MOST_BLOBS:
            return blobs
        return blobs | beam.GroupByKey() | beam.Values() | "Forward" >> beam.FlatMap(_forward)


def gather(blobs: Iterable[bytes]) -> pa.Table:
    """The rows that were sent to one partition."""
    return pa.concat_tables(gather_in_steps(blobs))


def gather_in_steps(blobs: Iterable[bytes]) -> Iterator[pa.Table]:
    """The rows that were sent to one partition, a part at a time, in case a common hash has made it huge."""
    for table in _unpack_in_steps(blobs):
        if _HOME in table.column_names:
            raise ValueError("rows were grouped before they reached their partition: Route must follow scatter")
        yield table


def _forward(blobs: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    for table in _unpack_in_steps(blobs):
        yield from _split(table.drop_columns(_HOME), table[_HOME].to_numpy())


def _unpack_in_steps(blobs: Iterable[bytes]) -> Iterator[pa.Table]:
    return regrouped(map(unpack, blobs), STEP_BYTES)


def _split(table: pa.Table, places: np.ndarray) -> Iterator[tuple[int, bytes]]:
    if not len(table):
        return
    first = int(places.min())
    places = (places - first).astype(np.min_scalar_type(places.max() - first))  # Narrow integers get a radix sort.
    ordered, start = table.take(np.argsort(places, kind="stable")), 0
    for place, size in enumerate(np.bincount(places).tolist(), first):
        if size:
            yield place, pack(ordered.slice(start, size))
            start += size
