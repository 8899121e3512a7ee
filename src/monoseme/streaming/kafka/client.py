"""Connecting to Kafka, and telling the failures that pass from those that do not."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from monoseme.core.errors import InputError, import_extra
from monoseme.streaming.protocols import Unreachable

CALL_SECONDS = 2
COMPLAIN_SECONDS = 10
NEW_TOPIC_SECONDS = 3  # A topic that was just made takes a moment to be known.
# No wait mends these. The last two are what a group says to a commit from outside while it has members.
_LASTING = ("TOPIC_AUTHORIZATION_FAILED", "GROUP_AUTHORIZATION_FAILED", "UNKNOWN_MEMBER_ID", "ILLEGAL_GENERATION")

Reply = TypeVar("Reply")

_LOG = logging.getLogger(__name__)


class Connection:
    """A librdkafka client for one topic. It reconnects by itself, and says so while it cannot.

    A call waits `patience` seconds for a broker that is away, or for as long as it takes if that is None.
    """

    def __init__(
        self, role: str, topic: str, label: str, settings: Mapping[str, Any], patience: float | None = None
    ) -> None:
        self.library = import_extra("confluent_kafka", "kafka")
        self.topic, self.label, self.group, self._patience = topic, label, settings.get("group.id"), patience
        self._trouble, self._quiet_until = "", math.inf if patience else 0
        try:
            self.client = getattr(self.library, role)({"log_level": 0, **settings, "error_cb": self._note})
        except (self.library.KafkaException, ValueError) as error:
            raise InputError(f"Kafka's settings for {label} are wrong: {reason(error)}") from None

    def call(self, request: Callable[[], Reply], idle: bool = True) -> Reply:
        """Make a request again until it is answered. The client is `idle` if polling it can take no message."""
        deadline = time.monotonic() + (self._patience or math.inf)
        while True:
            try:
                return request()
            except self.library.KafkaException as error:
                self.refuse_lasting(error)
                if idle:
                    self.client.poll(0)  # For `_note`, which hears the cause.
                trouble = self._trouble or reason(error)
            if "authentication" in trouble.lower():
                raise InputError(f"cannot log in to {self.label}: {trouble}")
            if time.monotonic() > deadline:
                raise Unreachable(f"cannot reach {self.label}: {trouble}")
            self.complain(trouble)
            time.sleep(0.2)

    def partitions(self) -> list[int]:
        """The topic's partitions. Raises `InputError` if there is no such topic."""
        deadline = math.inf
        while (topic := self.call(self.describe)).error:
            if time.monotonic() > (deadline := min(deadline, time.monotonic() + NEW_TOPIC_SECONDS)):
                raise InputError(f"cannot use {self.label}: {topic.error.str()}; create the topic or check its name")
            time.sleep(0.2)
        return sorted(topic.partitions)

    def describe(self) -> Any:
        topic = self.client.list_topics(self.topic, timeout=CALL_SECONDS).topics[self.topic]
        if topic.error and topic.error.code() == self.library.KafkaError.LEADER_NOT_AVAILABLE:
            raise self.library.KafkaException(topic.error)
        return topic

    def places(self, offsets: Mapping[int, int], metadata: str = "") -> list[Any]:
        return [self.library.TopicPartition(self.topic, *place, metadata) for place in offsets.items()]

    def answered(self, places: list[Any]) -> list[Any]:
        """A reply about several partitions, unless it holds an error for one of them."""
        if error := next((place.error for place in places if place.error), None):
            raise self.library.KafkaException(error)
        return places

    def refuse_lasting(self, error: Exception) -> None:
        if (name := error.args[0].name()) in _LASTING:
            busy = "AUTHORIZATION" not in name
            cause = f"other consumers are in the group {self.group}: give another --group" if busy else reason(error)
            raise InputError(f"cannot use {self.label}: {cause}") from None

    def complain(self, trouble: str) -> None:
        if time.monotonic() > self._quiet_until:
            _LOG.warning("waiting for %s: %s", self.label, trouble)
            self._quiet_until = time.monotonic() + COMPLAIN_SECONDS

    def close(self) -> None:
        self.client.close()

    def _note(self, error: Any) -> None:
        if error.fatal():
            raise InputError(f"{self.label} failed: {error.str()}")
        if error.code() != self.library.KafkaError._ALL_BROKERS_DOWN:  # It follows the error that names the cause.
            self._trouble = error.str()
            self.complain(self._trouble)


def reason(error: Exception) -> str:
    cause = error.args[0]
    return cause if isinstance(cause, str) else cause.str()
