"""Reads contexts from tables, lines of text, e-mail and Senseval-2 XML."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.columns import match
from monoseme.io.contexts.mail import read_folder, read_mbox
from monoseme.io.contexts.records import Record
from monoseme.io.contexts.senseval import read_senseval
from monoseme.io.formats import Source, say
from monoseme.io.lines import line_blocks
from monoseme.io.tables import Column, read_batches

__all__ = ["FORMATS", "Record", "read_contexts"]

FORMATS = ("table", "lines", "mbox", "folder", "senseval")
COLUMNS = (
    Column("id", required=False),
    Column("text", ("context", "sentence", "body", "content", "message")),
    Column("start", required=False, type=pa.int64()),
    Column("end", required=False, type=pa.int64()),
    Column("label", ("sense", "gold"), required=False),
)
_FORMS = {"xml": "senseval", "mbox": "mbox"} | dict.fromkeys(("csv", "json", "jsonl", "parquet"), "table")
_LEAST_READ_SHARE = 0.5


def read_contexts(
    path: str, counters: Counter[str], form: str | None = None, target: str | None = None
) -> list[Record]:
    """The contexts in a file or folder, in order. `counters` counts what was set aside, by reason.

    `form` is one of `FORMATS`, by default told from the content. `target` picks a word from a Senseval file of several.
    """
    files = [file.path for file in storage.expand([path])]
    form = form or _form(files)
    if form == "folder":
        records = list(read_folder(files, counters))
    elif len(files) == 1:
        records = list(_read(files[0], form, target, counters))
    else:
        raise InputError(
            f"{path} is {len(files):,} files of contexts: give one, or --format folder if each is one context"
        )
    if not records:
        raise InputError(f"{path} holds no context" + (f" that can be read ({describe(counters)})" if counters else ""))
    if len(records) < _LEAST_READ_SHARE * (len(records) + counters.total()):
        raise InputError(f"most of {path} cannot be read ({describe(counters)})")
    return records


def describe(counters: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in counters.most_common())


def _form(files: list[str]) -> str:
    if len(files) > 1:
        return "table" if files[0].lower().endswith((".csv", ".tsv", ".jsonl", ".parquet")) else "folder"
    source = Source.open(files[0], columns=COLUMNS)
    has_header = match(COLUMNS[1:2], source.head.decode().split("\n", 1)[:1])  # Of one column.
    form = _FORMS.get(source.format, "table" if has_header else "lines")
    say(f"{source.path}: {source}" + ", in which each line is a context (see --format)" * (form == "lines"))
    return form


def _read(path: str, form: str, target: str | None, counters: Counter[str]) -> Iterator[Record]:
    if form == "senseval":
        return read_senseval(path, target, counters)
    return {"table": _read_table, "lines": _read_lines, "mbox": read_mbox}[form](path, counters)


def _read_table(path: str, counters: Counter[str]) -> Iterator[Record]:
    rows = (
        row for batch in read_batches(path, COLUMNS, counters) for row in zip(*batch.to_pydict().values(), strict=True)
    )
    for number, (name, text, start, end, label) in enumerate(rows, 1):
        yield Record(name or str(number), text or "", start, end, (label or "").strip() or None)


def _read_lines(path: str, counters: Counter[str]) -> Iterator[Record]:
    lines = (line for block in line_blocks(path, counters) for line in block.decode().split("\n")[:-1])
    return (Record(str(number), line.strip()) for number, line in enumerate(lines, 1) if line.strip())
