"""What the readers of record-by-record formats share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from monoseme.io.lines import BLOCK_BYTES, MAX_LINE_BYTES

SCHEMA = pa.schema([("url", pa.string()), ("title", pa.string()), ("text", pa.string())])
MAX_DOCUMENT_BYTES = MAX_LINE_BYTES


class Document(NamedTuple):
    url: str
    title: str
    text: str


def tabulate(records: Iterable[Document | str], dropped: Counter[str]) -> Iterator[pa.Table]:
    """Gather documents into tables of a few megabytes. A string is the reason that a record gave no document."""
    documents: list[Document] = []
    size = 0
    for record in records:
        if isinstance(record, str):
            dropped[record] += 1
            continue
        documents.append(record)
        size += sum(map(len, record))
        if size >= BLOCK_BYTES:
            yield _table(documents)
            documents, size = [], 0
    if documents:
        yield _table(documents)


def split_records(chunks: Iterable[bytes], separator: bytes, dropped: Counter[str]) -> Iterator[bytes]:
    """The parts of a stream between separators, in bounded memory: one past the limit is dropped as `too_long`."""
    pending, skipping = bytearray(), False
    for chunk in chunks:
        searched = max(len(pending) - len(separator), 0)
        pending += chunk
        if pending.find(separator, searched) >= 0:
            *whole, rest = bytes(pending).split(separator)
            yield from whole[skipping:]
            pending, skipping = bytearray(rest), False
        if len(pending) > MAX_DOCUMENT_BYTES:
            dropped["too_long"] += not skipping
            pending, skipping = pending[-len(separator) :], True
    if not skipping:
        yield bytes(pending)


def _table(documents: list[Document]) -> pa.Table:
    return pa.table(list(zip(*documents, strict=True)), SCHEMA)
