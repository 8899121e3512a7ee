"""Planning search logs, and reading them into records of who searched for which words, and when."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.formats import Source
from monoseme.io.layouts import Layout, TableLayout
from monoseme.io.lines import WHOLE, Span
from monoseme.io.planning import Piece, Plan, account, plan_files
from monoseme.io.queries.cleaning import as_typed, from_bodies, from_urls, without_syntax
from monoseme.io.queries.detection import find_log_layout
from monoseme.io.queries.exports import REMAINDERS, TOTALS
from monoseme.io.queries.options import SESSION_GAP, QueryOptions
from monoseme.io.queries.records import query_records
from monoseme.io.tables import Column, find_layout
from monoseme.io.tables.times import TimeStyle, milliseconds, time_style
from monoseme.io.tables.values import BLANKS, integers, only, passing, stated, strings
from monoseme.io.times import AmbiguousDate

PIECE_BYTES = 32 << 20
MAX_QUERY_BYTES = 4096
MAX_COUNT = 10**12
_CHECKED_ROWS = 1000
_NOBODY = (*BLANKS, "anonymous", "anon", "guest", "unknown", "(not set)", "-1")


def plan(patterns: Iterable[str], options: QueryOptions, piece_bytes: int = PIECE_BYTES) -> Plan:
    """Pieces of about `piece_bytes` that hold every row once. A log that is plainly misread raises `InputError`."""
    found = plan_files(storage.expand(patterns), _Logs(options), piece_bytes)
    logs = [log for log in found.layouts if isinstance(log, Log)]
    timed, counted = any(log.has_sessions for log in logs), not all(log.has_sessions for log in logs)
    unused = {
        "--session-gap": options.session_gap != SESSION_GAP and not timed,
        "--day-first or --month-first": options.day_first is not None and not timed,
        "--user-column": options.user_column and not timed,
        "--time-column": options.time_column and not timed,
        "--count-column": options.count_column and not counted,
        "--query-parameter": options.query_parameter and not any(log.reads_urls for log in logs),
    }
    for flag in (flag for flag, is_unused in unused.items() if is_unused and logs):
        logging.getLogger("monoseme").warning("%s has no effect on these logs", flag)
    return found


def read_piece(piece: Piece, counters: Counter[str]) -> Iterator[pa.Table]:
    """Tables of `query_records`. The counter gets `queries.read`, `queries.kept` and `queries.dropped.<reason>`."""
    kept, dropped = 0, Counter[str]()
    for table in piece.batches(dropped):
        kept += len(table)
        yield table
    account(counters, "queries", kept, dropped)


@dataclass(frozen=True)
class _Logs:
    options: QueryOptions

    def open(self, path: str) -> Source:
        return Source.open(path)

    def layout(self, source: Source) -> "Log":
        log = Log(source, find_log_layout(source, self.options), self.options, TimeStyle())
        if not log.has_sessions:
            return log
        batches = chain([log.table.first_rows()], log.table.batches(Counter()))
        return replace(log, style=time_style(map(_times, batches), self.options.day_first))


@dataclass(frozen=True)
class Log(Layout):
    """One file, whose batches are `query_records`."""

    table: TableLayout
    options: QueryOptions
    style: TimeStyle

    @property
    def has_sessions(self) -> bool:
        return "user" in self.table.names and bool(self.table.names.keys() & {"time", "date"})

    @property
    def reads_urls(self) -> bool:
        named = self.options.query_parameter and self.options.query_column
        return bool(named) or not self.table.names.keys() & {"query", "body"}

    @property
    def text_ratio(self) -> float:
        return self.table.text_ratio

    def spans(self, span_bytes: int) -> list[Span]:
        return self.table.spans(span_bytes)

    def batches(self, counters: Counter[str] | None, span: Span = WHOLE) -> Iterator[pa.Table]:
        dropped = Counter[str]() if counters is None else counters
        before, kept = dropped.total(), 0
        for rows in self.table.batches(dropped, span):
            if records := self._records(rows, dropped):
                kept += len(records)
                yield records
        dropped["empty_file"] += not (span.start or kept or dropped.total() - before)

    def notes(self) -> list[str]:
        notes = self.table.notes()
        if not (rows := self.table.first_rows()):
            return notes
        dropped: Counter[str] = Counter()
        kept = len(self._records(rows[:_CHECKED_ROWS], dropped))
        for role in ("time", "count"):
            if dropped[f"bad_{role}"] > kept:
                example = str((_times(rows) if role == "time" else rows[role]).drop_null()[0])[:40]
                raise InputError(f"{self.source.path}: cannot read a {role} such as {example!r}; see --{role}-column")
        if self.has_sessions:
            order = {None: [], True: ["its dates have the day first"], False: ["its dates have the month first"]}
            return notes + order[self.style.day_first]
        if "user" in self.table.names:
            notes.append("it has users but no times, so each row is a session (see --time-column)")
        elif "time" in self.table.names and "count" not in self.table.names:
            notes.append("it has times but no users, so each row is a session (see --user-column)")
        if "count" not in self.table.names and (numbers := self._unused_numbers()):
            notes.append(f"each row counts once; if {' or '.join(numbers[:4])} is a count, name it with --count-column")
        return notes

    def _unused_numbers(self) -> list[str]:
        names = [name for name in self.table.header[:100] if name and not name.isdecimal()]
        others = find_layout(self.table.source, [Column(name, required=False) for name in names]) if names else None
        rows = others.first_rows()[:_CHECKED_ROWS] if others else pa.table({})
        unused = (name for name in rows.schema.names if name not in self.table.names.values())
        return [repr(name) for name in unused if 2 * integers(stated(strings(rows, name))).null_count < len(rows)]

    def _records(self, rows: pa.Table, dropped: Counter[str]) -> pa.Table:
        if "bulk" in self.table.names:
            rows = rows.filter(rows["bulk"].is_null())
        queries = self._queries(rows)
        users, times, unread_times = self._visits(rows, queries)
        written = stated(only(strings(rows, "count"), users.is_null()))
        counts = pc.if_else(written.is_null(), 1, integers(written))
        faults = {
            "not_a_search": stated(strings(rows, "action")).is_valid(),
            "no_query": queries.is_null(),
            "refused_request": pc.starts_with(strings(rows, "status"), "4"),
            "query_too_long": pc.greater(pc.binary_length(queries), MAX_QUERY_BYTES),
            "bad_time": unread_times,
            "bad_count": pc.or_(pc.less(counts, 0), pc.greater(counts, MAX_COUNT)).fill_null(True),
            "total_row": _is_total(only(queries, written.is_valid()), counts),
            "zero_count": pc.equal(counts, 0),
        }
        good = passing(faults, dropped)
        records = query_records(*(column.filter(good) for column in (users, times, queries, counts)))
        dropped["no_words"] += good.true_count - len(records)
        return records

    def _queries(self, rows: pa.Table) -> pa.Array:
        if "body" in self.table.names and "query" not in self.table.names:
            return without_syntax(as_typed(from_bodies(strings(rows, "body"))))
        queries = strings(rows, "query" if "query" in self.table.names else "url")
        queries = as_typed(from_urls(queries, self.options.query_parameter) if self.reads_urls else queries)
        return without_syntax(queries) if self.reads_urls and "action" in self.table.names else queries

    def _visits(self, rows: pa.Table, queries: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
        """Each row's user and time, null if it is a session alone, and whether it has a time that cannot be read."""
        users, times = pa.nulls(len(rows), pa.string()), pa.nulls(len(rows), pa.int64())
        unread = pa.repeat(False, len(rows))
        if self.has_sessions:
            users, written = stated(strings(rows, "user"), _NOBODY), _times(rows)
            try:
                times = milliseconds(only(written, users.is_valid()), self.style)
            except AmbiguousDate as doubt:
                raise AmbiguousDate(f"{self.source.path}: {doubt}") from None
            unread = pc.and_(times.is_null(), pc.and_(written.is_valid(), users.is_valid()))
            users = only(users, times.is_valid())
        if "query_id" in self.table.names and "count" not in self.table.names:
            # The clicks on one query, wherever they lie in the logs, make one session.
            clicked = pc.binary_join_element_wise(stated(strings(rows, "query_id")), queries, "\0")
            users = pc.coalesce(users, clicked)
        return users, times.fill_null(0), unread


def _is_total(queries: pa.Array, counts: pa.Array) -> pa.Array:
    """Whether a row is one that an export adds, for the sum of the others or of those left out."""
    largest = only(queries, pc.greater_equal(counts, max(pc.max(counts).as_py() or 0, 2)))
    return pc.or_kleene(pc.match_substring_regex(largest, TOTALS), pc.match_substring_regex(queries, REMAINDERS))


def _times(rows: pa.Table) -> pa.Array:
    """The time of each row, joined to its date if they are kept apart."""
    if "time" in rows.schema.names and pa.types.is_timestamp(rows["time"].type):
        return rows["time"].combine_chunks()
    times, dates = (stated(strings(rows, name)) for name in ("time", "date"))
    if dates.null_count == len(dates):
        return times
    is_clock = pc.match_substring_regex(times, r"^\d\d?:\d\d")
    return pc.coalesce(pc.if_else(is_clock, pc.binary_join_element_wise(dates, times, " "), times), dates)
