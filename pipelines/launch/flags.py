"""Beam's flags, read strictly."""

import argparse
import difflib
from collections.abc import Collection, Sequence
from typing import Any, NoReturn

from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners import create_runner

from monoseme.core.errors import InputError

# Workers import the installed package, so they need no copy of the main module or list of the launcher's libraries.
DEFAULTS = ("--no_save_main_session", "--experiments=disable_logging_submission_environment")


class _Parser(argparse.ArgumentParser):
    """Collects the flags of Beam's option groups, through the hook that each of them has for its own."""

    def __init__(self, runner_options: Collection[str] = ()) -> None:
        super().__init__(add_help=False, allow_abbrev=False, conflict_handler="resolve")
        self.flags: list[str] = []
        for group in PipelineOptions.__subclasses__():
            group._add_argparse_args(self)
        for name in runner_options:
            self.add_argument(f"--{name}", nargs="?")

    def add_argument(self, *flags: str, **options: Any) -> argparse.Action:
        self.flags += flags
        return super().add_argument(*flags, **options)

    add_value_provider_argument = add_argument

    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def parse(flags: Sequence[str]) -> argparse.Namespace:
    """The values of the flags that Beam's Python SDK knows. A bad value is an error; Beam itself would exit."""
    return _Parser().parse_known_args(flags)[0]


def runner_option(flags: Sequence[str], name: str) -> str | None:
    """The value of a flag that only the runner's Java side knows."""
    return getattr(_Parser([name]).parse_known_args(flags)[0], name)


def runner_of(flags: Sequence[str]) -> str:
    """Where the flags send a job: "direct", "flink", "dataflow", or another runner's name in the same style."""
    given = parse(flags).runner or "DirectRunner"
    name = given.lower().removesuffix("runner")
    if name in ("direct", "fnapi", "switchingdirect"):
        return "direct"
    if name == "bundlebaseddirect":
        raise InputError(f"{given} cannot run splittable DoFns: leave --runner out to run locally")
    if name not in ("flink", "dataflow"):
        try:
            create_runner(given)
        except (ValueError, ImportError) as error:
            raise InputError(f"unknown runner {given}: use DirectRunner, FlinkRunner or DataflowRunner") from error
    return name


def strict_options(flags: Sequence[str]) -> PipelineOptions:
    refuse_unknown(flags)
    return PipelineOptions([*DEFAULTS, *flags])


def refuse_unknown(flags: Sequence[str], runner_options: Collection[str] = ()) -> None:
    """Fail on a flag that is neither the SDK's nor among the runner's own options. Beam itself would ignore it."""
    parser = _Parser(runner_options)
    for stray in parser.parse_known_args(flags)[1]:
        if not stray.startswith("-"):
            raise InputError(f"unexpected argument {stray!r}")
        name = stray.partition("=")[0]
        close = difflib.get_close_matches(name, parser.flags, n=1, cutoff=0.8)
        raise InputError(f"unknown flag {name}" + (f": did you mean {close[0]}?" if close else ""))
