"""JSON Lines, or one JSON array of objects, as a table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.errors import InputError
from monoseme.io.json_lines import KeyPath, json_columns, json_objects, object_columns
from monoseme.io.lines import line_blocks, set_aside, splittable
from monoseme.io.tables.columns import Column, plain_name, require
from monoseme.io.tables.spans import Span, byte_spans

MAX_DOCUMENT_BYTES = 64 << 20
_MAX_DEPTH = 4


@dataclass(frozen=True)
class Objects:
    """The keys under which a file's objects keep each wanted column. The first that an object has gives its value."""

    path: str
    keys: Mapping[str, Sequence[KeyPath]]
    found: frozenset[str]
    one_document: bool

    @classmethod
    def of(cls, path: str, head: bytes, columns: Sequence[Column]) -> "Objects":
        bad_lines: Counter[str] = Counter()
        records = list(json_objects(head, bad_lines))
        one_document = head.lstrip().startswith(b"[") or (head.split(None, 1)[0] == b"{" and not records)
        seen = list(dict.fromkeys(_key_paths(_document(path, bad_lines) if one_document else records)))
        names = [".".join(keys) for keys in seen]
        found = require(path, columns, names) if seen or not one_document else {}
        keys = {}
        for column in columns:
            others = {seen[place] for name, place in found.items() if name != column.name}
            spelled = [k for name in column.names for k in seen if plain_name("".join(k)) == plain_name(name)]
            # Optional keys may first appear after the lines that were looked at.
            keys[column.name] = _innermost([k for k in spelled if k not in others]) or [(column.names[0],)]
        return cls(path, keys, frozenset(found), one_document)

    def spans(self, size: int, span_bytes: int) -> list[Span]:
        return byte_spans(size, span_bytes) if not self.one_document and splittable(self.path) else [Span()]

    def batches(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        paths = list(dict.fromkeys(path for choices in self.keys.values() for path in choices))
        if self.one_document:
            batches: Iterable = [object_columns(_document(self.path, counters), paths)]
        else:
            batches = (
                json_columns(block, paths, counters, self.path) for block in line_blocks(self.path, counters, *span)
            )
        for batch in batches:
            values = dict(zip(paths, batch, strict=True))
            yield pa.table({name: pc.coalesce(*map(values.get, choices)) for name, choices in self.keys.items()})


def _innermost(paths: Sequence[KeyPath]) -> list[KeyPath]:
    """The paths that lead to no other: `user.id` and not `user`."""
    return [path for path in dict.fromkeys(paths) if not any(other[:-1] == path for other in paths)]


def _key_paths(records: Iterable[dict], above: KeyPath = ()) -> Iterator[KeyPath]:
    for record in records:
        for key, value in record.items():
            yield (*above, key)
            if isinstance(value, dict) and len(above) + 1 < _MAX_DEPTH:
                yield from _key_paths([value], (*above, key))


def _document(path: str, counters: Counter[str] | None) -> list[dict]:
    text = bytearray()
    for block in line_blocks(path, max_line_bytes=MAX_DOCUMENT_BYTES):
        text += block
        if len(text) > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{path} is one JSON document of over {MAX_DOCUMENT_BYTES >> 20} MB: save it as JSON Lines"
            )
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(f"{path} is neither JSON nor JSON Lines: {error}") from error
    items = document if isinstance(document, list) else [document]
    records = [item for item in items if isinstance(item, dict)]
    if len(records) < len(items):
        set_aside(counters, "bad_json", f"{path} lists something that is not a JSON object", len(items) - len(records))
    return records
