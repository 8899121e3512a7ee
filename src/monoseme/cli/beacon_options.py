"""The options of `tag` and `stream` for beacons."""

import argparse

from monoseme.core.errors import InputError
from monoseme.tagging.records import Enricher


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("beacons")
    group.add_argument(
        "--audit", metavar="DIR", help="add the senses of this audit's ambiguous words, where a tag settles them"
    )
    group.add_argument(
        "--min-confidence", type=float, metavar="C", help="stay silent about senses that are less sure (default: 0.5)"
    )


def enricher(args: argparse.Namespace) -> Enricher | None:
    if not args.audit:
        if args.min_confidence is not None:
            raise InputError("--min-confidence needs --audit")
        return None
    from monoseme.tagging.beacons import MIN_CONFIDENCE, Beacons

    return Beacons(args.audit, MIN_CONFIDENCE if args.min_confidence is None else args.min_confidence).enrich
