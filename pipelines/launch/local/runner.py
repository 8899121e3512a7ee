"""A Beam runner for one machine, whose memory does not follow the size of the job."""

import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.runner import PipelineResult

from monoseme.pipelines.launch.local import engine
from monoseme.pipelines.launch.local.buffers import Batch, GroupBuffer, ListBuffer, ScratchFile
from monoseme.pipelines.launch.local.engine import Graph, Host, Stage
from monoseme.pipelines.launch.local.processes import WorkerProcess
from monoseme.pipelines.launch.local.progress import Progress
from monoseme.pipelines.launch.local.resources import Resources, quick_collections, release_memory

Buffer = ListBuffer | GroupBuffer
Worker = Callable[[bytes, Host], list[bytes]]
_RELEASE_SECONDS = 0.2  # After a shorter stage, there is little memory to hand back.


class LocalRunner(FnApiRunner):
    """Runs a batch graph a stage at a time, with all that waits between stages on disk.

    The workers of a stage take batches from one queue, so none waits while there is work. A graph with state, timers
    or an unbounded source is left to `FnApiRunner`, as is any graph if there are no `resources`.
    """

    def __init__(self, resources: Resources | None) -> None:
        super().__init__()
        self.resources = resources
        self._progress: Progress | None = None

    def status(self) -> str | None:
        """The stage, the share of the job that is done and the time left, while a job runs."""
        return self._progress.describe() if self._progress else None

    def run_stages(self, stage_context: Any, stages: list[Any]) -> PipelineResult:
        if not (self.resources and engine.is_plain_batch(stage_context, stages)):
            with engine.metrics_kept_small():
                return super().run_stages(stage_context, stages)
        graph = Graph(stage_context, stages)
        with quick_collections(), ExitStack() as stack:
            job = _Job(graph, self.resources, stack)
            self.resources.check_disk(peak_disk(job.stages))
            self._progress = job.progress
            job.run()
        return graph.result()


def peak_disk(stages: Sequence[Stage]) -> float:
    """The most that the buffers are expected to hold at once."""
    held = [0.0] * len(stages)
    for first, stage in enumerate(stages):
        for step, buffer in stage.outputs.items():
            last = max((number for number, other in enumerate(stages) if other.source == buffer), default=first)
            for number in range(first, last + 1):
                held[number] += stage.expected[step]
    return max(held, default=0)


def works() -> bool:
    """Whether an untested release of Beam gives the right result on a small job."""
    with suppress(Exception), tempfile.TemporaryDirectory() as folder:
        with beam.Pipeline(LocalRunner(Resources(2, 2, folder)), PipelineOptions([])) as pipeline:
            groups = pipeline | beam.Create([(1, "a"), (2, "b"), (1, "c")]) | beam.GroupByKey()
            sizes = beam.pvalue.AsDict(groups | beam.MapTuple(lambda key, values: (key, len(list(values)))))
            groups | beam.Map(lambda _, sizes: sizes == {1: 2, 2: 1} and Path(folder, "ok").write_text(""), sizes)
        return Path(folder, "ok").exists()
    return False


class _Job:
    def __init__(self, graph: Graph, resources: Resources, stack: ExitStack) -> None:
        self._graph, self._resources, self._stack = graph, resources, stack
        self._buffers: dict[bytes, Buffer] = {}
        self._processes: list[WorkerProcess] = []
        self._codecs = {
            name: graph.group_codec(stage, step) for stage in graph.stages for step, name in stage.outputs.items()
        }
        self.stages = _in_order(_without_copying(graph.stages))
        self.progress = Progress(self.stages)

    def run(self) -> None:
        self._buffer(engine.IMPULSE).append(engine.IMPULSE_ELEMENT)
        for number, stage in enumerate(self.stages):
            source, later = self._buffer(stage.source), self.stages[number + 1 :]
            self.progress.reach(number, 0)
            started = time.monotonic()
            if source.file.size:
                self._run_stage(number, stage, source)
            for name in self._buffers.keys() - {name for other in later for name in (other.source, *other.side_inputs)}:
                self._buffers.pop(name).file.close()
            while self._processes and not any(map(self._holds_gil, later)):
                self._processes.pop().close()
            if time.monotonic() - started > _RELEASE_SECONDS:
                release_memory()

    def _run_stage(self, number: int, stage: Stage, source: Buffer) -> None:
        outputs = {step: self._buffer(name) for step, name in stage.outputs.items()}
        with closing(ScratchFile(self._resources.scratch)) as file:
            answers = self._graph.side_inputs(
                stage, lambda name: (each.load() for each in self._buffer(name).batches())
            )
            places = defaultdict(lambda: range(0), {key: file.append(parts) for key, parts in answers})
            work = _Work(source, outputs, lambda key: file.read(places[key]), partial(self.progress.reach, number))
            self._graph.add_metrics(stage, work.share_among(self._workers(stage), self._graph.descriptor(stage)))
        for buffer in outputs.values():
            buffer.flush()

    def _buffer(self, name: bytes) -> Buffer:
        if name not in self._buffers:
            folder, codec = self._resources.scratch, self._codecs.get(name)
            self._buffers[name] = GroupBuffer(folder, codec) if codec else ListBuffer(folder)
            self._stack.callback(self._buffers[name].file.close)
        return self._buffers[name]

    def _holds_gil(self, stage: Stage) -> bool:
        wanted = self._resources.always_processes or any(cost.holds_gil for cost in stage.steps.values())
        return wanted and self._resources.processes > 1

    def _workers(self, stage: Stage) -> list[Worker]:
        if not self._holds_gil(stage):
            return [engine.process_bundle] * self._resources.threads
        while len(self._processes) < self._resources.processes:
            self._processes.append(WorkerProcess())
            self._stack.callback(self._processes[-1].close)
        return [process.process_bundle for process in self._processes]


def _without_copying(stages: list[Stage]) -> list[Stage]:
    """Leave out each stage that only moves a buffer's elements to another, as from a Flatten into a GroupByKey."""
    reads = [name for stage in stages for name in (stage.source, *stage.side_inputs)]
    moves = {
        stage.source: next(iter(stage.outputs.values()))
        for stage in stages
        if not stage.steps
        and len(stage.outputs) == 1
        and reads.count(stage.source) == 1
        and engine.is_list(stage.source)
    }

    def target(name: bytes) -> bytes:
        return target(moves[name]) if name in moves else name

    kept = (stage for stage in stages if stage.source not in moves)
    return [replace(stage, outputs={step: target(name) for step, name in stage.outputs.items()}) for stage in kept]


def _in_order(stages: list[Stage]) -> list[Stage]:
    """Each stage after all that write what it reads. Beam's own order may not wait for a side input."""
    writers = defaultdict(list)
    for number, stage in enumerate(stages):
        for name in stage.outputs.values():
            writers[name].append(number)
    needs = {
        number: [writer for name in (stage.source, *stage.side_inputs) for writer in writers[name]]
        for number, stage in enumerate(stages)
    }
    sorter, ready, order = TopologicalSorter(needs), [], []
    sorter.prepare()
    while sorter.is_active():  # The newest first, so that a buffer is read, and freed, soon after it is written.
        ready += sorted(sorter.get_ready(), key=lambda number: stages[number].name)
        order.append(number := ready.pop())
        sorter.done(number)
    return [stages[number] for number in order]


class _Stopped(Exception):
    """Another worker has failed."""


class _Work:
    """One stage as it runs."""

    def __init__(
        self,
        source: Buffer,
        outputs: dict[str, Buffer],
        side_input: Callable[[bytes], bytes],
        report: Callable[[float], None],
    ) -> None:
        self.outputs, self.side_input, self.errors = outputs, side_input, list[BaseException]()
        self._batches: Iterator[Batch] = source.batches()
        self._lock, self._size, self._done, self._report = threading.Lock(), source.file.size, 0, report

    def take(self, finished: int = 0) -> Batch | None:
        with self._lock:
            self._done += finished
            self._report(self._done / self._size)
            return next(self._batches, None)

    def share_among(self, workers: Sequence[Worker], descriptor: bytes) -> list[bytes]:
        """Each worker for which there is a batch runs one bundle. The result is their metrics."""
        metrics: list[bytes] = []

        def run(worker: Worker, first: Batch) -> None:
            try:
                metrics.extend(worker(descriptor, _Host(self, first)))
            except BaseException as error:
                self.errors.append(error)

        threads = [
            threading.Thread(target=run, args=(each, first), daemon=True) for each in workers if (first := self.take())
        ]
        try:
            for step in (threading.Thread.start, threading.Thread.join):
                for thread in threads:
                    step(thread)
        except BaseException as interrupt:
            self.errors.append(interrupt)
            raise
        if self.errors:
            raise self.errors[0]
        return metrics


class _Host:
    def __init__(self, work: _Work, first: Batch) -> None:
        self._work, self.side_input = work, work.side_input
        self._first: Batch | None = first
        self._in_hand = 0

    def read(self) -> bytes | None:
        self._check()
        batch, self._first = self._first or self._work.take(self._in_hand), None
        self._in_hand = batch.size if batch else 0
        return batch.load() if batch else None

    def write(self, step: str, elements: bytes) -> None:
        self._check()
        self._work.outputs[step].append(elements)

    def _check(self) -> None:
        if self._work.errors:
            raise _Stopped
