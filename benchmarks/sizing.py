"""What a build costs for each byte of text and each query, which docs/sizing.md scales up.

It builds part of the crawl, then adds real queries with simulated users and times to the stored counts.
"""

import gzip
import resource
import tempfile
import time
from collections import Counter

import pyarrow.compute as pc
from harness import arguments
from queries import simulate

from monoseme import cli
from monoseme.io import storage
from monoseme.io.crawl import plan, read_documents
from monoseme.transforms import features, shuffle

# A column that only this shuffle's tables have.
SHUFFLES = {"page": "pages", "owner": "lines", "pages": "names", "counts": "counts", "home": "queries"}
SHUFFLED = Counter()


def counted(pack):
    def pack_and_count(table):
        blob = pack(table)
        SHUFFLED[next((name for column, name in SHUFFLES.items() if column in table.column_names), "join")] += len(blob)
        return blob

    return pack_and_count


def build(*args):
    """CPU seconds, and bytes by shuffle."""
    SHUFFLED.clear()
    start = time.process_time()
    assert cli.main(["build", *map(str, args)]) == 0
    return time.process_time() - start, SHUFFLED.copy()


def main():
    parser = arguments(__doc__)
    parser.add_argument("--shards", default="*-00.jsonl.zst", metavar="GLOB")
    parser.add_argument("--queries", type=int, default=3_000_000, metavar="N")
    args = parser.parse_args()
    shuffle.pack = features.pack = counted(shuffle.pack)
    crawl = f"{args.data}/crawl/{args.shards}"
    tables = (table for piece in plan([crawl]) for table in read_documents(piece, Counter()))
    gigabytes = sum(pc.sum(pc.binary_length(table["text"])).as_py() for table in tables) / 1e9
    lines = gzip.decompress((args.data / "queries/trec-2005.txt.gz").read_bytes()).decode(errors="replace").splitlines()

    with tempfile.TemporaryDirectory() as out:
        simulate(log := f"{out}/log.csv", [line.partition(":")[2] or line for line in lines], args.queries)
        small = [
            "--crawl",
            args.data / "crawl/news-bbc-00.jsonl.zst",
            "--queries",
            args.data / "queries/excite-1997.log",
        ]
        build(*small, "--output", f"{out}/warm")
        seconds, shuffled = build("--crawl", crawl, "--output", f"{out}/crawl")
        stored = sum(file.size for file in storage.find(f"{out}/crawl/features"))
        print(f"| For each GB of text ({gigabytes:.3f} GB read) | |\n| --- | ---: |")
        print(f"| CPU seconds | {seconds / gigabytes:.0f} |")
        for name, size in [*shuffled.items(), ("all", shuffled.total())]:
            print(f"| GB shuffled: {name} | {size / 1e9 / gigabytes:.2f} |")
        print(f"| GB of features | {stored / 1e9 / gigabytes:.2f} |")

        before, base = build("--counts", f"{out}/crawl", "--output", f"{out}/again")
        seconds, shuffled = build("--counts", f"{out}/crawl", "--queries", log, "--output", f"{out}/both")
        millions = args.queries / 1e6
        print(f"\n| For each million queries ({millions:g} million read) | |\n| --- | ---: |")
        print(f"| CPU seconds | {(seconds - before) / millions:.2f} |")
        print(f"| MB shuffled | {(shuffled.total() - base.total()) / 1e6 / millions:.0f} |")
    print(f"\nMost memory, with every shuffle held in it: {resource.getrusage(0).ru_maxrss / 1e6:.1f} GB.")


if __name__ == "__main__":
    main()
