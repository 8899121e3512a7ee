"""Grouping for Arrow tables: Beam shuffles one compressed blob for each partition, not rows."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.pvalue import TaggedOutput
from apache_beam.typehints import Tuple, no_annotations

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.transforms.costs import costing
from monoseme.transforms.tables import Size, as_argument, pack, size_of, unpack

PARTITION_BYTES = 16 << 20
MOST_BLOBS = 2048  # From one table. Any more would hold a few rows each, and cost more than the rows do.
STEP_BYTES = 64 << 20
_HALF = np.uint64(32)
_PARTITION, _SOURCE, _NEAR = "_partition", b"source", "near"
_PAIR = Tuple[int, bytes]


class Shuffle(beam.PTransform):
    """Bring together the rows that share a hash, as `(partition, blobs)` pairs for `gather`.

    The input is a PCollection of tables, or a dictionary of them for `gather_sources`. A partition is a range of the
    hashes, so tables that are already in order of hash are cut in few places.

    Among many partitions, rows go in two hops: first to any one in a range of partitions, which collects about a
    partition's worth and cuts them again. So a table makes the square root of the number of partitions in blobs, and
    the work grows no faster than the input.

    Args:
        column: The uint64 hashes.
        size: The bytes by which to partition, by default those of the input.
        partition_bytes: How many of them make a partition.
        ratio: The bytes that are expected to be shuffled for each of them.
    """

    def __init__(
        self, column: str, size: Size | None = None, partition_bytes: int | None = None, ratio: float = 0.6
    ) -> None:
        super().__init__()
        self.column, self.size, self.ratio = column, size, ratio
        self.partition_bytes = partition_bytes or PARTITION_BYTES

    @no_annotations
    def expand(self, tables: beam.PCollection | Mapping[str, beam.PCollection]) -> beam.PCollection:
        sources = tables if isinstance(tables, Mapping) else {"": tables}
        size = size_of(*sources.values()) if self.size is None else self.size
        share, scattered = self.ratio / len(sources), []
        for name, source in sources.items():
            step = beam.FlatMap(_scatter, self.column, name, as_argument(size), self.partition_bytes)
            step = costing(step, size, work=2 * share, disk=share).with_outputs(_NEAR, main="there")
            scattered.append(source | f"Scatter{name.title()}" >> step)
        two_hops = size // self.partition_bytes >= MOST_BLOBS if isinstance(size, int) else None  # None: either.
        blobs = [] if two_hops else [outputs.there for outputs in scattered]
        if two_hops is not False:
            near = _grouped([outputs[_NEAR] for outputs in scattered], "Near") | beam.Values()
            blobs.append(near | "Forward" >> costing(beam.FlatMap(_forward), size, 2 * self.ratio, self.ratio))
        return _grouped(blobs, "Partitions")


def gather(blobs: Iterable[bytes]) -> pa.Table:
    """The rows that were sent to one partition."""
    return gather_sources(blobs)[""]


def gather_sources(blobs: Iterable[bytes]) -> dict[str, pa.Table]:
    """The rows that each source sent to one partition. A source that sent none is left out."""
    return next(gather_in_steps(blobs, math.inf))


def gather_in_steps(blobs: Iterable[bytes], step_bytes: float | None = None) -> Iterator[dict[str, pa.Table]]:
    """`gather_sources` a part at a time, in case a common hash has made the partition huge."""
    held, size = defaultdict(list), 0
    for table in map(unpack, blobs):
        held[table.schema.metadata[_SOURCE].decode()].append(table.replace_schema_metadata())
        if (size := size + table.get_total_buffer_size()) >= (step_bytes or STEP_BYTES):
            yield {source: pa.concat_tables(tables) for source, tables in held.items()}
            held, size = defaultdict(list), 0
    if held:
        yield {source: pa.concat_tables(tables) for source, tables in held.items()}


def split(table: pa.Table, places: np.ndarray, source: str = "") -> Iterator[tuple[int, bytes]]:
    """A `(place, blob)` pair for each place that some rows are to go to."""
    if not len(table):
        return
    first = int(places.min())
    places = (places - first).astype(np.min_scalar_type(places.max() - first))  # Narrow integers get a radix sort.
    if (places[1:] < places[:-1]).any():
        table = table.take(to_arrow(np.argsort(places, kind="stable")))
    table, start = table.replace_schema_metadata({_SOURCE: source}), 0
    for place, size in enumerate(np.bincount(places).tolist(), first):
        if size:
            yield place, pack(table.slice(start, size))
            start += size


def _grouped(parts: list[beam.PCollection], label: str) -> beam.PCollection:
    for part in parts:
        part.element_type = _PAIR
    pairs = parts[0] if len(parts) == 1 else parts | f"Flatten{label}" >> beam.Flatten()
    return pairs | f"Group{label}" >> beam.GroupByKey()


@no_annotations
def _scatter(
    table: pa.Table, column: str, source: str, size: int, partition_bytes: int
) -> Iterator[tuple[int, bytes] | TaggedOutput]:
    partitions = 1 + size // partition_bytes
    places = (to_numpy(table[column]) >> _HALF) * np.uint64(partitions) >> _HALF
    if partitions <= MOST_BLOBS:
        yield from split(table, places, source)
        return
    width = math.isqrt(partitions)
    for run, blob in split(table.append_column(_PARTITION, to_arrow(places)), places // np.uint64(width), source):
        yield TaggedOutput(_NEAR, (run * width + zlib.crc32(blob) % width, blob))


def _forward(blobs: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    for step in gather_in_steps(blobs):
        for source, table in step.items():
            yield from split(table.drop_columns(_PARTITION), to_numpy(table[_PARTITION]), source)
