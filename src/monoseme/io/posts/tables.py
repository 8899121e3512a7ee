"""Tables of posts, such as CSV and Parquet."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.errors import InputError
from monoseme.io.columns import Column, MissingColumn, plain_name
from monoseme.io.formats import Source, say
from monoseme.io.posts.fields import COLUMN_TIME, Fields
from monoseme.io.posts.parser import PostParser
from monoseme.io.tables import find_layout, read_batches
from monoseme.io.tables.times import milliseconds, time_style
from monoseme.io.tables.values import stated

ROWS = 2000
_ADVICE = "name the text's column with --text-field, by its number from 1 if there is no header"
_ESCAPED_BREAK = re.compile(r"(?:\\r)?\\n")
_OTHER_BACKSLASH = re.compile(r"\n|\\[^nr]|\b[A-Za-z]:\\")  # A text that has one of these was not escaped.


def read_rows(source: Source, parser: PostParser, known: Sequence[Column], lost: Counter[str]) -> Iterator[list[dict]]:
    """Each row as an object. Times are read by the column, as one alone may not show which number is the day."""
    if not (header := _header(source, known)):
        return
    fields = parser.fields(header)
    _check(source, parser, fields, header)
    wanted = header if fields.export.marks else {key for keys in fields.found.values() for key in keys}
    columns = [Column(name, required=False, type=None) for name in header if name in wanted]
    texts, style, has_said = fields.found["text"], None, False
    for table in read_batches(source, columns, lost):
        if (time := _time_column(table, fields)) is not None:
            again = (rows[time].combine_chunks() for rows in read_batches(source, columns, Counter()))
            style = style or time_style(again, parser.day_first)
            values = stated(table[time].combine_chunks().cast(pa.string()))
            read = pc.if_else(values.is_valid(), milliseconds(values, style).fill_null(-1), None)
            table = table.append_column(COLUMN_TIME, read)
        for batch in table.to_batches(ROWS):
            rows = batch.to_pylist()
            for row in rows:
                if row[texts[-1]] is None:
                    row[texts[-1]] = ""
            if source.format == "csv" and sum(_unescape(rows, name) for name in texts) and not has_said:
                say(f"reading \\n in the texts of {source.path} as a line break")
                has_said = True
            yield rows


def _header(source: Source, known: Sequence[Column]) -> list[str]:
    """The names of the columns that are not inside another, with the positions that the user gave."""
    try:
        layout = find_layout(source, known)
    except MissingColumn as error:
        raise InputError(f"{error}: {_ADVICE}") from None
    if not (layout and layout.names):
        return []
    positions = [name for name in layout.names if name.isdecimal()]
    is_nested = source.format == "parquet"
    names = [
        name
        for name in layout.header
        if plain_name(name) and not name.isdecimal() and not (is_nested and name.rpartition(".")[0] in layout.header)
    ]
    return [*positions, *{plain_name(name): name for name in reversed(names)}.values()][::-1]


def _check(source: Source, parser: PostParser, fields: Fields, header: Sequence[str]) -> None:
    for option, paths in parser.given.items():
        if option == "posts" or (missing := [path for path in paths if not fields.can_have(option, path)]):
            raise MissingColumn(source.path, Column(paths[0] if option == "posts" else missing[0]), header)
    if "text" not in fields.found:
        raise InputError(f"{MissingColumn(source.path, Column('text'), header)}: {_ADVICE}")


def _time_column(table: pa.Table, fields: Fields) -> str | None:
    """The first that has a value, if it holds text or numbers."""
    name = next((name for name in fields.found.get("time", ()) if table[name].null_count < len(table)), None)
    return (
        None if name is None or pa.types.is_nested(table[name].type) or pa.types.is_temporal(table[name].type) else name
    )


def _unescape(rows: list[dict], name: str) -> int:
    """twarc and other writers keep a row on one line by escaping its line breaks."""
    escaped = [row for row in rows if "\\n" in (row[name] or "") and not _OTHER_BACKSLASH.search(row[name])]
    for row in escaped:
        row[name] = _ESCAPED_BREAK.sub("\n", row[name])
    return len(escaped)
