"""`monoseme label`"""

import argparse
import os
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import compress, islice

from monoseme.cli.arguments import Writes
from monoseme.core.errors import InputError
from monoseme.io.crawl import TEXT_UNITS
from monoseme.io.keyword_lists import read_keywords
from monoseme.io.storage import kinds
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.catalogue import load_trained
from monoseme.lexicon.classifiers.learned import Learned
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.classifiers.verdicts import Classifier
from monoseme.lexicon.labelling.choosing import doubtful, drawn
from monoseme.lexicon.labelling.dialogue import Screen, rate
from monoseme.lexicon.labelling.sheet import Sheet
from monoseme.lexicon.stored import Lexicon
from monoseme.senses.audit.sampling import check_size, sample_contexts
from monoseme.senses.audit.store import has_audit, read_audit
from monoseme.text.tokenizer import keyword_keys, listed

DOCUMENTS, COUNT = 16, 100
SPARES = 10  # Candidates for each place, since the crawl given may be a part of the build's.
_NAMES_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("build", metavar="DIR", help="the output of 'monoseme build'")
    parser.add_argument(
        "--crawl", nargs="+", action="extend", metavar="GLOB", help="the documents to sample (default: the build's)"
    )
    parser.add_argument(
        "--output",
        required=True,
        metavar="FILE",
        type=Writes(kinds.LABELS),
        help="a .tsv or .csv file, added to if it is there",
    )
    parser.add_argument("--keywords", metavar="FILE", help="rate these, one a line (default: a draw from the build)")
    parser.add_argument(
        "--classifier", metavar="MODEL", help="draw the names that this model doubts most (default: the build's)"
    )
    parser.add_argument("--audit", metavar="DIR", help="put an audit's doubtful keywords first (default: one in DIR)")
    parser.add_argument(
        "--count", type=int, default=COUNT, metavar="N", help="keywords to offer (default: %(default)s)"
    )
    parser.add_argument(
        "--documents", type=int, default=DOCUMENTS, metavar="N", help="documents for each (default: %(default)s)"
    )
    parser.add_argument("--text-unit", choices=TEXT_UNITS, help="what a document is in plain text (default: as built)")


def run(args: argparse.Namespace) -> None:
    if args.count < 1:
        raise InputError("--count takes a number from 1 up")
    if args.keywords and args.classifier:
        raise InputError("--classifier has no effect with --keywords, since nothing is drawn")
    check_size(args.count, args.documents)
    build, sheet = Build.open(args.build), Sheet(args.output)
    options = build.manifest["options"]
    if not (crawl := args.crawl or options["crawl"]):
        raise InputError(f"{args.build} does not say where its crawl is: give --crawl")
    if not (keywords := _queue(args, build, sheet.rated())):
        print(f"monoseme: every keyword has a label in {args.output}", file=sys.stderr)
        return
    samples = sample_contexts(crawl, keywords, args.documents, args.text_unit or options["text_unit"], Counter())
    enough = {keyword: contexts for keyword, contexts in samples.items() if len(contexts) == args.documents}
    if not enough:
        raise InputError(f"no keyword left to rate is in {args.documents} documents: add some, or lower --documents")
    if args.keywords:
        _leave_out([keyword for keyword in keywords if keyword not in enough], f"in under {args.documents} documents")
    screen = Screen(shutil.get_terminal_size().columns, sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
    labels = rate(dict(islice(enough.items(), args.count)), sheet, screen)
    added = ", ".join(f"{count:,} {label}" for label, count in labels.most_common()) or "nothing"
    print(f"\nAdded {added}. Labels in {args.output}: {len(sheet.rated()):,}")


def _queue(args: argparse.Namespace, build: Build, rated: Sequence[str]) -> list[str]:
    """The keywords that have no label yet, in the order to offer them and in the build's spelling."""
    lexicon, most = Lexicon.load(args.build).table, SPARES * args.count
    accepted = lexicon["keyword"].filter(lexicon["unambiguous"])
    audit = args.audit or (args.build if has_audit(args.build) else None)
    first = doubtful(read_audit(audit), accepted) if audit else []
    if args.keywords:
        rest = read_keywords(args.keywords)
        first = list(compress(first, listed(first, rest)))
    elif not (rest := drawn(build, _doubter(args, build), rated, args.documents, most)) and not rated:
        raise InputError(f"no name of {args.build} is in {args.documents} documents: lower --documents")
    wanted = list(compress(first + rest, ~listed(first + rest, rated)))
    known = build.look_up(wanted)["keyword"]
    if args.keywords:
        _leave_out(list(compress(wanted, ~listed(wanted, known))), "not in the build")
    spellings = dict(zip(keyword_keys(known).tolist(), known.to_pylist(), strict=True))
    queue = list(dict.fromkeys(spellings[key] for key in keyword_keys(wanted).tolist() if key in spellings))
    if wanted and not queue:
        raise InputError(f"no keyword left to rate is in {args.build}")
    return queue[:most]


def _doubter(args: argparse.Namespace, build: Build) -> Classifier:
    """Only a learned model gives odds. For a build that was judged otherwise, the shipped one stands in."""
    chosen = Policy(args.classifier) if args.classifier else Policy.from_dict(build.manifest["options"]["policy"])
    if args.classifier and not isinstance(chosen.judge, Learned):
        raise InputError(f"--classifier takes a learned model here, and {args.classifier} is none")
    return chosen.judge if isinstance(chosen.judge, Learned) else load_trained("learned")


def _leave_out(keywords: Sequence[str], reason: str) -> None:
    if keywords:
        more = f" and {len(keywords) - _NAMES_SHOWN:,} more" * (len(keywords) > _NAMES_SHOWN)
        print(f"monoseme: left out, {reason}: {', '.join(map(repr, keywords[:_NAMES_SHOWN]))}{more}", file=sys.stderr)
