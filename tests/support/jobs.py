"""Small inputs for whole jobs, and their outputs in a form that can be compared across runners."""

import gzip
import json
import random
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from monoseme.io import storage
from support.streams import make_posts

ROOT = Path(__file__).parents[2]
NAMES = [
    "Microsoft",
    "Justin Bieber",
    "Bank of America",
    "Nokia",
    "Apple",
    *(f"Port Var{letter}" for letter in "aeiou"),
]
_WORDS = "the a of with bought sold apple pie phone song tour shares fell rose after before today market".split()  # noqa: SIM905


def write_inputs(folder):
    """Write `crawl/`, `queries.csv`, `keywords.txt` and `posts.jsonl`."""
    rng = random.Random(0)

    def sentence():
        return f"We {' '.join(rng.choices(_WORDS, k=4))} {rng.choice(NAMES)} {' '.join(rng.choices(_WORDS, k=5))}."

    (folder / "crawl").mkdir(parents=True)
    for shard in range(3):
        pages = [{"url": f"http://example.com/{shard}/{n}", "text": f"{sentence()} {sentence()}"} for n in range(150)]
        lines = "\n".join(map(json.dumps, pages))
        (folder / f"crawl/part-{shard}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    rows = [f"u{n // 2},{1_700_000_000 + n},{rng.choice(NAMES).lower()} {rng.choice(['', 'news'])}" for n in range(400)]
    (folder / "queries.csv").write_text("\n".join(["user,time,query", *rows]))
    (folder / "keywords.txt").write_text("\n".join(NAMES[:5]).lower())
    (folder / "posts.jsonl").write_bytes(b"\n".join(make_posts(200)))
    return folder


def command(job, inputs, output):
    """The arguments that run a job on the files of `write_inputs`."""
    crawl = ["--crawl", f"{inputs}/crawl/*.jsonl.gz"]
    posts = ["--input", f"{inputs}/posts.jsonl", "--lexicon", f"{inputs}/keywords.txt"]
    return {
        "build": ["build", *crawl, "--queries", f"{inputs}/queries.csv", "--output", str(output)],
        "audit": ["audit", *crawl, "--keywords", f"{inputs}/keywords.txt", "--output", str(output)],
        "stream": ["stream", *posts, "--output", f"{output}/tagged", "--dead-letter", f"{output}/dead"],
    }[job]


def outputs(folder):
    """What a job wrote: tables by name, sorted records, and manifests without their paths and run names."""
    found = {}
    for file in storage.expand([str(folder)]):
        name, data = (
            re.sub(r"(-[0-9a-f]{8}){2}", "", file.path.removeprefix(f"{folder}/")),
            storage.read_bytes(file.path),
        )
        if name.endswith(".parquet"):
            found[name] = pq.read_table(pa.BufferReader(data))
        elif name.endswith(".jsonl"):
            found[Path(name).parent.name] = sorted([*found.get(Path(name).parent.name, []), *data.splitlines()])
        else:
            found[name] = {
                key: value for key, value in json.loads(data).items() if key not in ("options", "inputs", "run")
            }
    return found
