"""`monoseme tag`: tag texts, files or standard input, without Beam."""

import argparse
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import orjson

from monoseme.cli import post_options
from monoseme.cli.files import STANDARD, is_pipe, writing
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.posts.files import PostFiles
from monoseme.io.posts.model import Messages, Places
from monoseme.tagging.accounts import describe, is_remarkable, refuse_unreadable
from monoseme.tagging.records import Record, collect_rarely
from monoseme.tagging.tagger import Tagger

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # A post must not drive the terminal.


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="posts to tag, in place of --input")
    parser.add_argument(
        "--input", nargs="+", action="extend", metavar="FILE", help="files or globs of posts (default: standard input)"
    )
    parser.add_argument("--output", default=STANDARD, metavar="FILE", help="JSON Lines (default: standard output)")
    parser.add_argument("--dead-letter", metavar="FILE", help="keep the messages that cannot be read here")
    parser.add_argument("--json", action="store_true", help="write JSON Lines on a terminal too")
    post_options.configure(parser)


def run(args: argparse.Namespace) -> None:
    if args.texts and args.input:
        raise InputError("give texts or --input, not both")
    tagging, tagger = post_options.tagging(args), Tagger.load(args.lexicon, args.min_score)
    on_terminal = args.output == STANDARD and sys.stdout.isatty()
    highlighted = on_terminal and not (args.json or tagging.enrichers)
    counts: Counter[str] = Counter()
    collect_rarely()
    with ExitStack() as stack:
        dead_letters = stack.enter_context(writing(args.dead_letter)) if args.dead_letter else None
        output = stack.enter_context(writing(args.output))
        progress = stack.enter_context(_progress_bar()) if sys.stderr.isatty() and not on_terminal else None
        for messages in _read(args, PostFiles(args.format, tagging.parser, tagging.keep)):
            batch = tagging.tag(messages, tagger)
            _write(output, [highlight(r, args.utf16).encode() for r in batch.records] if highlighted else batch.lines)
            if dead_letters:
                _write(dead_letters, [orjson.dumps(letter) for _, letter in batch.dead_letters])
            counts.update(batch.counts)
            if progress is not None:
                progress.update(batch.counts["posts.read"])
        refuse_unreadable(counts)
    if args.output != STANDARD or is_remarkable(counts):
        print(f"monoseme: {describe(counts)}", file=sys.stderr)


def highlight(record: Record, utf16: bool = False) -> str:
    """A post's text on one line, with its keywords in bold and colour, or in brackets under NO_COLOR."""
    before, after = ("[", "]") if os.environ.get("NO_COLOR") else ("\x1b[1;36m", "\x1b[0m")
    encoding, width = ("utf-16-le", 2) if utf16 else ("utf-32-le", 4)
    units, pieces, shown = record["text"].encode(encoding), [], 0

    def piece(start: int, end: int) -> str:
        return _CONTROLS.sub(" ", units[start * width : end * width].decode(encoding))

    for tag in record["keywords"]:
        pieces += [piece(shown, tag["start"]), before, piece(tag["start"], tag["end"]), after]
        shown = tag["end"]
    return "".join([*pieces, piece(shown, len(units))])


def _read(args: argparse.Namespace, reader: PostFiles) -> Iterator[Messages]:
    inputs = args.input or [STANDARD]
    if args.texts:
        yield Messages([os.fsencode(text).decode(errors="replace") for text in args.texts], Places("", 1))
    elif not any(map(is_pipe, inputs)):
        files = storage.expand(inputs)
        for file in files:
            yield from reader.read(file.path, among_others=len(files) > 1)
    elif len(inputs) > 1:
        raise InputError("a pipe must be the only --input")
    else:
        named = inputs[0] != STANDARD
        with open(inputs[0] if named else sys.stdin.fileno(), "rb", closefd=named) as pipe:
            yield from reader.read_pipe(pipe)


def _write(file: Any, lines: list[bytes]) -> None:
    if lines:
        file.write(b"\n".join([*lines, b""]))
        file.flush()


def _progress_bar() -> Any:
    from tqdm import tqdm

    return tqdm(unit=" posts", unit_scale=True, delay=2, leave=False)
