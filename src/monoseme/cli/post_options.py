"""The options that `tag` and `stream` share."""

import argparse
from importlib import import_module

from monoseme.io.posts.files import FORMS, PostFiles
from monoseme.io.posts.parser import FIELDS, PostParser
from monoseme.tagging.records import RecordBuilder
from monoseme.tagging.sources import TaggerSource

# Modules with `configure(parser)` and `enricher(args)`, which gives None if the options ask for nothing.
ENRICHERS: tuple[str, ...] = ("monoseme.cli.link_options", "monoseme.cli.beacon_options")


def configure(parser: argparse.ArgumentParser) -> None:
    tags = parser.add_argument_group("tags")
    tags.add_argument(
        "--lexicon", metavar="PATH", help="a lexicon, a build's folder or a list of keywords (default: the shipped one)"
    )
    tags.add_argument("--min-score", type=float, metavar="S", help="leave out keywords that score less (0 to 1)")
    tags.add_argument("--utf16", action="store_true", help="count offsets in UTF-16 units, as JavaScript and Java do")
    tags.add_argument(
        "--keep",
        type=_names,
        action="extend",
        default=[],
        metavar="PATHS",
        help="fields to pass through: user.name,url",
    )
    configure_reading(parser)
    for module in ENRICHERS:
        import_module(module).configure(parser)


def configure_reading(parser: argparse.ArgumentParser) -> None:
    """The options of any command that reads posts."""
    posts = parser.add_argument_group("posts")
    posts.add_argument("--format", choices=FORMS, default="auto", help="what the input holds (default: tell from it)")
    posts.add_argument(
        "--language",
        type=_names,
        default=("en",),
        metavar="CODES",
        help="skip posts that declare none of these languages; 'any' keeps all (default: en)",
    )
    for name in FIELDS:
        posts.add_argument(f"--{name}-field", metavar="PATH", help=f"the column or dotted JSON path of a post's {name}")
    order = posts.add_mutually_exclusive_group()
    for flag, day_first, meaning in (("--day-first", True, "1 February"), ("--month-first", False, "January 2")):
        order.add_argument(
            flag, action="store_const", const=day_first, dest="day_first", help=f"01/02/2024 in a table is {meaning}"
        )


def reader(args: argparse.Namespace) -> PostFiles:
    paths = {name: path for name in FIELDS if (path := getattr(args, f"{name}_field"))}
    return PostFiles(args.format, PostParser(paths, args.language, args.day_first), tuple(getattr(args, "keep", ())))


def tagger_source(args: argparse.Namespace, reload_seconds: float | None = None) -> TaggerSource:
    return TaggerSource([args.lexicon] if args.lexicon else [], args.min_score, reload_seconds=reload_seconds)


def tagging(args: argparse.Namespace) -> RecordBuilder:
    enrichers = [enricher for module in ENRICHERS if (enricher := import_module(module).enricher(args))]
    return RecordBuilder(reader(args).parser, tuple(args.keep), args.utf16, tuple(enrichers))


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())
