"""Logs without a header, told by the shape of their first lines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from monoseme.core.errors import InputError
from monoseme.io.queries.line_forms import LINE_FORMS, LineForm
from monoseme.io.queries.names import USUAL_COLUMNS, USUAL_NAMES
from monoseme.io.tables import Layout, read_head
from monoseme.io.tables.columns import match
from monoseme.io.tables.delimited import DELIMITERS, Delimited, cells, is_comment

_NUMBER, _ANY = r"\d+", r"(?s).*"
_COUNT = r"\d[\d,. ']*"
_TIME = r"\d{9,19}(\.\d+)?|[\w ,./:-]{6,30}\d:\d\d[\w :.,+-]{0,20}|\d{4}-\d\d-\d\d"
_URL = r"(\w+://.*)?"
_HEADERLESS_TABLES = (
    {"user": _ANY, "time": _TIME, "query": _ANY},  # Excite
    {"user": _ANY, "query": _ANY, "time": _TIME, "rank": r"\d*", "click": _URL},  # AOL
    {"query_id": _NUMBER, "query": _ANY, "document": r"D\d+", "click": _URL},  # ORCAS
    {"query": _ANY, "count": _COUNT},
    {"count": _COUNT, "query": _ANY},
)
_SAMPLE_LINES, _SAMPLE_CHARS = 100, 2000
_MAX_TITLE_LINES = 5
_MOST = 0.8


@dataclass(frozen=True)
class Sample:
    """The first lines of a file that are neither blank nor comments, by their numbers from 0."""

    path: str
    head: bytes
    lines: Mapping[int, str]

    @classmethod
    def of(cls, path: str) -> "Sample":
        head = read_head(path)
        lines = enumerate(head.decode().split("\n")[:_SAMPLE_LINES])
        return cls(path, head, {number: line[:_SAMPLE_CHARS] for number, line in lines if not is_comment(line)})

    @property
    def delimiter(self) -> str | None:
        """The mark that most lines hold, if there is one. Those that are rarer in text go first."""
        return next((mark for mark in "\t;|," if _mostly(mark in line for line in self.lines.values())), None)

    @property
    def is_numbers(self) -> bool:
        return _mostly(line.strip().isdecimal() for line in self.lines.values())

    def known_form(self) -> Layout | None:
        for form in LINE_FORMS:
            if _mostly(re.match(form, line) for line in self.lines.values()):
                return LineForm(self.path, form)
        return next(filter(None, map(self._known_table, DELIMITERS)), None)

    def by_position(self, named: Mapping[str, str]) -> Layout:
        mark = self.delimiter or "\t"
        width = max((len(cells(line, mark)) for line in self.lines.values()), default=1)
        positions = {role: int(name) - 1 for role, name in named.items()}
        if "query" not in positions or not all(0 <= position < width for position in positions.values()):
            raise InputError(f"{self.path}: column positions must be from 1 to {width}, and include --query-column")
        return Delimited.without_header(self.path, self.head, mark, width, positions, min(self.lines, default=0))

    def _known_table(self, mark: str) -> Layout | None:
        split = {number: cells(line, mark) for number, line in self.lines.items()}
        first = next((number for number, row in split.items() if sum(map(bool, row)) > 1), None)  # Below any title.
        if first is None or first > _MAX_TITLE_LINES + min(split):
            return None
        rows = [row for number, row in split.items() if number >= first and any(row)]
        if 2 * len(rows) < len(split) or any(len(match(USUAL_COLUMNS, row)) > 1 for row in rows[:_MAX_TITLE_LINES]):
            return None
        for shape in _HEADERLESS_TABLES:
            if _fits(rows[0], shape) and _mostly(_fits(row, shape) for row in rows):
                positions = {role: place for place, role in enumerate(shape) if role in USUAL_NAMES}
                if positions.get("count") == 0:
                    self._refuse_ids([row[0] for row in rows])
                return Delimited.without_header(
                    self.path, self.head, mark, max(len(shape), len(rows[0])), positions, first
                )
        return None

    def _refuse_ids(self, numbers: Sequence[str]) -> None:
        """Counts are listed from the highest down. Other numbers may as well be the ids of queries or users."""
        keys = [(len(number), number) for number in numbers]
        if keys != sorted(keys, reverse=True):
            raise InputError(
                f"{self.path} has no header, and its first column may be counts or ids: "
                "pass --query-column 2, with --count-column 1 if they are counts"
            )


def _fits(row: Sequence[str], shape: Mapping[str, str]) -> bool:
    """Whether a row has the shape, give or take empty fields at its end."""
    return all(re.fullmatch(*pair) for pair in zip_longest(shape.values(), row, fillvalue=""))


def _mostly(truths: Iterable[object]) -> bool:
    found = list(map(bool, truths))
    return any(found) and sum(found) >= _MOST * len(found)
