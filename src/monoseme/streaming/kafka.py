"""Reading and writing a Kafka topic, at least once."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from monoseme.core.errors import InputError
from monoseme.io.posts.model import Messages
from monoseme.io.posts.times import LATEST
from monoseme.streaming.kafka_client import Connection, read_properties, reason
from monoseme.streaming.protocols import CONNECT_SECONDS, IN_TRANSIT, Outgoing, now

DISCOVER_SECONDS = 30
CONSUMER_DEFAULTS = {"fetch.wait.max.ms": 100, "fetch.queue.backoff.ms": 10, "queued.max.messages.kbytes": 16_384}
PRODUCER_DEFAULTS = {"compression.type": "lz4", "linger.ms": 10, "partitioner": "murmur2_random"}  # As Java does.
# What no post being lost rests on. Users' settings do not change these.
CONSUMER_SAFETY = {"enable.auto.commit": False, "enable.partition.eof": True, "auto.offset.reset": "earliest"}
PRODUCER_SAFETY = {"enable.idempotence": True, "acks": "all", "message.timeout.ms": 0}

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class KafkaTopic:
    servers: str
    name: str
    config: str | None = None  # The path of a file of librdkafka's settings.
    settings: tuple[tuple[str, str], ...] = ()
    group: str = "monoseme"  # Unless the settings name one.

    def __str__(self) -> str:
        return f"kafka://{self.servers}/{self.name}"

    def read_by(self, group: str, insist: bool) -> "KafkaTopic":
        return replace(self, group=group, settings=(*self.settings, ("group.id", group)) if insist else self.settings)

    def reader(self, position: Mapping[int, int] | None = None, shard: int = 0, shards: int = 1) -> "KafkaReader":
        settings = CONSUMER_DEFAULTS | {"group.id": self.group} | self._settings()
        from_end = settings.get("auto.offset.reset") in ("latest", "largest", "end")
        connection = Connection("Consumer", self.name, str(self), settings | CONSUMER_SAFETY)
        return KafkaReader(connection, position or {}, lambda partition: partition % shards == shard, from_end)

    def writer(self) -> "KafkaWriter":
        return KafkaWriter(self.name, str(self), PRODUCER_DEFAULTS | self._settings() | PRODUCER_SAFETY)

    def _settings(self) -> dict[str, Any]:
        stored = read_properties(self.config) if self.config else {}
        return {"client.id": "monoseme", **stored, **dict(self.settings), "bootstrap.servers": self.servers}


class KafkaReader:
    """Reads its share of the partitions. As in Beam's KafkaIO, the group stores offsets and does not assign work."""

    def __init__(
        self, connection: Connection, position: Mapping[int, int], is_mine: Callable[[int], bool], from_end: bool
    ) -> None:
        self._connection, self._consumer, self._kafka = connection, connection.client, connection.library
        self._is_mine = is_mine
        self._next: dict[int, int] = {}
        self._committed: dict[int, int] = {}
        self._committing = threading.Lock()
        self._behind: dict[int, int | None] = {}  # The latest time read in each partition that has more.
        try:
            self._take(connection.partitions(), position, from_end)
        except self._kafka.KafkaException as error:
            raise InputError(f"cannot read the offsets of {connection.label}: {reason(error)}") from None
        self._discovered = time.monotonic()

    @property
    def position(self) -> dict[int, int]:
        return dict(self._next)

    @property
    def clock(self) -> int | None:
        times = [stamp for stamp in self._behind.values() if stamp is not None]
        return min([*times, now() - IN_TRANSIT]) if len(times) == len(self._behind) else None

    @property
    def caught_up(self) -> bool:
        return not self._behind

    def read(self, size: int, wait: float) -> Messages:
        self._discover()
        values, origins, times, topic = [], [], [], self._connection.topic
        for message in self._consumer.consume(size, wait):
            partition, offset = message.partition(), message.offset()
            if error := message.error():
                if error.code() == self._kafka.KafkaError._PARTITION_EOF:
                    self._behind.pop(partition, None)
                else:
                    self._connection.complain(error.str())
                continue
            stamp = message.timestamp()[1]
            self._next[partition] = offset + 1
            self._behind[partition] = stamp = stamp if 0 < stamp < LATEST else now()
            values.append(message.value())
            origins.append(f"{topic}/{partition}/{offset}")
            times.append(stamp)
        return Messages(values, origins, times)

    def receipt(self) -> Callable[[], None]:
        return partial(self._commit, self.position)

    def close(self) -> None:
        self._consumer.close()

    def _commit(self, position: dict[int, int]) -> None:
        """A runner may finalize several bundles at once and in any order, yet offsets must only rise."""
        with self._committing:
            further = {p: offset for p, offset in position.items() if offset > self._committed.get(p, -1)}
            try:
                if further:
                    self._consumer.commit(offsets=self._places(further), asynchronous=False)
                    self._committed |= further
            except self._kafka.KafkaException as error:  # A later commit covers this one.
                self._connection.complain(reason(error))

    def _discover(self) -> None:
        """Begin on partitions that were added since the last look."""
        if time.monotonic() > self._discovered + DISCOVER_SECONDS:
            topic = self._connection.topic
            try:
                self._take(list(self._consumer.list_topics(topic, timeout=1).topics[topic].partitions), {}, False)
            except self._kafka.KafkaException as error:
                self._connection.complain(reason(error))
            self._discovered = time.monotonic()

    def _take(self, partitions: list[int], position: Mapping[int, int], from_end: bool) -> None:
        """Start each new partition at the given position, or else at the group's, or else at one of its ends."""
        new = {p: self._kafka.OFFSET_INVALID for p in partitions if self._is_mine(p) and p not in self._next}
        if not new:
            return
        for stored in self._consumer.committed(self._places(new), timeout=2 * CONNECT_SECONDS):
            first, end = self._consumer.get_watermark_offsets(stored, timeout=CONNECT_SECONDS)
            start = position.get(stored.partition, stored.offset)
            if 0 <= start < first:
                _LOG.warning("%s deleted %d messages before they were read", self._connection.label, first - start)
            new[stored.partition] = start if start >= 0 else end if from_end else first
        self._consumer.incremental_assign(self._places(new))
        self._next |= new
        self._behind |= dict.fromkeys(new)

    def _places(self, offsets: Mapping[int, int]) -> list[Any]:
        return [self._kafka.TopicPartition(self._connection.topic, *place) for place in offsets.items()]


class KafkaWriter:
    """Waits for a broker that is away, for as long as it takes."""

    def __init__(self, topic: str, label: str, settings: Mapping[str, Any]) -> None:
        self._failures: list[Any] = []
        reports = {"delivery.report.only.error": True, "on_delivery": lambda error, _: self._failures.append(error)}
        self._connection = Connection("Producer", topic, label, {**settings, **reports})
        self._connection.partitions()

    def write(self, outgoing: Outgoing) -> None:
        producer, topic = self._connection.client, self._connection.topic
        headers = [("schema", outgoing.schema.encode())]
        for key, value in zip(outgoing.keys, outgoing.values, strict=True):
            while True:
                try:
                    producer.produce(topic, value, key, headers=headers)
                    break
                except BufferError:
                    producer.poll(0.05)
                except self._connection.library.KafkaException as error:
                    raise InputError(f"cannot write to {self._connection.label}: {reason(error)}") from None

    def flush(self) -> list[str]:
        while waiting := self._connection.client.flush(2):
            self._connection.complain(f"{waiting:,} messages are not acknowledged yet")
        if self._failures:
            raise InputError(f"cannot write to {self._connection.label}: {self._failures[0].str()}")
        return []
