"""The flags that choose a classifier and add to its verdicts."""

import argparse
import os
from dataclasses import fields, replace
from typing import Any

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io.keyword_lists import read_keywords
from monoseme.lexicon.classifiers.audit_shares import read_shares
from monoseme.lexicon.classifiers.catalogue import RULES, TRAINED
from monoseme.lexicon.classifiers.learned import Learned
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.classifiers.rules import Thresholds


def add_policy_options(parser: argparse.ArgumentParser, default: str = Policy.classifier) -> None:
    group = parser.add_argument_group("classifier")
    group.add_argument(
        "--classifier",
        metavar="NAME",
        help=f"learned, svm, rules, or the path of a model from 'monoseme train' (default: {default})",
    )
    files: dict[str, Any] = {"action": "append", "default": [], "metavar": "FILE"}
    group.add_argument("--block", **files, help="keywords never to tag, one a line; may be repeated")
    group.add_argument("--allow", **files, help="keywords always to tag, one a line; may be repeated")
    group = parser.add_argument_group("thresholds of --classifier rules")
    for field in fields(Thresholds):
        meaning = f"{field.metadata['help']} (default: {field.default})"
        group.add_argument(f"--{field.name.replace('_', '-')}", type=field.type, metavar="N", help=meaning)


def policy(args: argparse.Namespace, base: Policy | None = None) -> Policy:
    """The default policy, or `base`, as changed by the flags that were given. Lists are added to those of `base`."""
    chosen = base or Policy()
    if name := args.classifier:
        is_file = name not in (RULES, *TRAINED) and os.path.exists(name)  # Later commands may run in another folder.
        chosen = replace(chosen, classifier=os.path.abspath(name) if is_file else name, digest=None)
    limits = {field.name: value for field in fields(Thresholds) if (value := getattr(args, field.name)) is not None}
    if limits and chosen.classifier != RULES:
        raise InputError(f"--{next(iter(limits)).replace('_', '-')} goes with --classifier {RULES}")
    chosen = replace(chosen, thresholds=replace(chosen.thresholds, **limits))
    _ = chosen.judge  # A model that cannot be read fails now, and not after the counting.
    return chosen.with_lists(_keywords(args.block), _keywords(args.allow))


def audit_shares(folder: str | None, chosen: Policy) -> pa.Table | None:
    """The evidence of `--audit`, which only the learned classifier weighs."""
    if folder and not isinstance(chosen.judge, Learned):
        raise InputError(f"--audit has no effect on the classifier {chosen.classifier}: it goes with a learned one")
    return read_shares(folder) if folder else None


def _keywords(paths: list[str]) -> tuple[str, ...]:
    return tuple(keyword for path in paths for keyword in read_keywords(path))
