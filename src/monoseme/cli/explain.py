"""`monoseme explain`"""

import argparse

import pyarrow as pa

from monoseme.cli.policy_options import add_policy_options, policy
from monoseme.core.arrays import to_arrow
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.audit_shares import read_shares, with_shares
from monoseme.lexicon.classifiers.candidates import unopposed
from monoseme.lexicon.classifiers.describing import describe
from monoseme.lexicon.classifiers.learned import Learned
from monoseme.lexicon.classifiers.policy import Policy, spelled_as
from monoseme.lexicon.counting.features import LEADING, Totals
from monoseme.lexicon.explaining import StoredVerdicts, explain
from monoseme.lexicon.stored import SHIPPED, Lexicon, is_shipped
from monoseme.senses.audit.describing import explain_senses
from monoseme.tagging.linking.explaining import explain_name, explain_post
from monoseme.tagging.tagger import Tagger
from monoseme.text.tokenizer import listed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("keyword", metavar="KEYWORD")
    parser.add_argument("build", nargs="?", metavar="DIR", help="a build (default: that of the shipped lexicon)")
    parser.add_argument("--audit", metavar="DIR", help="an audit, to show its senses and weigh them as evidence")
    parser.add_argument("--post", metavar="TEXT", help="a post, to show which thing the name means in it, and why")
    parser.add_argument(
        "--watch", action="append", default=[], metavar="FILE", help="a table of things to follow, as for 'tag'"
    )
    add_policy_options(parser, default="the build's")


def run(args: argparse.Namespace) -> None:
    build = Build.open(SHIPPED if is_shipped(args.build) else args.build)
    stored = Policy.from_dict(build.manifest["options"]["policy"])
    chosen = policy(args, stored)
    row = with_shares(build.look_up([args.keyword]), read_shares(args.audit) if args.audit else None)
    entry = _entry(
        Lexicon.load(build.folder, rejected=True).allowing(chosen.allow).blocking(chosen.block), args.keyword
    )
    own = entry.filter(to_arrow(spelled_as(entry["keyword"], [args.keyword])))
    if len(own) and not spelled_as(row["keyword"], [args.keyword]).any():  # Disney+ may stand beside Disney.
        lines = _without_features(args.keyword, own, chosen, build)
    elif len(row):
        judged = StoredVerdicts(entry).explain if chosen == stored and not args.audit else explain
        (score,), (accepted,), (reason,) = judged(row, chosen, build.totals)
        headline = _headline(row["keyword"][0].as_py(), accepted, score)
        lines = [f"{headline} ({reason})", "", *_evidence(row, chosen, build.totals)]
    else:
        lines = _without_features(args.keyword, entry, chosen, build)
    sections = [lines, explain_senses(args.audit or build.folder, args.keyword), *_readings(args, build, chosen)]
    print(*("\n".join(section) for section in sections if section), sep="\n\n")


def _entry(lexicon: Lexicon, keyword: str) -> pa.Table:
    return lexicon.table.filter(to_arrow(listed(lexicon.table["keyword"], [keyword])))


def _readings(args: argparse.Namespace, build: Build, chosen: Policy) -> list[list[str]]:
    """The things that the name may mean and, with --post, the one that it means there."""
    lexicon = Lexicon.load(build.folder).allowing(chosen.allow).blocking(chosen.block)
    if not (lexicon.entity_files or args.watch or args.post):
        return []
    linker = Tagger(lexicon, watch=args.watch).linker
    return [
        explain_name(linker.catalog, args.keyword),
        explain_post(linker, args.post, args.keyword) if args.post else [],
    ]


def _headline(keyword: str, accepted: bool, score: float) -> str:
    return f"{keyword}: {'unambiguous' if accepted else 'ambiguous'}, score {score:.2f}"


def _evidence(row: pa.Table, chosen: Policy, totals: Totals) -> list[str]:
    values, judge = row.to_pylist()[0], chosen.judge
    lines = [f"  {name:<15}{_number(values[name])}" for name in LEADING]
    if isinstance(judge, Learned) and unopposed(judge.objections(row))[0]:
        moves, words = judge.moves(row, totals), describe(values, totals)
        lines += ["", f"Evidence, in log odds (a score of {judge.THRESHOLD:g} is needed):"]
        for kind in sorted(words.keys() & moves.keys(), key=lambda kind: (-abs(moves[kind][0]), kind)):
            lines.append(f"  {moves[kind][0]:+5.1f}  {kind:<15} {words[kind]}")
    return lines


def _number(value: float | None) -> str:
    return "none" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"


def _without_features(keyword: str, entry: pa.Table, chosen: Policy, build: Build) -> list[str]:
    if not len(entry):
        cause = f"it is on fewer than {build.manifest['options']['min_docs']} pages, or is not written as a name"
        cause = "it is too rare, or no name" if build.folder == SHIPPED else cause
        return [f"{keyword!r} is not a keyword of this build, and is never tagged: {cause}."]
    found = entry.to_pylist()[0]
    if spelled_as([keyword], (*chosen.allow, *chosen.block))[0]:
        cause = f"It is on the {'allow' if found['unambiguous'] else 'block'} list."
    else:
        cause = "The package keeps features only for the commoner keywords."
    return [_headline(found["keyword"], found["unambiguous"], found["score"]), cause]
