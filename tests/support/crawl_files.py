"""Writes documents in each crawl format, and reads them back."""

import bz2
import gzip
import json
from collections import Counter
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq

from monoseme.io.crawl import SCHEMA, plan, read_documents

COMPRESSORS = {
    "": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def read(*paths, **options):
    """The documents as dictionaries, and the count of each reason for dropping others."""
    counters, rows = Counter(), []
    for piece in plan(map(str, paths), **options):
        for table in read_documents(piece, counters):
            table.validate(full=True)
            assert table.schema == SCHEMA
            assert all(column.null_count == 0 and column.num_chunks == 1 for column in table.columns)
            rows += table.to_pylist()
    dropped = {name.removeprefix("documents.dropped."): n for name, n in counters.items() if ".dropped." in name}
    assert counters["documents.kept"] == len(rows)
    assert counters["documents.read"] == len(rows) + sum(dropped.values())
    return rows, dropped


def read_texts(path, data=None, **options):
    """Like `read`, for the texts alone. `data` is first written to the file."""
    if data is not None:
        path.write_bytes(data)
    rows, dropped = read(path, **options)
    return [row["text"] for row in rows], dropped


def warc_record(block, kind="response", content_type="application/http", url="http://example.com/", length=None):
    headers = [
        "WARC/1.0",
        f"WARC-Type: {kind}",
        f"WARC-Target-URI: {url}",
        f"Content-Type: {content_type}",
        f"Content-Length: {len(block) if length is None else length}",
    ]
    return "\r\n".join(headers).encode() + b"\r\n\r\n" + block + b"\r\n\r\n"


def response(body, *headers, content_type="text/html", status="200 OK", **options):
    head = "\r\n".join([f"HTTP/1.1 {status}", f"Content-Type: {content_type}", *headers])
    return warc_record(head.encode() + b"\r\n\r\n" + body, **options)


def wiki_page(title, text, namespace=0, extra=""):
    revision = f'<revision><text xml:space="preserve">{escape(text)}</text></revision>'
    return f"  <page>\n<title>{escape(title)}</title><ns>{namespace}</ns>{extra}{revision}\n  </page>\n".encode()


def wiki_dump(pages):
    """The parts of a dump, as the streams of a multistream one hold them."""
    head = b'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n'
    return [head + b"<siteinfo><base>https://wiki.test/wiki/Main</base></siteinfo>\n", *pages, b"</mediawiki>\n"]


def parquet(columns, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue().to_pybytes()


def _extracted(text):
    return f'<doc id="1" url="https://wiki.test/" title="Name">\nName\n\n{escape(text)}\n</doc>\n'.encode()


# For each suffix, a function from texts of one line to the file's records.
WRITERS = {
    ".jsonl": lambda texts: [json.dumps({"text": text}).encode() + b"\n" for text in texts],
    ".warc": lambda texts: [response(f"<p>{escape(text)}</p>".encode()) for text in texts],
    ".warc.wet": lambda texts: [warc_record(text.encode(), "conversion", "text/plain") for text in texts],
    ".xml": lambda texts: wiki_dump(wiki_page("Name", text) for text in texts),
    ".extracted": lambda texts: list(map(_extracted, texts)),
    ".lines.txt": lambda texts: [f"{text}\n".encode() for text in texts],
    ".paragraphs.txt": lambda texts: [f"{text}\n\n".encode() for text in texts],
}
