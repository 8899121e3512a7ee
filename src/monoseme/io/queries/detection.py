"""Telling what kind of log a file is, and where it keeps its queries."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

import pyarrow.compute as pc

from monoseme.core.errors import InputError
from monoseme.io.columns import Column, MissingColumn, match, plain_name
from monoseme.io.formats import Source, cells
from monoseme.io.layouts import TableLayout
from monoseme.io.lines import split_lines
from monoseme.io.queries.cleaning import from_urls
from monoseme.io.queries.exports import (
    EXPORTS,
    HEADERLESS_TABLES,
    LINE_FORMS,
    PLAIN_LIST,
    REQUEST,
    SERVER_LOGS,
    USUAL_NAMES,
)
from monoseme.io.queries.line_forms import LineForm
from monoseme.io.queries.options import QueryOptions
from monoseme.io.tables import find_layout
from monoseme.io.tables.delimited import Delimited, first_lines, is_comment, mostly, usual_delimiter
from monoseme.io.tables.values import strings

_MAX_TITLE_LINES = 5
_MAX_CHARS = 2000  # Of a line, that are looked at.
_LOGGED = re.compile(r".{0,40}\d\d:\d\d:\d\d.* .* ")
_W3C_FIELDS = re.compile(r"#Fields: *(.*\S)")


def find_log_layout(source: Source, options: QueryOptions) -> TableLayout:
    """A file is one of the forms that have no header, a table with a header or, failing both, a list of queries."""
    if options.query_pattern:
        return LineForm.of(source, "lines that fit --query-pattern", options.query_pattern)
    is_text = source.format not in ("json", "jsonl", "parquet")
    lines = {
        n: line[:_MAX_CHARS] for n, line in enumerate(first_lines(source) if is_text else ()) if not is_comment(line)
    }
    as_list = LineForm.of(source, "a list, in which each line is a query", PLAIN_LIST)
    if source.format == "blank" or options.query_format == "list":
        return as_list
    guessing = is_text and not options.named_columns and not options.query_format
    if guessing and (layout := _server_log(source, SERVER_LOGS) or _known_form(source, lines)):
        return layout
    try:
        return _under_header(source, options)
    except MissingColumn as missing:
        if missing.column.name in options.named_columns:
            raise
        if guessing and (layout := _server_log(source, {"a log of requests": REQUEST})):
            return layout
        _refuse_unknown_log(source, lines)
        if (
            not guessing
            or usual_delimiter(list(lines.values()))
            or mostly(x.strip().isdecimal() for x in lines.values())
        ):
            advice = ", or pass --query-format list if each line is a query" * is_text
            raise InputError(f"{missing}: name it, or give its position, with --query-column{advice}") from None
        return as_list


def _columns(options: QueryOptions, extra: Mapping[str, str]) -> list[Column]:
    named = options.named_columns
    usual = {role: f"{USUAL_NAMES.get(role, '')} {extra.get(role, '')}" for role in {**USUAL_NAMES, **extra}}
    return [Column(role, (name,), aliases_only=True) for role, name in named.items()] + [
        Column(role, names.split(), required=False, aliases_only=True)
        for role, names in usual.items()
        if role not in named
    ]


def _under_header(source: Source, options: QueryOptions) -> TableLayout:
    """The header is found by all the names that are known, and then shows whose export it is."""
    marks = [Column(mark, required=False) for marks in EXPORTS for mark in marks.split()]
    try:
        layout = find_layout(source, [*_columns(options, {}), *marks])
    except MissingColumn as missing:
        if missing.column.name in options.named_columns:
            raise
        header = missing.header
    else:
        assert layout
        header = layout.header
    has = {plain_name(name) for name in header}
    export = next((roles for marks, roles in EXPORTS.items() if has >= set(map(plain_name, marks.split()))), {})
    columns = _columns(options, export)
    try:
        layout = find_layout(source, [replace(c, required=True) if c.name == "query" else c for c in columns])
    except MissingColumn as missing:
        if missing.column.name in options.named_columns or not match(columns, header).keys() & {"url", "body"}:
            raise
        layout = find_layout(source, columns)
        if layout and "body" not in layout.names:  # A table of pages is no log, unless some are searches.
            rows = next(layout.batches(Counter()), layout.first_rows())
            if not from_urls(strings(rows, "url"), options.query_parameter).drop_null():
                raise
    assert layout
    return layout


def _known_form(source: Source, lines: Mapping[int, str]) -> TableLayout | None:
    for name, form in LINE_FORMS.items():
        if mostly(re.match(form, line) for line in lines.values()):
            return LineForm.of(source, name, form)
    if fields := next(filter(None, map(_W3C_FIELDS.match, first_lines(source))), None):
        return LineForm.of(source, "a W3C log, as IIS and CloudFront write", _w3c_pattern(fields[1].split()))
    mark = usual_delimiter(list(lines.values()), least_share=0.5)
    return _known_table(source, lines, mark) if mark else None


def _w3c_pattern(fields: Sequence[str]) -> str:
    roles = {"date": "date", "time": "time", "c-ip": "user", "cs-uri-query": "url", "sc-status": "status"}
    return "^" + r"\s".join(rf"(?P<{roles[field]}>[^#\s]\S*)" if field in roles else r"\S+" for field in fields)


def _server_log(source: Source, forms: Mapping[str, str]) -> TableLayout | None:
    lines = split_lines(source.head)
    found = (name for name, form in forms.items() if pc.match_substring_regex(lines, form).true_count)
    return next((LineForm.of(source, name, forms[name]) for name in found), None)


def _refuse_unknown_log(source: Source, lines: Mapping[int, str]) -> None:
    if 2 * sum(bool(_LOGGED.match(line)) and "\t" not in line for line in lines.values()) > len(lines):
        raise InputError(
            f"{source.path} looks like a program's log of an unknown kind: say where a line has its query, as in "
            "--query-pattern 'query=\"(?P<query>[^\"]*)', or name a table's column with --query-column"
        )


def _known_table(source: Source, lines: Mapping[int, str], mark: str) -> TableLayout | None:
    split = {number: cells(line, mark) for number, line in lines.items()}
    first = next((number for number, row in split.items() if sum(map(bool, row)) > 1), None)  # Below any title.
    if first is None or first > _MAX_TITLE_LINES + min(split):
        return None
    rows, usual = [row for number, row in split.items() if number >= first and any(row)], _columns(QueryOptions(), {})
    if 2 * len(rows) < len(split) or any(len(match(usual, row)) > 1 for row in rows[:_MAX_TITLE_LINES]):
        return None
    for shape in HEADERLESS_TABLES:
        fits = [all(re.fullmatch(*pair) for pair in zip_longest(shape.values(), row, fillvalue="")) for row in rows]
        if fits[0] and mostly(fits):
            places = {role: place for place, role in enumerate(shape) if role in USUAL_NAMES}
            numbers = [(len(row[0]), row[0]) for row in rows]  # Counts, unlike ids, go from the highest down.
            if places.get("count") == 0 and numbers != sorted(numbers, reverse=True):
                raise InputError(
                    f"{source.path} has no header, and its first column may be counts or ids: "
                    "pass --query-column 2, with --count-column 1 if they are counts"
                )
            return Delimited.at(source, mark, max(len(shape), len(rows[0])), places, first)
    return None
