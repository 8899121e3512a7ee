"""JSON Lines, or one JSON document that lists objects, as a table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.io.columns import Column, match, plain_name, require
from monoseme.io.field_paths import at
from monoseme.io.formats import HEAD_BYTES, Source
from monoseme.io.json_text import BadJson, loads
from monoseme.io.layouts import TableLayout
from monoseme.io.lines import Span, set_aside
from monoseme.io.tables.json_lines import KeyPath, json_columns, json_objects, object_columns

_MAX_DEPTH = 4


@dataclass(frozen=True)
class Objects(TableLayout):
    """The keys under which a file's objects keep each wanted column. The first that an object has gives its value."""

    keys: Mapping[str, Sequence[KeyPath]]
    wrapper: KeyPath = ()  # Where one document keeps its list, as an API's answer does.

    @classmethod
    def of(cls, source: Source, columns: Sequence[Column]) -> "Objects":
        wrapper: KeyPath = ()
        if source.format == "json":
            records = _listed(source, wrapper, Counter())
        else:
            records = list(json_objects(source.head[: source.head.find(b"\n", HEAD_BYTES) + 1 or None], Counter()))
        seen = list(dict.fromkeys(_key_paths(records)))
        alone = len(records) == 1 and (source.format == "json" or len(source.head) >= source.size or source.is_whole)
        if alone and (lists := [keys for keys in seen if _fills(at(records[0], *keys), records[0], columns)]):
            source, wrapper = source._replace(format="json"), lists[0]
            seen = list(dict.fromkeys(_key_paths(_listed(source, wrapper, Counter()))))
        header = tuple(".".join(keys) for keys in seen)
        found = require(source.path, columns, header) if seen or source.format != "json" else {}
        keys = {}
        for column in columns:
            others = {seen[place] for name, place in found.items() if name != column.name}
            spelled = [k for name in column.names for k in seen if plain_name(".".join(k)) == plain_name(name)]
            # Optional keys may first appear after the lines that were looked at.
            keys[column.name] = _innermost([k for k in spelled if k not in others]) or [(column.names[0],)]
        return cls(source, header, {name: header[place] for name, place in found.items()}, keys, wrapper)

    def splittable(self) -> bool:
        return self.source.format == "jsonl" and self.source.splittable

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        paths = list(dict.fromkeys(path for choices in self.keys.values() for path in choices))
        if self.source.format == "json":
            batches: Iterable = [object_columns(_listed(self.source, self.wrapper, counters), paths)]
        else:
            batches = (json_columns(b, paths, counters, self.source.path) for b in self.source.blocks(counters, span))
        for batch in batches:
            values = dict(zip(paths, batch, strict=True))
            yield pa.table({name: pc.coalesce(*map(values.get, choices)) for name, choices in self.keys.items()})


def first_keys(source: Source) -> list:
    """The keys on the first line, if the source is a small file of JSON Lines and not an object around a list."""
    if source.is_whole and source.format == "jsonl":
        with suppress(BadJson, AttributeError):
            line = source.head[: source.head.find(b"\n") + 1]
            keys = [(key, *value) if type(value) is dict else key for key, value in loads(line).items()]
            return keys if len(line) < len(source.head) or b"[{" not in line.replace(b" ", b"") else []
    return []


def _fills(value: Any, wrapper: dict, columns: Sequence[Column]) -> bool:
    """Whether a value is a list of objects that have the columns which the object around them lacks."""
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    inner = match(columns, [".".join(keys) for keys in _key_paths(value[:1])])
    outer = match(columns, [key for key, field in wrapper.items() if not isinstance(field, list | dict)])
    needed = {column.name for column in columns if column.required}
    return needed <= inner.keys() and not needed <= outer.keys() if needed else len(inner) > len(outer)


def _innermost(paths: Sequence[KeyPath]) -> list[KeyPath]:
    """The paths that lead to no other: `user.id` and not `user`."""
    return [path for path in dict.fromkeys(paths) if not any(other[:-1] == path for other in paths)]


def _key_paths(records: Iterable[dict], above: KeyPath = ()) -> Iterator[KeyPath]:
    for record in records:
        for key, value in record.items():
            yield (*above, key)
            if isinstance(value, dict) and len(above) + 1 < _MAX_DEPTH:
                yield from _key_paths([value], (*above, key))


def _listed(source: Source, wrapper: KeyPath, counters: Counter[str] | None) -> list[dict]:
    document = at(source.document(), *wrapper)
    items = document if isinstance(document, list) else [document]
    records = [item for item in items if isinstance(item, dict)]
    if others := len(items) - len(records):
        set_aside(counters, "bad_json", f"{source.path} lists something that is not a JSON object", others)
    return records
