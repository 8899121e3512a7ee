"""WARC and WET archives."""

import io
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa
from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from monoseme.io.crawl.pages import decode, web_page
from monoseme.io.crawl.records import MAX_DOCUMENT_BYTES, Document, tabulate
from monoseme.io.formats import Source
from monoseme.io.layouts import Boundary, Layout
from monoseme.io.lines import WHOLE, Span
from monoseme.io.streams import DamagedFile, StoredFile, open_stream

MAX_REPAIRS = 1000  # After so many damaged places in one span, the rest of it is given up.
_PAYLOADS = (WarcRecordType.response, WarcRecordType.resource, WarcRecordType.conversion)
_HTML_TYPES = {"text/html", "application/xhtml+xml", ""}
_MARKUP = re.compile(rb"[\s\xef\xbb\xbf]*<[!?a-zA-Z]")
_HTTP_RECORD = b"WARC/1.1\r\nContent-Type: application/http\r\nContent-Length: %d\r\n\r\n%b"
_RECORDS_THAT_CONFIRM_A_CUT = 8


@dataclass(frozen=True)
class Warc(Layout):
    """An archive. Its documents are the records of type response, resource and conversion."""

    bare_line_feeds: bool  # As in ClueWeb09. The parser then passes over junk, so it is not allowed to elsewhere.
    boundary, text_share, holds_gil = Boundary(rb"", rb"WARC/\d\.\d\d?\r?\n\w"), 0.1, True

    @staticmethod
    def of(source: Source) -> "Warc":
        layout = Wet if b"WARC-Type: conversion" in source.head else Warc
        return layout(source, bool(re.match(rb"\s*WARC/[\d.]+\n", source.head)))

    def splittable(self) -> bool:
        return self.source.compression is None or (self.source.compression == "gzip" and super().splittable())

    def cut(self, start: int, stop: int) -> int | None:
        return next(filter(self._starts_records, self.record_starts(start, stop)), None)

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        return tabulate(self._documents(span) if span != WHOLE or self.splittable() else self._unpacked(), counters)

    def _records(self, file: StoredFile, start: int) -> ArchiveIterator:
        file.seek(start)
        return ArchiveIterator(file, parse_http=False, quirks_mode=self.bare_line_feeds)

    def _starts_records(self, offset: int) -> bool:
        """Tell a record's start from a page that quotes one, by whether further records follow it."""
        with StoredFile(self.source.path) as file:
            try:
                for _ in islice(self._records(file, offset), _RECORDS_THAT_CONFIRM_A_CUT):
                    pass
            except OSError:
                file.check()
                return False
        return True

    def _documents(self, span: Span) -> Iterator[Document | str]:
        """Read on from the next record start after each damaged place."""
        with StoredFile(self.source.path, span.stop) as file:
            start, stop, in_damage = span.start, file.stop, False
            for _ in range(MAX_REPAIRS):
                last = start
                try:
                    for record in self._records(file, start):
                        last = record.stream_pos
                        yield from _payload(record)
                        in_damage = False
                    return
                except OSError:
                    file.check()
                    if not in_damage:
                        yield "damaged_record"
                start, in_damage = next(self.record_starts(last + 1, stop), stop), True
            yield "cut_off_file"

    def _unpacked(self) -> Iterator[Document | str]:
        """Unpack an archive that was compressed as a whole, so that a bad record in it can be stepped over."""
        with tempfile.NamedTemporaryFile(suffix=".warc") as plain, open_stream(self.source.path) as stream:
            try:
                plain.writelines(iter(stream.read1, b""))
            except DamagedFile as damage:
                yield damage.reason
            plain.flush()
            yield from replace(self, source=self.source._replace(path=plain.name, compression=None))._documents(WHOLE)


class Wet(Warc):
    """An archive of ready text."""

    text_share, holds_gil = 1.0, False


def _payload(record: WarcRecord) -> Iterator[Document | str]:
    """What a record holds, if it is of a type that holds a page. One that is not whole raises `OSError`."""
    length, wanted = record.content_length, record.record_type in _PAYLOADS
    block = record.reader.read() if wanted and length <= MAX_DOCUMENT_BYTES else b""
    if len(block) + record.consume() < length or not (record.headers.get("Content-Length") or "").isdigit():
        raise OSError("the record is cut short")
    if wanted:
        yield _document(record, block) if length <= MAX_DOCUMENT_BYTES else "too_long"


def _document(record: WarcRecord, block: bytes) -> Document | str:
    url = (record.headers.get("WARC-Target-URI") or "").strip("<>")
    media_type, charset = record.headers.get("Content-Type") or "", None
    if record.is_http:
        try:
            record = _http_message(block)
            media_type, charset = record.http_content_type or "", record.http_charset
            if (record.http_headers.status_code or 0) // 100 != 2:
                return "http_status"
            block = record.reader.read(MAX_DOCUMENT_BYTES + 1)
        except OSError:
            return "damaged_record"
    media_type = media_type.partition(";")[0].strip().lower()
    if len(block) > MAX_DOCUMENT_BYTES:
        return "too_long"
    if media_type in _HTML_TYPES:
        return web_page(url, decode(block, charset))
    if media_type == "text/plain" and not url.startswith("metadata:"):  # Wget files its own log so.
        return Document(url, "", decode(block, charset))
    return "not_text"


def _http_message(block: bytes) -> WarcRecord:
    """A record of its own, read as a stream: one held in memory would unpack its whole body, of any size, at once."""
    record = next(ArchiveIterator(io.BytesIO(_HTTP_RECORD % (len(block), block)), parse_http=False))
    # Some crawlers undo chunking and gzip, yet keep the headers that announce them.
    is_decoded = _MARKUP.match(block, block.find(b"\r\n\r\n"))
    record.parse_http(auto_decode="none" if is_decoded else "all", quirks_mode=True)
    return record
