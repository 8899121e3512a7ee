"""The file of verdicts. Rows are only added, so whatever else a person has put in it stays."""

import csv
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from monoseme.core.errors import InputError
from monoseme.core.rates import wilson
from monoseme.io import storage
from monoseme.io.lines import line_blocks
from monoseme.io.tables import Column, find_layout, read_table
from monoseme.io.tables.delimited import Delimited

UNAMBIGUOUS, AMBIGUOUS, UNSURE = "unambiguous", "ambiguous", "unsure"
NAMES = ("keyword", "label", "agreeing", "documents", "low", "high")
COLUMNS = [Column(name, required=name in ("keyword", "label")) for name in NAMES]
DELIMITERS = {".tsv": "\t", ".txt": "\t", "": "\t", ".csv": ","}


class Rating(NamedTuple):
    keyword: str
    label: str
    agreeing: int | None  # Documents that use the commonest sense, if they were counted.
    documents: int

    @classmethod
    def counted(cls, keyword: str, agreeing: int, documents: int) -> "Rating":
        """The paper's rule: a keyword is unambiguous only if every document agrees."""
        return cls(keyword, UNAMBIGUOUS if agreeing == documents else AMBIGUOUS, agreeing, documents)

    def cells(self) -> dict[str, object]:
        if self.agreeing is None:
            return self._asdict()
        share = wilson(self.agreeing, self.documents)
        return {**self._asdict(), "low": f"{share.low:.4f}", "high": f"{share.high:.4f}"}


@dataclass(frozen=True)
class Sheet:
    """Each change reads the file afresh and replaces it whole, so neither a crash nor an edit loses a verdict."""

    path: str

    def __post_init__(self) -> None:
        if self._suffix not in DELIMITERS:
            raise InputError(f"labels are written as .tsv or .csv, not as {self.path}")
        storage.check_folder(os.path.dirname(self.path) or ".")

    def rated(self) -> list[str]:
        """The keywords that have a label."""
        rows = read_table(self.path, COLUMNS).to_pylist() if self._layout() else []
        return [row["keyword"] for row in rows if row["keyword"] and (row["label"] or "").strip()]

    def add(self, rating: Rating) -> str:
        """Save a rating. Returns its line, for `remove`."""
        if layout := self._layout():
            lines, delimiter, positions = self._lines(), layout.delimiter, dict(layout.positions)
            missing = [name for name in NAMES if name not in positions]
            positions |= {name: place for place, name in enumerate(missing, layout.width)}
            lines[layout.lines_above - 1] += "".join(delimiter + name for name in missing)
            width = layout.width + len(missing)
        else:
            delimiter, width = DELIMITERS[self._suffix], len(NAMES)
            lines, positions = [delimiter.join(NAMES)], {name: place for place, name in enumerate(NAMES)}
        cells, line = {positions[name]: value for name, value in rating.cells().items()}, io.StringIO()
        csv.writer(line, delimiter=delimiter, lineterminator="").writerow(map(cells.get, range(width)))
        self._write([*lines, line.getvalue()])
        return line.getvalue()

    def remove(self, line: str) -> None:
        self._write([other for other in self._lines() if other != line])

    @property
    def _suffix(self) -> str:
        return os.path.splitext(self.path)[1].lower()

    def _layout(self) -> Delimited | None:
        layout = find_layout(self.path, COLUMNS) if storage.exists(self.path) else None
        if layout is not None and not isinstance(layout, Delimited):
            raise InputError(f"{self.path} is not a CSV or TSV file, so no label can be added to it")
        return layout

    def _lines(self) -> list[str]:
        return b"".join(line_blocks(self.path)).decode().replace("\r\n", "\n").removesuffix("\n").split("\n")

    def _write(self, lines: Sequence[str]) -> None:
        with storage.replacing(self.path) as file:
            file.write("\n".join([*lines, ""]).encode())
