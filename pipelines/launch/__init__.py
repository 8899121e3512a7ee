"""Choosing a runner, checking what it needs, and running a graph on it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack

import apache_beam as beam
from apache_beam.runners.runner import PipelineResult

from monoseme.pipelines.launch import dataflow, flink, local
from monoseme.pipelines.launch.flags import parse, runner_of, strict_options
from monoseme.pipelines.launch.messages import plain_errors, progress

__all__ = ["launch", "runner_of", "waits"]


def launch(
    graph: Callable[[beam.Pipeline], object],
    flags: Sequence[str] = (),
    *,
    paths: Iterable[str] = (),
    streaming: bool = False,
) -> PipelineResult:
    """Build a graph with Beam's flags, run it and, if `waits` says so, wait for the end.

    Args:
        graph: Adds the job's transforms to a pipeline.
        flags: Beam's flags. One that Beam does not know is an error.
        paths: The paths and patterns that workers will open, to check that they can.
        streaming: The graph reads an unbounded source.
    """
    flags = ["--streaming", *flags] if streaming else flags
    with plain_errors(parse(flags).default_sdk_harness_log_level), ExitStack() as stack:
        match runner_of(flags):
            case "direct":
                pipeline = local.pipeline(flags)
            case "flink":
                pipeline = stack.enter_context(flink.pipeline(flags))
            case "dataflow":
                pipeline = stack.enter_context(dataflow.pipeline(flags, paths))
            case _:
                pipeline = beam.Pipeline(options=strict_options(flags))
        graph(pipeline)
        stack.enter_context(progress(streaming, pipeline.runner))
        result = pipeline.run()
        dataflow.announce(result)
        if waits(flags):
            result.wait_until_finish()
    return result


def waits(flags: Sequence[str]) -> bool:
    """Whether `launch` returns only when the job is over, and so whether its outputs are there to be read."""
    given = parse(flags)
    if runner_of(flags) == "dataflow":
        return not (given.streaming or given.no_wait_until_finish or given.template_location or given.dry_run)
    return not (runner_of(flags) == "flink" and given.no_wait_until_finish)
