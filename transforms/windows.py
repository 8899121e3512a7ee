"""Gathering each batch's parts into trends, conversations and discoveries.

The rules are those of `streaming.windows` and `streaming.series`. Beam's own windows cannot hold them: they drop a post
by its own time, which would lose a backlog of old posts, and they cannot look at the windows before.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import apache_beam as beam
import orjson
from apache_beam.coders import BytesCoder, IterableCoder, VarIntCoder
from apache_beam.transforms.timeutil import TimeDomain
from apache_beam.transforms.userstate import BagStateSpec, ReadModifyWriteStateSpec, TimerSpec, on_timer
from apache_beam.utils.timestamp import Timestamp

from monoseme.streaming.monitoring import Monitor
from monoseme.streaming.protocols import Outgoing
from monoseme.streaming.series import Entry, Series
from monoseme.streaming.state import StateStore
from monoseme.streaming.summaries import Conversations, Grouping, Periods
from monoseme.streaming.windows import Window, fire, merge
from monoseme.tagging.records import Record
from monoseme.transforms.feeds import timestamp
from monoseme.transforms.monitoring import count
from monoseme.transforms.per_process import PerProcess

RECORDS_AT_ONCE = 1000
COMPACT = 600_000  # The parts of a long window are merged at this interval, and not all at its end.


class Parts(NamedTuple):
    """What one `Arrival` adds to windows, and what it `ends`."""

    windows: list[Window]
    ends: str | None = None


@dataclass
class SummarizeFiles(beam.PTransform):
    """One record for each window of a bounded input."""

    grouping: Grouping

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        grouping = self.grouping
        windows = batches | "Key" >> beam.FlatMap(_keyed) | beam.GroupByKey() | "Merge" >> beam.FlatMapTuple(_merged)
        if isinstance(grouping, Conversations):
            return windows | "Write up" >> beam.Map(_conversation, grouping)
        entries = windows | "Describe" >> beam.Map(_described, grouping, 0) | "Gather" >> beam.GroupByKey()
        return entries | "Compare" >> beam.FlatMap(_compare_all, grouping)


@dataclass
class SummarizeOnCluster(beam.PTransform):
    """A record for each window when it ends, and a fuller one with the same id whenever late posts add to it."""

    grouping: Grouping
    lateness: int
    monitor: PerProcess[Monitor]

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        grouping = self.grouping
        hold = _HoldWindows(self.lateness, compacts=not isinstance(grouping, Conversations))
        windows = batches | "Key" >> beam.FlatMap(_keyed) | "Hold" >> beam.ParDo(hold)
        if isinstance(grouping, Conversations):
            return windows | "Write up" >> beam.Map(_conversation, grouping)
        entries = windows | "Describe" >> beam.Map(_described, grouping, self.lateness)
        return entries | "Compare" >> beam.ParDo(_HoldSeries(grouping, self.monitor))


@dataclass
class SummarizeLocally(beam.PTransform):
    """`SummarizeOnCluster` for the local runner, with the windows in the store that `ReadFeed` commits."""

    grouping: Grouping
    store: PerProcess[StateStore]
    monitor: PerProcess[Monitor]

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | "Hold" >> beam.ParDo(_HoldLocally(self.grouping, self.store, self.monitor))


def _keyed(batch: Parts) -> Iterator[tuple[str, bytes]]:
    return ((window.key, window.to_bytes()) for window in batch.windows)


def _merged(_: str, stored: Iterable[bytes]) -> list[Window]:
    return merge(map(Window.from_bytes, stored))


def _conversation(window: Window, grouping: Conversations) -> Outgoing:
    return Outgoing.of(grouping.schema, [grouping.record(window.key, window.start, window.summary)])


def _described(window: Window, grouping: Periods, lateness: int) -> tuple[int, bytes]:
    """A series has one key. It sees only a digest of each window, and only when the window is sent."""
    return 0, Entry.of(grouping, window, lateness).to_bytes()


def _compare_all(series: tuple[int, Iterable[bytes]], grouping: Periods) -> Iterator[Outgoing]:
    return _batched(grouping, Series(grouping).update(map(Entry.from_bytes, series[1]), watermark=-1 << 62))


def _batched(grouping: Grouping, records: Iterator[Record]) -> Iterator[Outgoing]:
    while some := list(islice(records, RECORDS_AT_ONCE)):
        yield Outgoing.of(grouping.schema, some)


def _milliseconds(time: Timestamp) -> int:
    return time.micros // 1000


class _HoldLocally(beam.DoFn):
    def __init__(self, grouping: Grouping, store: PerProcess[StateStore], monitor: PerProcess[Monitor]) -> None:
        self._grouping, self._store, self._monitor = grouping, store, monitor

    def process(self, batch: Parts) -> Iterator[Outgoing]:
        grouping, store = self._grouping, self._store.get()
        store.add(grouping, batch.windows)
        if batch.ends:
            yield from _batched(grouping, store.fire(grouping, flush=batch.ends == "feed"))
            count(self._monitor.get(), {"posts.late": store.take_late(grouping)})


class _HoldWindows(beam.DoFn):
    """State is kept in the project's own stored forms, so that a later release can take over a job's checkpoint."""

    HELD = BagStateSpec("windows", BytesCoder())
    WAKE = TimerSpec("wake", TimeDomain.WATERMARK)
    WAKES = ReadModifyWriteStateSpec("wakes", VarIntCoder())  # A timer cannot be read.
    _HELD, _WAKE, _WAKES = beam.DoFn.StateParam(HELD), beam.DoFn.TimerParam(WAKE), beam.DoFn.StateParam(WAKES)

    def __init__(self, lateness: int, compacts: bool) -> None:
        self._lateness, self._compacts = lateness, compacts

    def process(self, element: tuple[str, bytes], held: Any = _HELD, wake: Any = _WAKE, wakes: Any = _WAKES) -> None:
        held.add(element[1])
        time = (part := Window.from_bytes(element[1])).wakes(self._lateness)
        if self._compacts:
            time = min(time, (part.opened // COMPACT + 1) * COMPACT)
        if (earlier := wakes.read()) is None or time < earlier:
            wakes.write(time)
            wake.set(timestamp(time))

    @on_timer(WAKE)
    def on_wake(
        self, time: Any = beam.DoFn.TimestampParam, held: Any = _HELD, wake: Any = _WAKE, wakes: Any = _WAKES
    ) -> Iterator[Window]:
        ready, kept = fire(map(Window.from_bytes, held.read()), _milliseconds(time), self._lateness)
        held.clear()
        wakes.clear()
        for window in kept:
            held.add(window.to_bytes())
        if kept:
            wakes.write(soonest := min(window.wakes(self._lateness) for window in kept))
            wake.set(timestamp(soonest))
        yield from ready


class _HoldSeries(beam.DoFn):
    """Entries wait for the watermark, so that those of one moment are compared in order."""

    ARRIVED = BagStateSpec("arrived", BytesCoder())
    SERIES = ReadModifyWriteStateSpec("series", IterableCoder(BytesCoder()))
    ARRIVAL, REFRESH = TimerSpec("arrival", TimeDomain.WATERMARK), TimerSpec("refresh", TimeDomain.WATERMARK)
    _ARRIVED, _SERIES = beam.DoFn.StateParam(ARRIVED), beam.DoFn.StateParam(SERIES)
    _ARRIVAL, _REFRESH = beam.DoFn.TimerParam(ARRIVAL), beam.DoFn.TimerParam(REFRESH)
    _TIME = beam.DoFn.TimestampParam

    def __init__(self, grouping: Periods, monitor: PerProcess[Monitor]) -> None:
        self._grouping, self._monitor = grouping, monitor

    def process(
        self, element: tuple[int, bytes], time: Any = _TIME, arrived: Any = _ARRIVED, arrival: Any = _ARRIVAL
    ) -> None:
        arrived.add(element[1])
        arrival.set(time)

    @on_timer(ARRIVAL)
    def on_arrival(
        self, time: Any = _TIME, arrived: Any = _ARRIVED, held: Any = _SERIES, refresh: Any = _REFRESH
    ) -> Iterator[Outgoing]:
        yield from self._update(time, arrived, held, refresh)

    @on_timer(REFRESH)
    def on_refresh(
        self, time: Any = _TIME, arrived: Any = _ARRIVED, held: Any = _SERIES, refresh: Any = _REFRESH
    ) -> Iterator[Outgoing]:
        yield from self._update(time, arrived, held, refresh)

    def _update(self, time: Timestamp, arrived: Any, held: Any, refresh: Any) -> Iterator[Outgoing]:
        head, *stored = held.read() or [b"[]"]
        entries = {entry.start: entry for entry in map(Entry.from_bytes, stored)}
        series = Series(self._grouping, entries, *orjson.loads(head))
        yield from _batched(self._grouping, series.update(map(Entry.from_bytes, arrived.read()), _milliseconds(time)))
        arrived.clear()
        held.write([orjson.dumps([series.horizon, series.refresh]), *map(Entry.to_bytes, entries.values())])
        if series.refresh is not None:
            refresh.set(timestamp(series.refresh))
        count(self._monitor.get(), {"posts.late": series.late})
