"""Reading and writing Pub/Sub, at least once."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from monoseme.io.posts.model import Messages
from monoseme.streaming.protocols import IN_TRANSIT, Outgoing, now
from monoseme.streaming.pubsub_client import PROMPTLY, connect, errors, explained, library, patiently, subscribe

CALLS = 4  # At once. Pub/Sub gives low latency only to a reader that always has several pulls waiting.
MOST_MESSAGES = 1000  # In one pull or publish. So many ack ids also fit the 512 KB of one request.
PUBLISH_BYTES = 2_000_000  # A request ends with the message that passes this, well under the limit of 10 MB.
RETRY_SECONDS = 5
QUIET_MILLISECONDS = 2000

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

    def reader(self, position: None = None, shard: int = 0, shards: int = 1) -> "PubSubReader":
        return PubSubReader(self)

    def writer(self) -> "PubSubWriter":
        return PubSubWriter(self)


class PubSubReader:
    """Pulls and acknowledges by hand: Beam's own reader acknowledges too early locally, and does not run on Flink."""

    position = None  # The subscription keeps it: whatever is not acknowledged comes again.

    def __init__(self, source: PubSubName) -> None:
        self._source, self._subscription = source, source.subscription.path
        self._pulls: set[futures.Future] = set()
        self._ack_ids: list[str] = []
        self._latest: int | None = None
        with explained(source):
            self._client = connect("Subscriber")
            if source.kind == "topics":
                subscribe(self._client, self._subscription, source.path)
            else:
                with suppress(errors().PermissionDenied):  # The subscriber role may pull, but not look.
                    self._client.get_subscription(subscription=self._subscription, **PROMPTLY)
        self._heard = now()

    @property
    def clock(self) -> int | None:
        return now() - IN_TRANSIT if self.caught_up else self._latest

    @property
    def caught_up(self) -> bool:
        return now() - self._heard > QUIET_MILLISECONDS

    def read(self, size: int, wait: float) -> Messages:
        while len(self._pulls) < CALLS:
            self._pulls.add(_in_background(self._pull, min(size, MOST_MESSAGES)))
        done, _ = futures.wait(self._pulls, wait, futures.FIRST_COMPLETED)
        received: list[Any] = []
        while done and len(received) + MOST_MESSAGES <= max(size, MOST_MESSAGES):
            self._pulls.remove(pull := done.pop())
            with explained(self._source):
                received += pull.result()
        messages = [item.message for item in received]
        times = [message.publish_time.ToMilliseconds() for message in messages]
        if received:
            self._ack_ids += [item.ack_id for item in received]
            self._latest, self._heard = min(times), now()
        return Messages([message.data for message in messages], [message.message_id for message in messages], times)

    def receipt(self) -> Callable[[], None]:
        ack_ids, self._ack_ids = self._ack_ids, []
        return partial(self._acknowledge, ack_ids)

    def close(self) -> None:
        """Hand back what was pulled and not read, so that the next reader need not wait for its deadline."""
        with suppress(errors().GoogleAPIError):
            for pull in self._pulls:
                if pull.done() and (ack_ids := [item.ack_id for item in pull.result()]):
                    self._client.modify_ack_deadline(
                        subscription=self._subscription, ack_ids=ack_ids, ack_deadline_seconds=0, **PROMPTLY
                    )
        self._client.transport.close()

    def _pull(self, size: int) -> Any:
        kinds = errors()
        try:
            reply = self._client.pull(subscription=self._subscription, max_messages=size, retry=None, timeout=90)
        except kinds.DeadlineExceeded:  # Like an empty reply, this says only that nothing came.
            return []
        except (kinds.ServerError, kinds.Aborted, kinds.TooManyRequests) as error:
            _LOG.warning("waiting for %s: %s", self._source, error.message)
            self._heard = now() + 1000 * RETRY_SECONDS
            time.sleep(RETRY_SECONDS)
            return []
        return type(reply).pb(reply).received_messages

    def _acknowledge(self, ack_ids: list[str]) -> None:
        try:
            for start in range(0, len(ack_ids), MOST_MESSAGES):
                some = ack_ids[start : start + MOST_MESSAGES]
                self._client.acknowledge(subscription=self._subscription, ack_ids=some)
        except errors().GoogleAPIError as error:
            _LOG.warning("%s will send some messages again: %s", self._source, error)


class PubSubWriter:
    def __init__(self, topic: PubSubName) -> None:
        self._topic = topic
        self._pending: deque[futures.Future] = deque()
        with explained(topic):
            self._client = connect("Publisher")
            if not self._keeps_messages():
                with connect("Subscriber") as subscriber:
                    subscribe(subscriber, topic.subscription.path, topic.path)
                _LOG.warning("%s had no subscription to keep its messages: read it from %s", topic, topic.subscription)

    def write(self, outgoing: Outgoing) -> None:
        new_request = partial(library().PublishRequest.pb(), topic=self._topic.path)
        request, size = new_request(), 0
        for key, value in zip(outgoing.keys, outgoing.values, strict=True):
            request.messages.add(data=value, attributes={"id": key, "schema": outgoing.schema})
            size += len(value)
            if size > PUBLISH_BYTES or len(request.messages) == MOST_MESSAGES:
                self._send(request)
                request, size = new_request(), 0
        if request.messages:
            self._send(request)

    def flush(self) -> list[str]:
        self._wait(until=0)
        return []

    def _keeps_messages(self) -> bool:
        try:
            topic = self._client.get_topic(topic=self._topic.path, **PROMPTLY)
            return bool(topic.message_retention_duration) or any(
                self._client.list_topic_subscriptions(topic=self._topic.path, **PROMPTLY)
            )
        except errors().PermissionDenied:  # The publisher role may publish, but not look.
            return True

    def _send(self, request: Any) -> None:
        self._wait(until=CALLS - 1)
        publish = partial(self._client.publish, **patiently(self._topic))
        self._pending.append(_in_background(publish, library().PublishRequest.wrap(request)))

    def _wait(self, until: int) -> None:
        with explained(self._topic):
            while len(self._pending) > until:
                self._pending.popleft().result()


def _in_background(function: Callable[[Any], Any], argument: Any) -> futures.Future:
    """Unlike an executor's threads, this one does not keep the process from ending."""
    future: futures.Future = futures.Future()

    def call() -> None:
        try:
            future.set_result(function(argument))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future
