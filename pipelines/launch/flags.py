"""Beam's flags, read strictly."""

import argparse
import difflib
from collections.abc import Collection, Sequence
from typing import NoReturn

from apache_beam.options.pipeline_options import PipelineOptions, _BeamArgumentParser
from apache_beam.runners import create_runner

from monoseme.core.errors import InputError

# Workers import the installed package, so they need no copy of the main module or list of the launcher's libraries.
DEFAULTS = ("--no_save_main_session", "--experiments=disable_logging_submission_environment")


class _Parser(_BeamArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def parse(flags: Sequence[str]) -> argparse.Namespace:
    """The values of the flags that Beam's Python SDK knows. A bad value is an error; Beam itself would exit."""
    return _parser().parse_known_args(flags)[0]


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
    parser = _parser()
    for name in runner_options:
        parser.add_argument(f"--{name}", nargs="?")
    for stray in parser.parse_known_args(flags)[1]:
        if not stray.startswith("-"):
            raise InputError(f"unexpected argument {stray!r}")
        name = stray.partition("=")[0]
        close = difflib.get_close_matches(name, parser._option_string_actions, n=1, cutoff=0.8)
        raise InputError(f"unknown flag {name}" + (f": did you mean {close[0]}?" if close else ""))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(add_help=False, allow_abbrev=False, conflict_handler="resolve")
    for group in PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    return parser
