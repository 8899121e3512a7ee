"""`monoseme explain`"""

import argparse

import pyarrow as pa

from monoseme.cli.policy_options import add_policy_options, policy
from monoseme.core.arrays import to_arrow
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.audit_shares import read_shares, with_shares
from monoseme.lexicon.classifiers.candidates import may_be_name
from monoseme.lexicon.classifiers.describing import describe
from monoseme.lexicon.classifiers.learned import Learned
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.counting.features import LEADING, Totals
from monoseme.lexicon.stored import SHIPPED, Lexicon
from monoseme.senses.audit.describing import explain_senses
from monoseme.text.tokenizer import listed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("keyword", metavar="KEYWORD")
    parser.add_argument("build", nargs="?", metavar="DIR", help="a build (default: that of the shipped lexicon)")
    parser.add_argument("--audit", metavar="DIR", help="an audit, to show its senses and weigh them as evidence")
    add_policy_options(parser, default="the build's")


def run(args: argparse.Namespace) -> None:
    build = Build.open(args.build or SHIPPED)
    stored = Policy.from_dict(build.manifest["options"]["policy"])
    chosen = policy(args, stored)
    row = with_shares(build.look_up([args.keyword]), read_shares(args.audit) if args.audit else None)
    entry = Lexicon.load(build.folder).table
    entry = entry.filter(to_arrow(listed(entry["keyword"], [args.keyword]))).to_pylist()[:1]
    if len(row):
        lines = _verdict(row, chosen, build.totals)
    elif entry:
        verdict = "unambiguous" if entry[0]["unambiguous"] else "ambiguous"
        cause = (
            "The package keeps features only for the commoner keywords."
            if not args.build
            else "It is on the allow list."
        )
        lines = [f"{entry[0]['keyword']}: {verdict}, score {entry[0]['score']:.2f}", cause]
    else:
        least = build.manifest["options"]["min_docs"]
        cause = (
            f"it is on fewer than {least} pages, or is not written as a name"
            if args.build
            else "it is too rare, or no name"
        )
        lines = [f"{args.keyword!r} is not a keyword of this build, and is never tagged: {cause}."]
    print(*lines, *explain_senses(args.audit or build.folder, args.keyword), sep="\n")


def _verdict(row: pa.Table, chosen: Policy, totals: Totals) -> list[str]:
    (score,), (accepted,) = chosen.verdicts(row, totals)
    (values,), (reason,) = row.to_pylist(), chosen.reasons(row, totals)
    lines = [f"{values['keyword']}: {'unambiguous' if accepted else 'ambiguous'}, score {score:.2f} ({reason})", ""]
    for name in LEADING:
        value = values[name]
        lines.append(
            f"  {name:<15}{'none' if value is None else f'{value:,}' if isinstance(value, int) else f'{value:.3f}'}"
        )
    if isinstance(chosen.judge, Learned) and may_be_name(row)[0]:
        moves, words = chosen.judge.moves(row, totals), describe(values, totals)
        lines += ["", "Evidence, in log odds:"]
        for kind in sorted(words, key=lambda kind: -abs(moves[kind][0])):
            lines.append(f"  {moves[kind][0]:+5.1f}  {kind:<15} {words[kind]}")
    return lines
