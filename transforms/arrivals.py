"""Tagging the stream's batches."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import TaggedOutput
from apache_beam.typehints import no_annotations

from monoseme.streaming.monitoring import Monitor
from monoseme.streaming.protocols import Outgoing, now
from monoseme.streaming.retractions import RETRACTION_SCHEMA, retraction_records
from monoseme.streaming.summaries import Grouping, Names
from monoseme.streaming.windows import Timing, Window, parts
from monoseme.tagging.records import RecordBuilder, TaggedBatch
from monoseme.tagging.reloading import Reloading
from monoseme.tagging.schemas import DEAD_LETTER_SCHEMA, POST_SCHEMA
from monoseme.transforms.counters import COUNTERS, increment
from monoseme.transforms.feeds import Arrival
from monoseme.transforms.monitoring import publish_gauges
from monoseme.transforms.per_process import PerProcess
from monoseme.transforms.windows import Parts

THREADS = 2

_Tagged = tuple[TaggedBatch, dict[Grouping, list[Window]]]
_LOG = logging.getLogger(__name__)


@dataclass
class TagArrivals(beam.PTransform):
    """Gives outputs by schema: `Outgoing` posts, dead letters and retractions; `Parts` of windows; and `COUNTERS`."""

    tagging: RecordBuilder
    tagger: PerProcess[Reloading]
    monitor: PerProcess[Monitor]
    form: str
    retracts: bool
    groupings: Sequence[Grouping]
    lateness: int

    @no_annotations
    def expand(self, arrivals: beam.PCollection) -> dict[str, beam.PCollection]:
        tags = [DEAD_LETTER_SCHEMA, RETRACTION_SCHEMA, COUNTERS, *(grouping.schema for grouping in self.groupings)]
        step = _Tag(self.tagging, self.tagger, self.monitor, self.form, self.retracts, self.groupings, self.lateness)
        outputs = arrivals | "Tag" >> beam.ParDo(step).with_outputs(*tags, main=POST_SCHEMA)
        return {tag: outputs[tag] for tag in (POST_SCHEMA, *tags)}


class _Tag(beam.DoFn):
    def __init__(
        self,
        tagging: RecordBuilder,
        tagger: PerProcess[Reloading],
        monitor: PerProcess[Monitor],
        form: str,
        retracts: bool,
        groupings: Sequence[Grouping],
        lateness: int,
    ) -> None:
        self._tagging, self._tagger, self._monitor, self._form = tagging, tagger, monitor, form
        self._retracts, self._groupings, self._lateness, self._launched = retracts, groupings, lateness, now()

    def setup(self) -> None:
        self._monitor.get().lexicon = self._tagger.get()
        self._threads = ThreadPoolExecutor(THREADS)

    def start_bundle(self) -> None:
        self._started: deque[tuple[Arrival, Future[_Tagged]]] = deque()

    def process(self, arrival: Arrival) -> Iterator[Any]:
        """Most of tagging is compiled code that frees the GIL, so the batches of a backlog are tagged side by side."""
        if not (arrival.more or self._started):
            yield from self._outputs(arrival, *self._tag(arrival))
            return
        self._started.append((arrival, self._threads.submit(self._tag, arrival)))
        while len(self._started) > (THREADS if arrival.more else 0):
            earlier, tagged = self._started.popleft()
            yield from self._outputs(earlier, *tagged.result())

    def teardown(self) -> None:
        self._threads.shutdown()

    def _tag(self, arrival: Arrival) -> _Tagged:
        messages = arrival.messages if self._form == "auto" else replace(arrival.messages, form=self._form)
        batch = self._tagging.tag(messages, self._tagger.get().current())
        if not (self._groupings and batch.posts):
            return batch, {}
        names, timing = Names(batch), self._timing(batch, arrival)
        return batch, {grouping: parts(grouping, names, timing, self._lateness) for grouping in self._groupings}

    def _outputs(self, arrival: Arrival, batch: TaggedBatch, found: Mapping[Grouping, list[Window]]) -> Iterator[Any]:
        if batch.posts:
            yield Outgoing(POST_SCHEMA, [post.id or "" for post in batch.posts], batch.lines)
        if batch.dead_letters:
            letters = Outgoing.of(DEAD_LETTER_SCHEMA, (letter for _, letter in batch.dead_letters))
            yield TaggedOutput(DEAD_LETTER_SCHEMA, letters)
        if self._retracts and batch.retractions:
            yield TaggedOutput(RETRACTION_SCHEMA, self._retractions(batch))
        for grouping in self._groupings:
            yield TaggedOutput(grouping.schema, Parts(found.get(grouping, []), arrival.ends))
        self._monitor.get().count(batch.counts)
        yield from increment(batch.counts)

    def finish_bundle(self) -> None:
        publish_gauges(self._monitor.get())

    def _retractions(self, batch: TaggedBatch) -> Outgoing:
        records = list(retraction_records(batch, self._tagging.kept_author))
        if batch.counts["retractions.unnamed"] and not self._monitor.get().counts["retractions.unnamed"]:
            _LOG.warning("a takedown names an account, and no output does: to pass such on, --keep the author's id")
        return Outgoing.of(RETRACTION_SCHEMA, records)

    def _timing(self, batch: TaggedBatch, arrival: Arrival) -> Timing:
        """An edited post was counted when it first came. One in a file that has no time counts at the job's start."""
        posts, watermark = batch.posts, arrival.watermark
        rows, times = [row for row, post in enumerate(posts) if post.edited is None], [post.time for post in posts]
        if undated := times.count(None):
            batch.counts["posts.undated"] += undated
        dated = [self._launched if time is None else time for time in times]
        if watermark is None:
            return Timing(rows, dated, dated)
        stamps = arrival.messages.times or ()
        arrivals = [stamp if (stamp := stamps[index] or 0) > watermark else watermark for index in batch.indices]
        return Timing(rows, dated, arrivals, arrival.inherited)
