"""Records as rows with a Beam schema."""

import keyword
import re
import uuid
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, Optional

import apache_beam as beam
import pyarrow as pa
from apache_beam.typehints.schemas import named_fields_to_schema, named_tuple_from_schema

from monoseme.core.errors import InputError
from monoseme.tagging.records import Record, as_text, mentions
from monoseme.tagging.schemas import MENTION_SCHEMA, POST_SCHEMA, arrow_schema

_HINTS = {pa.string(): str, pa.int64(): int, pa.float64(): float, pa.bool_(): bool}


class ToRows(beam.PTransform):
    """Times are ISO 8601 text, since `WriteToParquet` takes no logical type. Kept fields are text too."""

    def __init__(self, flat: bool, keep: Sequence[str], utf16: bool) -> None:
        super().__init__()
        names = dict.fromkeys(map(_column_name, keep), pa.string())
        if len(names) < len(keep):
            raise InputError(f"two of {', '.join(keep)} would be columns of one name")
        self._columns = pa.struct(arrow_schema(MENTION_SCHEMA if flat else POST_SCHEMA, names, time=pa.string()))
        self._flat, self._utf16 = flat, utf16

    def expand(self, records: beam.PCollection) -> beam.PCollection:
        step = beam.ParDo(_ToRows(self._columns, self._flat, self._utf16))
        return records | step.with_output_types(_row_type(self._columns))


class _ToRows(beam.DoFn):
    def __init__(self, columns: pa.StructType, flat: bool, utf16: bool) -> None:
        self._columns, self._flat, self._utf16 = columns, flat, utf16

    def setup(self) -> None:
        self._convert = _converter(self._columns)

    def process(self, record: Record) -> Iterable[Any]:
        if kept := record.get("fields"):
            texts = {_column_name(path): None if value is None else as_text(value) for path, value in kept.items()}
            record = record | {"fields": texts}
        return list(map(self._convert, mentions([record], self._utf16) if self._flat else [record]))


def _row_type(columns: pa.StructType) -> Any:
    """A named tuple, which Beam makes only once for each schema's id."""
    fields = [(column.name, Optional[_hint(column.type)]) for column in columns]  # noqa: UP045
    schema_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"urn:monoseme:{columns}"))
    return named_tuple_from_schema(named_fields_to_schema(fields, schema_id))


def _hint(type_: pa.DataType) -> Any:
    if pa.types.is_list(type_):
        return Sequence[_hint(type_.value_type)]  # type: ignore[misc]
    return _row_type(type_) if pa.types.is_struct(type_) else _HINTS[type_]


def _converter(type_: pa.DataType) -> Callable[[Any], Any]:
    """A function from a record's list or dictionary to a row's."""
    if pa.types.is_list(type_):
        convert = _converter(type_.value_type) if pa.types.is_nested(type_.value_type) else str
        return lambda items: list(map(convert, items))
    make, names = _row_type(type_)._make, [column.name for column in type_]
    nested = [(place, _converter(column.type)) for place, column in enumerate(type_) if pa.types.is_nested(column.type)]

    def row(record: Record) -> Any:
        values = list(map(record.get, names))
        for place, convert in nested:
            if values[place] is not None:
                values[place] = convert(values[place])
        return make(values)

    return row


@cache
def _column_name(path: str) -> str:
    """A name that both Python and BigQuery take: "user.name" becomes "user_name"."""
    name = re.sub(r"[\W_]+", "_", path, flags=re.ASCII).strip("_")
    return name if name[:1].isalpha() and not keyword.iskeyword(name) else f"field_{name}"
