"""`monoseme audit`"""

import argparse
import os
import sys
from collections import Counter
from typing import Any

from monoseme.cli.arguments import Writes
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.crawl import TEXT_UNITS
from monoseme.io.storage import kinds
from monoseme.lexicon.audit_keywords import read_subjects
from monoseme.senses import word_vectors
from monoseme.senses.audit.auditing import LEAST_CONTEXTS, SIZE
from monoseme.senses.audit.describing import summarize

BEAM_FLAGS = True
PROCESS_CONTEXTS = 300_000  # Finding senses holds the GIL. With this much of it, processes repay their start.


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
        metavar="N",
        help=f"give no share to a keyword in fewer documents (default: {LEAST_CONTEXTS})",
    )
    parser.add_argument("--text-unit", choices=TEXT_UNITS, help="what a document is in plain text (default: inferred)")
    parser.add_argument("--word-vectors", metavar="FILE", help="word vectors to use in place of the English ones")


def run(args: argparse.Namespace) -> None:
    from monoseme.pipelines.audit import AuditConfig, audit
    from monoseme.pipelines.launch import launch, waits
    from monoseme.transforms.crawl import ReadCrawl

    least = LEAST_CONTEXTS if args.min_contexts is None else args.min_contexts
    if not 1 <= least <= args.contexts:
        raise InputError(f"--min-contexts ({least}) must be from 1 to --contexts ({args.contexts})")
    if (vectors := args.word_vectors) and not storage.is_remote(vectors):
        vectors = os.path.abspath(vectors)  # Beacons read the same file later, from any folder.
    word_vectors.load(vectors)  # A bad file must fail before the pass over the crawl.
    config = AuditConfig(
        output=args.output,
        crawl=tuple(args.crawl),
        keywords=tuple(args.keywords),
        contexts=args.contexts,
        min_contexts=least,
        text_unit=args.text_unit,
        word_vectors=vectors,
    )
    paths = [*config.crawl, config.output, *filter(None, [config.word_vectors])]
    many = len(read_subjects(config.keywords, Counter())) * config.contexts >= PROCESS_CONTEXTS
    processes = many or ReadCrawl(config.crawl, config.text_unit).holds_gil
    launch(lambda pipeline: audit(pipeline, config), args.beam_flags, paths=paths, processes=processes)
    if waits(args.beam_flags):
        print(summarize(config.output), file=sys.stderr)
