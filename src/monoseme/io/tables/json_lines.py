"""JSON Lines, a block at a time."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from monoseme.io.json_text import BadJson, loads
from monoseme.io.lines import one_string, set_aside

KeyPath = tuple[str, ...]
SMALL_BYTES = 1 << 15  # Starting Arrow's parser takes longer than reading so much without it.
_SAMPLE_BYTES = 1 << 14
_OPENS_OBJECT = re.compile(rb"\s*\{")
_NUMBER_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def json_objects(block: bytes, counters: Counter[str] | None = None, source: str = "the input") -> Iterator[dict]:
    """The object on each line of a block. Any other line that is not blank is set aside as `bad_json`."""
    for line in block.split(b"\n"):
        try:
            record = loads(line) if line else None
        except BadJson:
            record = None
        if isinstance(record, dict):
            yield record
        elif line.strip():
            shown = line[:60].decode(errors="replace")
            set_aside(counters, "bad_json", f"{source} has a line that is not a JSON object: {shown!r}")


def json_columns(
    block: bytes, paths: Sequence[KeyPath], counters: Counter[str] | None = None, source: str = "the input"
) -> list[pa.ChunkedArray]:
    """One string column for each path of keys, such as `("metadata", "url")`, with a row for each object.

    A missing value is null, and one that is not a string is its JSON text. Arrow parses a block without the GIL, but
    gives up at the first bad line or change of type; such a block is parsed line by line, as is a small one.
    """
    if len(block) > SMALL_BYTES and _OPENS_OBJECT.match(block) and not _may_have_bare_null(block):
        with suppress(pa.ArrowException, KeyError):
            return _regular_columns(block, paths)
    return object_columns(list(json_objects(block, counters, source)), paths)


def object_columns(records: Sequence[dict], paths: Sequence[KeyPath]) -> list[pa.ChunkedArray]:
    return [pa.chunked_array([[as_text(_follow(record, path)) for record in records]], pa.string()) for path in paths]


def _may_have_bare_null(block: bytes) -> bool:
    """Arrow's parser crashes the process at a `null` outside any object."""
    return pc.match_substring_regex(one_string(block).view(pa.binary()), r"\}\s*null")[0].as_py()


def _regular_columns(block: bytes, paths: Sequence[KeyPath]) -> list[pa.ChunkedArray]:
    sample = list(json_objects(block[:_SAMPLE_BYTES], Counter()))
    table = pyarrow.json.read_json(
        pa.BufferReader(block),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
        pyarrow.json.ParseOptions(
            explicit_schema=pa.schema(_fields(paths, sample)), unexpected_field_behavior="ignore"
        ),
    )
    table.validate(full=True)
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return [table[".".join(path)].cast(pa.string()) for path in paths]


def _fields(paths: Sequence[KeyPath], sample: Sequence[Any]) -> Iterator[pa.Field]:
    """The nested fields that the paths lead through, typed as in the sample."""
    for key in dict.fromkeys(path[0] for path in paths):
        values = [value for record in sample if (value := _follow(record, (key,))) is not None]
        if inner := [path[1:] for path in paths if path[0] == key and path[1:]]:
            yield pa.field(key, pa.struct(_fields(inner, values)))
        else:
            yield pa.field(key, _NUMBER_TYPES.get(type(values[0]) if values else str, pa.string()))


def _follow(value: Any, path: KeyPath) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_text(value: Any) -> str | None:
    """A string as it is, and any other value as JSON."""
    if isinstance(value, float) and value.is_integer():
        return f"{value:.0f}"
    try:
        return value if value is None or isinstance(value, str) else orjson.dumps(value, default=str).decode()
    except orjson.JSONEncodeError:  # Nested deeper than orjson writes.
        return None
