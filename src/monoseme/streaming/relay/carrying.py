"""Moving events from a feed to a writer, across lost connections and restarts."""

import logging
import queue
import random
import sys
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from functools import partial, reduce

from monoseme.io import storage
from monoseme.io.posts.model import MAX_ID_LENGTH
from monoseme.streaming.monitoring import Monitor
from monoseme.streaming.protocols import Outgoing, Writer
from monoseme.streaming.relay.connections import Dropped, Event, LiveFeed, order

SCHEMA = "feed.v1"
MAX_EVENT_BYTES = 900_000
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 60.0
REMEMBERED = 50_000
QUEUED = 10_000
BATCH, WAIT_SECONDS, FLUSH_SECONDS = 1000, 0.1, 1.0
_CONNECTION = "connection to the feed"

_LOG = logging.getLogger(__name__)


class Relay:
    """The cursor in `cursor_path` moves only past events that the writer has stored."""

    def __init__(self, feed: LiveFeed, writer: Writer, cursor_path: str, monitor: Monitor) -> None:
        self._feed, self._writer, self._cursor_path, self._monitor = feed, writer, cursor_path, monitor
        self._queue: queue.Queue[Event | Exception] = queue.Queue(QUEUED)

    def run(self, limit: int | None = None) -> None:
        """Relay until the monitor is told to stop, or `limit` events are written."""
        stored = storage.read_bytes(self._cursor_path).decode() if storage.exists(self._cursor_path) else None
        stop, ended, cursor, trouble, room = self._monitor.stop, threading.Event(), stored, None, limit or sys.maxsize
        threading.Thread(target=self._listen, args=(stored, ended), daemon=True).start()
        try:
            while room and not stop.is_set():
                self._monitor.saw("flush of the output")
                deadline, written = time.monotonic() + FLUSH_SECONDS, 0
                while time.monotonic() < deadline and written < room and not (trouble or stop.is_set()):
                    events, trouble = self._take(min(BATCH, room - written))
                    cursor = reduce(_later, (event.cursor for event in events), cursor)
                    written += self._write(events)
                for key, value in (refused := self._writer.flush().refused):
                    self._leave_out(key, value)
                self._monitor.count({"events.relayed": written - len(refused)})
                room -= written
                if cursor and cursor != stored:
                    with storage.replacing(self._cursor_path) as file:
                        file.write((stored := cursor).encode())
                if trouble:
                    raise trouble
        finally:
            ended.set()

    def account(self) -> str:
        counts = self._monitor.counts
        dropped = {"too_large": "too large", "repeat": "repeats left out"}
        parts = [f"{count:,} {what}" for name, what in dropped.items() if (count := counts[f"events.dropped.{name}"])]
        return ", ".join([f"{counts['events.relayed']:,} relayed", *parts])

    def _take(self, room: int) -> tuple[list[Event], Exception | None]:
        """The events that come within a moment, and the error that ended the feed if one did."""
        events: list[Event] = []
        deadline = time.monotonic() + WAIT_SECONDS
        with suppress(queue.Empty):
            while len(events) < room:
                event = self._queue.get(timeout=max(deadline - time.monotonic(), 0))
                if isinstance(event, Exception):
                    return events, event
                events.append(event)
        return events, None

    def _write(self, events: list[Event]) -> int:
        keys, values = [], []
        for event in events:
            if len(event.value) > MAX_EVENT_BYTES:
                self._leave_out(event.key, event.value)
            else:
                keys.append(event.key[:MAX_ID_LENGTH])
                values.append(event.value)
        self._writer.write(Outgoing(SCHEMA, keys, values))
        return len(values)

    def _leave_out(self, key: str, value: bytes) -> None:
        _LOG.error("left out %r, which at %d bytes is too large for the topic", key[:99], len(value))
        self._monitor.count({"events.dropped.too_large": 1})

    def _listen(self, cursor: str | None, ended: threading.Event) -> None:
        seen: OrderedDict[object, None] = OrderedDict()
        pause = FIRST_PAUSE
        while not ended.is_set():
            try:
                for event in self._feed.events(cursor, partial(self._monitor.clear, _CONNECTION)):
                    if ended.is_set():
                        return
                    if event.repeat or (event.identity is not None and event.identity in seen):
                        self._monitor.count({"events.dropped.repeat": 1})
                    else:
                        self._queue.put(event)
                        seen[event.identity], cursor, pause = None, _later(cursor, event.cursor), FIRST_PAUSE
                        if len(seen) > REMEMBERED:
                            seen.popitem(last=False)
                trouble = "the server closed the connection"
            except Dropped as error:
                trouble = str(error)
            except Exception as error:
                self._queue.put(error)
                return
            self._monitor.miss(_CONNECTION)
            self._monitor.count({"reconnections": 1})
            wait = pause * random.uniform(0.75, 1)
            _LOG.warning("%s: %s; connecting again in %.1f s", self._feed.label, trouble, wait)
            ended.wait(wait)
            pause = min(2 * pause, LONGEST_PAUSE)


def _later(first: str | None, second: str | None) -> str | None:
    return max(first or "", second or "", key=order) or None
