"""One log file, read into records of who searched for which words, and when."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.errors import InputError
from monoseme.io.queries.cleaning import as_typed, from_urls
from monoseme.io.queries.layouts import find_log_layout
from monoseme.io.queries.options import QueryOptions
from monoseme.io.queries.records import query_records
from monoseme.io.queries.times import AmbiguousDate, TimeStyle, milliseconds, time_style
from monoseme.io.streams import DamagedFile
from monoseme.io.tables import Layout, Span
from monoseme.io.tables.values import BLANKS, integers, map_distinct, only, stated

MAX_QUERY_BYTES = 4096
MAX_COUNT = 10**12
_CHECKED_ROWS = 1000
_TOTALS = ("Total", "TOTAL", "Totals", "Total:", "Grand total", "Grand Total")
_NOBODY = (*BLANKS, "anonymous", "anon", "guest", "unknown", "(not set)", "-1")


def open_log(path: str, options: QueryOptions, dropped: Counter[str]) -> "Log | None":
    """None for a file that is blank, or damaged from its start."""
    try:
        layout = find_log_layout(path, options)
    except DamagedFile as damage:
        dropped[damage.reason] += 1
        return None
    if layout is None:
        return None
    log = Log(path, layout, options, TimeStyle())
    times = (_times(rows) for rows in layout.batches(Counter(), Span())) if log.has_sessions else ()
    return Log(path, layout, options, time_style(times, options.day_first))


@dataclass(frozen=True)
class Log:
    path: str
    layout: Layout
    options: QueryOptions
    style: TimeStyle

    @property
    def has_sessions(self) -> bool:
        return "user" in self.layout.found and bool(self.layout.found & {"time", "date"})

    def records(self, span: Span, dropped: Counter[str]) -> Iterator[pa.Table]:
        for rows in self.layout.batches(dropped, span):
            if len(records := self._records(rows, dropped)):
                yield records

    def check(self) -> None:
        """Refuse the file if its first rows show that it is being misread."""
        rows = next(filter(len, self.layout.batches(Counter(), Span())), None)
        if rows is None:
            return
        dropped: Counter[str] = Counter()
        kept = len(self._records(rows[:_CHECKED_ROWS], dropped))
        for role in ("time", "count"):
            if dropped[f"bad_{role}"] > kept:
                example = (_times(rows) if role == "time" else rows[role]).drop_null()[0]
                raise InputError(
                    f"{self.path}: cannot read a {role} such as {str(example)[:40]!r}; see --{role}-column"
                )
        if "user" in self.layout.found and not self.has_sessions:
            logging.getLogger(__name__).warning(
                "%s has users but no times, so each row is a session; see --time-column", self.path
            )

    def _records(self, rows: pa.Table, dropped: Counter[str]) -> pa.Table:
        if "bulk" in self.layout.found:
            rows = rows.filter(rows["bulk"].is_null())
        queries = self._queries(rows)
        users, times, unread_times = self._visits(rows, queries)
        written = stated(only(_text(rows, "count"), users.is_null()))
        counts = pc.if_else(written.is_null(), 1, integers(written))
        faults = {
            "not_a_search": _text(rows, "action").is_valid(),
            "no_query": queries.is_null(),
            "refused_request": pc.starts_with(_text(rows, "status"), "4"),
            "query_too_long": pc.greater(pc.binary_length(queries), MAX_QUERY_BYTES),
            "bad_time": unread_times,
            "bad_count": pc.or_(pc.less(counts, 0), pc.greater(counts, MAX_COUNT)).fill_null(True),
            "total_row": _is_total(queries, counts),
            "zero_count": pc.equal(counts, 0),
        }
        good = pa.repeat(True, len(rows))
        for reason, fault in faults.items():
            still_good = pc.and_not(good, fault.fill_null(False))
            dropped[reason] += good.true_count - still_good.true_count
            good = still_good
        records = query_records(*(column.filter(good) for column in (users, times, queries, counts)))
        dropped["no_words"] += good.true_count - len(records)
        return records

    def _queries(self, rows: pa.Table) -> pa.Array:
        in_column = "query" in self.layout.found
        queries = _text(rows, "query" if in_column else "url")
        if not in_column or (self.options.query_parameter and self.options.query_column):
            queries = from_urls(queries, self.options.query_parameter)
        return as_typed(queries)

    def _visits(self, rows: pa.Table, queries: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
        """Each row's user and time, null if it is a session alone, and whether it has a time that cannot be read."""
        users, times = pa.nulls(len(rows), pa.string()), pa.nulls(len(rows), pa.int64())
        unread = pa.repeat(False, len(rows))
        if self.has_sessions:
            users, written = stated(_text(rows, "user"), _NOBODY), _times(rows)
            try:
                times = milliseconds(only(written, users.is_valid()), self.style)
            except AmbiguousDate as doubt:
                raise InputError(f"{self.path}: {doubt}") from None
            unread = pc.and_(times.is_null(), pc.and_(written.is_valid(), users.is_valid()))
            users = only(users, times.is_valid())
        if "query_id" in self.layout.found and "count" not in self.layout.found:
            # The clicks on one query, wherever they lie in the logs, make one session.
            clicked = pc.binary_join_element_wise(stated(_text(rows, "query_id")), queries, "\0")
            users = pc.coalesce(users, clicked)
        return users, times.fill_null(0), unread


def _text(rows: pa.Table, name: str) -> pa.Array:
    if name not in rows.schema.names:
        return pa.nulls(len(rows), pa.string())
    values = rows[name].combine_chunks()
    try:
        return values.cast(pa.string())
    except pa.ArrowInvalid:  # Parquet may hold bytes, such as UUIDs.
        return map_distinct(values.cast(pa.binary()), lambda raw: raw.decode(errors="backslashreplace"), pa.string())


def _is_total(queries: pa.Array, counts: pa.Array) -> pa.Array:
    """Whether a row is the sum that an export puts above or below the others."""
    is_largest = pc.greater_equal(counts, max(pc.max(counts).as_py() or 0, 2))
    return pc.and_(is_largest, pc.is_in(queries, pa.array(_TOTALS)))


def _times(rows: pa.Table) -> pa.Array:
    """The time of each row, joined to its date if they are kept apart."""
    if "time" in rows.schema.names and pa.types.is_timestamp(rows["time"].type):
        return rows["time"].combine_chunks()
    times, dates = (stated(_text(rows, name)) for name in ("time", "date"))
    if dates.null_count == len(dates):
        return times
    is_clock = pc.match_substring_regex(times, r"^\d\d?:\d\d")
    return pc.coalesce(pc.if_else(is_clock, pc.binary_join_element_wise(dates, times, " "), times), dates)
