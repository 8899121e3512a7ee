"""Tables of posts, such as CSV and Parquet."""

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
from monoseme.io.tables.values import only, stated

ROWS = 2000
_ADVICE = "name the text's column with --text-field, by its number from 1 if there is no header"
_ESCAPED_BREAK = r"(?:\\r)?\\n"  # As twarc keeps a row on one line.
_NOT_ESCAPED = r"\n|\\[^nr]|\b[A-Za-z]:\\"  # A real line break, or a backslash that serves another purpose.
_TIME_OF_DAY = r"^\d\d?:\d\d"
_ROUNDED = r"^\d[.,]\d+[Ee]\+\d\d$"


def read_rows(source: Source, parser: PostParser, known: Sequence[Column], lost: Counter[str]) -> Iterator[list[dict]]:
    """Each row as an object. Times are read by the column, as one alone may not show which number is the day."""
    if not (header := _header(source, known)):
        return
    fields = parser.fields(header)
    _check(source, parser, fields, header)
    wanted = header if fields.export.marks else {key for keys in fields.found.values() for key in keys}
    columns = [Column(name, required=False, type=None) for name in header if name in wanted]
    texts, style, said = fields.found["text"], None, set[str]()
    for table in read_batches(source, columns, lost):
        if (times := _times(table, fields)) is not None:
            again = (_times(rows, fields) for rows in read_batches(source, columns, Counter()))
            style = style or time_style((it for it in again if it is not None), parser.day_first)
            read = pc.if_else(times.is_valid(), milliseconds(times, style).fill_null(-1), None)
            table = table.append_column(COLUMN_TIME, read)
        if source.format == "csv":
            table, notes = _mended(table, fields)
            for note in notes - said:
                say(f"{source.path}: {note}")
            said |= notes
        for batch in table.to_batches(ROWS):
            rows = batch.to_pylist()
            if batch[texts[-1]].null_count:
                for row in rows:
                    row[texts[-1]] = row[texts[-1]] or ""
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


def _times(table: pa.Table, fields: Fields) -> pa.Array | None:
    """The first column of times that has a value, as text. A time of day is joined to the date in the next."""
    columns = [table[name] for name in fields.found.get("time", ()) if table[name].null_count < len(table)]
    if not columns or pa.types.is_nested(columns[0].type) or pa.types.is_timestamp(columns[0].type):
        return None
    times, *others = (
        stated(it.combine_chunks().cast(pa.string())) for it in columns if not pa.types.is_nested(it.type)
    )
    if others and pc.all(pc.match_substring_regex(times, _TIME_OF_DAY)).as_py():
        joined = pc.binary_join_element_wise(others[0], times, " ")
        return pc.coalesce(only(joined, pc.invert(pc.match_substring(others[0], ":"))), others[0])
    return times


def _mended(table: pa.Table, fields: Fields) -> tuple[pa.Table, set[str]]:
    """Undo what writers of CSV do to texts and ids, and tell what was done."""
    columns, notes = dict(zip(table.column_names, table.columns, strict=True)), set()
    for name in fields.found["text"]:
        texts = columns[name]
        if pc.any(has_escape := pc.match_substring_regex(texts, _ESCAPED_BREAK)).as_py():
            is_escaped = pc.and_not(has_escape, pc.match_substring_regex(texts, _NOT_ESCAPED))
            if pc.any(is_escaped).as_py():
                columns[name] = pc.if_else(is_escaped, pc.replace_substring_regex(texts, _ESCAPED_BREAK, "\n"), texts)
                notes.add(f"\\n in {name!r} is read as a line break")
    for name in {*fields.found.get("id", ()), *fields.found.get("thread", ())}:
        ids = columns[name]
        if pc.all(pc.match_substring_regex(ids, r"^\d+\.0$")).as_py():  # As pandas saves a column with gaps.
            columns[name] = pc.utf8_slice_codeunits(ids, 0, -len(".0"))
        elif pc.any(is_rounded := pc.match_substring_regex(ids, _ROUNDED)).as_py():
            columns[name] = only(ids, pc.invert(is_rounded))
            notes.add(f"ids such as 1.2E+18 in {name!r} have lost their last digits, so they are left out")
    return pa.table(columns), notes
