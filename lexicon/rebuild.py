"""Make the shipped lexicon again and, with --train, the shipped models first.

The data folder holds crawl/*.jsonl.zst, queries/*, posts/tweets.jsonl.gz and gold/keywords.tsv. docs/precision.md
names their sources.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

from monoseme.lexicon import builds as store
from monoseme.lexicon.classifiers.model import SHIPPED as MODELS
from monoseme.lexicon.stored import SHIPPED, Lexicon

LABELS = Path(__file__).with_name("model-labelled-keywords.tsv")
EXPLAINED = 30_000  # The package keeps the features of so many keywords, for `explain`:
INTEREST = {"named_docs": 1, "post_named": 3, "docs": 0.05}  # those that rank first by this sum.
# Smaller and narrower crawls teach the model to carry over. Each takes every nth line of some shards.
SAMPLES = {"eighth": ("*", 8), "two-hundredth": ("*", 200), "news": ("news-*", 2), "wiki": ("simplewiki-*", 1)}


def monoseme(*args: object) -> None:
    subprocess.run([sys.executable, "-m", "monoseme", *map(str, args)], check=True)


def build(data: Path, crawl: Path, output: Path, posts: bool = True) -> Path:
    extra = ["--posts", data / "posts" / "tweets.jsonl.gz"] if posts else []
    monoseme("build", "--crawl", crawl, "--queries", data / "queries", *extra, "--output", output)
    return output


def sample(shards: list[Path], step: int, output: Path, first: int = 0) -> Path:
    with pa.output_stream(output) as lines:
        for shard in sorted(shards):
            lines.write(b"".join(pa.input_stream(shard).read().splitlines(keepends=True)[first::step]))
    return output


def train(data: Path, full: Path, work: Path) -> None:
    builds, gold = [full], data / "gold" / "keywords.tsv"
    for name, (pattern, step) in SAMPLES.items():
        crawl = sample([*(data / "crawl").glob(pattern)], step, work / f"{name}.jsonl")
        builds.append(build(data, crawl, work / name, posts=name == "eighth"))
    monoseme("audit", "--crawl", data / "crawl", "--keywords", gold, "--output", work / "audit")
    monoseme("train", *builds, "--labels", LABELS, gold, "--audit", work / "audit", "--output", MODELS / "learned.json")
    monoseme("train", full, "--classifier", "svm", "--labels", gold, "--output", MODELS / "svm.json")


def ship(data: Path, full: store.Build) -> None:
    monoseme("classify", full.folder, "--output", Path(SHIPPED, store.LEXICON))
    features = pa.concat_tables(full.features())
    interest = sum(weight * features[name].to_numpy() for name, weight in INTEREST.items())
    commonest = features.take(np.argsort(-interest, kind="stable")[:EXPLAINED]).sort_by("keyword")
    store.write_features(commonest, SHIPPED, 0)
    accepted = Lexicon.load(SHIPPED).table["unambiguous"].combine_chunks().true_count
    manifest = {**full.manifest, "unambiguous": accepted, "options": {**full.manifest["options"], "output": "english"}}
    Path(SHIPPED, store.MANIFEST).write_text(json.dumps(manifest, indent=2).replace(f"{data}/", "") + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--train", action="store_true", help="needs the 'train' extra")
    parser.add_argument("--work", type=Path, help="keep the builds here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data, work = args.data.resolve(), args.work or Path(scratch)
        full = build(data, data / "crawl", work / "full")
        if args.train:
            train(data, full, work)
        ship(data, store.Build.open(str(full)))


if __name__ == "__main__":
    main()
