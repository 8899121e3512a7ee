"""`monoseme conflate`: make a set of contexts with known senses by giving several names one alias."""

import argparse
import random
import sys
from collections import Counter

import orjson

from monoseme.cli.arguments import Writes
from monoseme.cli.files import STANDARD, writing
from monoseme.core.errors import InputError
from monoseme.io.contexts import describe
from monoseme.io.crawl import TEXT_UNITS
from monoseme.io.storage import kinds
from monoseme.senses.conflation import ALIAS, SCOPE, SIZE, disguise, draw_contexts

DROPPED = "documents.dropped."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--names", nargs="+", action="extend", required=True, metavar="NAME", help="each becomes one sense"
    )
    parser.add_argument(
        "--crawl", nargs="+", action="extend", required=True, metavar="GLOB", help="the corpus, as for `build`"
    )
    parser.add_argument(
        "--output",
        type=Writes(kinds.CONTEXTS),
        default=STANDARD,
        metavar="FILE",
        help="JSON Lines (default: standard output)",
    )
    parser.add_argument("--alias", default=ALIAS, help="what stands in for the names (default: %(default)s)")
    parser.add_argument(
        "--size", type=int, default=SIZE, metavar="N", help="most contexts of a name (default: %(default)s)"
    )
    parser.add_argument(
        "--scope", type=int, default=SCOPE, metavar="N", help="words on either side (default: %(default)s)"
    )
    parser.add_argument("--text-unit", choices=TEXT_UNITS, help="what a document is in plain text (default: inferred)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same set")


def run(args: argparse.Namespace) -> None:
    if not args.alias.strip():
        raise InputError("--alias must not be blank")
    counters: Counter[str] = Counter()
    drawn = draw_contexts(args.crawl, args.names, args.size, args.scope, args.seed, args.text_unit, counters)
    if absent := [name for name, contexts in drawn.items() if not contexts]:
        raise InputError(f"none of the {counters['documents.kept']:,} documents holds {absent[0]!r}")

    rows = [(disguise(context, args.names, args.alias), name) for name in drawn for context in drawn[name]]
    random.Random(args.seed).shuffle(rows)
    with writing(args.output) as output:
        for number, (context, name) in enumerate(rows):
            output.write(orjson.dumps({"id": str(number), **context._asdict(), "label": name}) + b"\n")
    counts = ", ".join(f"{len(contexts):,} of {name}" for name, contexts in drawn.items())
    dropped = Counter({name.removeprefix(DROPPED): n for name, n in counters.items() if name.startswith(DROPPED) and n})
    aside = f"; set aside {describe(dropped)}" if dropped else ""
    print(f"monoseme: contexts from {counters['documents.kept']:,} documents: {counts}{aside}", file=sys.stderr)
