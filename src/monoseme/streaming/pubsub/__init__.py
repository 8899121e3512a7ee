"""Reading and writing Pub/Sub, at least once."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from monoseme.streaming.protocols import Resume
from monoseme.streaming.pubsub.client import PROMPTLY, connect, errors, explained, subscribe
from monoseme.streaming.pubsub.reader import PubSubReader
from monoseme.streaming.pubsub.writer import PubSubWriter

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class PubSubName:
    project: str
    kind: str  # "topics" or "subscriptions".
    name: str
    group: str = "monoseme"

    def __str__(self) -> str:
        return f"pubsub://{self.project}/{self.kind}/{self.name}"

    @property
    def path(self) -> str:
        return f"projects/{self.project}/{self.kind}/{self.name}"

    @property
    def subscription(self) -> "PubSubName":
        """This subscription, or the lasting one through which the group reads this topic."""
        if self.kind == "subscriptions":
            return self
        return PubSubName(self.project, "subscriptions", f"{self.group}.{self.name}"[:255])

    def read_by(self, group: str, insist: bool) -> "PubSubName":
        return replace(self, group=group)

    def check_exists(self) -> None:
        with explained(self), suppress(errors().PermissionDenied):  # A role may allow use, but not a look.
            if self.kind == "topics":
                with connect("Publisher") as client:
                    client.get_topic(topic=self.path, **PROMPTLY)
            else:
                with connect("Subscriber") as client:
                    client.get_subscription(subscription=self.path, **PROMPTLY)

    def check_readable(self, position: Sequence[str] | None = None, alone: bool = True) -> Resume:
        """For a topic, this makes the group's subscription, so that no post is missed while the job starts."""
        self.check_exists()
        if self.kind == "topics":
            self._subscribe()
        return Resume.UNCHANGED

    def check_writable(self) -> None:
        """A topic that would keep no message gets a subscription."""
        with explained(self), connect("Publisher") as client, suppress(errors().PermissionDenied):
            retention = client.get_topic(topic=self.path, **PROMPTLY).message_retention_duration
            if not (retention or any(client.list_topic_subscriptions(topic=self.path, **PROMPTLY))):
                self._subscribe()
                _LOG.warning("%s had no subscription to keep its messages: read it from %s", self, self.subscription)

    def reader(self, position: Sequence[str] | None = None, shard: int = 0, shards: int = 1) -> PubSubReader:
        topic = self.path if self.kind == "topics" else None
        return PubSubReader(self.subscription.path, topic, str(self), position or ())

    def writer(self) -> PubSubWriter:
        return PubSubWriter(self.path, str(self))

    def _subscribe(self) -> None:
        with explained(self), connect("Subscriber") as client:
            subscribe(client, self.subscription.path, self.path, **PROMPTLY)
