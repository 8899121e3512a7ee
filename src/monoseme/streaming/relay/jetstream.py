"""Bluesky's Jetstream, at `/subscribe` (v1) or `/xrpc/network.bsky.jetstream.subscribeEvents` (v2).

Both take a time as the cursor, which unlike v2's sequence numbers means the same on every instance.
"""

import logging
import time
from collections.abc import Callable, Iterator
from urllib.parse import parse_qsl, urlencode, urlsplit

import orjson

from monoseme.io.field_paths import at
from monoseme.io.posts import jetstream
from monoseme.streaming.relay.connections import Dropped, Event, websocket

REWIND_MICROSECONDS = 3_000_000  # Jetstream's advice for a playback without gaps.
KEPT_HOURS = 36  # By default. An older cursor is moved up to that, and v1 does not say so.
_NOT_PASSED_ON = ("cursor", "compress", "zstdDictionary", "requireHello")

_LOG = logging.getLogger(__name__)


class Jetstream:
    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        given = parse_qsl(self._url.query)
        self._first = [(name, value) for name, value in given if name == "cursor"]
        self._query = [(name, value) for name, value in given if name not in _NOT_PASSED_ON]
        collections = "collections" if jetstream.V2 in self._url.path else "wantedCollections"
        if collections not in dict(given):
            self._query.append((collections, jetstream.POSTS))
        self.label = self._url._replace(query=urlencode(self._query)).geturl()

    def events(self, cursor: str | None, connected: Callable[[], None]) -> Iterator[Event]:
        """For a recent time, the server replays all of the segment that it is writing, which may be hours long."""
        start = [("cursor", str(int(cursor) - REWIND_MICROSECONDS))] if cursor else self._first
        with websocket(self._url._replace(query=urlencode(self._query + start)).geturl(), {}) as messages:
            connected()
            if cursor and time.time() - int(cursor) / 1e6 > KEPT_HOURS * 3600:
                _LOG.warning("the cursor is over %d hours old, so Jetstream may lack the oldest events", KEPT_HOURS)
            since = int(start[0][1]) if start and start[0][1].isdecimal() else 0  # A sequence number is far less.
            yield from (_event(message, since) for message in messages)


def _event(message: bytes, since: int) -> Event:
    try:
        event = orjson.loads(message)
    except orjson.JSONDecodeError:
        event = None
    if at(event, "$type") == "error":
        raise Dropped(f"the server says {at(event, 'error')!r}")
    if not (isinstance(event, dict) and jetstream.is_event(event)):
        return Event("unread", message)  # The tagger mends it or keeps it as a dead letter.
    uri, seen, _ = jetstream.change(event)
    if seen is None:
        return Event(uri, message, hash(message))
    return Event(uri, message, hash(message), str(seen * 1000), repeat=seen < since // 1000)
