"""Publishing to a topic."""

from collections import deque
from concurrent import futures
from functools import partial
from typing import Any

from monoseme.streaming.protocols import Flushed, Outgoing
from monoseme.streaming.pubsub.client import CALLS, MOST_MESSAGES, connect, explained, in_background, library, patiently

PUBLISH_BYTES = 2_000_000  # A request ends with the message that passes this, well under the limit of 10 MB.


class PubSubWriter:
    """Waits for a service that is away, for as long as it takes."""

    def __init__(self, topic: str, label: str) -> None:
        self._topic, self._label = topic, label
        self._pending: deque[futures.Future] = deque()
        with explained(label):
            self._client = connect("Publisher")

    def write(self, outgoing: Outgoing) -> None:
        new_request = partial(library().PublishRequest.pb(), topic=self._topic)
        request, size = new_request(), 0
        for key, value in zip(outgoing.keys, outgoing.values, strict=True):
            request.messages.add(data=value, attributes={"id": key, "schema": outgoing.schema})
            size += len(value)
            if size > PUBLISH_BYTES or len(request.messages) == MOST_MESSAGES:
                self._send(request)
                request, size = new_request(), 0
        if request.messages:
            self._send(request)

    def flush(self) -> Flushed:
        self._wait(until=0)
        return Flushed()

    def _send(self, request: Any) -> None:
        self._wait(until=CALLS - 1)
        publish = partial(self._client.publish, **patiently(self._label))
        self._pending.append(in_background(publish, library().PublishRequest.wrap(request)))

    def _wait(self, until: int) -> None:
        with explained(self._label):
            while len(self._pending) > until:
                self._pending.popleft().result()
