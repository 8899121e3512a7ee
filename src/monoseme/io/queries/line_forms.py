"""Logs whose lines are read by a pattern: access logs, counted or numbered lines, and plain lists."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.io.lines import line_blocks, set_aside, split_lines, splittable
from monoseme.io.tables.spans import Span, byte_spans

PLAIN_LIST = r"(?P<query>.*)"
ACCESS_LOG = (  # Common or combined format, perhaps after a virtual host.
    r'^(?:\S+ )?(?P<host>\S+) \S+ (?P<login>\S+) \[(?P<time>[^\]]+)\] "(?:\S+ )?(?P<url>\S*?)(?: [^"]*)?" '
    r'(?P<status>\d{3}) \S+(?: "[^"]*" "(?P<agent>[^"]*)")?'
)
LINE_FORMS = (
    ACCESS_LOG,
    r"^(?P<count> +\d+|\d{7,}) (?P<query>.*)",  # What `uniq -c` writes.
    r"^\d+:(?:\d:)?(?P<query>.*)",  # TREC's numbered topics.
)


@dataclass(frozen=True)
class LineForm:
    """A table `Layout` whose columns are the named groups of a pattern."""

    path: str
    pattern: str

    @property
    def found(self) -> frozenset[str]:
        return frozenset(re.compile(self.pattern).groupindex) | ({"user"} if self.pattern == ACCESS_LOG else set())

    def spans(self, size: int, span_bytes: int) -> list[Span]:
        return byte_spans(size, span_bytes) if splittable(self.path) else [Span()]

    def batches(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        for block in line_blocks(self.path, counters, *span):
            lines = split_lines(block)
            lines = lines.filter(pc.invert(pc.starts_with(lines, "# ")))
            if self.pattern == PLAIN_LIST:
                yield pa.table({"query": lines})
                continue
            rows = pc.extract_regex(lines, self.pattern)
            if rows.null_count:
                set_aside(counters, "bad_line", f"{self.path} has a line unlike the others", rows.null_count)
            table = pa.Table.from_struct_array(rows.drop_null())
            yield table.append_column("user", _visitors(table)) if self.pattern == ACCESS_LOG else table


def _visitors(requests: pa.Table) -> pa.Array:
    """A visitor is a login or, without one, an address with a browser."""
    device = pc.binary_join_element_wise(requests["host"], requests["agent"], " ")
    return pc.if_else(pc.equal(requests["login"], "-"), device, requests["login"])
