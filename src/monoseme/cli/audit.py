"""`monoseme audit`"""

import argparse
import sys
from typing import Any

from monoseme.cli.arguments import Writes
from monoseme.io.crawl import FORMATS, TEXT_UNITS
from monoseme.io.storage import kinds
from monoseme.senses.audit.auditing import LEAST_CONTEXTS, SIZE
from monoseme.senses.audit.describing import summarize

BEAM_FLAGS = True


def configure(parser: argparse.ArgumentParser) -> None:
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "required": True}
    parser.add_argument("--crawl", **files, metavar="GLOB", help="WARC, WET, JSON Lines, Parquet, MediaWiki or text")
    parser.add_argument("--keywords", **files, metavar="FILE", help="lists or tables of keywords, or lexicons")
    parser.add_argument(
        "--output",
        required=True,
        type=Writes(kinds.AUDIT),
        metavar="DIR",
        help="where the senses go; it may be a build's folder",
    )
    parser.add_argument(
        "--contexts",
        type=int,
        default=SIZE,
        metavar="N",
        help="documents to sample for a keyword (default: %(default)s)",
    )
    parser.add_argument(
        "--min-contexts",
        type=int,
        default=LEAST_CONTEXTS,
        metavar="N",
        help="give no share to a keyword in fewer documents (default: %(default)s)",
    )
    parser.add_argument("--text-unit", choices=TEXT_UNITS, help="what a document is in plain text (default: inferred)")
    parser.add_argument("--crawl-format", choices=FORMATS, help="what the crawl's files hold (default: inferred)")
    parser.add_argument("--word-vectors", metavar="FILE", help="word vectors to use in place of the English ones")


def run(args: argparse.Namespace) -> None:
    from monoseme.pipelines.audit import AuditConfig, audit
    from monoseme.pipelines.launch import launch, waits

    config = AuditConfig(
        output=args.output,
        crawl=tuple(args.crawl),
        keywords=tuple(args.keywords),
        contexts=args.contexts,
        min_contexts=args.min_contexts,
        text_unit=args.text_unit,
        word_vectors=args.word_vectors,
        crawl_format=args.crawl_format,
    )
    publication = config.publication()
    with publication.discarded_on_failure():
        launch(lambda pipeline: audit(pipeline, config, publication), args.beam_flags, paths=config.paths)
    if waits(args.beam_flags):
        print(summarize(config.output), file=sys.stderr)
