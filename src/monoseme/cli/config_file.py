"""`--config FILE`: a command's options in TOML."""

import argparse
import tomllib
from collections.abc import Iterator, Sequence

from monoseme.cli.arguments import Parser
from monoseme.core.errors import InputError
from monoseme.io import storage


def configure(group: "argparse._ActionsContainer") -> None:
    group.add_argument("--config", metavar="FILE", help="options in TOML, as name = value; the command line wins")


def expand(parser: argparse.ArgumentParser, argv: Sequence[str]) -> list[str]:
    """The command line, with the flags that it lacks and the file has. Names that are not ours are Beam's."""
    configure(finder := Parser(add_help=False, prog=parser.prog))
    if not (path := finder.parse_known_args(argv)[0].config):
        return list(argv)
    try:
        options = tomllib.loads(storage.read_bytes(path).decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f'{path} is not TOML, such as window = "5m": {error}') from error
    given, added = {word.partition("=")[0] for word in argv}, list[str]()
    for name, value in options.items():
        flag = own if (own := f"--{name.replace('_', '-')}") in parser._option_string_actions else f"--{name}"
        if flag not in given:
            added += _words(path, flag, value)
    return [*argv, *added]


def _words(path: str, flag: str, value: object) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict | list):
            raise InputError(f"{flag[2:]} in {path} is a table or a nested list, and every option is name = value")
        if item is not False:
            yield flag if item is True else f"{flag}={item}"
