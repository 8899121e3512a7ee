"""Numbers and truth values, as people and spreadsheets spell them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.io.columns import Column
from monoseme.io.json_text import BadJson, loads
from monoseme.io.lines import set_aside
from monoseme.io.tables.json_lines import as_text

BLANKS = ("", "-", "--", "?", "\\n", "null", "(null)", "nil", "none", "nan", "n/a", "#n/a", "na", "undefined")
_GROUP_MARK = "[,.'’_ \u00a0\u202f]"
_GROUPED = rf"^-?[1-9]\d{{0,2}}((,\d\d)*{_GROUP_MARK}\d{{3}})+([.,]00?)?$"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
_COMMA_EITHER_WAY = r"^-?[1-9]\d{0,2},\d{3}$"
_EXACT_INTEGERS = 2.0**53
_UUID_BYTES = 16
_TRUTHS = {True: ("true", "t", "yes", "y", "1"), False: ("false", "f", "no", "n", "0")}


def only(values: pa.Array, keep: pa.Array) -> pa.Array:
    """The values, with null wherever `keep` is not true."""
    return pc.if_else(keep, values, pa.scalar(None, values.type))


def strings(table: pa.Table, name: str) -> pa.Array:
    """A column as valid UTF-8, which neither Parquet nor JSON's escapes ensure. It is all null if absent."""
    if name not in table.schema.names:
        return pa.nulls(len(table), pa.string())
    values = table[name].chunk(0) if table[name].num_chunks == 1 else table[name].combine_chunks()
    if pa.types.is_nested(values.type):
        return pa.array(map(as_text, values.to_pylist()), pa.string())
    try:
        values = values.cast(pa.string())
        values.validate(full=True)
    except pa.ArrowInvalid:  # Such as UUIDs, which must stay distinct, as Latin-1 keeps them.
        return map_distinct(values.cast(pa.binary()), _decoded, pa.string())
    return values


def _decoded(raw: bytes) -> str:
    return raw.decode("latin-1") if len(raw) == _UUID_BYTES else raw.decode(errors="replace")


def stated(texts: pa.Array, blanks: Sequence[str] = BLANKS) -> pa.Array:
    """The values without the space around them, and null for those that stand for none."""
    if texts.null_count == len(texts):
        return texts
    texts = pc.utf8_trim_whitespace(texts)
    return only(texts, pc.invert(pc.is_in(pc.ascii_lower(texts), pa.array(blanks))))


def passing(faults: Mapping[str, pa.Array], dropped: Counter[str]) -> pa.Array:
    """Which rows have none of the faults. Each other row is counted under its first."""
    good = pa.repeat(True, len(next(iter(faults.values()))))
    for reason, fault in faults.items():
        before, good = good.true_count, pc.and_not(good, fault.fill_null(False))
        good = good.combine_chunks() if isinstance(good, pa.ChunkedArray) else good
        dropped[reason] += before - good.true_count
    return good


def map_distinct(values: pa.Array, function: Callable[[Any], Any], result: pa.DataType) -> pa.Array:
    """Apply a Python function once to each distinct value that is not null."""
    encoded = values.dictionary_encode()
    return pa.array([function(value) for value in encoded.dictionary.to_pylist()], result).take(encoded.indices)


def decimals(texts: pa.Array) -> pa.Array:
    """Numbers with a decimal point or comma. Null for anything else, and for `1,234`, which may be either of two."""
    texts = pc.utf8_normalize(texts, "NFKC")
    texts = only(texts, pc.invert(pc.match_substring_regex(texts, _COMMA_EITHER_WAY)))
    texts = pc.replace_substring(texts, ",", ".")
    return only(texts, pc.match_substring_regex(texts, _NUMBER)).cast(pa.float64())


def integers(texts: pa.Array) -> pa.Array:
    """Whole numbers, also as `1,234`, `1.234`, `12.0` or `1e3`. Null for anything else."""
    try:
        return texts.cast(pa.int64())
    except pa.ArrowInvalid:
        bare = pc.replace_substring_regex(texts, rf"[.,]00?$|{_GROUP_MARK}", "")
        numbers = decimals(pc.if_else(pc.match_substring_regex(texts, _GROUPED), bare, texts))
        whole = pc.and_(pc.equal(numbers, pc.floor(numbers)), pc.less(pc.abs(numbers), _EXACT_INTEGERS))
        return only(numbers, whole).cast(pa.int64())


def truths(texts: pa.Array) -> pa.Array:
    true, false = (pc.is_in(pc.ascii_lower(texts), pa.array(_TRUTHS[truth])) for truth in (True, False))
    return only(true, pc.or_(true, false))


def lists(texts: pa.Array) -> pa.Array:
    """The items of each JSON array. Any other value is a list of one."""

    def items(text: str) -> list[str | None]:
        with suppress(BadJson):
            if text.startswith("["):
                return [as_text(item) for item in loads(text.encode()) if item is not None]
        return [text]

    return map_distinct(texts, items, pa.list_(pa.string()))


_READERS = {
    pa.list_(pa.string()): (lists, "a list"),
    pa.int64(): (integers, "a whole number"),
    pa.float64(): (decimals, "a number written like 1234.5"),
    pa.bool_(): (truths, "true or false"),
}


def typed(table: pa.Table, columns: Sequence[Column], counters: Counter[str] | None, source: str) -> pa.Table:
    """The columns in order and in their types, all null if absent. Rows with unfit values are set aside."""
    table = pa.table(
        {
            c.name: table[c.name] if c.name in table.schema.names else pa.nulls(len(table), c.type or pa.null())
            for c in columns
        }
    )
    for index, column in enumerate(columns):
        if column.type in (None, table[index].type):
            continue
        values = texts = strings(table, column.name)
        if column.type in _READERS:
            read, expected = _READERS[column.type]
            texts = stated(texts)
            values = read(texts)
        table = table.set_column(index, column.name, values)
        if count := values.null_count - texts.null_count:
            bad = pc.and_(values.is_null(), texts.is_valid())
            problem = f"{source}: {column.name} {texts.filter(bad)[0].as_py()[:40]!r} is not {expected}"
            set_aside(counters, f"bad_{column.name}", problem, count)
            table = table.filter(pc.invert(bad))
    return table
