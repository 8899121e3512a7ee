"""Logs whose lines are read by a pattern: servers' logs, counted or numbered lines, and plain lists."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.io.formats import Source
from monoseme.io.layouts import TableLayout
from monoseme.io.lines import Span, set_aside, split_lines
from monoseme.io.queries.exports import LINE_FORMS, PLAIN_LIST


@dataclass(frozen=True)
class LineForm(TableLayout):
    """A table whose columns are the named groups of a pattern."""

    name: str
    pattern: str

    @classmethod
    def of(cls, source: Source, name: str, pattern: str) -> "LineForm":
        roles = [*re.findall(r"\(\?P?<(\w+)>", pattern), *["user"] * ("<login>" in pattern)]
        return cls(source, (), {role: role for role in roles}, name, pattern)

    def notes(self) -> list[str]:
        return [self.name]

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        for block in self.source.blocks(counters, span):
            lines = split_lines(block)
            lines = lines.filter(pc.invert(pc.starts_with(lines, "# ")))
            if self.pattern == PLAIN_LIST:
                yield pa.table({"query": lines})
                continue
            rows = pc.extract_regex(lines, self.pattern)
            if rows.null_count:
                reason = "not_a_search" if self.name not in LINE_FORMS else "bad_line"
                set_aside(counters, reason, f"{self.source.path} has a line unlike the others", rows.null_count)
            table = pa.Table.from_struct_array(rows.drop_null())
            yield table.append_column("user", _visitors(table)) if "login" in self.names else table


def _visitors(requests: pa.Table) -> pa.Array:
    """A visitor is a login or, without one, an address with a browser."""
    device = pc.binary_join_element_wise(requests["host"], requests["agent"], " ")
    return pc.if_else(pc.equal(requests["login"], "-"), device, requests["login"])
