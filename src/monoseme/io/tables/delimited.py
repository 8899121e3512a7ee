"""CSV and its kin: comma, tab, semicolon or bar."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from monoseme.core.errors import InputError
from monoseme.io.columns import Column, match, require
from monoseme.io.formats import DELIMITERS, Source, cells
from monoseme.io.layouts import TableLayout
from monoseme.io.lines import MAX_LINE_BYTES, Span, one_string, set_aside
from monoseme.io.streams import STEP, open_stream
from monoseme.io.tables.values import only

HEADER_LINES = 50  # The header is sought in so many lines.
_MAX_TITLE_LINES = 4
_MOST = 0.75
_NO_DELIMITER = "\x1f"  # Under a header of one name, commas are text.
_COMMENT = re.compile(r"\s*(#(\W|$)|```|$)")
_NUMERIC = re.compile(r"\d[\d\WTZ]*")
_LONE_QUOTE = re.compile(rb'(?:[^"]++|"")*+"(.)', re.DOTALL)


@dataclass(frozen=True)
class Delimited(TableLayout):
    """Where a delimited file keeps the wanted columns. One that has no header has an empty one."""

    delimiter: str
    width: int
    positions: Mapping[str, int]
    lines_above: int
    quoted: bool  # Raw tab-separated logs hold quotation marks as text.
    padded: bool  # A space follows each delimiter.
    max_quoted_bytes: int

    @classmethod
    def of(cls, source: Source, columns: Sequence[Column]) -> "Delimited":
        """Take as the header the line, and as the delimiter the mark, that give the most of the wanted columns."""
        lines = first_lines(source)
        if places := {column.name: int(column.names[0]) - 1 for column in columns if column.names[0].isdecimal()}:
            return cls._by_position(source, places, [column for column in columns if column.name not in places])

        def merit(candidate: tuple[int, str]) -> tuple[int, bool, bool]:
            number, mark = candidate
            header = cells(lines[number], mark)
            matches = len(match(columns, header))
            if matches == 1 and _looks_like_data(header, mark, lines, number, titled=source.format == "csv"):
                return -1, False, False
            return matches, sum(map(bool, header)) > 1, len(header) > 1

        candidates = [(n, mark) for n, line in enumerate(lines) for mark in DELIMITERS if mark in line or mark == ","]
        number, mark = best = max(candidates, key=merit)
        header = cells(lines[number], mark) if merit(best)[0] >= 0 else []
        return cls.at(source, mark, len(header), require(source.path, columns, header), number + 1, header)

    @classmethod
    def _by_position(cls, source: Source, places: dict[str, int], others: list[Column]) -> "Delimited":
        """The first row is a header if it names a column, or has words above a column of numbers."""
        lines = first_lines(source)
        mark = usual_delimiter(lines) or "\t"
        number = next((n for n, line in enumerate(lines) if not is_comment(line) and mark in line.strip(mark)), 0)
        first, *rows = [cells(line, mark) for line in lines[number:] if not is_comment(line)] or [[]]
        width = max(map(len, [first, *rows]))
        if not all(0 <= place < width for place in places.values()):
            raise InputError(f"{source.path}: column positions must be from 1 to {width}")
        numbers = any(mostly(map(_NUMERIC.fullmatch, column)) for column in zip_longest(*rows, fillvalue=""))
        named = match([*others, *map(Column, places)], first)
        header = first if (numbers or named) and not any(map(_NUMERIC.fullmatch, first)) else []
        free = ["\0" * (place in places.values()) or name for place, name in enumerate(header)]
        found = require(source.path, others, free) if any(c.required for c in others) else match(others, free)
        return cls.at(source, mark, width, found | places, number + bool(header), header)

    @classmethod
    def at(
        cls, source: Source, mark: str, width: int, places: Mapping[str, int], above: int, header: Sequence[str] = ()
    ) -> "Delimited":
        quoted = mark != "\t" or _well_quoted(next(_whole_records([source.head])), mark)
        header = (*header, *[""] * (width - len(header))) if header else ()
        names = {name: header[place] if header else f"column {place + 1}" for name, place in places.items()}
        padded = bool(header) and f"{mark} " in first_lines(source)[above - 1]
        # Proving that no quote is open takes a look this far ahead, so it is kept short where quotes are rare.
        reach = MAX_LINE_BYTES if b'"' in source.head else 1 << 20
        mark = mark if width > 1 else _NO_DELIMITER
        return cls(source._replace(format="csv"), header, names, mark, width, places, above, quoted, padded, reach)

    def notes(self) -> list[str]:
        return [note + f", from line {self.lines_above + 1}" * (self.lines_above > 1) for note in super().notes()]

    def cut(self, start: int, stop: int) -> int | None:
        """A line's start is outside quotes if the next quote that is not doubled cannot be a closing one."""
        if not self.quoted:
            return super().cut(start, stop)
        for size in (STEP, 2 * self.max_quoted_bytes):
            with open_stream(self.source.path, start, min(start + size, self.source.size)) as stream:
                text = stream.read()
            line, quote = text.find(b"\n") + 1, None
            while line and (quote := _LONE_QUOTE.match(text, line)) and quote[1] in f"{self.delimiter}\r\n".encode():
                line = text.find(b"\n", quote.start(1)) + 1
            if line and (
                quote or len(text) - line >= self.max_quoted_bytes or (len(text) < size and text[-1:] != b'"')
            ):
                return start + line if start + line < stop else None
        return None

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        blocks = _without_lines(self.source.blocks(counters, span), 0 if span.start else self.lines_above)
        for block in filter(None, _whole_records(blocks) if self.quoted else blocks):
            yield self._wanted(self._regular_rows(block) or self._irregular_rows(block, counters))

    def _regular_rows(self, block: bytes) -> pa.Table | None:
        """Arrow's reading of a block, unless a row has the wrong width or a stray quote would swallow others."""
        if self.quoted and not _well_quoted(block, self.delimiter):
            return None
        names = list(map(str, range(self.width)))
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter, quote_char=self.quoted and '"', newlines_in_values=self.quoted
                ),
                pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            return None

    def _irregular_rows(self, block: bytes, counters: Counter[str] | None) -> pa.Table:
        rows = []
        for row in _records(block.decode(), self.delimiter, self.quoted):
            if len(row) == self.width:
                rows.append(row)
            elif any(cell.strip() for cell in row[self.width :]):
                problem = f"a row of {len(row)} fields, not {self.width}: {self.delimiter.join(row)[:60]!r}"
                set_aside(counters, "extra_fields", f"{self.source.path} has {problem}")
            elif not is_comment(self.delimiter.join(row)):
                rows.append((row + [""] * self.width)[: self.width])
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        return pa.table({str(i): pa.array(column, pa.string()) for i, column in enumerate(columns)})

    def _wanted(self, table: pa.Table) -> pa.Table:
        """The wanted columns with empty cells as null, less blank rows and repeats of the header."""
        for unwanted in filter(None, ([""] * self.width, self.header if self.width > 1 else ())):
            table = _without_row(table, unwanted)
        columns = {name: table[position] for name, position in self.positions.items()}
        if self.padded:
            columns = {name: pc.ascii_ltrim(column, " ") for name, column in columns.items()}
        return pa.table({name: only(column, pc.not_equal(column, "")) for name, column in columns.items()})


def first_lines(source: Source) -> list[str]:
    return [line.decode() for line in source.head.split(b"\n", HEADER_LINES)[:HEADER_LINES]]


def usual_delimiter(lines: Sequence[str], least_share: float = _MOST) -> str | None:
    """The mark that most lines hold, if there is one. Those that are rarer in text and in numbers go first."""
    lines = [line for line in lines if not is_comment(line)]
    return next((mark for mark in "\t;|," if mostly((mark in line for line in lines), least_share)), None)


def mostly(truths: Iterable[object], least_share: float = _MOST) -> bool:
    found = list(map(bool, truths))
    return any(found) and sum(found) >= least_share * len(found)


def is_comment(line: str) -> bool:
    """Whether a line is blank or a comment. A hashtag is neither."""
    return bool(_COMMENT.match(line))


def _looks_like_data(row: Sequence[str], delimiter: str, lines: Sequence[str], number: int, titled: bool) -> bool:
    """Whether a row that has one wanted name is, after all, a record that happens to say "search" or "keyword".

    Above one column, a title cannot be told from entries, except in a `titled` file where a blank line follows it.
    """
    above = sum(not is_comment(line) for line in lines[:number])
    if len(row) == 1:
        return above > (_MAX_TITLE_LINES if titled and number and is_comment(lines[number - 1]) else 0)
    alike = [delimiter in line for line in lines[number + 1 :] if not is_comment(line)]
    if above and any(map(_NUMERIC.fullmatch, row)):
        return True
    return (above > 0 or f"{delimiter} " in lines[number]) and 2 * sum(alike) <= len(alike) > 0


def _without_row(table: pa.Table, row: Sequence[str]) -> pa.Table:
    same = []
    for column, cell in zip(table.columns, row, strict=True):
        same.append(pc.equal(pc.ascii_trim_whitespace(column), cell))
        if not pc.any(same[-1]).as_py():
            return table
    return table.filter(pc.invert(reduce(pc.and_, same)))


def _without_lines(blocks: Iterable[bytes], count: int) -> Iterator[bytes]:
    for block in blocks:
        *skipped, rest = block.split(b"\n", count)
        count -= len(skipped)
        yield rest


def _well_quoted(block: bytes, delimiter: str) -> bool:
    """Whether every quote that opens a field also closes it, and no field has space before its opening quote."""
    field = rf'(?:"(?:[^"]|"")*"| *(?:[^" {delimiter}\n][^{delimiter}\n]*)?)'
    rows = rf"\A(?:{field}(?:[{delimiter}]|\r?\n))*\z"
    return b'"' not in block or pc.match_substring_regex(one_string(block).view(pa.binary()), rows)[0].as_py()


def _whole_records(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Move the lines of a quoted field that is open at the end of a block to the next."""
    held = b""
    for block in blocks:
        block = held + block
        end, is_open = len(block), block.count(b'"') % 2
        while is_open and len(block) - end <= MAX_LINE_BYTES:
            line = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
            end, is_open = line, is_open ^ block.count(b'"', line, end) % 2
        end = end if len(block) - end <= MAX_LINE_BYTES else len(block)
        yield block[:end]
        held = block[end:]
    yield held


def _records(text: str, delimiter: str, quoted: bool) -> Iterator[list[str]]:
    """The rows of a block. Where quotes do not pair up they are text, so the lines that they cover stay rows."""
    lines = io.StringIO(text, newline="").readlines()
    done = 0
    if len(text) > csv.field_size_limit() and quoted:
        csv.field_size_limit(max(len(text), MAX_LINE_BYTES))  # Python has only this one limit, of 128 KB at first.
    while done < len(lines):
        stop = len(lines)
        if quoted:
            first = done
            rest = (lines[i] for i in range(first, len(lines)))
            reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
            try:
                for row in reader:
                    yield row
                    done = first + reader.line_num
            except csv.Error:
                stop = max(first + reader.line_num - 1, done + 1)
        yield from (line.rstrip("\r\n").split(delimiter) for line in lines[done:stop])
        done = stop
