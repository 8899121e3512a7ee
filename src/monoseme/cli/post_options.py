"""The options of the commands that read posts, and those that `tag` and `stream` share."""

import argparse
from importlib import import_module

from monoseme.cli import lexicon_options
from monoseme.io.posts.files import FORMS, PostFiles
from monoseme.io.posts.parser import OPTIONS, PostParser
from monoseme.tagging.records import RecordBuilder
from monoseme.tagging.sources import TaggerSource

# Modules with `configure(parser)` and `enricher(args)`, which gives None if the options ask for nothing.
ENRICHERS: tuple[str, ...] = ("monoseme.cli.link_options", "monoseme.cli.beacon_options")


def configure(parser: argparse.ArgumentParser) -> None:
    tags = parser.add_argument_group("tags")
    lexicon_options.configure(tags)
    tags.add_argument(
        "--watch", action="append", default=[], metavar="FILE", help="a table of the things that you follow"
    )
    tags.add_argument("--min-score", type=float, metavar="S", help="leave out keywords that score less (0 to 1)")
    tags.add_argument("--utf16", action="store_true", help="count offsets in UTF-16 units, as JavaScript and Java do")
    tags.add_argument(
        "--keep",
        type=_names,
        action="extend",
        default=[],
        metavar="FIELDS",
        help="fields to pass through: user.name,url",
    )
    configure_reading(parser)
    for module in ENRICHERS:
        import_module(module).configure(parser)


def configure_reading(parser: argparse.ArgumentParser, dates: bool = True) -> None:
    """The options of any command that reads posts. Without `dates`, the command has its own `day_first`."""
    posts = parser.add_argument_group("posts")
    posts.add_argument(
        "--format", choices=FORMS, default=PostFiles.form, help="what the input holds (default: tell from it)"
    )
    posts.add_argument(
        "--language",
        type=_names,
        action="extend",
        metavar="CODES",
        help=f"skip posts in other languages; 'any' keeps all (default: {','.join(PostParser.languages)})",
    )
    posts.add_argument(
        "--text-field",
        type=_names,
        action="extend",
        metavar="FIELDS",
        help="the columns or JSON paths of a post's text, joined; a number counts columns where there is no header",
    )
    for name in OPTIONS[1:]:
        meaning = "the JSON path of the list of posts" if name == "posts" else f"the column or path of a post's {name}"
        posts.add_argument(f"--{name}-field", metavar="FIELD", help=meaning)
    posts.add_argument(
        "--attachments", action="store_true", help="add poll options, picture descriptions and link cards to the text"
    )
    if not dates:
        return
    order = posts.add_mutually_exclusive_group()
    for flag, day_first, meaning in (("--day-first", True, "1 February"), ("--month-first", False, "January 2")):
        order.add_argument(
            flag, action="store_const", const=day_first, dest="day_first", help=f"01/02/2024 is {meaning}"
        )


def reader(args: argparse.Namespace) -> PostFiles:
    paths = {name: path for name in OPTIONS if (path := getattr(args, f"{name}_field"))}
    languages = PostParser.languages if args.language is None else tuple(args.language)
    keep = tuple(dict.fromkeys(getattr(args, "keep", ())))
    return PostFiles(args.format, PostParser(paths, languages, args.day_first, args.attachments, keep))


def tagger_source(args: argparse.Namespace, reload_seconds: float | None = None) -> TaggerSource:
    return TaggerSource(args.lexicon, args.min_score, args.allow, args.block, args.watch, reload_seconds)


def tagging(args: argparse.Namespace) -> RecordBuilder:
    enrichers = [enricher for module in ENRICHERS if (enricher := import_module(module).enricher(args))]
    return RecordBuilder(reader(args).parser, args.utf16, tuple(enrichers))


def _names(text: str) -> tuple[str, ...]:
    if not (names := tuple(name.strip() for name in text.split(",") if name.strip())):
        raise argparse.ArgumentTypeError("it names nothing")
    return names
