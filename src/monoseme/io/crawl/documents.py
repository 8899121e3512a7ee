"""Reading a piece of a crawl as tables of clean documents."""

import logging
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import regrouped
from monoseme.core.errors import InputError
from monoseme.io.crawl.layouts import kind_of, layout_of
from monoseme.io.crawl.pieces import Part, Piece
from monoseme.io.crawl.records import MAX_DOCUMENT_BYTES, SCHEMA
from monoseme.io.streams import DamagedFile

TABLE_BYTES = 16 << 20
_log = logging.getLogger(__name__)


def read_documents(piece: Piece, counters: Counter[str]) -> Iterator[pa.Table]:
    """Tables of `url`, `title` and `text`: valid UTF-8, never null, one chunk, about 16 MB. A line feed ends a block.

    When the last has been taken, `counters` has gained `documents.read`, which is the sum of `documents.kept` and each
    `documents.dropped.<reason>`.
    """
    kept = 0
    dropped: Counter[str] = Counter()
    for table in regrouped((batch for part in piece.parts for batch in _batches(part, dropped)), TABLE_BYTES):
        if documents := _usable(table, dropped):
            kept += len(documents)
            yield documents
    counters.update({"documents.read": kept + dropped.total(), "documents.kept": kept})
    counters.update({f"documents.dropped.{reason}": count for reason, count in dropped.items() if count})


def _batches(part: Part, dropped: Counter[str]) -> Iterator[pa.Table]:
    try:
        if layout := layout_of(part.path, kind_of(part.path), part.text_unit):
            for batch in layout.batches(dropped, part.span):
                yield pa.table([_strings(batch, name) for name in SCHEMA.names], SCHEMA)
    except InputError as error:
        _log.warning("%s", error)
        dropped[error.reason if isinstance(error, DamagedFile) else "unreadable_file"] += 1


def _strings(batch: pa.Table, name: str) -> pa.Array | pa.ChunkedArray:
    """A column as valid UTF-8, which neither Parquet nor JSON's escapes ensure."""
    if name not in batch.schema.names:
        return pa.nulls(len(batch), pa.string())
    column = batch[name].cast(options=pc.CastOptions(pa.string(), allow_invalid_utf8=True))
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        return pa.array(
            [text and text.decode(errors="replace") for text in column.cast(pa.binary()).to_pylist()], "str"
        )
    return column


def _usable(table: pa.Table, dropped: Counter[str]) -> pa.Table:
    table = pa.table([column.fill_null("") for column in table.combine_chunks().columns], SCHEMA)
    sizes = pc.binary_length(table["text"])
    faults = {
        "empty": pc.or_(pc.equal(sizes, 0), pc.utf8_is_space(table["text"])),
        "too_long": pc.greater(sizes, MAX_DOCUMENT_BYTES),
    }
    faulty = pc.or_(*faults.values())
    if not pc.any(faulty).as_py():
        return table
    dropped["empty"] += pc.sum(faults["empty"]).as_py()
    dropped["too_long"] += pc.sum(pc.and_not(faults["too_long"], faults["empty"])).as_py()
    return table.filter(pc.invert(faulty))
