"""`monoseme diff`"""

import argparse
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import orjson

from monoseme.cli import post_options
from monoseme.core.errors import InputError
from monoseme.lexicon.reasons import build_of, reasons
from monoseme.lexicon.stored import Lexicon
from monoseme.tagging.accounts import refuse_unreadable
from monoseme.tagging.differences import Change, Differences

TOP = 20
MOST_EXPLAINED = 1000  # Asking a build's classifier takes a pass over its features.
TOO_MUCH_CHANGED = 1
SIDE_EFFECTS = {
    "overlapped": "Its verdict is the same, but that of a name which overlaps it is not.",
    "relinked": "The keywords, aliases or contexts that lead to it differ.",
}

_LOG = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a lexicon, a build's folder, a list of keywords or 'english'")
    parser.add_argument("new", metavar="NEW", help="the same")
    parser.add_argument("--layer", action="store_true", help="compare OLD with NEW laid over it, not with NEW alone")
    parser.add_argument(
        "--input", nargs="+", action="extend", default=[], metavar="POSTS", help="rank changes by effect on these posts"
    )
    parser.add_argument("--min-score", type=float, metavar="S", help="compare as tag --min-score would use them")
    parser.add_argument("--top", type=int, metavar="N", help=f"changes to list (default: {TOP}, or all with --json)")
    parser.add_argument("--json", action="store_true", help="print JSON Lines: a summary, then a line for each change")
    parser.add_argument(
        "--max-changed",
        type=share,
        metavar="SHARE",
        help="exit with 1 if more than this share of the posts changes, such as 2%% or 0.02; "
        "without --input, this share of OLD's keywords",
    )
    post_options.configure_reading(parser)


def share(text: str) -> float:
    if not 0 <= (value := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not a share from 0 to 1, or from 0% to 100%")
    return value


def run(args: argparse.Namespace) -> None:
    _check(args)
    old = Lexicon.load(args.old, rejected=True)
    new = Lexicon.load([args.old, args.new] if args.layer else args.new, rejected=True)
    differences = Differences(old, new, args.min_score)
    if args.input:
        counts: Counter[str] = Counter()
        for posts in post_options.reader(args).posts(args.input, counts):
            differences.count([post.without_links or post.text for post in posts])
        refuse_unreadable(counts)
        if not differences.posts:
            raise InputError("--input has no post to tag; --language any keeps all languages")

    top = TOP if args.top is None and not args.json else args.top
    changes = islice(differences.changes(), top)
    explained = list(islice(changes, MOST_EXPLAINED))
    for side, path in (("old", args.old), ("new", args.new)):
        _explain(explained, side, path)
    (_print_json if args.json else _print_text)(differences, [explained, changes])
    if args.max_changed is not None and differences.changed_share > args.max_changed:
        sys.stdout.flush()
        whole = "the posts" if args.input else "the old lexicon's keywords"
        message = (
            f"changes come to {differences.changed_share:.2%} of {whole}, over --max-changed {args.max_changed:.2%}"
        )
        print(f"monoseme: {message}", file=sys.stderr)
        sys.exit(TOO_MUCH_CHANGED)


def _check(args: argparse.Namespace) -> None:
    if args.top is not None and args.top < 0:
        raise InputError("--top cannot be negative")
    if args.min_score is not None and not 0 <= args.min_score <= 1:
        raise InputError(f"the least score must lie between 0 and 1, not {args.min_score}")
    post_options.configure_reading(defaults := argparse.ArgumentParser())
    if not args.input and any(getattr(args, name) != value for name, value in vars(defaults.parse_args([])).items()):
        raise InputError("the options for reading posts need --input")


def _explain(changes: Sequence[Change], side: str, path: str) -> None:
    flips = [change for change in changes if change["change"] in ("gained", "lost")]
    try:
        if flips and (build := build_of(path)):
            for change, reason in zip(flips, reasons(build, [change["keyword"] for change in flips]), strict=True):
                if reason:  # A lexicon need not list all that its build rejected.
                    verdict = change[side]["verdict"].replace("absent", "rejected")
                    change[side] |= {"verdict": verdict, "reason": reason}
    except (InputError, OSError) as error:  # Such as a custom model that has since been moved.
        _LOG.warning("the classifier of %s cannot give its reasons: %s", path, error)


def _print_json(differences: Differences, parts: Iterable[Iterable[Change]]) -> None:
    versions = {"old": differences.old.lexicon.version, "new": differences.new.lexicon.version}
    posts = {"posts": differences.posts, "changed_posts": differences.changed_posts} if differences.posts else {}
    summary = {**versions, **differences.summary(), **posts, "changed_share": round(differences.changed_share, 6)}
    for part in ([summary], *parts):
        sys.stdout.writelines(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE).decode() for line in part)


def _print_text(differences: Differences, parts: Iterable[Iterable[Change]]) -> None:
    n = differences.summary()
    print(
        f"Keywords: {n['gained']:,} gained, {n['lost']:,} lost, {n['changed']:,} with another entity. "
        f"Shields: {n['shield gained']:,} gained, {n['shield lost']:,} lost."
    )
    if n["entity gained"] or n["entity lost"] or n["entity changed"]:
        print(f"Entities: {n['entity gained']:,} gained, {n['entity lost']:,} lost, {n['entity changed']:,} changed.")
    if differences.posts:
        print(
            f"Posts: {differences.changed_posts:,} of {differences.posts:,} change ({differences.changed_share:.2%})."
        )
    for part in parts:
        for change in part:
            print(f"\n{change['change']}: {change.get('keyword', change.get('entity'))!r}{_effect(change)}")
            if change["change"] in SIDE_EFFECTS:
                print(f"  {SIDE_EFFECTS[change['change']]}")
            else:
                print(*(f"  {side}: {_verdict(change[side])}" for side in ("old", "new")), sep="\n")


def _effect(change: Change) -> str:
    signs = {"posts_gained": "+", "posts_lost": "-"}
    effects = [f"{sign}{change[name]:,}" for name, sign in signs.items() if change.get(name)]
    return f" ({', '.join(effects)} in posts)" if effects else ""


def _verdict(side: dict[str, Any]) -> str:
    forms = {"verdict": "{}", "score": "score {:.2f}", "docs": "{:,} documents", "entity": "means {!r}", "type": "{}"}
    facts = ", ".join(form.format(side[name]) for name, form in (forms | {"wikidata": "{}"}).items() if name in side)
    return f"{facts} ({side['reason']})" if "reason" in side else facts or "absent"
