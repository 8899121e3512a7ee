"""Reading posts from Kafka, Pub/Sub and files, as batches of raw messages."""

import threading
import time
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.io import iobase
from apache_beam.io.watermark_estimators import ManualWatermarkEstimator
from apache_beam.transforms.window import TimestampedValue
from apache_beam.utils.timestamp import Timestamp

from monoseme.io.posts.files import PostFiles
from monoseme.io.posts.model import Messages
from monoseme.io.times import parse_time
from monoseme.streaming.config import Pace
from monoseme.streaming.monitoring import Monitor
from monoseme.streaming.protocols import NO_MESSAGES, Checkpoint, Reader, Source, now
from monoseme.streaming.pubsub import PubSubName
from monoseme.streaming.state import StateStore
from monoseme.transforms.monitoring import count, publish_gauges
from monoseme.transforms.per_process import PerProcess

ABANDONED_SECONDS = 120  # A reader that no bundle has taken up for so long has had its work moved to another process.


class Arrival(NamedTuple):
    """A batch of messages. One that `ends` a "bundle" or the "feed" has none. Files have no watermark.

    With `more`, the batch is full, and another arrival follows it at once or after one wait.
    """

    messages: Messages
    watermark: int | None = None
    inherited: int = 0
    ends: str | None = None
    more: bool = False


def timestamp(milliseconds: int) -> Timestamp:
    return Timestamp(micros=milliseconds * 1000)


class ReadFeed(beam.PTransform):
    """Reads a topic, and acks messages only when the runner has finalized their bundle.

    On the local runner, which keeps no checkpoint of its own, each goes into `store` just before its ack.
    """

    def __init__(
        self,
        source: Source,
        pace: Pace,
        readers: int = 1,
        monitor: PerProcess[Monitor] | None = None,
        store: PerProcess[StateStore] | None = None,
    ) -> None:
        super().__init__()
        self._readers, self._step = readers, _Read(source, pace, readers, monitor or PerProcess(Monitor), store)

    def expand(self, pipeline: beam.Pipeline) -> beam.PCollection:
        shards = pipeline | beam.Impulse() | "Shards" >> beam.FlatMap(_numbers, self._readers)
        return shards | "Read" >> beam.ParDo(self._step)

    def close(self) -> None:
        """Close any reader that a failed job has left in this process, where it would hold on to its group."""
        self._step.parking.get().close()


class ReadDataflowPubSub(beam.PTransform):
    """Dataflow's own Pub/Sub source, which has a true watermark and drives its autoscaling."""

    def __init__(self, source: PubSubName, pace: Pace) -> None:
        super().__init__()
        self._where, self._pace = {source.kind.removesuffix("s"): source.path}, pace

    def expand(self, pipeline: beam.Pipeline) -> beam.PCollection:
        return (
            pipeline
            | beam.io.ReadFromPubSub(**self._where, with_attributes=True)
            | "Unpack" >> beam.Map(unpack_pubsub)
            | "Batch" >> beam.GroupIntoBatches.WithShardedKey(self._pace.size, self._pace.wait)
            | "Arrive" >> beam.MapTuple(pubsub_arrival)
        )


def unpack_pubsub(message: Any) -> tuple[int, tuple[bytes, str, int]]:
    return 0, (message.data, message.message_id, parse_time(message.publish_time) or now())


def pubsub_arrival(_: Any, received: Sequence[tuple[bytes, str, int]]) -> Arrival:
    values, ids, times = map(list, zip(*received, strict=True))
    return Arrival(Messages(values, ids, times), min(times))


class ReadPostFiles(beam.PTransform):
    """Each file is read in order by one worker."""

    def __init__(self, paths: Sequence[str], reader: PostFiles) -> None:
        super().__init__()
        self._paths, self._reader = paths, reader

    def expand(self, pipeline: beam.Pipeline) -> beam.PCollection:
        reader, several = self._reader, len(self._paths) > 1

        def read(path: str) -> Iterator[Arrival]:
            return map(Arrival, reader.read(path, among_others=several))

        return pipeline | beam.Create(self._paths) | beam.FlatMap(read)


def _numbers(_: bytes, count: int) -> Iterable[int]:
    return range(count)


class _Rest(NamedTuple):
    """The rest of a shard's feed: the restriction that the runner checkpoints.

    Attributes:
        ticket: Under which the reader that got here is parked.
        backlog: In bytes, for Dataflow's autoscaling.
        ending: One empty bundle is left, in which the windows are flushed.
    """

    checkpoint: Checkpoint | None = None
    ticket: str = ""
    idle_since: float | None = None
    backlog: int = 0
    ending: bool = False


class _Tracker(iobase.RestrictionTracker):
    """A bundle cannot be split until it claims the place that it has reached."""

    def __init__(self, rest: _Rest | None) -> None:
        self._rest, self._claimed = rest, False

    def current_restriction(self) -> _Rest | None:
        return self._rest

    def current_progress(self) -> iobase.RestrictionProgress:
        return iobase.RestrictionProgress(completed=1, remaining=self._rest.backlog if self._rest else 0)

    def try_claim(self, rest: _Rest | None) -> bool:
        self._rest, self._claimed = rest, True
        return True

    def try_split(self, fraction_of_remainder: float) -> tuple[None, _Rest] | None:
        if fraction_of_remainder or not self._claimed or self._rest is None:
            return None
        rest, self._rest = self._rest, None
        return None, rest

    def check_done(self) -> None:
        if self._rest is not None:
            raise ValueError("a bundle must end the feed or defer the rest of it")

    def is_bounded(self) -> bool:
        return False


class _Restrictions(beam.RestrictionProvider):
    def initial_restriction(self, shard: int) -> _Rest:
        return _Rest()

    def create_tracker(self, rest: _Rest | None) -> _Tracker:
        return _Tracker(rest)

    def restriction_size(self, shard: int, rest: _Rest | None) -> int:
        return rest.backlog if rest else 0


class _Parking:
    """Readers between bundles, which different DoFn instances may run. One that is not taken up again is closed."""

    def __init__(self) -> None:
        self._parked: dict[int, tuple[str, Reader, threading.Timer]] = {}
        self.close = weakref.finalize(self, _close_all, self._parked)

    def park(self, shard: int, reader: Reader) -> str:
        ticket, timer = uuid.uuid4().hex, threading.Timer(ABANDONED_SECONDS, _take, (self._parked, shard, ""))
        self._parked[shard], timer.daemon = (ticket, reader, timer), True
        timer.start()
        return ticket

    def take(self, shard: int, ticket: str) -> Reader | None:
        """The last bundle's reader, unless the runner is retrying from an earlier checkpoint."""
        return _take(self._parked, shard, ticket)


def _take(parked: dict[int, tuple[str, Reader, threading.Timer]], shard: int, wanted: str) -> Reader | None:
    if not (found := parked.pop(shard, None)):
        return None
    ticket, reader, timer = found
    timer.cancel()
    if ticket == wanted:
        return reader
    reader.close()
    return None


def _close_all(parked: dict[int, tuple[str, Reader, threading.Timer]]) -> None:
    for shard in list(parked):
        _take(parked, shard, "")


class _Read(beam.DoFn):
    def __init__(
        self,
        source: Source,
        pace: Pace,
        shards: int,
        monitor: PerProcess[Monitor],
        store: PerProcess[StateStore] | None,
    ) -> None:
        self._source, self._pace, self._shards, self._monitor, self._store = source, pace, shards, monitor, store
        self.parking = PerProcess(_Parking)

    @beam.DoFn.unbounded_per_element()
    def process(
        self,
        shard: int,
        finalizer: Any = beam.DoFn.BundleFinalizerParam,  # Beam passes this one by position, so it is first.
        tracker: Any = beam.DoFn.RestrictionParam(_Restrictions()),  # noqa: B008
        estimator: Any = beam.DoFn.WatermarkEstimatorParam(ManualWatermarkEstimator.default_provider()),  # noqa: B008
    ) -> Iterator[Any]:
        if (rest := tracker.current_restriction()) is None:
            return
        parking, monitor, pace = self.parking.get(), self._monitor.get(), self._pace
        start = rest.checkpoint or (self._store.get().checkpoint if self._store else Checkpoint())
        reader = parking.take(shard, rest.ticket) or self._source.reader(start.position, shard, self._shards)
        watermark, inherited = start.watermark, max(start.inherited, reader.inherited)
        idle_since, deadline, more = rest.idle_since, time.monotonic() + pace.bundle, False
        try:
            while time.monotonic() < deadline and not (rest.ending or monitor.stop.is_set()):
                messages = reader.read(pace.size, pace.wait)
                if messages.values or more:
                    more = len(messages.values) >= pace.size
                    yield TimestampedValue(Arrival(messages, watermark, inherited, more=more), timestamp(watermark))
                progress = reader.progress
                watermark = max(watermark, progress.watermark)
                idle_since = (idle_since or time.time()) if progress.caught_up and not messages.values else None
            ends = "feed" if rest.ending else "bundle"
            yield TimestampedValue(Arrival(NO_MESSAGES, watermark, inherited, ends), timestamp(watermark))
        except BaseException:
            reader.close()
            raise
        checkpoint = Checkpoint(reader.position, watermark, inherited)
        finalizer.register(partial(self._finalize, checkpoint, reader.ack_later()))
        self._report(reader, watermark)
        if rest.ending:
            finalizer.register(reader.close)
            tracker.try_claim(None)
            return
        idle = idle_since and pace.stop_when_idle is not None and time.time() - idle_since >= pace.stop_when_idle
        ending, backlog = bool(idle) or monitor.stop.is_set(), reader.progress.lag_bytes
        estimator.set_watermark(timestamp(watermark))
        tracker.try_claim(_Rest(checkpoint, parking.park(shard, reader), idle_since, backlog, ending))
        tracker.defer_remainder()

    def _finalize(self, checkpoint: Checkpoint, ack: Callable[[], None]) -> None:
        """Beam only logs an error here. The store raises its own again in the next bundle."""
        if self._store:
            self._store.get().commit(checkpoint)
        ack()
        self._monitor.get().count({"checkpoints": 1})
        self._monitor.get().saw("checkpoint")

    def _report(self, reader: Reader, watermark: int) -> None:
        monitor, progress = self._monitor.get(), reader.progress
        monitor.lag, monitor.watermark = progress.lag, watermark
        monitor.saw("answer from the input", progress.heard)
        count(monitor, {"messages.lost": reader.lost})
        reader.lost = 0
        publish_gauges(monitor)
