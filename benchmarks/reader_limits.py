"""Each stated limit of the readers, tried from both sides in a process with 2 GB of memory and 30 CPU seconds."""

import argparse
import gzip
import re
import resource
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from monoseme.core.errors import InputError
from monoseme.io import crawl
from monoseme.io.queries import logs
from monoseme.io.queries.options import QueryOptions

MB = 1 << 20
MEMORY_CAP, CPU_CAP = 2048 * MB, 30
LINE = b'{"text": "Nokia"}\n'


def zstd(data, copies):
    return pa.compress(data, "zstd", asbytes=True) * copies


def page(body, header=b"Server: a"):
    block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n%b\r\n\r\n%b" % (header, body)
    head = b"WARC/1.0\r\nWARC-Type: response\r\nContent-Type: application/http\r\nContent-Length: %d" % len(block)
    return head + b"\r\n\r\n" + block + b"\r\n\r\n"


def article(text):
    return b"<mediawiki>\n<page><title>A</title><revision><text>%b</text></revision></page></mediawiki>" % text


def repeated_value(column, size, rows):
    sink = pa.BufferOutputStream()
    values = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), ["Nokia " * (size // 6)])
    pq.write_table(pa.table({column: values}), sink, store_schema=False, dictionary_pagesize_limit=32 * MB)
    return sink.getvalue().to_pybytes()


CRAWLS = {
    "A document of 15 MB": ("a.jsonl", lambda: b'{"text": "%b"}' % (b"Nokia " * (15 * MB // 6))),
    "A line of 200 MB": ("a.jsonl", lambda: LINE + b"x" * 200 * MB + b"\n" + LINE),
    "16 GB without a line end, zstd": ("a.jsonl.zst", lambda: zstd(LINE, 1) + zstd(b"x" * 16 * MB, 1024)),
    "16 GB of blank lines, zstd": ("a.txt.zst", lambda: zstd(b"Nokia\n", 1) + zstd(b"\n" * 16 * MB, 1024)),
    "JSON nested a million deep": ("a.jsonl", lambda: LINE + b'{"a":' + b"[" * MB + b"]" * MB + b"}\n"),
    "One JSON array of 100 MB": ("a.json", lambda: b"[" + b'{"text": "Nokia"},\n' * (100 * MB // 19) + b"{}]"),
    "Parquet that expands to 60 GB": ("a.parquet", lambda: repeated_value("text", MB, 60_000)),
    "A gzipped HTTP body of 1 GB": (
        "a.warc",
        lambda: page(gzip.compress(bytes(1024 * MB), 1), b"Content-Encoding: gzip"),
    ),
    "A WARC record of 4 GB, gzip": (
        "a.warc.gz",
        lambda: (
            gzip.compress(page(b"<p>A")) * 2
            + gzip.compress(b"WARC/1.0\r\nContent-Length: %d\r\n\r\n" % (4096 * MB))
            + gzip.compress(bytes(16 * MB)) * 256
        ),
    ),
    "A WARC header of 200 MB": ("a.warc", lambda: page(b"<p>A") + b"WARC/1.0\r\nA: " + b"x" * 200 * MB),
    "A WARC with 100,000 damaged places": ("a.warc", lambda: (page(b"<p>A") + b"junk\r\n") * 100_000),
    "HTML of 99,000 tags": ("a.warc", lambda: page(b"<p>Nokia rose" * 99_000)),
    "HTML of 99,000 tags, 500 deep": ("a.warc", lambda: page(b"<div>" * 500 + b"<p>Nokia rose" * 98_500)),
    "HTML nested 99,000 deep": ("a.warc", lambda: page(b"<div>" * 99_000)),
    "HTML of 99,000 open fonts": ("a.warc", lambda: page(b"".join(b"<p><b id=%d>x" % i for i in range(49_500)))),
    "HTML of 3 million tags": ("a.warc", lambda: page(b"<p>a" * 3_000_000)),
    "An article of 15 MB of open templates": ("a.xml", lambda: article(b"A{{a|" * (3 * MB))),
    "XML nested a million deep": ("a.xml", lambda: article(b"<a>" * MB + b"</a>" * MB)),
}
LOGS = {
    "10,000 queries of 4,096 bytes": ("a.csv", lambda: b"query\n" + (b"a " * 2048 + b"\n") * 10_000),
    "A query of 10 MB": ("a.csv", lambda: b"query\nnokia\n" + b"a " * 5 * MB),
    "A quote left open above 50 MB": ("a.csv", lambda: b'query,count\n"a,1\n' + b"%b,1\n" % (b"a" * 97) * (MB // 2)),
    "200,000 stray quotes": ("a.csv", lambda: b"query,count\n" + b'"a" b,1\n"c,1\n' * 100_000),
    "10,000 columns": ("a.csv", lambda: b"query" + b",a" * 9999 + b"\n" + (b"b," * 9999 + b"b\n") * 500),
    "A row of 10 million fields": ("a.csv", lambda: b"query,count\na,1\n" + b"," * 10_000_000 + b"b\n"),
}


def read_crawl(path, counters):
    for piece in crawl.plan([path]):
        for _ in crawl.read_documents(piece, counters):
            pass


def read_log(path, counters):
    for piece in logs.plan([path], QueryOptions()):
        for _ in logs.read_piece(piece, counters):
            pass


def capped(read, path):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP, CPU_CAP))
    counters, start = Counter(), time.process_time()
    try:
        read(path, counters)
        outcome = ", ".join(f"{name.split('.')[-1]} {n:,}" for name, n in counters.items() if n and ".read" not in name)
    except InputError as error:
        outcome = f"refused: {str(error).replace(path, 'FILE')}"
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return f"{outcome} | {time.process_time() - start:.1f} | {int(peak[1]) >> 10:,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="try only the inputs whose titles match")
    args = parser.parse_args()
    context = get_context("forkserver")
    context.set_forkserver_preload(["pandas", "monoseme.io.crawl.warc", "monoseme.io.queries.logs"])
    print("| Input | Outcome | CPU s | Peak MB |\n| --- | --- | --: | --: |")
    with tempfile.TemporaryDirectory() as folder:
        for read, cases in ((read_crawl, CRAWLS), (read_log, LOGS)):
            for title, (name, content) in cases.items():
                if not re.search(args.only, title):
                    continue
                path = Path(folder, name)
                path.write_bytes(content())
                with ProcessPoolExecutor(1, context) as fresh:
                    try:
                        row = fresh.submit(capped, read, str(path)).result()
                    except (BrokenProcessPool, MemoryError):
                        row = "**past a cap** | |"
                print(f"| {title} | {row} |", flush=True)


if __name__ == "__main__":
    main()
