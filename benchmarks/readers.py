"""Reading crawls, against the usual tools, in megabytes of uncompressed input per CPU second.

It needs the benchmarks extra.
"""

import bz2
import gzip
import json
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import mwparserfromhell
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
import warcio
from bs4 import BeautifulSoup
from fastwarc.warc import ArchiveIterator, WarcRecordType
from harness import arguments
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding

from monoseme.io.crawl import plan, read_documents

SMALL_SHARDS = 3000


def monoseme(paths):
    return sum(len(table) for piece in plan(paths) for table in read_documents(piece, Counter()))


def json_loads(paths):
    return sum(bool(json.loads(line)["text"]) for path in paths for line in pa.input_stream(path).read().splitlines())


def arrow_json(paths):
    return sum(len(pyarrow.json.read_json(path, pyarrow.json.ReadOptions(use_threads=False))) for path in paths)


def arrow_parquet(paths):
    return sum(len(pq.read_table(path, use_threads=False)) for path in paths)


def duck(paths):
    with duckdb.connect(config={"threads": 1}) as database:
        reader = database.read_parquet if paths[0].endswith(".parquet") else database.read_json
        return len(pa.table(reader(paths)))


def soup(paths):
    texts = []
    for path in paths:
        with open(path, "rb") as file:
            for record in warcio.ArchiveIterator(file):
                if record.http_headers and record.http_headers.get("Content-Type", "").startswith("text/html"):
                    texts.append(BeautifulSoup(record.content_stream().read(), "lxml").get_text("\n"))
    return len(texts)


def resiliparse(paths):
    texts = []
    for path in paths:
        for record in ArchiveIterator(path, WarcRecordType.response, auto_decode="all"):
            if record.http_content_type == "text/html":
                body = record.reader.read()
                html = bytes_to_str(body, record.http_charset or detect_encoding(body))
                texts.append(extract_plain_text(html, main_content=True))
    return len(texts)


def mwparser(paths):
    elements = (element for path in paths for _, element in ElementTree.iterparse(path))
    return len([mwparserfromhell.parse(e.text).strip_code() for e in elements if e.tag.endswith("}text")])


def inputs(data, scratch):
    """Each kind of input: its name, its files, their uncompressed size and the peers that read it."""
    shards = sorted(map(str, data.glob("crawl/simplewiki-*")))
    lines = b"".join(pa.input_stream(shard).read() for shard in shards)
    json_peers = {"json.loads": json_loads, "pyarrow.json": arrow_json, "DuckDB": duck}
    yield "JSON Lines, zstd", shards, len(lines), json_peers

    sample = lines.splitlines(keepends=True)[: 10 * SMALL_SHARDS]
    small = [scratch / f"{number}.jsonl.gz" for number in range(SMALL_SHARDS)]
    for number, path in enumerate(small):
        path.write_bytes(gzip.compress(b"".join(sample[number::SMALL_SHARDS]), 1))
    yield f"{SMALL_SHARDS:,} small JSON Lines shards, gzip", list(map(str, small)), sum(map(len, sample)), json_peers

    table = pyarrow.json.read_json(pa.BufferReader(lines))
    pq.write_table(table, scratch / "a.parquet", row_group_size=10_000)
    yield "Parquet", [str(scratch / "a.parquet")], table.nbytes, {"pyarrow.parquet": arrow_parquet, "DuckDB": duck}

    archives = [data / "formats/crawl" / name for name in ("archive-2008.warc.gz", "dolma.warc.gz")]
    (scratch / "a.warc.gz").write_bytes(stored := b"".join(path.read_bytes() for path in archives) * 2)
    warc_peers = {"warcio + Beautiful Soup": soup, "FastWARC + Resiliparse": resiliparse}
    yield "WARC, gzip", [str(scratch / "a.warc.gz")], len(gzip.decompress(stored)), warc_peers

    dump = bz2.decompress((data / "formats/crawl/enwiki-pages-articles-sample.xml.bz2").read_bytes())
    (scratch / "a.xml").write_bytes(dump)
    yield "MediaWiki dump", [str(scratch / "a.xml")], len(dump), {"mwparserfromhell": mwparser}


def cpu_seconds(read, paths, rounds):
    times = []
    for _ in range(rounds):
        start = time.process_time()
        assert read(paths)
        times.append(time.process_time() - start)
    return min(times)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="the best of so many runs counts")
    parser.add_argument("--only", default="", metavar="TEXT", help="time only the inputs whose names hold this")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Input | MB | Reader | MB per CPU second | monoseme is |\n| --- | --: | --- | --: | --: |")
    with tempfile.TemporaryDirectory() as scratch:
        for name, paths, size, peers in inputs(args.data, Path(scratch)):
            if args.only not in name:
                continue
            seconds = {
                peer: cpu_seconds(read, paths, args.rounds) for peer, read in {"monoseme": monoseme, **peers}.items()
            }
            for peer, spent in seconds.items():
                ratio = spent / seconds["monoseme"]
                print(f"| {name} | {size / 1e6:.0f} | {peer} | {size / 1e6 / spent:.1f} | {ratio:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
