"""Records as JSON Lines, CSV or Parquet."""

import csv
import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Any, Protocol

import orjson
import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io.storage import kinds
from monoseme.tagging.records import Record, as_text
from monoseme.tagging.schemas import arrow_schema, json_schema

FORMATS = ("jsonl", "csv", "tsv", "parquet")
ROW_GROUP_BYTES = 32 << 20  # As JSON.

TAGGED_POSTS = kinds.TAGGED_POSTS._replace(
    opening=rb'%b|\{"id":"[^\n]*","kind":"(keyword|entity)","mention":|id[,\t](text[,\t]lexicon|kind[,\t]mention)[,\t]'
    % (kinds.TAGGED_POSTS.opening or b"")
)
DEAD_LETTERS = kinds.DEAD_LETTERS._replace(
    opening=rb"%b|id[,\t]reason[,\t]size[,\t]truncated" % (kinds.DEAD_LETTERS.opening or b""),
    columns=("reason", "truncated"),
)

_NAME = re.compile(r"(?:\.(\w+?))??(\.(?:gz|bz2|xz|zst))?$")
_NOT_WRITTEN = re.compile(r"xlsx?|ods|avro|orc|arrow|feather|xml|db|sqlite|zip|lz4|7z|br")
_ENRICHED = ("campaigns", "html", "senses")  # Every record has one of these, or none does.
_FORMULA = re.compile(r"[\t\r]|\s*(?!-\d+\Z)[=+\-@＝＋－＠]")


class Write(Protocol):
    def __call__(self, records: Sequence[Record], lines: Sequence[bytes], /) -> None:
        """Write a batch, which is given both as dictionaries and as their JSON."""


def format_of(path: str, asked: str | None = None) -> str:
    """The one of `FORMATS` that a file's name asks for, under any suffix of compression. The default is JSON Lines."""
    suffix, compressed = _NAME.search(path.lower()).groups()  # type: ignore[union-attr]
    if _NOT_WRITTEN.fullmatch(suffix or ""):
        raise InputError(f"cannot write {path}: end the name in .jsonl, .csv, .tsv or .parquet")
    if suffix in ("parquet", "pq") and compressed:
        raise InputError(f"Parquet is compressed inside: leave {compressed} out of {path}")
    named = "parquet" if suffix == "pq" else suffix if suffix in FORMATS else None
    if named and asked and named != asked:
        raise InputError(f"{path} is named as {named}, but {asked} is asked for")
    return asked or named or "jsonl"


@contextmanager
def writer(file: IO[bytes], form: str, schema: str, keep: Sequence[str] = ()) -> Iterator[Write]:
    """Writes records of a schema in one of `FORMATS`. `keep` names what they hold under `fields`."""
    if form == "jsonl":
        yield partial(_write_lines, file)
        return
    with ExitStack() as stack:
        if form == "parquet":
            # A kept column's type is known only when all its values have been seen, so the records wait on disk.
            spool = stack.enter_context(tempfile.TemporaryFile()) if keep else None
            table: _Parquet | _Delimited = _Parquet(file, schema, keep, spool)
        else:
            table = _Delimited(file, schema, keep, "," if form == "csv" else "\t")
        stack.callback(table.close)
        yield table.write
        table.finish()


def write_parquet(file: IO[bytes], schema: str, lines: Sequence[bytes]) -> None:
    """One of a folder's files, from records as JSON. Kept fields are text, so that all the files have one schema."""
    import pyarrow.parquet as pq

    kept = dict.fromkeys(orjson.loads(lines[0]).get("fields") or () if lines else (), pa.string())
    pq.write_table(_to_table(lines, arrow_schema(schema, kept), kept), file, compression="zstd")


def _write_lines(file: IO[bytes], _: Sequence[Record], lines: Sequence[bytes]) -> None:
    if lines:
        file.write(b"\n".join([*lines, b""]))
        file.flush()


class _Delimited:
    """A list is a cell of JSON, and an object is a column for each of its keys."""

    def __init__(self, file: IO[bytes], schema: str, keep: Sequence[str], delimiter: str) -> None:
        self._file, self._schema, self._keep, self._delimiter = file, schema, keep, delimiter
        self._columns: list[tuple[str, str | None]] = []

    def write(self, records: Sequence[Record], _: Sequence[bytes]) -> None:
        if records:
            header = [] if self._columns else [self._header(records[0])]
            self._write_rows([*header, *zip(*(_cells(records, *column) for column in self._columns), strict=True)])

    def finish(self) -> None:
        if not self._columns:
            self._write_rows([self._header({})])

    def close(self) -> None:
        pass

    def _header(self, first: Record) -> list[str]:
        for name, schema in json_schema(self._schema)["properties"].items():
            if name in first or name not in _ENRICHED:
                inner = self._keep if name == "fields" else schema.get("properties", [None])
                self._columns += [(name, key) for key in inner]
        return [name if key is None else f"{name}.{key}" for name, key in self._columns]

    def _write_rows(self, rows: Iterable[Sequence[object]]) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter).writerows(rows)
        self._file.write(text.getvalue().encode())
        self._file.flush()


def _cells(records: Sequence[Record], name: str, key: str | None) -> list[object]:
    """A spreadsheet takes a cell that starts with an apostrophe as text."""
    values: Any = [record.get(name) for record in records]
    if key is not None:
        values = [value and value[key] for value in values]
    is_formula = _FORMULA.match
    texts = (value if value is None or type(value) in (str, int, float) else as_text(value) for value in values)
    return ["'" + text if type(text) is str and is_formula(text) else text for text in texts]


class _Parquet:
    def __init__(self, file: IO[bytes], schema: str, keep: Sequence[str], spool: IO[bytes] | None) -> None:
        self._file, self._schema, self._spool = file, schema, spool
        self._seen: dict[str, set[pa.DataType]] = {path: set() for path in keep}
        self._lines: list[bytes] = []
        self._size, self._writer = 0, None

    def write(self, records: Sequence[Record], lines: Sequence[bytes]) -> None:
        for path, seen in self._seen.items():
            seen.update(_type_of(value) for record in records if (value := record["fields"][path]) is not None)
        if self._spool:
            _write_lines(self._spool, records, lines)
            return
        self._lines += lines
        self._size += sum(map(len, lines))
        if self._size >= ROW_GROUP_BYTES:
            self._write_group(self._lines)
            self._lines, self._size = [], 0

    def finish(self) -> None:
        if self._spool:
            self._spool.seek(0)
            for lines in iter(partial(self._spool.readlines, ROW_GROUP_BYTES), []):
                self._write_group(lines)
        if self._lines or not self._writer:
            self._write_group(self._lines)

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _write_group(self, lines: Sequence[bytes]) -> None:
        import pyarrow.parquet as pq

        kept = {path: _common_type(seen) for path, seen in self._seen.items()}
        schema = arrow_schema(self._schema, kept)
        self._writer = writer = self._writer or pq.ParquetWriter(self._file, schema, compression="zstd")
        writer.write_table(_to_table(lines, schema, kept))


_TEXT, _TEXTS, _WHOLE, _NUMBER = pa.string(), pa.list_(pa.string()), pa.int64(), pa.float64()
_TYPES: dict[type, pa.DataType] = {bool: pa.bool_(), float: _NUMBER}


def _type_of(value: object) -> pa.DataType:
    if type(value) is int and abs(value) < 2**63:
        return _WHOLE
    is_texts = type(value) is list and all(type(item) is str for item in value)
    return _TEXTS if is_texts else _TYPES.get(type(value), _TEXT)


def _common_type(seen: set[pa.DataType]) -> pa.DataType:
    return next(iter(seen)) if len(seen) == 1 else _NUMBER if seen == {_WHOLE, _NUMBER} else _TEXT


def _to_table(lines: Sequence[bytes], schema: pa.Schema, kept: Mapping[str, pa.DataType]) -> pa.Table:
    """Arrow parses JSON several times as fast as it converts dictionaries."""
    from pyarrow import json

    if not lines:
        return pa.Table.from_batches([], schema)
    if texts := [path for path, type_ in kept.items() if type_ == _TEXT]:
        lines = [_with_texts(line, texts) for line in lines]
    data = b"\n".join(lines)
    options = json.ParseOptions(schema, unexpected_field_behavior="ignore")
    table = json.read_json(pa.BufferReader(data), json.ReadOptions(False, len(data) + 1), options)
    return table.replace_schema_metadata(schema.metadata)


def _with_texts(line: bytes, paths: Sequence[str]) -> bytes:
    record = orjson.loads(line)
    fields = record.get("fields") or {}
    if not (others := [path for path in paths if not isinstance(fields.get(path), str | None)]):
        return line
    fields.update((path, as_text(fields[path])) for path in others)
    return orjson.dumps(record)
