"""What Dataflow's launcher runs. It gives each template parameter, and each of Beam's options, as `--name=value`."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module

from monoseme import cli
from monoseme.cli.arguments import Parser, StoreOnce

LOCAL_ONLY = ("state", "config", "metrics_port", "metrics_host", "log_format")


def options(command: str) -> dict[str, argparse.Action]:
    """A command's options, by the names of their template parameters."""
    parser = Parser(add_help=False)
    import_module(f"monoseme.cli.{command}").configure(parser)
    named = {action.option_strings[-1].removeprefix("--").replace("-", "_"): action for action in parser._actions}
    return {name: action for name, action in named.items() if name not in LOCAL_ONLY}


def is_list(action: argparse.Action) -> bool:
    return action.nargs != 0 and not isinstance(action, StoreOnce)


def arguments(command: str, flags: Sequence[str]) -> Iterator[str]:
    """The command's arguments. A switch is "true" or "false", a list has spaces, and an empty value is none."""
    own = options(command)
    for flag in flags:
        name, _, value = flag.removeprefix("--").partition("=")
        if not (action := own.get(name)):
            yield flag
        elif action.nargs == 0:
            yield from action.option_strings[-1:] if value.lower() == "true" else ()
        else:
            values = value.split() if is_list(action) else filter(None, [value])
            yield from (f"{action.option_strings[-1]}={each}" for each in values)


if __name__ == "__main__":
    command, image = os.environ["MONOSEME_COMMAND"], os.environ.get("MONOSEME_IMAGE")
    workers = [f"--sdk_container_image={image}"] if image else []
    sys.exit(cli.main([command, *workers, *arguments(command, sys.argv[1:])]))
