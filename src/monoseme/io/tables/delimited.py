"""CSV and its kin: comma, tab, semicolon or bar."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from monoseme.io.lines import MAX_LINE_BYTES, line_blocks, set_aside, splittable
from monoseme.io.tables.columns import Column, match, require
from monoseme.io.tables.spans import Span, byte_spans
from monoseme.io.tables.values import only

DELIMITERS = ",\t;|"
HEADER_LINES = 50  # The header is sought in so many lines.
_MAX_TITLE_LINES = 4
_NO_DELIMITER = "\x1f"  # Under a header of one name, commas are text.
_COMMENT = re.compile(r"\s*(#(\W|$)|```|$)")
_NUMERIC = re.compile(r"\d[\d\WTZ]*")
_MAX_HEADER_CHARS = 1 << 16
_MAX_QUOTED_BYTES = 1 << 20

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


@dataclass(frozen=True)
class Delimited:
    """Where a delimited file keeps the wanted columns."""

    path: str
    delimiter: str
    width: int
    positions: Mapping[str, int]
    header: tuple[str, ...] = ()
    lines_above: int = 0
    quoted: bool = True  # Raw tab-separated logs hold quotation marks as text.
    may_span_lines: bool = False
    padded: bool = False  # A space follows each delimiter.

    @classmethod
    def under_header(cls, path: str, head: bytes, columns: Sequence[Column]) -> "Delimited":
        """Take as the header the line, and as the delimiter the mark, that give the most of the wanted columns."""
        lines = [line[:_MAX_HEADER_CHARS] for line in head.decode().split("\n", HEADER_LINES)[:HEADER_LINES]]

        def merit(candidate: tuple[int, str]) -> tuple[int, bool, bool]:
            number, mark = candidate
            header = cells(lines[number], mark)
            matches = len(match(columns, header))
            if matches == 1 and _looks_like_data(header, mark, lines[:number], lines[number + 1 :]):
                return -1, False, False
            return matches, sum(map(bool, header)) > 1, len(header) > 1

        number, mark = max(product(range(len(lines)), DELIMITERS), key=merit)
        header = tuple(cells(lines[number], mark))
        layout = cls.without_header(path, head, mark, len(header), require(path, columns, header), number + 1)
        return replace(layout, header=header, padded=f"{mark} " in lines[number])

    @classmethod
    def without_header(
        cls, path: str, head: bytes, delimiter: str, width: int, positions: Mapping[str, int], lines_above: int
    ) -> "Delimited":
        quoted = delimiter != "\t" or _well_quoted(next(_whole_records([head])), delimiter)
        delimiter = delimiter if width > 1 else _NO_DELIMITER
        return cls(path, delimiter, width, positions, (), lines_above, quoted, quoted and b'"' in head)

    @property
    def found(self) -> frozenset[str]:
        return frozenset(self.positions)

    def spans(self, size: int, span_bytes: int) -> list[Span]:
        return byte_spans(size, span_bytes) if not self.may_span_lines and splittable(self.path) else [Span()]

    def batches(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        blocks = _without_lines(line_blocks(self.path, counters, *span), 0 if span.start else self.lines_above)
        for block in _whole_records(blocks) if self.quoted else blocks:
            table = self._regular_rows(block) or self._irregular_rows(block, counters)
            yield self._wanted(table)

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
                problem = (
                    f"{self.path} has a row of {len(row)} fields, not {self.width}: {self.delimiter.join(row)[:60]!r}"
                )
                set_aside(counters, "extra_fields", problem)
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


def cells(line: str, delimiter: str) -> list[str]:
    """The fields of one line, without the space around them."""
    return [cell.strip() for cell in next(csv.reader([line.replace("\r", "")], delimiter=delimiter), [])]


def is_comment(line: str) -> bool:
    """Whether a line is blank or a comment. A hashtag is neither."""
    return bool(_COMMENT.match(line))


def _looks_like_data(row: Sequence[str], delimiter: str, above: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a row that has one wanted name is, after all, a record that happens to say "search" or "text"."""
    records_above = sum(not is_comment(line) for line in above)
    if len(row) > 1:
        alike = [delimiter in line for line in below if not is_comment(line)]
        return records_above > 0 and (any(map(_NUMERIC.fullmatch, row)) or 4 * sum(alike) < len(alike))
    return records_above > (_MAX_TITLE_LINES if above and is_comment(above[-1]) else 1)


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
    return b'"' not in block or pc.match_substring_regex(pa.scalar(block, pa.binary()), rows).as_py()


def _whole_records(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Move the lines of a quoted field that is open at the end of a block to the next."""
    held = b""
    for block in blocks:
        block = held + block
        end, is_open = len(block), block.count(b'"') % 2
        while is_open and len(block) - end <= _MAX_QUOTED_BYTES:
            line = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
            end, is_open = line, is_open ^ block.count(b'"', line, end) % 2
        end = end if len(block) - end <= _MAX_QUOTED_BYTES else len(block)
        yield block[:end]
        held = block[end:]
    yield held


def _records(text: str, delimiter: str, quoted: bool) -> Iterator[list[str]]:
    """The rows of a block. Where quotes do not pair up they are text, so the lines that they cover stay rows."""
    lines = io.StringIO(text, newline="").readlines()
    done = 0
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
