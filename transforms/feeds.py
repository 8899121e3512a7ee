"""Reading posts from Kafka, Pub/Sub and files, as batches of raw messages."""

import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.io import iobase
from apache_beam.io.watermark_estimators import ManualWatermarkEstimator
from apache_beam.transforms.window import TimestampedValue
from apache_beam.utils.timestamp import Timestamp

from monoseme.io.posts.files import PostFiles
from monoseme.io.posts.model import Messages
from monoseme.io.posts.times import parse_time
from monoseme.streaming.protocols import NO_MESSAGES, Reader, Source, now
from monoseme.streaming.pubsub import MOST_MESSAGES, PubSubName

STOP = threading.Event()  # Set it, and the feeds that this process reads end after confirming what they have read.
_PARKED: dict[tuple[str, int], Reader] = {}  # Connections between turns, which different DoFn instances may take.


class Arrival(NamedTuple):
    """A batch of messages, with the broker's time for it. A batch with `ends` has none, and ends a turn or the feed."""

    messages: Messages
    clock: int | None = None
    ends: str | None = None


@dataclass(frozen=True)
class Pace:
    """A batch goes on when it has `size` messages or after `wait` seconds, and each `turn` seconds are confirmed."""

    size: int = 2000
    wait: float = 0.05
    turn: float = 1.0
    stop_when_idle: float | None = None


def timestamp(milliseconds: int) -> Timestamp:
    return Timestamp(micros=milliseconds * 1000)


class ReadFeed(beam.PTransform):
    """Reads a topic, and confirms messages to the broker only when the runner has finalized their bundle."""

    def __init__(self, source: Source, pace: Pace, readers: int = 1) -> None:
        super().__init__()
        self._source, self._pace, self._readers = source, pace, readers

    def expand(self, pipeline: beam.Pipeline) -> beam.PCollection:
        shards = pipeline | beam.Impulse() | beam.FlatMap(lambda _, readers: range(readers), self._readers)
        return shards | "Read" >> beam.ParDo(_ReadTurns(self._source, self._pace, self._readers))


class ReadDataflowPubSub(beam.PTransform):
    """Dataflow's own Pub/Sub source, which loses nothing there and drives its autoscaling."""

    def __init__(self, source: PubSubName) -> None:
        super().__init__()
        self._where = {source.kind.removesuffix("s"): source.path}

    def expand(self, pipeline: beam.Pipeline) -> beam.PCollection:
        return (
            pipeline
            | beam.io.ReadFromPubSub(**self._where, with_attributes=True)
            | beam.BatchElements(MOST_MESSAGES, MOST_MESSAGES)
            | beam.Map(pubsub_arrival)
        )


def pubsub_arrival(received: Sequence[Any]) -> TimestampedValue:
    times = [parse_time(message.publish_time) or now() for message in received]
    messages = Messages([message.data for message in received], [message.message_id for message in received], times)
    return TimestampedValue(Arrival(messages, max(times)), timestamp(max(times)))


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


class _Place(NamedTuple):
    """Where a reader goes on from. The runner checkpoints it with the windows that hold what came before."""

    position: Any = None
    clock: int = 0
    idle_since: float | None = None


class _Turn(iobase.RestrictionTracker):
    """One short spell of reading. It cannot be split until it claims the place that it reached."""

    def __init__(self, place: _Place | None) -> None:
        self._place, self._claimed = place, False

    def current_restriction(self) -> _Place | None:
        return self._place

    def current_progress(self) -> iobase.RestrictionProgress:
        return iobase.RestrictionProgress(completed=int(self._claimed), remaining=int(not self._claimed))

    def try_claim(self, place: _Place | None) -> bool:
        self._place, self._claimed = place, True
        return True

    def try_split(self, fraction_of_remainder: float) -> tuple[None, _Place] | None:
        if fraction_of_remainder or not self._claimed or self._place is None:
            return None
        rest, self._place = self._place, None
        return None, rest

    def check_done(self) -> None:
        if self._place is not None:
            raise ValueError("a turn must end the feed or defer the rest of it")

    def is_bounded(self) -> bool:
        return False


class _Turns(beam.RestrictionProvider):
    def initial_restriction(self, shard: int) -> _Place:
        return _Place()

    def create_tracker(self, place: _Place | None) -> _Turn:
        return _Turn(place)

    def restriction_size(self, shard: int, place: _Place | None) -> int:
        return int(place is not None)


class _ReadTurns(beam.DoFn):
    def __init__(self, source: Source, pace: Pace, shards: int) -> None:
        self._source, self._pace, self._shards, self._job = source, pace, shards, uuid.uuid4().hex

    @beam.DoFn.unbounded_per_element()
    def process(
        self,
        shard: int,
        finalizer: Any = beam.DoFn.BundleFinalizerParam,  # Beam passes this one by position, so it is first.
        turn: Any = beam.DoFn.RestrictionParam(_Turns()),  # noqa: B008
        watermark: Any = beam.DoFn.WatermarkEstimatorParam(ManualWatermarkEstimator.default_provider()),  # noqa: B008
    ) -> Iterator[Any]:
        if (place := turn.current_restriction()) is None:
            return
        reader, pace = self._reader(shard, place), self._pace
        clock, idle_since, deadline = place.clock, place.idle_since, time.monotonic() + pace.turn
        while time.monotonic() < deadline and not STOP.is_set():
            messages = reader.read(pace.size, pace.wait)
            idle_since = (idle_since or time.time()) if reader.caught_up and not messages.values else None
            if messages.values:
                # By the batch's oldest message, so that a backlog's posts are not late when the reader catches up.
                reached = max(clock, min(now(), *filter(None, messages.times or ())))
                yield TimestampedValue(Arrival(messages, reached), timestamp(reached))
            clock = max(clock, reader.clock or 0)
        idle = idle_since and pace.stop_when_idle is not None and time.time() - idle_since >= pace.stop_when_idle
        ending = idle or STOP.is_set()
        yield TimestampedValue(Arrival(NO_MESSAGES, clock, "feed" if ending else "turn"), timestamp(clock))
        finalizer.register(reader.receipt())
        if ending:
            finalizer.register(reader.close)
            turn.try_claim(None)
            return
        _PARKED[self._job, shard] = reader
        watermark.set_watermark(timestamp(clock))
        turn.try_claim(_Place(reader.position, clock, idle_since))
        turn.defer_remainder()

    def _reader(self, shard: int, place: _Place) -> Reader:
        """The last turn's reader, unless the runner is retrying from an earlier place."""
        if reader := _PARKED.pop((self._job, shard), None):
            if reader.position == place.position:
                return reader
            reader.close()
        return self._source.reader(place.position, shard, self._shards)
