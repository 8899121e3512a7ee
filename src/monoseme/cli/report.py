"""`monoseme report`"""

import argparse
import sys

from monoseme.cli.arguments import Writes
from monoseme.cli.files import STANDARD, writing
from monoseme.io.storage import kinds
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.labels import read_labels
from monoseme.report.page import ROWS, render
from monoseme.senses.audit.store import has_audit
from monoseme.tagging.evaluation import read_gold


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("build", metavar="DIR", help="the output of 'monoseme build'")
    parser.add_argument("--output", required=True, metavar="FILE", type=Writes(kinds.REPORT), help="the HTML page")
    parser.add_argument(
        "--labels",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="labelled keywords, by which to split the histograms",
    )
    parser.add_argument("--gold", metavar="FILE", help="labelled posts, on which to evaluate the lexicon")
    parser.add_argument("--audit", metavar="DIR", help="an audit, whose senses to show (default: one in DIR)")
    parser.add_argument(
        "--rows",
        type=int,
        default=ROWS,
        metavar="N",
        help="keywords whose metrics and reasons the table holds (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    build = Build.open(args.build)
    labels = read_labels(args.labels) if args.labels else None
    gold = read_gold(args.gold) if args.gold else ()
    audit = args.audit or (args.build if has_audit(args.build) else None)
    with writing(args.output) as file:
        file.write(render(build, labels, audit, gold, args.rows).encode(errors="replace"))
    if args.output != STANDARD:
        print(f"Wrote {args.output}", file=sys.stderr)
