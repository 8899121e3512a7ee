"""Pulling from a subscription. Beam's own reader acks too early locally, and does not run on Flink."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from monoseme.io.posts.model import Messages
from monoseme.streaming.protocols import IN_TRANSIT, Progress, now
from monoseme.streaming.pubsub.client import (
    CALLS,
    MOST_MESSAGES,
    PROMPTLY,
    connect,
    errors,
    explained,
    in_background,
    passing,
    patiently,
    subscribe,
)

PULL_SECONDS, RETRY_SECONDS = 20, 5
EXTEND_SECONDS, LEASE_SECONDS = 2, 20  # A subscription's own deadline may be as short as 10 seconds.
QUIET, FIRST_QUIET = 10_000, 30_000  # Milliseconds of silence that are taken to mean that there is no backlog.
REMEMBERED = 100_000

_LOG = logging.getLogger(__name__)


class PubSubReader:
    """Keeps the lease of every message from its pull to its ack, and passes on none twice in that time.

    Pub/Sub delivers in any order, and an empty pull proves nothing. So the watermark is the oldest publish time among
    the messages of the last `QUIET` milliseconds. It is only a guess, and a wrong one costs a corrected record.
    """

    inherited = lost = 0

    def __init__(self, subscription: str, topic: str | None, label: str, position: Sequence[str]) -> None:
        self._subscription, self._label = subscription, label
        self._pulls: set[futures.Future] = set()
        self._leased: dict[str, str] = {}  # The latest ack id of each message that is pulled and not acked.
        self._unacked = dict.fromkeys(position, 0)  # The messages that were passed on, with the ack that covers each.
        self._serial = 0
        self._lock, self._closing = threading.Lock(), threading.Event()
        with explained(label):
            self._client = connect("Subscriber")
            if topic:
                subscribe(self._client, subscription, topic, **patiently(label))
        self._retention = self._ask_retention()
        self._heard, self._first_by = now(), now() + FIRST_QUIET
        self._recent: deque[tuple[int, int]] = deque()  # Until when each publish time holds the watermark back.
        threading.Thread(target=self._extend_leases, daemon=True).start()

    @property
    def position(self) -> list[str]:
        """The ids of the messages that are counted, but may come again. The subscription knows the rest."""
        with self._lock:
            while len(self._unacked) > REMEMBERED and (old := next(iter(self._unacked))) not in self._leased:
                del self._unacked[old]
            return list(self._unacked)[-REMEMBERED:]

    @property
    def progress(self) -> Progress:
        present = now()
        while self._recent and self._recent[0][0] < present:
            self._recent.popleft()
        if present < self._first_by:
            return Progress(0, False, self._heard)
        oldest = min((published for _, published in self._recent), default=present)
        return Progress(max(oldest - IN_TRANSIT, 0), not self._recent, self._heard)

    def read(self, size: int, wait: float) -> Messages:
        while len(self._pulls) < CALLS:
            self._pulls.add(in_background(self._pull, min(size, MOST_MESSAGES)))
        done, _ = futures.wait(self._pulls, wait, futures.FIRST_COMPLETED)
        received: list[Any] = []
        while done and len(received) + MOST_MESSAGES <= max(size, MOST_MESSAGES):
            self._pulls.remove(pull := done.pop())
            with explained(self._label):
                received += pull.result()
        with self._lock:
            new = {item.message.message_id: item.message for item in received}
            new = {message_id: message for message_id, message in new.items() if message_id not in self._unacked}
            self._unacked |= dict.fromkeys((item.message.message_id for item in received), self._serial + 1)
        times = [message.publish_time.ToMilliseconds() for message in new.values()]
        if times:
            if self._retention and now() - min(times) > 0.99 * self._retention:
                _LOG.error("the backlog of %s is as old as its retention, so older messages are lost", self._label)
                self._retention = 0
            self._recent.append((now() + QUIET, min(times)))
            self._first_by = min(self._first_by, now() + QUIET)
        return Messages([message.data for message in new.values()], list(new), times)

    def ack_later(self) -> Callable[[], None]:
        self._serial += 1
        return partial(self._ack, self._serial)

    def close(self) -> None:
        """Hand back what is not acked, so that the next reader need not wait for its deadline."""
        if not self._closing.is_set():
            self._closing.set()
            with suppress(errors().GoogleAPIError):
                self._set_deadline(list(self._leased.values()), 0)
            self._client.transport.close()

    def _ask_retention(self) -> float:
        """In milliseconds, or 0 if it is not told. Pub/Sub does not say how many messages it has dropped."""
        with suppress(errors().GoogleAPIError):
            found = self._client.get_subscription(subscription=self._subscription, **PROMPTLY)
            return (found.message_retention_duration or timedelta()) / timedelta(milliseconds=1)
        return 0

    def _pull(self, size: int) -> Sequence[Any]:
        try:
            reply = self._client.pull(
                subscription=self._subscription, max_messages=size, retry=None, timeout=PULL_SECONDS
            )
        except errors().DeadlineExceeded:  # Like an empty reply, this says only that nothing came.
            self._heard = now()
            return []
        except passing() as error:
            if not self._closing.is_set():
                _LOG.warning("waiting for %s: %s", self._label, error)
            self._first_by = now() + FIRST_QUIET
            time.sleep(RETRY_SECONDS)
            return []
        received, self._heard = type(reply).pb(reply).received_messages, now()
        with self._lock:
            self._leased |= {item.message.message_id: item.ack_id for item in received}
        return received

    def _ack(self, serial: int) -> None:
        """Each ack covers the earlier ones, which a runner may drop and the service may fail."""
        with self._lock:
            ids = [i for i, covered_by in self._unacked.items() if 0 < covered_by <= serial]
            ack_ids = [self._leased[i] for i in ids if i in self._leased]
        if self._closing.is_set():
            return
        try:
            for start in range(0, len(ack_ids), MOST_MESSAGES):
                some = ack_ids[start : start + MOST_MESSAGES]
                self._client.acknowledge(subscription=self._subscription, ack_ids=some, **PROMPTLY)
        except errors().GoogleAPIError as error:
            _LOG.warning("waiting for %s to take an ack: %s", self._label, error)
            return
        with self._lock:
            for message_id in ids:
                self._unacked.pop(message_id, None)
                self._leased.pop(message_id, None)

    def _extend_leases(self) -> None:
        earlier: set[str] = set()
        while not self._closing.wait(EXTEND_SECONDS):
            with self._lock:
                held = set(self._leased.values())
            with suppress(errors().GoogleAPIError, ValueError):  # gRPC's word for a channel that was just closed.
                self._set_deadline(list(held & earlier), LEASE_SECONDS)  # Most are acked before they need it.
            earlier = held

    def _set_deadline(self, ack_ids: list[str], seconds: int) -> None:
        for start in range(0, len(ack_ids), MOST_MESSAGES):
            some = ack_ids[start : start + MOST_MESSAGES]
            self._client.modify_ack_deadline(
                subscription=self._subscription, ack_ids=some, ack_deadline_seconds=seconds, **PROMPTLY
            )
