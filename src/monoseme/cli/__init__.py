"""The `monoseme` command.

Each subcommand is the module of its name, imported only when it runs. The module has `configure(parser)` and
`run(args)`. One that sets `BEAM_FLAGS = True` gets the flags it does not know as `args.beam_flags`.
One that has `expand(parser, argv)` may add arguments first, as from a config file.
An argument that names an output says so with `type=Writes(kind)`, and is checked before the command runs.
"""

import argparse
import errno
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from monoseme.cli.startup import use_system_allocator
from monoseme.core.errors import InputError

COMMANDS = {
    "tag": "tag posts with unambiguous keywords",
    "build": "count a crawl and query logs into keyword features and a lexicon",
    "classify": "make a new lexicon from stored features",
    "explain": "show a keyword's metrics, its verdict and the reason",
    "train": "fit a classifier to labelled keywords",
    "label": "rate keywords from sampled documents",
    "evaluate": "score a lexicon on labelled posts",
    "diff": "show what changes between two lexicons",
    "discover": "find the names in a feed that the lexicon lacks",
    "stream": "tag a live feed",
    "relay": "carry a public live feed into a topic",
    "discriminate": "group contexts by meaning",
    "conflate": "make a name-conflation test set from a corpus",
    "audit": "find each keyword's senses and its dominant share",
    "report": "write one self-contained page about a build",
}
BAD_INPUT, INTERRUPTED = 2, 130


class ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> NoReturn:
        from importlib.metadata import version

        print(f"monoseme {version('monoseme')}")
        parser.exit()


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse a command line. `args.run(args)` carries it out."""
    from monoseme.cli.arguments import Parser  # It imports Arrow, which must wait for `use_system_allocator`.

    parser = Parser(prog="monoseme", description="Find and tag keywords that mean one thing.")
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    takes_beam_flags = False
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if argv and argv[0] == name:
            module = import_module(f"{__name__}.{name}")
            module.configure(subparser)
            if expand := getattr(module, "expand", None):
                argv = [name, *expand(subparser, argv[1:])]
            subparser.set_defaults(run=module.run, check_outputs=subparser.check_outputs)
            if takes_beam_flags := getattr(module, "BEAM_FLAGS", False):
                subparser.epilog = "Other flags go to Beam, such as --runner=FlinkRunner."
    if not takes_beam_flags:
        return parser.parse_args(argv)
    args, beam_flags = parser.parse_known_args(argv)
    args.beam_flags = beam_flags
    return args


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(100_000, 50, 100)  # Importing Beam makes so many objects that collecting would double its time.
    if sys.argv[1:2] == ["build"]:  # Before Arrow is imported.
        use_system_allocator()
    _prepare_standard_streams()
    log, handler = logging.getLogger("monoseme"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("monoseme: %(message)s"))
    level, propagate = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        args.check_outputs(args)
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has what it wanted.
        _abandon_output()
    except (InputError, OSError) as error:
        closed = isinstance(error, OSError) and error.errno == errno.EBADF
        print(f"monoseme: {'standard input or output is closed' if closed else error}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _abandon_output()
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
        gc.freeze()  # Or the collector would scan every object once more as the process ends.
    return 0


def _prepare_standard_streams() -> None:
    """Fill the place of a closed stream, or the next file opened would take it.

    Input and output are opened the wrong way round, so that only a command that uses them fails.
    """
    for name, access, mode in (("stdin", os.O_WRONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A keyword may have letters that the locale lacks.


def _abandon_output() -> None:
    """Or Python would try to write the rest as it ends, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
