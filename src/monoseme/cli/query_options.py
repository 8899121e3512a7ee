"""The flags that say how to read query logs."""

import argparse
from dataclasses import fields

from monoseme.core.durations import duration_in
from monoseme.io.queries.options import QUERY_FORMATS, SESSION_GAP, QueryOptions


def add_query_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "query logs",
        "Columns are found by their usual names. Name others, or give their positions from 1.",
    )
    group.add_argument("--query-column", metavar="NAME", help="the column of queries")
    group.add_argument("--user-column", metavar="NAME", help="the column of users")
    group.add_argument("--time-column", metavar="NAME", help="the column of times")
    group.add_argument("--count-column", metavar="NAME", help="the column of counts, in a log without users")
    group.add_argument(
        "--query-parameter", metavar="NAME", help="the URL parameter that holds the query (default: q, query, s...)"
    )
    group.add_argument(
        "--query-format", choices=QUERY_FORMATS, help="a table with a header, or a query a line (default: inferred)"
    )
    group.add_argument(
        "--query-pattern",
        metavar="REGEX",
        help="for other logs: a pattern with the group (?P<query>...), and perhaps user, time and count",
    )
    order = group.add_mutually_exclusive_group()
    order.add_argument("--day-first", action="store_const", const=True, help="01/02/2024 is 1 February")
    order.add_argument(
        "--month-first", action="store_const", const=False, dest="day_first", help="01/02/2024 is January 2"
    )
    group.add_argument(
        "--session-gap",
        type=duration_in("minutes", "--session-gap"),
        metavar="TIME",
        help=f"the pause that ends a session, as 90s or 2h; a bare number is minutes (default: {SESSION_GAP // 60}m)",
    )


def query_options(args: argparse.Namespace) -> QueryOptions:
    given = {field.name: getattr(args, field.name) for field in fields(QueryOptions)}
    return QueryOptions(**{name: value for name, value in given.items() if value is not None})
