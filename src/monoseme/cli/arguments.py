"""What the arguments of all commands have in common: short complaints, no silent repeats, and safe outputs."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from monoseme.core.errors import InputError
from monoseme.io.storage.kinds import FileKind, FolderKind

PATHS = {"FILE", "DIR", "GLOB", "PATH", "URI", "MODEL", "POSTS", "GOLD", "OLD", "NEW"}  # As metavars.
_GIVEN = "_given"


@dataclass(frozen=True, eq=False)
class Writes:
    """The `type` of an argument that names an output. Every other argument whose metavar is in `PATHS` is an input."""

    kind: FileKind | FolderKind

    def __call__(self, path: str) -> str:
        if not path:
            raise argparse.ArgumentTypeError("the path is empty")
        return path


class StoreOnce(argparse.Action):
    """argparse's own `store` would keep the last of a repeated flag's values, and drop the others without a word."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault(_GIVEN, set())
        if self.dest in given:
            parser.error(f"{flag} can be given only once")
        given.add(self.dest)
        setattr(namespace, self.dest, values)


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        for name in (None, "store"):
            self.register("action", name, StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")

    def check_outputs(self, args: argparse.Namespace) -> None:
        """Refuse a command line that would write over an input, another output or a file that is not monoseme's."""
        from monoseme.io.storage.ownership import STANDARD, Output, check_outputs

        outputs, inputs = [], [STANDARD]
        for action, value in self.values(args):
            name = action.option_strings[0] if action.option_strings else action.dest
            if isinstance(action.type, Writes):
                outputs.append(Output(value, action.type.kind, name))
            elif is_input(action):
                inputs.append(value)
        check_outputs(outputs, inputs)

    def values(self, args: argparse.Namespace) -> Iterator[tuple[argparse.Action, str]]:
        for action in self._actions:
            value = getattr(args, action.dest, None)
            for item in value if isinstance(value, list | tuple) else [value]:
                if isinstance(item, str):
                    yield action, item


def is_input(action: argparse.Action) -> bool:
    """A stream keeps files of its own under `--state`, and reads no others there."""
    return action.metavar in PATHS and not isinstance(action.type, Writes) and action.dest != "state"


def given(args: argparse.Namespace, name: str) -> bool:
    """Whether the user gave a single-valued flag, even with its default value. `name` is its attribute in `args`."""
    return name in getattr(args, _GIVEN, ())
