"""Running on this machine, offline and in bounded memory. DirectRunner would download Prism, and hold every shuffle."""

import argparse
import logging
import os
from collections.abc import Sequence
from functools import cache

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from monoseme.core.errors import InputError
from monoseme.pipelines.launch.flags import parse, strict_options
from monoseme.pipelines.launch.local.resources import Resources, parse_size

TESTED_BEAM = "2.79"  # The local runner uses inner parts of Beam, so on any other release it first tries a small job.
_NO_PORTS = "--direct_running_mode=in_memory"  # In its other modes, Beam's engine listens on every interface.
_log = logging.getLogger(__name__)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def pipeline(flags: Sequence[str]) -> beam.Pipeline:
    """Beside Beam's flags, a batch job takes `--memory SIZE` and `--scratch-dir DIR`.

    Each worker is a thread, which suits kernels that release the GIL, but for steps whose `Cost` says otherwise.
    """
    own, flags = own_flags(flags)
    given = parse(flags)
    if given.streaming:
        if own.memory or own.scratch_dir:
            raise InputError("--memory and --scratch-dir go with batch jobs")
        # Beam's engine waits for every worker's bundle before it starts the next, which would stall a stream.
        if given.direct_running_mode == "multi_processing":
            _log.warning("--direct_running_mode=multi_processing has no effect on a local stream")
        return beam.Pipeline(_runner(None), strict_options(["--direct_num_workers=1", *flags, _NO_PORTS]))
    asked = parse(["--direct_num_workers=0", *flags]).direct_num_workers
    processes = given.direct_running_mode == "multi_processing"
    resources = Resources.of(own.memory and parse_size(own.memory), own.scratch_dir, asked, cores(), processes)
    options = [*flags, f"--direct_num_workers={resources.threads}", _NO_PORTS]
    return beam.Pipeline(_runner(resources), _with_views_kept(strict_options(options)))


def _with_views_kept(options: PipelineOptions) -> PipelineOptions:
    """Beam asks for several views at each step of a graph, and builds a parser for each. All views share one store."""
    object.__setattr__(options, "view_as", cache(options.view_as))
    return options


def own_flags(flags: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--memory")
    parser.add_argument("--scratch-dir", "--scratch_dir")
    try:
        return parser.parse_known_args(flags)
    except argparse.ArgumentError as error:
        raise InputError(str(error)) from error


def _runner(resources: Resources | None) -> FnApiRunner:
    try:
        from monoseme.pipelines.launch.local.runner import LocalRunner, works

        if beam.__version__.startswith(f"{TESTED_BEAM}.") or works():
            return LocalRunner(resources)
    except ImportError:
        pass
    _log.warning(
        "With Beam %s this job holds its shuffles in memory; %s keeps them on disk", beam.__version__, TESTED_BEAM
    )
    return FnApiRunner()
