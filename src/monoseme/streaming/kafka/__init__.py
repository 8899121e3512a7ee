"""Reading and writing a Kafka topic, at least once."""

import uuid
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from monoseme.streaming.kafka.client import Connection
from monoseme.streaming.kafka.group import Group
from monoseme.streaming.kafka.reader import KafkaReader
from monoseme.streaming.kafka.settings import read_properties
from monoseme.streaming.kafka.writer import KafkaWriter
from monoseme.streaming.protocols import CONNECT_SECONDS, Resume

CONSUMER_DEFAULTS = {"fetch.wait.max.ms": 100, "fetch.queue.backoff.ms": 10, "queued.max.messages.kbytes": 16_384}
CONSUMER_DEFAULTS |= {"session.timeout.ms": 6000}  # No session is opened, but a commit waits so long for the broker.
PRODUCER_DEFAULTS = {"compression.type": "lz4", "linger.ms": 10, "partitioner": "murmur2_random"}  # As Java does.
# What no post being lost rests on. Users' settings do not change these.
CONSUMER_SAFETY = {"enable.auto.commit": False, "enable.partition.eof": True, "auto.offset.reset": "error"}
PRODUCER_SAFETY = {"enable.idempotence": True, "acks": "all", "message.timeout.ms": 0}


@dataclass(frozen=True)
class KafkaTopic:
    servers: str
    name: str
    config: str | None = None  # The path of a file of librdkafka's settings.
    settings: tuple[tuple[str, str], ...] = ()
    group: str = "monoseme"  # Unless the settings name one.
    job: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False)  # Who holds the group's lease.

    def __str__(self) -> str:
        return f"kafka://{self.servers}/{self.name}"

    def read_by(self, group: str, insist: bool) -> "KafkaTopic":
        return replace(self, group=group, settings=(*self.settings, ("group.id", group)) if insist else self.settings)

    def check_readable(self, position: Mapping[str, int] | None = None, alone: bool = True) -> Resume:
        """Fail if the topic cannot be read, or if the job must be `alone` in its group and is not."""
        with closing(self._consumer(CONNECT_SECONDS)) as connection:
            group = Group(connection, self.job)
            stored = (group.wait_for_lease if alone else group.offsets)(connection.partitions())
        moved = [(stored[int(p)], offset) for p, offset in (position or {}).items() if int(p) in stored]
        if not (moved := [(entry, offset) for entry, offset in moved if entry.lease.job != self.job]):
            return Resume.UNCHANGED
        return Resume.REWOUND if any(entry.offset < offset for entry, offset in moved) else Resume.ADVANCED

    def check_writable(self) -> None:
        Connection("Producer", self.name, str(self), self._producer_settings(), CONNECT_SECONDS).partitions()

    def reader(self, position: Mapping[str, int] | None = None, shard: int = 0, shards: int = 1) -> KafkaReader:
        from_end = self._settings().get("auto.offset.reset") in ("latest", "largest", "end")
        connection = self._consumer(patience=None)
        return KafkaReader(connection, self.job, position or {}, lambda p: p % shards == shard, from_end)

    def writer(self) -> KafkaWriter:
        return KafkaWriter(self.name, str(self), self._producer_settings())

    def _consumer(self, patience: float | None) -> Connection:
        settings = CONSUMER_DEFAULTS | {"group.id": self.group} | self._settings() | CONSUMER_SAFETY
        return Connection("Consumer", self.name, str(self), settings, patience)

    def _producer_settings(self) -> dict[str, Any]:
        return PRODUCER_DEFAULTS | self._settings() | PRODUCER_SAFETY

    def _settings(self) -> dict[str, Any]:
        stored = read_properties(self.config) if self.config else {}
        return {"client.id": "monoseme", **stored, **dict(self.settings), "bootstrap.servers": self.servers}
