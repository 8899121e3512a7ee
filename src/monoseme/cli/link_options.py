"""The options of `tag` and `stream` for profile links and ad matching."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

import orjson

from monoseme.cli.arguments import Writes
from monoseme.cli.files import writing
from monoseme.core.errors import InputError
from monoseme.io.storage import kinds
from monoseme.tagging.records import Enricher, TaggedBatch

if TYPE_CHECKING:
    from monoseme.tagging.directory import Unusable

_NAMES_SHOWN = 20


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("links and ads")
    group.add_argument("--profiles", metavar="FILE", help="link tags to the profiles in a table of name, url, aliases")
    group.add_argument("--html", action="store_true", help="add each post as escaped HTML, with its profile links")
    group.add_argument("--campaigns", metavar="FILE", help="match posts to a table of campaign, keywords, negatives")
    group.add_argument(
        "--unusable",
        type=Writes(kinds.UNUSABLE),
        metavar="FILE",
        help="list every name and campaign keyword that cannot match, as JSON Lines",
    )


def enricher(args: argparse.Namespace) -> Enricher | None:
    if args.unusable and not (args.profiles or args.campaigns):
        raise InputError("--unusable needs --profiles or --campaigns")
    if not (args.profiles or args.campaigns or args.html):
        return None
    from monoseme.cli.post_options import tagger_source
    from monoseme.tagging.campaigns import Campaigns
    from monoseme.tagging.profiles import Profiles, add_html
    from monoseme.tagging.sources import ReloadingEnricher

    steps: list[Enricher] = []
    tables: dict[str, Any] = {}
    for kind, load, path in (("profile", Profiles.load, args.profiles), ("campaign", Campaigns.load, args.campaigns)):
        if path:
            table = tables[kind] = load(path)
            seconds = getattr(args, "reload", None)
            steps.append(ReloadingEnricher(table, load, path, seconds) if seconds else table.enrich)
    if tables:
        tagger = tagger_source(args).load()
        _tell({kind: table.unusable(tagger) for kind, table in tables.items()}, args.unusable)
    return partial(_apply, steps + [add_html] * args.html)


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
