"""The flags that choose a classifier and add to its verdicts."""

import argparse
from dataclasses import fields, replace

from monoseme.core.errors import InputError
from monoseme.io.keyword_lists import read_keywords
from monoseme.lexicon.classifiers.catalogue import RULES
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.classifiers.rules import Thresholds


def add_policy_options(parser: argparse.ArgumentParser, default: str = Policy.classifier) -> None:
    group = parser.add_argument_group("classifier")
    group.add_argument(
        "--classifier",
        metavar="NAME",
        help=f"learned, svm, rules, or the path of a model from 'monoseme train' (default: {default})",
    )
    group.add_argument("--block", metavar="FILE", help="keywords never to tag, one a line")
    group.add_argument("--allow", metavar="FILE", help="keywords always to tag, one a line")
    group = parser.add_argument_group("thresholds of --classifier rules")
    for field in fields(Thresholds):
        meaning = f"{field.metadata['help']} (default: {field.default})"
        group.add_argument(f"--{field.name.replace('_', '-')}", type=field.type, metavar="N", help=meaning)


def policy(args: argparse.Namespace, base: Policy | None = None) -> Policy:
    """The default policy, or `base`, as changed by the flags that were given."""
    base = base or Policy()
    limits = {field.name: value for field in fields(Thresholds) if (value := getattr(args, field.name)) is not None}
    block, allow = (tuple(read_keywords(path)) if path else () for path in (args.block, args.allow))
    chosen = Policy(
        args.classifier or base.classifier, replace(base.thresholds, **limits), block or base.block, allow or base.allow
    )
    if limits and chosen.classifier != RULES:
        raise InputError(f"--{next(iter(limits)).replace('_', '-')} goes with --classifier {RULES}")
    _ = chosen.judge  # A model that cannot be read fails now, and not after the counting.
    return chosen
