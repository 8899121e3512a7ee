"""Reading some of a topic's partitions, with a watermark that follows the slowest of them."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from monoseme.core.errors import InputError
from monoseme.io.posts.model import Messages
from monoseme.streaming.kafka.client import CALL_SECONDS, Connection, reason
from monoseme.streaming.kafka.group import LEASE, Group
from monoseme.streaming.protocols import IN_TRANSIT, Progress, now

HEARTBEAT_SECONDS = 1
DISCOVER_SECONDS = 30

_LOG = logging.getLogger(__name__)


class _Ack(NamedTuple):
    serial: int
    offsets: dict[int, int]
    reached: int  # The latest time among the messages before those offsets.


class KafkaReader:
    """A thread commits what is acked, renews the lease and asks where the partitions end, so reading never waits.

    A partition's time is that of its latest message, or the moment at which it ended where reading now stands.
    """

    def __init__(
        self,
        connection: Connection,
        job: str,
        position: Mapping[str, int],
        is_mine: Callable[[int], bool],
        from_end: bool,
    ) -> None:
        self._connection, self._consumer, self._kafka = connection, connection.client, connection.library
        self._group, self._is_mine = Group(connection, job), is_mine
        self._next: dict[int, int] = {}
        self._times: dict[int, int] = {}
        self._ends: tuple[int, dict[int, int]] = (0, {})  # When the broker was asked, and what it said.
        self._acked = _Ack(0, {}, 0)
        self._serial = self._reached = self._size = self.inherited = self.lost = 0
        self._failure: Exception | None = None
        self._lock, self._closing = threading.Lock(), threading.Event()
        try:
            self._partitions = connection.partitions()
            self._take({int(partition): offset for partition, offset in position.items()}, from_end)
        except BaseException:
            connection.close()
            raise
        self._heartbeat = threading.Thread(target=self._beat, daemon=True)
        self._heartbeat.start()

    @property
    def position(self) -> dict[str, int]:
        return {str(partition): offset for partition, offset in self._next.items()}

    @property
    def progress(self) -> Progress:
        asked, ends = self._ends
        lags = {partition: max(end - self._next[partition], 0) for partition, end in ends.items()}
        for partition, lag in lags.items():
            if not lag:
                self._times[partition] = max(self._times[partition], asked)
        watermark, lag = min(self._times.values(), default=asked) - IN_TRANSIT, sum(lags.values())
        caught_up = not lag and len(lags) == len(self._next) and now() - asked < LEASE
        return Progress(max(watermark, 0), caught_up, asked, lag, lag * self._size)

    def read(self, size: int, wait: float) -> Messages:
        if self._failure:
            raise self._failure
        self._take({}, from_end=False)
        values, origins, times, topic = [], [], [], self._connection.topic
        following, latest, present = self._next, self._times, now()
        messages = self._consumer.consume(size, wait)
        for message in messages:
            if message.error():
                self._handle(message)
                continue
            partition, offset, stamp = message.partition(), message.offset(), message.timestamp()[1]
            if not 0 < stamp <= present:  # Its producer gave it no time, or one that has not come.
                stamp = min(stamp, present := now()) if stamp > 0 else present
            following[partition] = offset + 1
            if stamp > latest[partition]:
                latest[partition] = stamp
            values.append(message.value())
            origins.append(f"{topic}/{partition}/{offset}")
            times.append(stamp)
        if values:
            self._reached, self._size = max(self._reached, max(times)), sum(map(len, messages)) // len(messages) + 1
        return Messages(values, origins, times)

    def ack_later(self) -> Callable[[], None]:
        self._serial += 1
        return partial(self._ack, _Ack(self._serial, dict(self._next), self._reached))

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            self._heartbeat.join()
            self._connection.close()

    def _ack(self, ack: _Ack) -> None:
        """A runner may finalize several bundles at once and in any order, yet offsets must not go back."""
        with self._lock:
            if ack.serial > self._acked.serial:
                self._acked = ack

    def _handle(self, message: Any) -> None:
        partition, error = message.partition(), message.error()
        if error.code() == self._kafka.KafkaError._PARTITION_EOF:  # Transactions and compaction leave gaps before it.
            self._next[partition] = max(self._next[partition], message.offset())
        elif error.code() == self._kafka.KafkaError._AUTO_OFFSET_RESET:
            self._consumer.incremental_unassign(self._connection.places({partition: 0}))
            self._assign({partition: self._next[partition]}, idle=False)
        else:
            self._connection.refuse_lasting(self._kafka.KafkaException(error))
            self._connection.complain(error.str())

    def _take(self, position: Mapping[int, int], from_end: bool) -> None:
        """Start each new partition at the given position, or else at the group's, or else at one of its ends."""
        new = [partition for partition in self._partitions if self._is_mine(partition) and partition not in self._next]
        call, idle = self._connection.call, not self._next
        if new:
            stored = self._group.wait_for_lease(new, idle)
            edge = self._kafka.OFFSET_END if from_end else self._kafka.OFFSET_BEGINNING
            offsets = call(partial(self._edges, new, edge), idle)
            offsets |= {partition: entry.offset for partition, entry in stored.items() if entry.offset >= 0}
            reached = max(entry.lease.reached for entry in stored.values())
            call(partial(self._group.commit, offsets, reached), idle)
            if idle and not position:
                self.inherited = reached
            self._assign({partition: position.get(partition, offsets[partition]) for partition in new}, idle)
        elif not self._ends[0]:
            self._ends = now(), {}

    def _assign(self, starts: dict[int, int], idle: bool) -> None:
        """Read from these offsets, or from the first that a partition still has."""
        call, label, asked = self._connection.call, self._connection.label, now()
        firsts = call(partial(self._edges, starts, self._kafka.OFFSET_BEGINNING), idle)
        ends = call(partial(self._edges, starts, self._kafka.OFFSET_END), idle)
        for partition, start in starts.items():
            if start < firsts[partition]:
                self.lost += (lost := firsts[partition] - start)
                _LOG.error(
                    "%s deleted %s messages of partition %d before they were read: raise the topic's retention",
                    *(label, f"{lost:,}", partition),
                )
            elif start > ends[partition]:
                _LOG.error("partition %d of %s has been cut short or made anew: reading it again", partition, label)
            self._times.setdefault(partition, 0)
            self._next[partition] = start if firsts[partition] <= start <= ends[partition] else firsts[partition]
        self._consumer.incremental_assign(self._connection.places({p: self._next[p] for p in starts}))
        if idle:
            self._ends = asked, ends

    def _edges(self, partitions: Iterable[int], edge: int) -> dict[int, int]:
        asked = self._connection.places(dict.fromkeys(partitions, edge))
        places = self._connection.answered(self._consumer.offsets_for_times(asked, timeout=CALL_SECONDS))
        return {place.partition: place.offset for place in places}

    def _beat(self) -> None:
        committed, discovered, closing = 0, time.monotonic(), False
        while not closing:
            closing = self._closing.wait(HEARTBEAT_SECONDS)
            (serial, acked, reached), mine, asked = self._acked, list(self._next), now()
            try:
                if mine:
                    self._group.renew(mine, acked if serial > committed else {}, reached, release=closing)
                committed = serial
                if time.monotonic() > discovered + DISCOVER_SECONDS or not mine:
                    self._partitions, discovered = list(self._connection.describe().partitions), time.monotonic()
                self._ends = asked, self._edges(mine, self._kafka.OFFSET_END) if mine else {}
            except self._kafka.KafkaException as error:  # A later commit covers this one.
                self._connection.complain(reason(error))
            except InputError as error:
                self._failure = error
                return
