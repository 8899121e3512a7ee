"""`monoseme tag`: tag texts, files or standard input, without Beam."""

import argparse
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import orjson

from monoseme.cli import post_options
from monoseme.cli.arguments import Writes, given
from monoseme.cli.files import STANDARD, writing
from monoseme.core.errors import InputError
from monoseme.io.posts.model import Messages, Places
from monoseme.tagging import outputs
from monoseme.tagging.accounts import describe, is_remarkable, refuse_unreadable
from monoseme.tagging.records import Record, TaggedBatch, mentions, slicer, to_json
from monoseme.tagging.schemas import DEAD_LETTER_SCHEMA, MENTION_SCHEMA, POST_SCHEMA

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # A post must not drive the terminal.


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="posts to tag, in place of --input")
    parser.add_argument(
        "--input", nargs="+", action="extend", metavar="FILE", help="files or globs of posts (default: standard input)"
    )
    parser.add_argument(
        "--output",
        default=STANDARD,
        type=Writes(outputs.TAGGED_POSTS),
        metavar="FILE",
        help="a .jsonl, .csv, .tsv or .parquet file; add .gz, .zst, .bz2 or .xz to compress (default: standard output)",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--output-format", choices=outputs.FORMATS, help="for an output whose name does not say")
    form.add_argument(
        "--json", action="store_const", const="jsonl", dest="output_format", help="write JSON Lines on a terminal too"
    )
    parser.add_argument("--flat", action="store_true", help="write a row for each keyword and entity, not each post")
    parser.add_argument(
        "--dead-letter", type=Writes(outputs.DEAD_LETTERS), metavar="FILE", help="keep unreadable messages here"
    )
    post_options.configure(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    form = outputs.format_of(args.output, args.output_format)
    builder, tagger = post_options.tagging(args), post_options.tagger_source(args).load()
    on_terminal = args.output == STANDARD and sys.stdout.isatty()
    highlighted = on_terminal and not (args.output_format or args.flat or builder.keep or builder.enrichers)
    counts: Counter[str] = Counter()
    with ExitStack() as stack:

        def opened(path: str, form: str, schema: str) -> outputs.Write:
            keep = () if schema == DEAD_LETTER_SCHEMA else builder.keep
            return stack.enter_context(outputs.writer(stack.enter_context(writing(path)), form, schema, keep))

        set_aside = args.dead_letter and opened(
            args.dead_letter, outputs.format_of(args.dead_letter), DEAD_LETTER_SCHEMA
        )
        write = opened(args.output, form, MENTION_SCHEMA if args.flat else POST_SCHEMA)
        progress = stack.enter_context(_progress_bar()) if sys.stderr.isatty() and not on_terminal else None
        for messages in _read(args):
            batch = builder.tag(messages, tagger)
            write(*_shown(batch, args.flat, highlighted))
            if set_aside:
                letters = [letter for _, letter in batch.dead_letters]
                set_aside(letters, list(map(orjson.dumps, letters)))
            counts.update(batch.counts)
            if progress is not None:
                progress.update(batch.counts["posts.read"])
        refuse_unreadable(counts)
    if args.output != STANDARD or is_remarkable(counts):
        print(f"monoseme: {describe(counts)}", file=sys.stderr)


def highlight(record: Record, utf16: bool = False) -> str:
    """A post's text on one line, with its tags in bold and colour, or in brackets under NO_COLOR.

    An entity's name follows in parentheses, where the post calls it otherwise.
    """
    before, after = ("[", "]") if os.environ.get("NO_COLOR") else ("\x1b[1;36m", "\x1b[0m")
    between, pieces, shown = slicer(_CONTROLS.sub(" ", record["text"]), utf16), [], 0
    for tag in sorted([*record.get("entities", ()), *record["keywords"]], key=lambda tag: (tag["start"], -tag["end"])):
        if tag["start"] >= shown:
            words = between(tag["start"], tag["end"])
            pieces += [between(shown, tag["start"]), before, words, after]
            if tag.get("name", words).casefold() != words.casefold():
                pieces.append(f" ({_CONTROLS.sub(' ', tag['name'])})")
            shown = tag["end"]
    return "".join([*pieces, between(shown, None)])


def _check(args: argparse.Namespace) -> None:
    if args.texts and args.input:
        raise InputError("give texts or --input, not both")
    if args.texts and (given(args, "format") or args.attachments or args.day_first is not None):
        raise InputError("--format, --attachments, --day-first and --month-first are for --input, not for texts")
    if args.flat and (args.html or args.audit):
        raise InputError("--flat has no place for what --html and --audit add to a post")
    if args.output_format == "parquet" and args.output == STANDARD and sys.stdout.isatty():
        raise InputError("Parquet is not for a terminal: name a file with --output")
    if names := [text for text in args.texts if len(text) < 250 and "." in text and os.path.isfile(text)]:
        print(f"monoseme: tagging the name {names[0]!r}; to tag what the file holds, use --input", file=sys.stderr)


def _read(args: argparse.Namespace) -> Iterable[Messages]:
    if args.texts:
        return [Messages([os.fsencode(text).decode(errors="replace") for text in args.texts], Places("", 1))]
    return post_options.reader(args).messages(args.input or [STANDARD])


def _shown(batch: TaggedBatch, flat: bool, highlighted: bool) -> tuple[list[Record], list[bytes]]:
    if flat:
        rows = mentions(batch.records, batch.utf16)
        return rows, [to_json(row) or b"" for row in rows]
    lines = [highlight(record, batch.utf16).encode() for record in batch.records] if highlighted else batch.lines
    return batch.records, lines


def _progress_bar() -> Any:
    from tqdm import tqdm

    return tqdm(unit=" posts", unit_scale=True, delay=2, leave=False)
