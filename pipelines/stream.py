"""The streaming tagger.

topic or files ─► tag ─┬─► tagged posts
                       ├─► dead letters
                       ├─► retractions
                       ├─► fixed windows ─► series ─► trends, discoveries
                       └─► session windows ─────────► conversations
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import apache_beam as beam

from monoseme.io.posts.files import PostFiles
from monoseme.pipelines import flink_stream
from monoseme.pipelines.launch import launch, runner_of
from monoseme.pipelines.stream_checks import check_config, check_ends
from monoseme.streaming.config import StreamConfig
from monoseme.streaming.endpoints import Topic
from monoseme.streaming.folders import Folder
from monoseme.streaming.kafka import KafkaTopic
from monoseme.streaming.monitoring import Monitor
from monoseme.streaming.protocols import Resume
from monoseme.streaming.pubsub import PubSubName
from monoseme.streaming.retractions import RETRACTION_SCHEMA
from monoseme.streaming.state import StateStore
from monoseme.streaming.summaries import Grouping
from monoseme.tagging.discovery import Discovery
from monoseme.tagging.schemas import DEAD_LETTER_SCHEMA, POST_SCHEMA
from monoseme.transforms.arrivals import TagArrivals
from monoseme.transforms.counters import COUNTERS
from monoseme.transforms.feeds import ReadDataflowPubSub, ReadFeed, ReadPostFiles
from monoseme.transforms.per_process import PerProcess
from monoseme.transforms.sinks import ReplaceRecords, WriteRecords
from monoseme.transforms.windows import SummarizeFiles, SummarizeLocally, SummarizeOnCluster

# A local feed is stopped, counted and windowed in this process, so its worker must be here too.
_ONE_THREAD = ("--direct_num_workers=1", "--direct_running_mode=in_memory")

_LOG = logging.getLogger(__name__)


def run(config: StreamConfig, flags: Sequence[str] = (), monitor: Monitor | None = None) -> None:
    """Check all that can be checked, and run the job with Beam's flags. `monitor` watches and stops a local one."""
    check_config(config, flags)
    with ExitStack() as stack:
        job = _Job(config, runner_of(flags), PerProcess(Monitor, monitor), stack)
        if config.layer:
            Discovery().start(config.layer)
        job.monitor.get().lexicon = job.tagger.get()
        if job.runner == "direct" and config.live:
            flags = [*flags, *_ONE_THREAD]
            if config.groupings:
                job.store = stack.enter_context(job.local_state())
        check_ends(job.config, flags, reads=job.store is None)
        if job.runner == "direct" and config.live:
            job.monitor.get().saw("checkpoint")
            _LOG.info("tagging %s into %s; Ctrl-C stops", config.source, config.sinks[POST_SCHEMA])
        start = partial(launch, job.build, paths=config.paths, streaming=config.live)
        if job.runner == "flink" and config.live:
            _LOG.info("submitting a job that tags %s into %s", config.source, config.sinks[POST_SCHEMA])
            flink_stream.run(config, flags, start)
        else:
            start(flags)


class _Job:
    def __init__(self, config: StreamConfig, runner: str, monitor: PerProcess[Monitor], cleanup: ExitStack) -> None:
        self.config, self.runner, self.monitor, self.tagger = config, runner, monitor, PerProcess(config.tagger.open)
        self.store: PerProcess[StateStore] | None = None
        self._cleanup = cleanup

    def build(self, pipeline: beam.Pipeline) -> None:
        config, retracts = self.config, RETRACTION_SCHEMA in self.config.sinks
        tag = TagArrivals(
            config.tagging, self.tagger, self.monitor, config.form, retracts, config.groupings, config.lateness
        )
        outputs = pipeline | "Read" >> self._read() | "Tag" >> tag
        for grouping in config.groupings:
            outputs[grouping.schema] |= f"Summarize {grouping.schema}" >> self._summarize(grouping)
        counters = None if config.live else outputs[COUNTERS] | "Count" >> beam.CombinePerKey(sum)
        dead_letters = {"read": outputs[DEAD_LETTER_SCHEMA]}
        for schema, sink in config.sinks.items():
            if schema != DEAD_LETTER_SCHEMA:
                written = outputs[schema] | f"Write {schema}" >> self._write(schema, counters)
                if isinstance(sink, KafkaTopic):
                    dead_letters[schema] = written.refused
        if not config.live:  # A live graph must stay one stage, which the local runner would end at a Flatten.
            for letters in dead_letters.values():
                letters.element_type = Any  # Flink flattens only PCollections that have one coder.
            dead_letters = {"all": dead_letters.values() | "Dead letters" >> beam.Flatten()}
        for origin, letters in dead_letters.items():
            _ = letters | f"Write dead letters ({origin})" >> self._write(DEAD_LETTER_SCHEMA, counters)

    @contextmanager
    def local_state(self) -> Iterator[PerProcess[StateStore]]:
        """Open the state, and find out whether the group's offsets still follow on from it."""
        config, source = self.config, self.config.source
        assert isinstance(source, Topic)
        names = {grouping: f"{source} {config.sinks[grouping.schema]}" for grouping in config.groupings}
        with closing(StateStore(config.state_folder, config.group_label, names, config.lateness)) as store:
            if isinstance(source, KafkaTopic):
                self.config = replace(config, source=(source := replace(source, job=store.job)))
            resume = source.check_readable(store.checkpoint.position)
            if resume is Resume.REWOUND:
                _LOG.warning("the offsets of %s were set back, so its windows are counted afresh", config.group_label)
            elif resume is Resume.ADVANCED:
                _LOG.warning("something else has read on in %s: what it read is not in the windows", config.group_label)
            if resume is not Resume.UNCHANGED:
                store.restart(forget=resume is Resume.REWOUND)
            yield PerProcess(None, store)

    def _read(self) -> beam.PTransform:
        config = self.config
        if not isinstance(config.source, Topic):
            return ReadPostFiles(config.source, PostFiles(config.form, config.tagging.parser))
        if isinstance(config.source, PubSubName) and self.runner == "dataflow":
            return ReadDataflowPubSub(config.source, config.pace)
        feed = ReadFeed(config.source, config.pace, config.readers, self.monitor, self.store)
        return self._cleanup.enter_context(closing(feed))

    def _summarize(self, grouping: Grouping) -> beam.PTransform:
        if not self.config.live:
            return SummarizeFiles(grouping)
        if self.store:
            return SummarizeLocally(grouping, self.store, self.monitor)
        return SummarizeOnCluster(grouping, self.config.lateness, self.monitor)

    def _write(self, schema: str, counters: beam.PCollection | None) -> beam.PTransform:
        sink = self.config.sinks[schema]
        if counters is not None and isinstance(sink, Folder):
            return ReplaceRecords(sink, schema, counters)
        return WriteRecords(sink, self.monitor)
