"""Writing to a topic."""

from collections.abc import Mapping, Sequence
from typing import Any

from monoseme.core.errors import InputError
from monoseme.streaming.kafka.client import Connection
from monoseme.streaming.protocols import Flushed, Outgoing

SMALL_BYTES = 500  # A topic that refuses a record of this size would refuse nearly all, so that is the topic's fault.


class KafkaWriter:
    """Waits for a broker that is away, for as long as it takes."""

    def __init__(self, topic: str, label: str, settings: Mapping[str, Any]) -> None:
        self._failures: list[tuple[Any, bytes, bytes]] = []
        self._headers: list[tuple[str, bytes]] = []
        reports = {"delivery.report.only.error": True, "on_delivery": self._note}
        self._connection = Connection("Producer", topic, label, {**settings, **reports})
        self._connection.partitions()

    def write(self, outgoing: Outgoing) -> None:
        self._headers = [("schema", outgoing.schema.encode())]
        self._produce(outgoing.keys, outgoing.values)

    def flush(self) -> Flushed:
        """A topic's size limit holds for a batch, and fails all its messages. So those are sent again, in halves."""
        refused, batches = [], [(self._wait(), False)]
        while batches:
            failed, alone = batches.pop()
            if failed and alone:
                refused += failed
            elif failed:
                for half in filter(None, (failed[: len(failed) // 2], failed[len(failed) // 2 :])):
                    self._produce(*zip(*half, strict=True))
                    batches.append((self._wait(), len(half) == 1))
            if refused and len(refused[-1][1]) <= SMALL_BYTES:
                size = len(refused[-1][1])
                raise InputError(
                    f"cannot write to {self._connection.label}: its max.message.bytes refuses {size} bytes"
                )
        return Flushed(refused=refused)

    def _produce(self, keys: Sequence[str], values: Sequence[bytes]) -> None:
        producer, topic, headers = self._connection.client, self._connection.topic, self._headers
        for key, value in zip(keys, values, strict=True):
            while True:
                try:
                    producer.produce(topic, value, key, headers=headers)
                except BufferError:
                    producer.poll(0.05)
                    continue
                except self._connection.library.KafkaException as error:
                    self._failures.append((error.args[0], key.encode(), value))
                break

    def _wait(self) -> list[tuple[str, bytes]]:
        """Wait for the broker's answers, and return the messages that it found too large."""
        while waiting := self._connection.client.flush(2):
            self._connection.complain(f"{waiting:,} messages are not acknowledged yet")
        failures, self._failures = self._failures, []
        for error, _, _ in failures:
            if error.name() not in ("MSG_SIZE_TOO_LARGE", "RECORD_LIST_TOO_LARGE"):
                raise InputError(f"cannot write to {self._connection.label}: {error.str()}")
        return [(key.decode(), value) for _, key, value in failures]

    def _note(self, error: Any, message: Any) -> None:
        self._failures.append((error, message.key() or b"", message.value() or b""))
