"""A lexicon in few bytes, for a tagger that is sent to other processes. What the package ships is only referred to."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.lexicon.stored import Lexicon

FEW_ROWS = 20_000  # A lexicon this small is sent whole.


@dataclass(frozen=True)
class PackedLexicon:
    rest: Lexicon  # With no rows, and with empty contents for the shipped entities.
    own_rows: bytes  # Those that the shipped lexicon lacks, as an Arrow stream.
    shipped_version: str | None = None
    steps: bytes = b""  # From each row to the next, among the shipped rows and then the own.

    @classmethod
    def of(cls, lexicon: Lexicon) -> "PackedLexicon":
        table, rest = lexicon.table, replace(lexicon, table=lexicon.table.schema.empty_table())
        if len(table) <= FEW_ROWS:
            return cls(rest, _written(table))
        shipped = Lexicon.load()
        places = _places(table, _with_schema(shipped.table, table.schema))
        own = places < 0
        if own.sum() > len(table) - FEW_ROWS and not set(lexicon.entity_files) & set(shipped.entity_files):
            return cls(rest, _written(table))
        places[own] = len(shipped.table) + np.arange(own.sum())
        contents = tuple(b"" if content in shipped.entity_contents else content for content in rest.entity_contents)
        steps = zlib.compress(np.diff(places, prepend=0).astype("<i4").tobytes())
        own_rows = _written(table.filter(to_arrow(own)))
        return cls(replace(rest, entity_contents=contents), own_rows, shipped.version, steps)

    def unpacked(self) -> Lexicon:
        own = pa.ipc.open_stream(self.own_rows).read_all()
        if self.shipped_version is None:
            return replace(self.rest, table=own)
        shipped = Lexicon.load()
        if shipped.version != self.shipped_version:
            raise InputError(
                f"this tagger was made from the shipped lexicon {self.shipped_version}, but {shipped.version} is "
                "installed here: install the same release of monoseme on every machine"
            )
        places = np.frombuffer(zlib.decompress(self.steps), "<i4").cumsum()
        table = pa.concat_tables([_with_schema(shipped.table, own.schema), own]).take(to_arrow(places))
        contents = tuple(content or shipped.entity_contents[0] for content in self.rest.entity_contents)
        return replace(self.rest, table=table, entity_contents=contents)


def _with_schema(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The shipped rows as they stand in a table of several layers."""
    known = {"english": to_arrow(np.ones(len(table), np.bool_))} | dict(
        zip(table.column_names, table.columns, strict=True)
    )
    columns = [known[field.name] if field.name in known else pa.nulls(len(table), field.type) for field in schema]
    return pa.Table.from_arrays(columns, schema=schema)


def _places(table: pa.Table, shipped: pa.Table) -> np.ndarray:
    """Where each row is among the shipped ones, or -1."""
    places = pc.index_in(table["keyword"], shipped["keyword"].combine_chunks())
    same = places.is_valid()
    for ours, theirs in zip(table.columns, shipped.take(places).columns, strict=True):
        same = pc.and_(same, pc.coalesce(pc.equal(ours, theirs), pc.equal(ours.is_null(), theirs.is_null())))
    found = to_numpy(same)
    numbers = np.full(len(table), -1)
    numbers[found] = to_numpy(places.filter(same))
    return numbers


def _written(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()
