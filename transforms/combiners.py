"""A combiner whose result goes to every worker, and so has a bounded size."""

import math
from collections.abc import Iterable

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.transforms.tables import Size, as_tables

FANOUT_BYTES = 1 << 30  # An input of this size is merged by one worker, and one of n * n times it first by n.
UNKNOWN_FANOUT, MOST_FANOUT = 8, 128


class Top(beam.PTransform):
    """Turn tables into one of at most `limit` rows, those that sort first, in any order. No tables give none.

    `size` is that of the job's input. For a large one, several workers each merge a share of the others' tables first.
    """

    def __init__(self, limit: int, order: list[tuple[str, str]], size: Size | None = None) -> None:
        super().__init__()
        self.combiner = KeepTop(limit, order)
        self.fanout = min(math.isqrt(size // FANOUT_BYTES), MOST_FANOUT) if isinstance(size, int) else UNKNOWN_FANOUT

    def expand(self, tables: beam.PCollection) -> beam.PCollection:
        combine = beam.CombineGlobally(self.combiner).without_defaults()
        return as_tables(tables | "Merge" >> (combine.with_fanout(self.fanout) if self.fanout > 1 else combine))


class KeepTop(beam.CombineFn):
    def __init__(self, limit: int, order: list[tuple[str, str]]) -> None:
        self.limit, self.order = limit, order

    def create_accumulator(self) -> list[pa.Table]:
        return []

    def add_input(self, tables: list[pa.Table], table: pa.Table) -> list[pa.Table]:
        tables.append(table)
        return self.compact(tables) if sum(map(len, tables)) > 1.25 * self.limit else tables

    def merge_accumulators(self, accumulators: Iterable[list[pa.Table]]) -> list[pa.Table]:
        merged = self.create_accumulator()
        for tables in accumulators:
            for table in tables:
                merged = self.add_input(merged, table)
        return merged

    def compact(self, tables: list[pa.Table]) -> list[pa.Table]:
        if sum(map(len, tables)) <= self.limit:
            return tables
        table = pa.concat_tables(tables)
        columns = table.select([name for name, _ in self.order]).combine_chunks()
        kept = np.zeros(len(table), np.bool_)
        kept[to_numpy(pc.sort_indices(columns, self.order)[: self.limit])] = True
        return [table.filter(to_arrow(kept))]

    def extract_output(self, tables: list[pa.Table]) -> pa.Table | None:
        return pa.concat_tables(self.compact(tables)).combine_chunks() if tables else None
