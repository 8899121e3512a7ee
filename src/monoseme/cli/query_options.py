"""The flags that say how to read query logs."""

import argparse
import re
from dataclasses import fields

from monoseme.io.queries.options import SESSION_GAP, QueryOptions

_UNIT_SECONDS = {"s": 1, "m": 60, "": 60, "h": 3600, "d": 86400}


def add_query_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "query logs",
        "Columns are found by their usual names. Name others, or give positions from 1 if there is no header.",
    )
    group.add_argument("--query-column", metavar="NAME", help="the column of queries")
    group.add_argument("--user-column", metavar="NAME", help="the column of users")
    group.add_argument("--time-column", metavar="NAME", help="the column of times")
    group.add_argument("--count-column", metavar="NAME", help="the column of counts, in a log without users")
    group.add_argument(
        "--query-parameter", metavar="NAME", help="the URL parameter that holds the query (default: q, query, s...)"
    )
    order = group.add_mutually_exclusive_group()
    order.add_argument("--day-first", action="store_const", const=True, help="01/02/2024 is 1 February")
    order.add_argument(
        "--month-first", action="store_const", const=False, dest="day_first", help="01/02/2024 is January 2"
    )
    group.add_argument(
        "--session-gap",
        type=_seconds,
        default=SESSION_GAP,
        metavar="TIME",
        help="the pause that ends a session, in minutes or with a unit, as 90s or 2h (default: 30)",
    )


def query_options(args: argparse.Namespace) -> QueryOptions:
    return QueryOptions(**{field.name: getattr(args, field.name) for field in fields(QueryOptions)})


def _seconds(text: str) -> float:
    if not (duration := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a length of time such as 30m, 90s or 2h")
    return float(duration[1]) * _UNIT_SECONDS[duration[2]]
