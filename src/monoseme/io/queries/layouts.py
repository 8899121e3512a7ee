"""Telling what kind of log a file is, and where it keeps its queries."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from monoseme.core.errors import InputError
from monoseme.io.queries.cleaning import from_urls
from monoseme.io.queries.headerless import Sample
from monoseme.io.queries.line_forms import PLAIN_LIST, LineForm
from monoseme.io.queries.names import USUAL_COLUMNS
from monoseme.io.queries.options import QueryOptions
from monoseme.io.tables import Column, Layout, MissingColumn, file_kind, find_layout, read_batches
from monoseme.io.tables.columns import match


def find_log_layout(path: str, options: QueryOptions) -> Layout | None:
    """A file is one of the forms that have no header, a table with a header or, failing both, a list of queries."""
    named = options.named_columns
    sample = Sample.of(path) if file_kind(path) == "text" else None
    if sample and named and all(name.isdecimal() for name in named.values()):
        return sample.by_position(named)
    if sample and not named and (layout := sample.known_form()):
        return layout
    try:
        return _under_header(path, options)
    except MissingColumn as missing:
        if named:
            raise
        if not sample or sample.delimiter or sample.is_numbers:
            raise InputError(f"{missing}: name it, or give its position, with --query-column") from None
        return LineForm(path, PLAIN_LIST)


def _under_header(path: str, options: QueryOptions) -> Layout | None:
    named = options.named_columns
    columns = [Column(role, (name,), aliases_only=True) for role, name in named.items()]
    columns += [column for column in USUAL_COLUMNS if column.name not in named]
    try:
        return find_layout(path, [replace(c, required=True) if c.name == "query" else c for c in columns])
    except MissingColumn as missing:
        if missing.column.name in named or not _has_search_urls(path, columns, missing.header, options):
            raise
    return find_layout(path, columns)


def _has_search_urls(path: str, columns: list[Column], header: Sequence[str], options: QueryOptions) -> bool:
    """Whether a table without a query column is a log of requests, some of them searches."""
    if "url" not in match(columns, header):
        return False
    batches = read_batches(path, [column for column in columns if column.name == "url"], Counter())
    return any(from_urls(rows["url"], options.query_parameter).drop_null() for rows in islice(batches, 1))
