"""Numbers and truth values, as people and spreadsheets spell them."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.io.lines import set_aside
from monoseme.io.tables.columns import Column

BLANKS = ("", "-", "--", "?", "\\n", "null", "(null)", "nil", "none", "nan", "n/a", "#n/a", "na", "undefined")
_GROUP_MARK = "[,.'’_ \u00a0\u202f]"
_GROUPED = rf"^-?[1-9]\d{{0,2}}((,\d\d)*{_GROUP_MARK}\d{{3}})+([.,]00?)?$"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
_COMMA_EITHER_WAY = r"^-?[1-9]\d{0,2},\d{3}$"
_EXACT_INTEGERS = 2.0**53
_TRUTHS = {True: ("true", "t", "yes", "y", "1"), False: ("false", "f", "no", "n", "0")}


def only(values: pa.Array, keep: pa.Array) -> pa.Array:
    """The values, with null wherever `keep` is not true."""
    return pc.if_else(keep, values, pa.scalar(None, values.type))


def stated(texts: pa.Array, blanks: Sequence[str] = BLANKS) -> pa.Array:
    """The values without the space around them, and null for those that stand for none."""
    if texts.null_count == len(texts):
        return texts
    texts = pc.utf8_trim_whitespace(texts)
    return only(texts, pc.invert(pc.is_in(pc.ascii_lower(texts), pa.array(blanks))))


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


_READERS = {
    pa.int64(): (integers, "a whole number"),
    pa.float64(): (decimals, "a number written like 1234.5"),
    pa.bool_(): (truths, "true or false"),
}


def typed(table: pa.Table, columns: Sequence[Column], counters: Counter[str] | None, source: str) -> pa.Table:
    """The columns in order and in their types, all null if absent. Rows with unfit values are set aside."""
    table = pa.table(
        {c.name: table[c.name] if c.name in table.schema.names else pa.nulls(len(table), c.type) for c in columns}
    )
    for index, column in enumerate(columns):
        if table[index].type == column.type:
            continue
        values = texts = table[index].cast(pa.string())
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
