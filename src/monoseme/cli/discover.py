"""`monoseme discover`"""

import argparse
import json
import sys
from collections import Counter

import pyarrow.parquet as pq

from monoseme.cli import lexicon_options, post_options
from monoseme.cli.arguments import Writes
from monoseme.io import storage
from monoseme.tagging.discovery import Discovery
from monoseme.tagging.discovery.finds import KIND

BEAM_FLAGS = True
SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input", nargs="+", action="extend", required=True, metavar="POSTS", help="files, folders or globs of posts"
    )
    parser.add_argument(
        "--output", required=True, type=Writes(KIND), metavar="FILE", help="the layer of new names, a .parquet file"
    )
    lexicon_options.configure(parser)
    parser.add_argument(
        "--min-voices",
        type=int,
        default=Discovery.min_voices,
        metavar="N",
        help="posts that must use a name, counting near copies and one author's posts once (default: %(default)s)",
    )
    parser.add_argument(
        "--min-score",
        type=float,
        default=Discovery.min_score,
        metavar="S",
        help="how likely a name must be to be unambiguous (default: %(default)s)",
    )
    post_options.configure_reading(parser)


def run(args: argparse.Namespace) -> None:
    from monoseme.pipelines.discover import DiscoverConfig, discover
    from monoseme.pipelines.launch import launch, waits

    discovery = Discovery(args.lexicon, args.allow, args.block, args.min_voices, args.min_score)
    config = DiscoverConfig(args.input, args.output, discovery, post_options.reader(args))
    launch(lambda pipeline: discover(pipeline, config), args.beam_flags, paths=config.paths)
    if waits(args.beam_flags):
        print(*_summary(args.output), sep="\n", file=sys.stderr)


def _summary(path: str) -> list[str]:
    with storage.open_file(path) as file:
        layer = pq.ParquetFile(file).read()
    counts = Counter(json.loads(layer.schema.metadata[b"counters"]))
    kinds = ("posts.skipped.", "posts.dead.")
    dropped = [f"{count:,} as {name.rpartition('.')[2]}" for name, count in counts.items() if name.startswith(kinds)]
    lines = [f"Read {counts['posts.read']:,} posts" + (f", and dropped {', '.join(dropped)}." if dropped else ".")]
    if not counts["posts.with_author"]:
        lines.append("No post has an author (see --author-field), so only copies and templates were counted once.")
    names = list(dict.fromkeys(layer.sort_by([("docs", "descending")])["entity"].to_pylist())) if layer else []
    lines.append(f"Wrote {len(names):,} new names, in {len(layer):,} spellings, to {path}")
    return [*lines, f"The most used: {', '.join(names[:SHOWN])}"] if names else lines
