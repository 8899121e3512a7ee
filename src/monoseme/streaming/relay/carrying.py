"""Moving events from a feed to a writer, across lost connections and restarts."""

import logging
import queue
import random
import threading
import time
from collections import Counter, OrderedDict
from contextlib import suppress
from functools import reduce

from monoseme.io import storage
from monoseme.io.posts.model import MAX_ID_LENGTH
from monoseme.streaming.protocols import Outgoing, Writer
from monoseme.streaming.relay.connections import Dropped, Event, LiveFeed, order

SCHEMA = "feed.v1"
MAX_EVENT_BYTES = 900_000
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 60.0
REMEMBERED = 50_000
QUEUED = 10_000
BATCH, WAIT_SECONDS = 1000, 0.1

_LOG = logging.getLogger(__name__)


class Relay:
    """The cursor in `cursor_path` moves only past events that the writer has stored."""

    def __init__(self, feed: LiveFeed, writer: Writer, cursor_path: str, flush_seconds: float = 1.0) -> None:
        self._feed, self._writer, self._cursor_path, self._flush_seconds = feed, writer, cursor_path, flush_seconds
        self._queue: queue.Queue[Event | Exception] = queue.Queue(QUEUED)
        self.counts: Counter[str] = Counter()

    def run(self, stop: threading.Event, limit: int | None = None) -> None:
        """Relay until `stop` is set or `limit` events are written."""
        stored = storage.read_bytes(self._cursor_path).decode() if storage.exists(self._cursor_path) else None
        ended, cursor, trouble = threading.Event(), stored, None
        threading.Thread(target=self._listen, args=(stored, ended), daemon=True).start()
        try:
            while not stop.is_set() and self.counts["relayed"] != limit:
                deadline = time.monotonic() + self._flush_seconds
                while time.monotonic() < deadline and not stop.is_set() and self.counts["relayed"] != limit:
                    room = BATCH if limit is None else min(BATCH, limit - self.counts["relayed"])
                    events, trouble = self._take(room)
                    cursor = reduce(_later, (event.cursor for event in events), cursor)
                    self._write(events)
                    if trouble:
                        break
                self._writer.flush()
                if cursor and cursor != stored:
                    with storage.replacing(self._cursor_path) as file:
                        file.write((stored := cursor).encode())
                if trouble:
                    raise trouble
        finally:
            ended.set()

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

    def _write(self, events: list[Event]) -> None:
        keys, values = [], []
        for key, value, _, _ in events:
            if len(value) > MAX_EVENT_BYTES:
                _LOG.warning("left out %r, which at %d bytes is too large for a topic", key[:99], len(value))
                self.counts["too large"] += 1
            else:
                keys.append(key[:MAX_ID_LENGTH])
                values.append(value)
        self._writer.write(Outgoing(SCHEMA, keys, values))
        self.counts["relayed"] += len(values)

    def _listen(self, cursor: str | None, ended: threading.Event) -> None:
        seen: OrderedDict[object, None] = OrderedDict()
        pause = FIRST_PAUSE
        while not ended.is_set():
            try:
                for event in self._feed.events(cursor):
                    if ended.is_set():
                        return
                    if event.identity is None or event.identity not in seen:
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
            wait = pause * random.uniform(0.75, 1)
            _LOG.warning("%s: %s; connecting again in %.1f s", self._feed.label, trouble, wait)
            ended.wait(wait)
            pause = min(2 * pause, LONGEST_PAUSE)


def _later(first: str | None, second: str | None) -> str | None:
    return max(first or "", second or "", key=order) or None
