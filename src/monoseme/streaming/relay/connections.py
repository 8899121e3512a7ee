"""WebSocket and HTTP connections to a feed, and what their failures mean."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import HTTPError
from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import connect

from monoseme.core.errors import InputError
from monoseme.io.posts.model import MAX_MESSAGE_BYTES

SILENCE_SECONDS = 60  # Mastodon sends a heartbeat every 15 seconds. WebSockets are pinged.
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class Event(NamedTuple):
    """A message to pass on. `identity` is the same if it comes twice, and `cursor` resumes the feed after it.

    A `repeat` lies so far before the cursor that it must have been passed on already.
    """

    key: str
    value: bytes
    identity: object = None
    cursor: str | None = None
    repeat: bool = False


class LiveFeed(Protocol):
    @property
    def label(self) -> str:
        """The feed's address, without secrets."""

    def events(self, cursor: str | None, connected: Callable[[], None]) -> Iterator[Event]:
        """The events of one connection, after a call of `connected`. Raises `Dropped` if it is worth another."""


class Dropped(Exception):
    """A connection failed for a reason that may pass."""


class Refused(InputError):
    """The server will not serve this request, however often it is made."""


@contextmanager
def websocket(url: str, headers: Mapping[str, str]) -> Iterator[Iterator[bytes]]:
    try:
        with connect(url, additional_headers=headers, max_size=MAX_MESSAGE_BYTES, max_queue=1024) as socket:
            yield (message.encode() if isinstance(message, str) else message for message in socket)
    except InvalidURI:
        raise Refused("this is not a WebSocket URL") from None
    except InvalidStatus as error:
        raise _failure(error.response.status_code) from None
    except (WebSocketException, OSError) as error:
        raise Dropped(str(error) or type(error).__name__) from None


@contextmanager
def http_get(url: str, headers: Mapping[str, str]) -> Iterator[requests.Response]:
    try:
        with requests.get(url, headers=headers, stream=True, timeout=SILENCE_SECONDS) as response:
            if response.status_code != HTTPStatus.OK:
                raise _failure(response.status_code)
            yield response
    except requests.RequestException as error:
        raise Dropped(type(error).__name__) from None


def moved_to(url: str) -> str | None:
    """The host and port that an HTTP or WebSocket URL redirects to, if it does."""
    try:
        plain = re.sub("^ws", "http", url)
        with requests.get(plain, stream=True, allow_redirects=False, timeout=SILENCE_SECONDS) as response:
            return urlsplit(response.headers["Location"]).netloc if response.is_redirect else None
    except (requests.RequestException, ValueError):
        return None


def server_sent_events(response: requests.Response) -> Iterator[tuple[str, bytes]]:
    """The name and data of each event."""
    name, data, begun = "message", list[bytes](), b""
    while chunk := _read_some(response):
        *lines, begun = (begun + chunk).split(b"\n")
        for line in lines:
            field, _, value = line.removesuffix(b"\r").partition(b":")
            if field == b"event":
                name = value.strip().decode(errors="replace")
            elif field == b"data":
                data.append(value.removeprefix(b" "))
            elif not line.strip():
                if data:
                    yield name, b"\n".join(data)
                name, data = "message", []
        if len(begun) + sum(map(len, data)) > MAX_MESSAGE_BYTES:
            raise Dropped(f"an event is over {MAX_MESSAGE_BYTES >> 20} MB")


def _read_some(response: requests.Response) -> bytes:
    try:
        return response.raw.read1(1 << 16, decode_content=True)
    except HTTPError as error:
        raise Dropped(type(error).__name__) from None


def _failure(status: int) -> Exception:
    answer = f"the server answered {status}"
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        token = "a user's token with the scope read:statuses, since an application's own is refused"
        return Refused(f"{answer}; for Mastodon, set MASTODON_ACCESS_TOKEN to {token}")
    return Dropped(answer) if status >= 500 or status in _PASSING else Refused(f"{answer}; check the URL")


def order(cursor: str) -> tuple[int, str]:
    """Cursors of both feeds sort by length and then by text."""
    return len(cursor), cursor
