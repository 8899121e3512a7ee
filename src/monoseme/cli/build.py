"""`monoseme build`"""

import argparse
import sys
from typing import Any

from monoseme.cli.policy_options import add_policy_options, policy
from monoseme.cli.query_options import add_query_options, query_options
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.crawl import TEXT_UNITS
from monoseme.lexicon.builds import Build
from monoseme.lexicon.counting.counter import MIN_DOCS

BEAM_FLAGS = True


def configure(parser: argparse.ArgumentParser) -> None:
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "GLOB"}
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--crawl", **files, help="WARC, WET, JSON Lines, Parquet, MediaWiki or text files")
    source.add_argument("--counts", metavar="DIR", help="an earlier build, whose crawl counts are used again")
    parser.add_argument("--queries", **files, help="search logs, or lists of queries")
    parser.add_argument("--posts", **files, help="unlabelled posts like those you will tag, each with a 'text'")
    parser.add_argument("--output", required=True, metavar="DIR", help="where features, lexicon and manifest go")
    parser.add_argument(
        "--min-docs", type=int, metavar="N", help=f"fewest documents that must have a keyword (default: {MIN_DOCS})"
    )
    parser.add_argument("--text-unit", choices=TEXT_UNITS, help="what a document is in plain text (default: inferred)")
    add_policy_options(parser)
    add_query_options(parser)


def run(args: argparse.Namespace) -> None:
    from monoseme.pipelines.build import BuildConfig, build
    from monoseme.pipelines.launch import launch, waits
    from monoseme.transforms.crawl import ReadCrawl

    if args.min_docs is not None and (args.min_docs < 1 or args.counts):
        raise InputError("--min-docs takes a number from 1 up, and goes with --crawl")
    config = BuildConfig(
        output=args.output,
        crawl=tuple(args.crawl),
        counts=args.counts,
        queries=tuple(args.queries),
        posts=tuple(args.posts),
        text_unit=args.text_unit,
        min_docs=args.min_docs or MIN_DOCS,
        query_options=query_options(args),
        policy=policy(args),
    )
    processes = bool(config.crawl) and ReadCrawl(config.crawl, config.text_unit).holds_gil
    staging = storage.staging_folder(config.output)
    try:
        launch(
            lambda pipeline: build(pipeline, config, staging), args.beam_flags, paths=config.paths, processes=processes
        )
    except InputError:  # The job is over, or never began. After an interrupt, a cluster may still be writing there.
        storage.remove(staging)
        raise
    if waits(args.beam_flags):
        print(Build.open(args.output).summary(), file=sys.stderr)
