"""What a build needs for each byte of text and each query, and that its memory does not follow its input.

By default it builds a fifth of the crawl, then adds real queries with simulated users and times. `--copies 3 10` also
builds so many varied copies of the whole crawl, and `--unique 163` so many megabytes of words that never come again.
"""

import gzip
import json
import string
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from harness import COST, arguments, print_table, timed, write_lines
from queries import simulate

from monoseme.lexicon.builds import Build
from monoseme.lexicon.stored import Lexicon

# The command, with a note of the bytes that it writes to scratch files: in all, and the most at one time.
MEASURED = """
import json, sys
from monoseme import cli
cli.use_system_allocator()
from monoseme.pipelines.launch.local import buffers, runner

files, report, init, stage = [], {"peak": 0}, buffers.ScratchFile.__init__, runner._Job._run_stage
buffers.ScratchFile.__init__ = lambda file, folder: (init(file, folder), files.append(file))[0]

def run_stage(job, *arguments):
    stage(job, *arguments)
    report["peak"] = max(report["peak"], sum(buffer.file.size for buffer in job._buffers.values()))
    report.update(all=sum(file.size for file in files), expected=runner.peak_disk(job.stages))

runner._Job._run_stage = run_stage
status = cli.main(sys.argv[2:])
json.dump(report, open(sys.argv[1], "w"))
sys.exit(status)
"""
IN_MEMORY = """
import sys, apache_beam as beam
from monoseme.pipelines.build import BuildConfig, build
with beam.Pipeline("FnApiRunner") as pipeline:
    build(pipeline, BuildConfig(sys.argv[1], tuple(sys.argv[2:])))
"""
CAPITALS = string.ascii_uppercase.encode()


def build(output, *flags):
    """The cost of a build, and its use of scratch space."""
    report = output.with_suffix(".json")
    cost = timed([sys.executable, "-c", MEASURED, report, "build", "--output", output, *flags])
    return cost, json.loads(report.read_text())


def varied_copies(data, copies, folder):
    """Each copy has its capitals moved along the alphabet, so that its pages, lines and names are all new."""
    folder.mkdir(exist_ok=True)
    for copy in range(copies):
        moved = bytes.maketrans(CAPITALS, CAPITALS[copy:] + CAPITALS[:copy])
        for shard in sorted(data.glob("crawl/*.zst")):
            if not (path := folder / f"{copy}-{shard.name}").exists():
                with pa.output_stream(path) as file:
                    file.write(pa.input_stream(shard).read().translate(moved))
            yield path


def unique_words(megabytes, path):
    """Pages of capitalised words that never come again, in runs just too short to be taken for menus."""
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, (megabytes * 10**6 // 1000, 12, 9, 9), np.uint8)
    letters[..., 0] -= ord("a") - ord("A")
    letters[..., -1] = ord(" ")
    letters[..., -1, -1] = ord(",")
    return write_lines(path, [b'{"text": "these are ' + page.tobytes() + b'"}' for page in letters])


def size_of(shards):
    return sum(len(pa.input_stream(shard).read()) for shard in shards)


def same_tables(one, other):
    features = [pa.concat_tables(Build.open(str(folder)).features()) for folder in (one, other)]
    return features[0] == features[1] and Lexicon.load(str(one)).version == Lexicon.load(str(other)).version


def rates(data, shards, queries, folder):
    lines = gzip.decompress((data / "queries/trec-2005.txt.gz").read_bytes()).decode(errors="replace").splitlines()
    simulate(log := folder / "log.csv", [line.partition(":")[2] or line for line in lines], queries)
    small = "--crawl", data / "crawl/news-bbc-00.jsonl.zst"
    build(folder / "small", *small, "--queries", data / "queries/excite-1997.log")  # Compiles the kernels.
    start, little = build(folder / "small", *small)
    crawl, used = build(folder / "crawl", "--crawl", *shards)
    logs, more = build(folder / "logs", *small, "--queries", log)
    stored, gigabytes = sum(path.stat().st_size for path in folder.glob("crawl/**/*.parquet")), size_of(shards) / 1e9
    per_text = [f"{(used[name] - little[name]) / 1e9 / gigabytes:.2f} GB" for name in ("all", "peak")]
    per_query = [f"{(more[name] - little[name]) / queries:.0f} MB" for name in ("all", "peak")]
    rows = [
        ("GB of text", f"{(crawl.cpu - start.cpu) / gigabytes:.0f}", *per_text, f"{stored / 1e9 / gigabytes:.2f} GB"),
        ("Million queries", f"{(logs.cpu - start.cpu) / queries * 1e6:.1f}", *per_query, ""),
    ]
    print(f"From {gigabytes * 1000:.0f} MB of text and {queries:,} queries:")
    print_table(["For each", "CPU s", "Written between stages", "Scratch space", "Output"], rows)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--shards", default="*-00.jsonl.zst", metavar="GLOB")
    parser.add_argument("--queries", type=int, default=3_000_000, metavar="N", help="0 leaves the rates out")
    parser.add_argument("--copies", type=int, nargs="*", default=[], metavar="N")
    parser.add_argument("--unique", type=int, metavar="MB")
    parser.add_argument("--compare", action="store_true", help="build the first of those in memory too: about 10 GB")
    parser.add_argument("--memory", default="2.5GB", metavar="SIZE")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, rows = Path(scratch), []
        if args.queries:
            rates(args.data, sorted(args.data.glob(f"crawl/{args.shards}")), args.queries, folder)
        crawls = {f"{n} varied copies": list(varied_copies(args.data, n, folder / "copies")) for n in args.copies}
        if args.unique:
            crawls["unique capitalised words"] = [unique_words(args.unique, folder / "unique.jsonl")]
        for name, shards in crawls.items():
            cost, used = build(folder / "bounded", "--crawl", *shards, "--memory", args.memory)
            sizes = (f"{size / 1e9:.2f}" for size in (size_of(shards), used["peak"], used["expected"]))
            rows.append((name, next(sizes), *cost.cells(), *sizes))
            if args.compare and len(rows) == 1:
                subprocess.run([sys.executable, "-c", IN_MEMORY, folder / "plain", *shards], check=True)
                print(
                    f"The tables of {name} equal those made in memory:",
                    same_tables(folder / "bounded", folder / "plain"),
                )
        if rows:
            print_table(["Crawl", "GB", *COST, "Scratch GB", "Expected GB"], rows)


if __name__ == "__main__":
    main()
