"""`monoseme evaluate`"""

import argparse
import json

from monoseme.cli import lexicon_options, post_options
from monoseme.core.errors import InputError
from monoseme.core.rates import Confusion
from monoseme.tagging.evaluation import LABELS, Score, read_gold_posts, score
from monoseme.tagging.tagger import Tagger

ERRORS_SHOWN = 10
_NEEDS_GOLD = ("lexicon", "allow", "block", "watch", "min_score", "redirects", "errors")


def configure(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "gold",
        nargs="?",
        metavar="GOLD",
        help="posts labelled with keywords (yes, maybe), with links (mentions) or for a watchlist (name, about_it)",
    )
    source.add_argument(
        "--counts", nargs=4, type=int, metavar=("TP", "FP", "FN", "TN"), help="work out the rates of these counts"
    )
    lexicon_options.configure(parser)
    parser.add_argument("--min-score", type=float, metavar="P", help="leave out keywords that score less")
    parser.add_argument("--watch", action="append", default=[], metavar="FILE", help="a table of things to follow")
    parser.add_argument(
        "--redirects", metavar="FILE", help="a table of names and their aliases, for old titles in gold links"
    )
    parser.add_argument(
        "--errors", type=int, metavar="N", help=f"errors of each kind to list (default: {ERRORS_SHOWN})"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with every error")
    post_options.configure_reading(parser)


def run(args: argparse.Namespace) -> None:
    if args.counts:
        if min(args.counts) < 0:
            raise InputError("--counts cannot be negative")
        if idle := [name for name in _NEEDS_GOLD if getattr(args, name) not in (None, [])]:
            raise InputError(f"--{idle[0].replace('_', '-')} needs labelled posts, not --counts")
        result = Score.of(Confusion(*args.counts), [])
    else:
        args.keep = LABELS
        posts = read_gold_posts(args.gold, post_options.reader(args))
        tagger = Tagger.load(args.lexicon, args.min_score, allow=args.allow, block=args.block, watch=args.watch)
        result = score(tagger, posts, args.redirects)
    if args.json:
        values = {name: round(rate.value, 4) for name, rate in result.rates.items()}
        intervals = {name: [round(rate.low, 4), round(rate.high, 4)] for name, rate in result.rates.items()}
        print(json.dumps({**result.counts, **values, "intervals": intervals, "errors": result.errors}))
    else:
        _show(result, ERRORS_SHOWN if args.errors is None else max(args.errors, 0))


def _show(result: Score, most: int) -> None:
    print(f"{result.posts:,} posts:", ", ".join(f"{name.upper()} {count:,}" for name, count in result.counts.items()))
    print(f"\n{'':19} 95% interval")
    for name, rate in result.rates.items():
        print(f"{name.capitalize().replace('_', ' '):<12} {rate.value:.4f} {rate.low:.4f} to {rate.high:.4f}")
    for verdict, heading in (("fp", "Wrong tags"), ("fn", f"Missed {result.noun}")):
        found = [error for error in result.errors if error["verdict"] == verdict]
        if shown := found[:most]:
            print(f"\n{heading}, in {len(shown)} of {len(found)} posts:")
            for error in shown:
                print(f"  {error[result.noun]!r} in {error['text']!r}")
