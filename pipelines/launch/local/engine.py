"""All that the local runner uses of Beam's inner parts: its fused stages, its codecs and its worker.

`FnApiRunner` optimises the graph, and a `BundleProcessor` runs each stage, as it does on a cluster's worker. Only the
place where elements wait is ours.
"""

import contextlib
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol
from unittest import mock

from apache_beam import coders
from apache_beam.coders.coder_impl import create_InputStream
from apache_beam.metrics.monitoring_infos import consolidate
from apache_beam.portability import common_urns, python_urns
from apache_beam.portability.api import beam_fn_api_pb2 as fn_api
from apache_beam.portability.api import beam_runner_api_pb2 as model
from apache_beam.portability.api import metrics_pb2
from apache_beam.runners.common import ENCODED_IMPULSE_VALUE
from apache_beam.runners.portability.fn_api_runner import execution, fn_runner, translations, worker_handlers
from apache_beam.runners.runner import PipelineResult, PipelineState
from apache_beam.runners.worker import bundle_processor, data_plane, sdk_worker, statesampler
from apache_beam.runners.worker.statecache import StateCache
from apache_beam.transforms.window import GlobalWindow, GlobalWindows
from apache_beam.utils.windowed_value import PaneInfo, PaneInfoTiming

from monoseme.pipelines.launch.local.buffers import Group
from monoseme.transforms.costs import Cost
from monoseme.transforms.counters import COUNTERS

IMPULSE, IMPULSE_ELEMENT = translations.IMPULSE_BUFFER, ENCODED_IMPULSE_VALUE
FLUSH_BYTES = 1 << 20
_READ, _WRITE = bundle_processor.DATA_INPUT_URN, bundle_processor.DATA_OUTPUT_URN
_ONLY_PANE = PaneInfo(is_first=True, is_last=True, timing=PaneInfoTiming.ON_TIME, index=0, nonspeculative_index=0)


@dataclass(frozen=True)
class Stage:
    """Steps that run together, and the names of the buffers that they use."""

    name: str
    source: bytes
    side_inputs: frozenset[bytes]
    outputs: dict[str, bytes]  # By the step that writes each.
    expected: dict[str, float]  # The bytes that each of those steps is expected to write.
    steps: dict[str, Cost]


class Host(Protocol):
    """What a worker asks of the runner."""

    def read(self) -> bytes | None: ...
    def write(self, step: str, elements: bytes) -> None: ...
    def side_input(self, key: bytes) -> bytes: ...


def is_plain_batch(context: translations.TransformContext, stages: list[translations.Stage]) -> bool:
    """Whether a graph is bounded, all in Python, and without state or timers."""
    components = context.components
    return (
        all(pcoll.is_bounded == model.IsBounded.BOUNDED for pcoll in components.pcollections.values())
        and all(place.urn == python_urns.EMBEDDED_PYTHON for place in components.environments.values())
        and all(
            not stage.is_stateful() and [t.spec.urn for t in stage.transforms].count(_READ) == 1 for stage in stages
        )
    )


def is_list(buffer: bytes) -> bool:
    return buffer != IMPULSE and translations.split_buffer_id(buffer)[0] == "materialize"


@contextlib.contextmanager
def metrics_kept_small() -> Iterator[None]:
    """Beam's engine chains each bundle's metrics in generators that it reads at the end, so a stream would keep all."""
    with mock.patch.object(fn_runner, "consolidate_monitoring_infos", lambda infos: list(consolidate(infos))):
        yield


class Graph:
    """A graph's fused stages."""

    def __init__(self, context: translations.TransformContext, stages: list[translations.Stage]) -> None:
        self._workers = worker_handlers.WorkerHandlerManager(
            context.components.environments, fn_runner.ExtendedProvisionInfo()
        )
        self._context = execution.FnApiRunnerExecutionContext(
            stages, self._workers, context.components, context.safe_coders, context.data_channel_coders, 1
        )
        by_producer = self._context.side_input_descriptors_by_stage.values()
        self._side_inputs = {use: source for uses in by_producer for use, source in uses.items()}
        self.stages = [self._describe(stage) for stage in stages]
        self._context.setup()  # This overwrites the names of the buffers.
        self._metrics: dict[str, list[Any]] = {}

    def descriptor(self, stage: Stage) -> bytes:
        """What `process_bundle` needs to know."""
        return self._manager(stage).process_bundle_descriptor.SerializeToString()

    def group_codec(self, stage: Stage, step: str) -> "_GroupCodec | None":
        """How to group what a step writes, if it is to be grouped."""
        if is_list(stage.outputs[step]):
            return None
        return _GroupCodec(self._manager(stage).get_buffer(stage.outputs[step], step))

    def side_inputs(
        self, stage: Stage, elements_of: Callable[[bytes], Iterable[bytes]]
    ) -> Iterator[tuple[bytes, list[bytes]]]:
        """Each key for which a stage's workers may ask, with the parts of the answer."""
        for use, source in self._uses(stage.steps).items():
            self._context.pcoll_buffers[source[0]] = elements_of(source[0])
            self._context.commit_side_inputs_to_state({use: source})
            while answers := self._workers.state_servicer._state:
                yield answers.popitem()

    def add_metrics(self, stage: Stage, metrics: Iterable[bytes]) -> None:
        self._metrics[stage.name] = list(consolidate(map(metrics_pb2.MonitoringInfo.FromString, metrics)))

    def result(self) -> PipelineResult:
        return fn_runner.RunnerResult(PipelineState.DONE, self._metrics)

    def _manager(self, stage: Stage) -> execution.BundleContextManager:
        return self._context.bundle_manager_for(self._context.stages[stage.name])

    def _uses(self, steps: Iterable[str]) -> dict[tuple[str, str], Any]:
        return {use: source for use, source in self._side_inputs.items() if use[0] in steps}

    def _describe(self, stage: translations.Stage) -> Stage:
        (source,) = (step.spec.payload for step in stage.transforms if step.spec.urn == _READ)
        writes = [step for step in stage.transforms if step.spec.urn == _WRITE]
        outputs = {step.unique_name: step.spec.payload for step in writes}
        passive = (_READ, _WRITE, common_urns.primitives.FLATTEN.urn)
        steps = {
            step.unique_name: Cost.read(step.annotations) for step in stage.transforms if step.spec.urn not in passive
        }
        made = ((step, tag, pcoll) for step in stage.transforms for tag, pcoll in step.outputs.items())
        disk = {pcoll: Cost.read(step.annotations).disk * (tag != COUNTERS) for step, tag, pcoll in made}
        expected = {step.unique_name: sum(disk[pcoll] for pcoll in step.inputs.values()) for step in writes}
        side_inputs = frozenset(buffer for buffer, _ in self._uses(steps).values())
        return Stage(stage.name, source, side_inputs, outputs, expected, steps)


class _GroupCodec:
    """In the global window a group is its values' bytes, one after another. Beam itself merges any other windows."""

    def __init__(self, beams: execution.GroupingBuffer) -> None:
        self._coders = before, after = beams._pre_grouped_coder, beams._post_grouped_coder
        self._windowing, self._key = beams._windowing, before.key_coder().get_impl()
        self._head = coders.WindowedValueCoder(before.key_coder(), before.window_coder).get_impl()
        self._value, self._is_global = before.value_coder().get_impl(), self._windowing.is_default()
        nothing = GlobalWindows.windowed_value((), GlobalWindow().max_timestamp(), _ONLY_PANE)
        if self._is_global:
            self._window = coders.WindowedValueCoder(coders.TupleCoder([]), after.window_coder).encode(nothing)

    def split(self, elements: bytes) -> Iterator[tuple[bytes, memoryview]]:
        stream, view = create_InputStream(elements), memoryview(elements)
        while left := stream.size():
            key = self._key.encode_nested(self._head.decode_from_stream(stream, True).value)
            start = len(view) - (stream.size() if self._is_global else left)
            self._value.decode_from_stream(stream, True)
            yield key, view[start : len(view) - stream.size()]

    def join(self, groups: list[Group]) -> bytes:
        if self._is_global:
            heads = (self._window + group.key + struct.pack(">i", group.length) for group in groups)
            return b"".join(part for head, group in zip(heads, groups, strict=True) for part in (head, *group.parts))
        buffer = execution.GroupingBuffer(*self._coders, self._windowing, execution.RealClock())
        buffer.append(b"".join(part for group in groups for part in group.parts))
        return b"".join(buffer)


def process_bundle(descriptor: bytes, host: Host) -> list[bytes]:
    """Run a stage on as many elements as the host will give, and return its metrics."""
    channel = _Channel(host)
    state = sdk_worker.GlobalCachingStateHandler(StateCache(0), channel)
    factory = data_plane.InMemoryDataChannelFactory(channel)
    steps = fn_api.ProcessBundleDescriptor.FromString(descriptor)
    processor = bundle_processor.BundleProcessor(worker_handlers.FNAPI_RUNNER_CAPABILITIES, steps, state, factory)
    (channel.source,) = (op for op in processor.ops.values() if isinstance(op, bundle_processor.DataInputOperation))
    # Metrics need the sampler, but not its thread, for which the end of each bundle would wait up to 0.2 seconds.
    processor.state_sampler.start = lambda: statesampler.set_current_tracker(processor.state_sampler)
    metrics: list[bytes] = []
    try:
        while True:
            deferred, needs_finalizing = processor.process_bundle("bundle")
            metrics += [info.SerializeToString() for info in processor.monitoring_infos()]
            if needs_finalizing:
                processor.finalize_bundle()
            if not deferred:
                return metrics
            channel.deferred = [each.application.element for each in deferred]
            processor.reset()
    finally:
        processor.shutdown()
        statesampler.set_current_tracker(None)


class _Channel:
    """The data channel and the state handler of one worker."""

    def __init__(self, host: Host) -> None:
        self._host, self.deferred = host, list[bytes]()
        self.source: Any = None

    def input_elements(self, *_: object) -> Iterable[Any]:
        """The elements go straight to the first step, which saves copying them into a message and out again."""
        while (elements := self.deferred.pop() if self.deferred else self._host.read()) is not None:
            self.source.process_encoded(elements)
        return ()

    def output_stream(self, _: str, step: str) -> "_Output":
        return _Output(lambda elements: self._host.write(step, elements) if elements else None)

    def get_raw(self, key: Any, _: object = None) -> tuple[bytes, None]:
        return self._host.side_input(key.SerializeToString()), None


class _Output(data_plane.ClosableOutputStream):
    """What is flushed together goes to one worker of the next stage, so the first elements are flushed one by one."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        super().__init__(write)
        self._write, self._written = write, 0

    def maybe_flush(self) -> None:
        if (size := self.size()) > min(FLUSH_BYTES, self._written // 16):
            elements, self._written = self.get(), self._written + size
            self._clear()
            self._write(elements)
