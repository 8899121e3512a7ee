"""Make the shipped lexicon again and, with --train, the shipped models first.

docs/data.md says what the data folder holds, and where each part comes from.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.lexicon import builds as store
from monoseme.lexicon.classifiers.model import SHIPPED as MODELS
from monoseme.lexicon.stored import ENTITIES_FILE_NAME, SHIPPED

LABELS = Path(__file__).with_name("model-labelled-keywords.tsv")
CRAWL = ("crawl/*", "recent/crawl/*")
SOURCES = {  # recent/posts/bluesky-firehose is left out, since it holds the posts that the lexicon is measured on.
    "--queries": ("queries/*", "recent/queries/*"),
    "--posts": ("posts/*", "recent/posts/bluesky-n*", "recent/posts/hackernews-*"),
    "--entities": ("entities/*",),
}
EXPLAINED = 25_000  # The package keeps the features of so many keywords, for `explain`:
INTEREST = {"named_docs": 1, "post_named": 3, "docs": 0.05}  # those that rank first by this sum.


class Sample(NamedTuple):
    """Every nth line of some shards of the crawl, built with some of the `SOURCES`."""

    shards: str
    step: int
    sources: tuple[str, ...]


# Smaller and narrower builds teach the model to carry over.
SAMPLES = {
    "eighth": Sample("*", 8, tuple(SOURCES)),
    "news": Sample("news-*", 2, ("--queries",)),
    "two-hundredth": Sample("*", 200, ("--queries", "--entities")),
}


def monoseme(*args: object) -> None:
    subprocess.run([sys.executable, "-m", "monoseme", *map(str, args)], check=True)


def files(data: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(data.glob(pattern))]


def build(data: Path, crawl: list[Path], output: Path, sources: tuple[str, ...] = tuple(SOURCES)) -> Path:
    flags = [part for flag in sources for part in (flag, *files(data, SOURCES[flag]))]
    monoseme("build", "--crawl", *crawl, *flags, "--output", output)
    return output


def sample(data: Path, shards: str, step: int, output: Path) -> Path:
    with pa.output_stream(output) as lines:
        for shard in files(data, CRAWL):
            if shard.match(shards):
                lines.write(b"".join(pa.input_stream(shard).read().splitlines(keepends=True)[::step]))
    return output


def training_builds(data: Path, work: Path) -> list[Path]:
    """The whole build and the `SAMPLES`. Those that `work` has already are used again."""
    if not (work / "whole").exists():
        build(data, files(data, CRAWL), work / "whole")
    for name, (shards, step, sources) in SAMPLES.items():
        if not (work / name).exists():
            build(data, [sample(data, shards, step, work / f"{name}.jsonl")], work / name, sources)
    return [work / name for name in ("whole", *SAMPLES)]


def train(data: Path, work: Path) -> None:
    builds, gold, audit = training_builds(data, work), data / "gold" / "keywords.tsv", work / "audit"
    if not audit.exists():
        monoseme("audit", "--crawl", work / "eighth.jsonl", "--keywords", gold, "--output", audit)
    monoseme("train", *builds, "--labels", LABELS, gold, "--audit", audit, "--output", MODELS / "learned.json")
    monoseme("train", builds[0], "--classifier", "svm", "--labels", gold, "--output", MODELS / "svm.json")


def ship(data: Path, whole: store.Build) -> None:
    for name in (store.LEXICON, ENTITIES_FILE_NAME):
        if Path(whole.folder, name).exists():
            shutil.copyfile(Path(whole.folder, name), Path(SHIPPED, name))
    features = pa.concat_tables(map(commonest, whole.features()))
    store.write_features(commonest(features).sort_by("keyword"), SHIPPED, 0)
    manifest = {name: value for name, value in whole.manifest.items() if name not in ("run", "outputs")}
    manifest["options"] = {**manifest["options"], "output": "english"}
    Path(SHIPPED, store.MANIFEST).write_text(json.dumps(manifest, indent=2).replace(f"{data}/", "") + "\n")


def commonest(features: pa.Table) -> pa.Table:
    features = features.sort_by("keyword")
    interest = sum(weight * features[name].to_numpy() for name, weight in INTEREST.items())
    return features.take(np.argsort(-interest, kind="stable")[:EXPLAINED])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--train", action="store_true", help="needs the 'train' extra")
    parser.add_argument("--work", type=Path, help="keep the builds here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data, work = args.data.resolve(), args.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        if args.train:
            train(data, work)
        ship(data, store.Build.open(str(build(data, files(data, CRAWL), work / "whole"))))


if __name__ == "__main__":
    main()
