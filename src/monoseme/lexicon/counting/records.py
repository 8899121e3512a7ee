"""Records that a program already holds, as the tables that the readers of files give."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.io.crawl import SCHEMA
from monoseme.io.queries.cleaning import as_typed
from monoseme.io.queries.records import query_records
from monoseme.io.times import parse_time

Records: TypeAlias = Sequence[Mapping[str, Any]] | pa.Table
_RECORD_BYTES = 200  # What a Python object takes beside its text.


def as_record(element: Any, field: str) -> Mapping[str, Any]:
    """A dictionary, named tuple, Beam row or dataclass as a mapping. Anything else is the value of `field`."""
    if isinstance(element, Mapping):
        return element
    if hasattr(element, "_asdict"):
        return element._asdict()
    return vars(element) if dataclasses.is_dataclass(element) else {field: element}


def weight_of(element: Any) -> int:
    """Roughly the memory that a record or a table takes."""
    if isinstance(element, pa.Table | pa.RecordBatch):
        return element.nbytes
    return _RECORD_BYTES + sum(len(value) for value in as_record(element, "").values() if isinstance(value, str))


def documents_of(records: Records, dropped: Counter[str]) -> pa.Table:
    """Records with a `text`, and perhaps a `title` and a `url`. A table keeps its other columns."""
    columns = {name: _strings(records, name) for name in SCHEMA.names}
    texts = columns["text"]
    blank = pc.or_(pc.equal(texts, ""), pc.utf8_is_space(texts))
    dropped.update(no_text=texts.null_count, empty=blank.true_count)
    columns = {name: column.fill_null("") for name, column in columns.items()}
    if isinstance(records, pa.Table):
        columns |= {name: records[name] for name in records.column_names if name not in columns}
    return pa.table(columns).filter(pc.invert(blank))


def queries_of(records: Records, dropped: Counter[str]) -> pa.Table:
    """Records with a `query`, and either a `user` and a `time` or perhaps a `count`."""
    if isinstance(records, pa.Table) and "words" in records.column_names:
        return records
    rows = []
    for record in records.to_pylist() if isinstance(records, pa.Table) else records:
        if isinstance(row := _search(record), str):
            dropped[row] += 1
        else:
            rows.append(row)
    users, times, queries, counts = zip(*rows, strict=True) if rows else ((),) * 4
    typed = as_typed(_as_strings(queries))
    table = query_records(_as_strings(users), pa.array(times, pa.int64()), typed, pa.array(counts, pa.int64()))
    dropped["no_words"] += len(rows) - len(table)
    return table


def _search(record: Mapping[str, Any]) -> tuple[str | None, int, str, int] | str:
    """The user, time, query and count of a record, or why it has none."""
    user, time, query, count = (record.get(name) for name in ("user", "time", "query", "count"))
    if not isinstance(query, str):
        return "no_query"
    if user is None or user == "" or time is None:
        is_whole = count is None or (str(count).isdecimal() and 0 < int(count) < 1 << 40)
        return (None, 0, query, int(count or 1)) if is_whole else "bad_count"
    moment = parse_time(time.to_utc_datetime() if hasattr(time, "to_utc_datetime") else time)
    return "bad_time" if moment is None else (str(user), moment, query, 1)


def _strings(records: Records, name: str) -> pa.Array:
    if not isinstance(records, pa.Table):
        return _as_strings([record.get(name) for record in records])
    if name not in records.column_names:
        return pa.nulls(len(records), pa.string())
    return records[name].cast(pa.string()).combine_chunks()


def _as_strings(values: Sequence[Any]) -> pa.Array:
    """Null for whatever is no string. Half of a surrogate pair, which UTF-8 cannot hold, is replaced."""
    encoded = [value.encode(errors="replace") if isinstance(value, str) else None for value in values]
    return pa.array(encoded, pa.binary()).view(pa.string())
