"""Combiners whose results go to every worker, and so have a bounded size."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import apache_beam as beam
import numpy as np
import pyarrow as pa

from monoseme.core import bloom
from monoseme.core.arrays import to_numpy


@dataclass
class _Filling:
    keys: list[np.ndarray] = field(default_factory=list)
    bits: np.ndarray | None = None


class BuildBloomFilter(beam.CombineFn):
    """Combine tables with a `key` column into one `monoseme.core.bloom`.

    Every bundle sends its accumulator to one worker. So a bundle sends its keys, unless a filter would be smaller.
    """

    def __init__(self, expected_keys: int) -> None:
        self.expected_keys, self.size = expected_keys, bloom.empty(expected_keys).nbytes

    def create_accumulator(self) -> _Filling:
        return _Filling()

    def add_input(self, filling: _Filling, table: pa.Table) -> _Filling:
        filling.keys.append(to_numpy(table["key"]))
        small = filling.bits is None and sum(keys.nbytes for keys in filling.keys) < self.size
        return filling if small else _Filling(bits=self.extract_output(filling))

    def merge_accumulators(self, fillings: Iterable[_Filling]) -> _Filling:
        bits = bloom.empty(self.expected_keys)
        for other in fillings:
            if other.bits is not None:
                bits |= other.bits
            for keys in other.keys:
                bloom.add(bits, keys)
        return _Filling(bits=bits)

    def extract_output(self, filling: _Filling) -> np.ndarray:
        bits = bloom.empty(self.expected_keys) if filling.bits is None else filling.bits
        for keys in filling.keys:
            bloom.add(bits, keys)
        return bits


class KeepTop(beam.CombineFn):
    """Combine tables into one of at most `limit` rows, those that sort first, or into None if there is no table."""

    def __init__(self, limit: int, order: list[tuple[str, str]]) -> None:
        self.limit, self.order = limit, order

    def create_accumulator(self) -> list[pa.Table]:
        return []

    def add_input(self, tables: list[pa.Table], table: pa.Table) -> list[pa.Table]:
        tables.append(table)
        return self.compact(tables) if sum(map(len, tables)) > 2 * self.limit else tables

    def merge_accumulators(self, accumulators: Iterable[list[pa.Table]]) -> list[pa.Table]:
        merged = self.create_accumulator()
        for tables in accumulators:
            for table in tables:
                merged = self.add_input(merged, table)
        return merged

    def compact(self, tables: list[pa.Table]) -> list[pa.Table]:
        if sum(map(len, tables)) <= self.limit:
            return tables
        top = pa.concat_tables(tables).sort_by(self.order).slice(0, self.limit)
        return [top.take(np.arange(self.limit))]  # A slice alone would keep, and send, all the rows.

    def extract_output(self, tables: list[pa.Table]) -> pa.Table | None:
        return pa.concat_tables(self.compact(tables)).combine_chunks() if tables else None
