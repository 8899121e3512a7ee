"""`monoseme build`"""

import argparse
import sys
from dataclasses import replace
from typing import Any

from monoseme.cli import post_options
from monoseme.cli.arguments import Writes, given
from monoseme.cli.policy_options import add_policy_options, policy
from monoseme.cli.query_options import add_query_options, query_options
from monoseme.cli.startup import skip_unused_imports
from monoseme.core.errors import InputError
from monoseme.io.crawl import FORMATS, TEXT_UNITS
from monoseme.io.posts.files import PostFiles
from monoseme.io.posts.parser import PostParser
from monoseme.io.queries.options import QueryOptions
from monoseme.io.storage import kinds
from monoseme.lexicon.builds import Build
from monoseme.lexicon.counting.counter import MIN_DOCS

BEAM_FLAGS = True


def configure(parser: argparse.ArgumentParser) -> None:
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "GLOB"}
    parser.add_argument("--crawl", **files, help="WARC, WET, JSON Lines, Parquet, MediaWiki or text files")
    parser.add_argument(
        "--counts", metavar="DIR", help="an earlier build to add to; its counts, evidence and options are kept"
    )
    parser.add_argument("--queries", **files, help="search logs, or lists of queries")
    parser.add_argument(
        "--posts", **files, help="unlabelled posts like those you will tag, in any form that 'tag' reads"
    )
    parser.add_argument("--entities", **files, help="tables of known things, with their names, aliases and types")
    parser.add_argument(
        "--output", required=True, metavar="DIR", type=Writes(kinds.BUILD), help="where features and lexicon go"
    )
    parser.add_argument(
        "--min-docs", type=int, metavar="N", help=f"fewest documents that must have a keyword (default: {MIN_DOCS})"
    )
    parser.add_argument("--text-unit", choices=TEXT_UNITS, help="what a document is in plain text (default: inferred)")
    parser.add_argument("--crawl-format", choices=FORMATS, help="what the crawl's files hold (default: inferred)")
    add_policy_options(parser)
    add_query_options(parser)
    post_options.configure_reading(parser, dates=False)


def run(args: argparse.Namespace) -> None:
    skip_unused_imports("build", args.beam_flags)
    from monoseme.pipelines.build import build
    from monoseme.pipelines.build_config import BuildConfig, inherited_policy, inherited_query_options
    from monoseme.pipelines.launch import launch, waits

    earlier, logs = Build.open(args.counts) if args.counts else None, query_options(args)
    posts = post_options.reader(args)
    if not args.queries and (
        logs != QueryOptions(day_first=logs.day_first if args.posts else None) or given(args, "session_gap")
    ):
        raise InputError("the options for query logs go with --queries")
    if not args.posts and posts != PostFiles(parser=PostParser(day_first=args.day_first)):
        raise InputError("the options for posts go with --posts")
    if not given(args, "session_gap"):
        logs = replace(logs, session_gap=inherited_query_options(earlier).session_gap)
    config = BuildConfig(
        output=args.output,
        crawl=tuple(args.crawl),
        counts=args.counts,
        queries=tuple(args.queries),
        posts=tuple(args.posts),
        entities=tuple(args.entities),
        text_unit=args.text_unit,
        crawl_format=args.crawl_format,
        min_docs=args.min_docs,
        query_options=logs,
        post_reader=posts,
        policy=policy(args, inherited_policy(earlier)),
    )
    publication = config.publication()
    with publication.discarded_on_failure():
        launch(lambda pipeline: build(pipeline, config, publication), args.beam_flags, paths=config.paths)
    if waits(args.beam_flags):
        print(Build.open(args.output).summary(), file=sys.stderr)
