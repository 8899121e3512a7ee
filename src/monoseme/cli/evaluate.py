"""`monoseme evaluate`"""

import argparse
import json

from monoseme.core.errors import InputError
from monoseme.core.rates import Confusion
from monoseme.tagging.evaluation import Outcome, confusion, evaluate, read_gold
from monoseme.tagging.tagger import Tagger


def configure(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("gold", nargs="?", metavar="GOLD", help="labelled posts, each with text, yes and maybe")
    source.add_argument(
        "--counts", nargs=4, type=int, metavar=("TP", "FP", "FN", "TN"), help="work out the rates of these counts"
    )
    parser.add_argument("--lexicon", metavar="PATH", help="default: the shipped English lexicon")
    parser.add_argument("--min-score", type=float, metavar="P", help="leave out keywords that score less")
    parser.add_argument("--errors", type=int, default=10, metavar="N", help="errors of each kind to list (default: 10)")
    parser.add_argument("--json", action="store_true", help="print JSON, with every error")


def run(args: argparse.Namespace) -> None:
    if args.counts and min(args.counts) < 0:
        raise InputError("--counts cannot be negative")
    outcomes = [] if args.counts else evaluate(Tagger.load(args.lexicon, args.min_score), read_gold(args.gold))
    counts = Confusion(*args.counts) if args.counts else confusion(outcomes)
    errors = [_error(outcome) for outcome in outcomes if outcome.verdict in ("fp", "fn")]
    if args.json:
        values = {name: round(rate.value, 4) for name, rate in counts.rates().items()}
        intervals = {name: [round(rate.low, 4), round(rate.high, 4)] for name, rate in counts.rates().items()}
        print(json.dumps({**counts._asdict(), **values, "intervals": intervals, "errors": errors}))
        return
    print(f"{sum(counts):,} posts:", ", ".join(f"{name.upper()} {count:,}" for name, count in counts._asdict().items()))
    print(f"\n{'':19} 95% interval")
    for name, rate in counts.rates().items():
        print(f"{name.capitalize():<12} {rate.value:.4f} {rate.low:.4f} to {rate.high:.4f}")
    for verdict, heading in (("fp", "Wrong tags"), ("fn", "Missed keywords")):
        found = [error for error in errors if error["verdict"] == verdict]
        if shown := found[: max(args.errors, 0)]:
            print(f"\n{heading}, in {len(shown)} of {len(found)} posts:")
            for error in shown:
                print(f"  {error['keywords']!r} in {error['text']!r}")


def _error(outcome: Outcome) -> dict[str, object]:
    post = outcome.post
    return {"id": post.id, "verdict": outcome.verdict, "keywords": outcome.wrong or post.yes, "text": post.text}
