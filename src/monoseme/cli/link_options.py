"""The options of `tag` and `stream` for profile links and ad matching."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import orjson

from monoseme.cli.files import writing
from monoseme.core.errors import InputError
from monoseme.tagging.records import Enricher, TaggedBatch
from monoseme.tagging.tagger import Tagger

if TYPE_CHECKING:
    from monoseme.tagging.directory import Unusable

_NAMES_SHOWN = 20


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("links and ads")
    group.add_argument("--profiles", metavar="FILE", help="link tags to the profiles in a table of name, url, aliases")
    group.add_argument("--html", action="store_true", help="add each post as escaped HTML, with its profile links")
    group.add_argument("--campaigns", metavar="FILE", help="match posts to a table of campaign, keywords, negatives")
    group.add_argument(
        "--unusable", metavar="FILE", help="list every name and campaign keyword that cannot match, as JSON Lines"
    )


def enricher(args: argparse.Namespace) -> Enricher | None:
    if args.unusable and not (args.profiles or args.campaigns):
        raise InputError("--unusable needs --profiles or --campaigns")
    if not (args.profiles or args.campaigns or args.html):
        return None
    from monoseme.tagging.campaigns import Campaigns
    from monoseme.tagging.profiles import Profiles, add_html

    tables: dict[str, Profiles | Campaigns] = {}
    if args.profiles:
        tables["profile"] = Profiles.load(args.profiles)
    if args.campaigns:
        tables["campaign"] = Campaigns.load(args.campaigns)
    if tables:
        tagger = Tagger.load(args.lexicon, args.min_score)
        _tell({kind: table.unusable(tagger) for kind, table in tables.items()}, args.unusable)
    return partial(_apply, [table.enrich for table in tables.values()] + [add_html] * args.html)


def _apply(steps: Sequence[Enricher], batch: TaggedBatch) -> None:
    for step in steps:
        step(batch)


def _tell(unusable: dict[str, list["Unusable"]], path: str | None) -> None:
    for kind, entries in unusable.items():
        outcome = "names not linked" if kind == "profile" else "campaign keywords not matched"
        for reason, group in groupby(entries, lambda entry: entry.reason):
            names = list(dict.fromkeys(entry.keyword for entry in group))
            shown = ", ".join(map(repr, names[:_NAMES_SHOWN]))  # repr also escapes what could drive a terminal.
            if len(names) > _NAMES_SHOWN:
                shown += f" and {len(names) - _NAMES_SHOWN:,} more (see {path or '--unusable'})"
            print(f"monoseme: {outcome} ({reason}): {shown}", file=sys.stderr)
    if path:
        with writing(path) as file:
            for kind, entries in unusable.items():
                for keyword, owner, reason in entries:
                    file.write(orjson.dumps({"keyword": keyword, kind: owner, "reason": reason}) + b"\n")
