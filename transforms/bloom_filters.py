"""A Bloom filter of all the keys in some PCollections, built in slices so that no worker has to merge it."""

from collections.abc import Iterable, Iterator, Sequence

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.pvalue import AsSingleton
from apache_beam.typehints import no_annotations

from monoseme.core import bloom
from monoseme.core.arrays import to_numpy
from monoseme.transforms.shuffle import gather_in_steps, split
from monoseme.transforms.tables import as_tables

SLICE_WORDS = 1 << 17
Slice = tuple[int, int, bytes]  # Its number, how many there are, and its bits.


class BuildBloomFilter(beam.PTransform):
    """Turn PCollections of tables with a `key` column into the slices of a filter that is sized to hold them all."""

    @no_annotations
    def expand(self, sources: Sequence[beam.PCollection]) -> beam.PCollection:
        parts = [as_tables(source | f"Keys{number}" >> beam.Map(_keys)) for number, source in enumerate(sources)]
        keys = parts[0] if len(parts) == 1 else as_tables(parts | beam.Flatten())
        count = keys | "Rows" >> beam.Map(len) | "Count" >> beam.CombineGlobally(sum).without_defaults()
        count = AsSingleton(count, default_value=0)
        return keys | "Scatter" >> beam.FlatMap(_scatter, count) | beam.GroupByKey() | "Fill" >> beam.Map(_fill, count)


def whole(slices: Iterable[Slice] | None) -> np.ndarray:
    """The filter, as `monoseme.core.bloom` takes it. With no slices it holds nothing, and with None everything."""
    if slices is None:
        return ~bloom.empty(0)
    bits = None
    for number, count, part in slices:
        bits = np.zeros((count, len(part)), np.uint8) if bits is None else bits
        bits[number] = np.frombuffer(part, np.uint8)
    return bloom.empty(0) if bits is None else bits.ravel().view(np.uint64)


def _keys(table: pa.Table) -> pa.Table:
    return table.select(["key"])


def _shape(count: int) -> tuple[int, int]:
    """The number of slices, and the words in each."""
    words = bloom.words_for(count)
    return max(words // SLICE_WORDS, 1), min(words, SLICE_WORDS)


def _scatter(keys: pa.Table, count: int) -> Iterator[tuple[int, bytes]]:
    return split(keys, bloom.slice_of(to_numpy(keys["key"]), *_shape(count)))


def _fill(group: tuple[int, Iterable[bytes]], count: int) -> Slice:
    (number, blobs), (slices, words) = group, _shape(count)
    bits = np.zeros(words, np.uint64)
    for step in gather_in_steps(blobs):
        bloom.add(bits, to_numpy(step[""]["key"]))
    return number, slices, bits.tobytes()
