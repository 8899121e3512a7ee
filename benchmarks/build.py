"""The whole `build` command, start-up included: beside DuckDB, as the input grows, and on awkward shapes of crawl."""

import json
import sys
import tempfile
from pathlib import Path

from harness import COST, CYRILLIC, arguments, monoseme, page_lines, print_table, timed, write_lines

DUCKDB = r"""
import sys, duckdb
output, *files = sys.argv[1:]
duckdb.execute(f'''
    COPY (
        WITH pages AS (
            SELECT row_number() OVER () AS page, regexp_extract_all(text, '[\\pL\\pN]+') AS words FROM read_json(?)
        ),
        places AS (SELECT page, unnest(words) AS a, unnest(words[2:]) AS b, unnest(words[3:]) AS c FROM pages),
        grams AS (
            SELECT page, unnest([a, a || ' ' || b, a || ' ' || b || ' ' || c]) AS gram, a, unnest([a, b, c]) AS z
            FROM places
        ),
        by_page AS (
            SELECT lower(gram) AS keyword, page, count(*) AS uses, count_if(a <> lower(a) AND z <> lower(z)) AS capitals
            FROM grams WHERE gram IS NOT NULL GROUP BY ALL
        )
        SELECT keyword, count(*) AS docs, sum(uses), sum(capitals) FROM by_page GROUP BY keyword HAVING docs >= 2
    ) TO '{output}' (FORMAT parquet)''', [files])
"""
SMALL_SHARDS = 5000


def shapes(data, folder):
    lines = page_lines(data, "simplewiki-*")
    yield "simplewiki as one shard", write_lines(folder / "one.jsonl.zst", lines)
    (folder / "small").mkdir()
    for number in range(SMALL_SHARDS):
        write_lines(folder / "small" / f"{number}.jsonl.gz", lines[number::SMALL_SHARDS])
    yield f"simplewiki as {SMALL_SHARDS:,} shards", folder / "small"
    pages = ({name: text.translate(CYRILLIC) for name, text in json.loads(line).items()} for line in lines)
    cyrillic = [json.dumps(page, ensure_ascii=False).encode() for page in pages]
    yield "simplewiki in Cyrillic letters", write_lines(folder / "cyrillic.jsonl.zst", cyrillic)
    archives = (data / "formats/crawl" / name for name in ("archive-2008.warc.gz", "dolma.warc.gz"))
    (folder / "raw.warc.gz").write_bytes(stored := b"".join(path.read_bytes() for path in archives) * 50)
    yield f"{len(stored) / 1e6:.0f} MB of gzipped raw WARC", folder / "raw.warc.gz"


def main():
    parser = arguments(__doc__)
    parser.add_argument("--all", action="store_true", help="also build the whole crawl and the awkward shapes")
    args = parser.parse_args()
    data = args.data
    with tempfile.TemporaryDirectory() as scratch:
        folder, wiki = Path(scratch), sorted(data.glob("crawl/simplewiki-*"))

        def build(*crawl):
            return monoseme("build", "--crawl", *crawl, "--output", folder / "build")

        tiny = write_lines(folder / "tiny.jsonl", page_lines(data, "news-bbc-*")[:100])
        build(tiny, "--queries", data / "queries")  # Compiles the kernels, if this is their first use.
        ours = min(build(*wiki) for _ in range(3))
        peer = min(timed([sys.executable, "-c", DUCKDB, folder / "grams.parquet", *wiki]) for _ in range(2))
        print_table(["The simplewiki shards", *COST], [("monoseme build", *ours.cells()), ("DuckDB", *peer.cells())])
        print(f"monoseme is {peer.wall / ours.wall:.1f} times as fast as DuckDB.\n")
        if not args.all:
            return

        tenth, queries = write_lines(folder / "tenth.jsonl.zst", page_lines(data, "*")[::10]), data / "queries"
        costs = {
            "100 pages": build(tiny),
            "a tenth of the crawl": build(tenth),
            "the whole crawl": build(data / "crawl"),
            "the whole crawl, the queries and the posts": build(
                data / "crawl", "--queries", queries, "--posts", data / "posts"
            ),
            **{name: build(path) for name, path in shapes(data, folder)},
        }
        print_table(["`build` of", *COST], [(name, *cost.cells()) for name, cost in costs.items()])


if __name__ == "__main__":
    main()
