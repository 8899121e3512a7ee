"""What the readers of record-by-record formats share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from monoseme.io.lines import BLOCK_BYTES, MAX_LINE_BYTES, set_aside

SCHEMA = pa.schema([("url", pa.string()), ("title", pa.string()), ("text", pa.string())])
LINKS = pa.list_(pa.struct([("anchor", pa.string()), ("target", pa.string()), ("start", pa.int32())]))
MAX_DOCUMENT_BYTES = MAX_LINE_BYTES


class Document(NamedTuple):
    url: str
    title: str
    text: str
    disambiguation: bool | None = None
    links: list[tuple[str, str, int]] | None = None
    redirect: str | None = None  # A redirect has only this and a title.


_FIELDS = pa.schema([*SCHEMA, ("disambiguation", pa.bool_()), ("links", LINKS), ("redirect", pa.string())])


def tabulate(records: Iterable[Document | str], dropped: Counter[str] | None) -> Iterator[pa.Table]:
    """Gather documents into tables of a few megabytes. A string is the reason that a record gave no document."""
    documents: list[Document] = []
    size = 0
    for record in records:
        if isinstance(record, str):
            set_aside(dropped, record, f"a record was dropped as {record}")
            continue
        documents.append(record)
        size += len(record.url) + len(record.title) + len(record.text)
        if size >= BLOCK_BYTES:
            yield _table(documents)
            documents, size = [], 0
    if documents:
        yield _table(documents)


def _table(documents: list[Document]) -> pa.Table:
    return pa.table(list(zip(*documents, strict=True)), _FIELDS)
