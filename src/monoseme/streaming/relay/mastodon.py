"""A Mastodon stream. It has no cursor, so a gap is filled from the timeline that holds the same statuses."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import orjson

from monoseme.core.errors import InputError
from monoseme.io.field_paths import at
from monoseme.streaming.relay.connections import (
    Dropped,
    Event,
    Refused,
    http_get,
    moved_to,
    order,
    server_sent_events,
    websocket,
)

STREAMING = "/api/v1/streaming"
PAGE = 40  # The most that a timeline gives at once.
_PASSED_ON = ("update", "status.update", "delete")
_SETTINGS = {"public": "live_feeds", "hashtag": "hashtag_feeds"}
_ORIGINS = ["local", "remote"]

_LOG = logging.getLogger(__name__)


class Mastodon:
    """Over WebSocket for a ws(s):// URL, and server-sent events for http(s)://. Only public statuses are passed on."""

    def __init__(self, url: str, token: str | None = None, api: str | None = None) -> None:
        parts = urlsplit(url)
        self._query = dict(parse_qsl(parts.query))
        token = self._query.pop("access_token", token)
        self._over_http = parts.scheme.startswith("http")
        in_path = parts.path.partition(STREAMING)[2].strip("/").replace("/", ":")
        self._stream = self._query.pop("stream", in_path or "public")
        if self._over_http:
            path = f"{STREAMING}/{self._stream.removesuffix(':media').replace(':', '/')}"
            query = self._query | ({"only_media": "true"} if self._stream.endswith(":media") else {})
        else:
            path, query = STREAMING, {"stream": self._stream, **self._query}
        self.label = parts._replace(path=path, query=urlencode(query)).geturl()
        self._api = (api or f"{parts.scheme.replace('ws', 'http')}://{parts.netloc}").rstrip("/")
        self._headers = {"Authorization": f"Bearer {''.join(token.split())}"} if token else {}
        self._checked = False
        if token and not (_is_private(url) and _is_private(self._api)):
            raise InputError("the access token would travel in the clear: use wss:// or https://")

    def events(self, cursor: str | None, connected: Callable[[], None]) -> Iterator[Event]:
        # The stream is opened first, so that what is posted while the gap is being filled waits in it.
        with ExitStack() as stack:
            stream = self._open(stack)
            self._check_enabled()
            connected()
            if cursor:
                yield from self._missed(cursor)
            for name, payload in server_sent_events(stream) if self._over_http else map(_open_envelope, stream):
                yield from _event(name, payload)

    def _open(self, stack: ExitStack) -> Any:
        """A large server redirects to its streaming host, and client libraries leave the token behind on the way."""
        connect: Any = http_get if self._over_http else websocket
        try:
            return stack.enter_context(connect(self.label, self._headers))
        except Refused:
            if not (host := moved_to(self.label)):
                raise
        url = urlsplit(self.label)._replace(netloc=host).geturl()
        if self._headers and not _is_private(url):
            raise Refused("it redirects to a host to which the access token would travel in the clear")
        return stack.enter_context(connect(url, self._headers))

    def _check_enabled(self) -> None:
        """A server that has turned a feed off still opens its stream, and sends no status in it."""
        kind, *options = self._stream.split(":")
        if self._checked or kind not in _SETTINGS:
            return
        self._checked, origins = True, [origin for origin in _ORIGINS if origin in options] or _ORIGINS
        try:
            access = at(self._get(f"{self._api}/api/v2/instance"), "configuration", "timelines_access", _SETTINGS[kind])
            off = [origin for origin in origins if at(access, origin) == "disabled"]
            if not off or (len(off) == len(origins) and self._get(self._timeline())):  # Some roles may still see it.
                return
        except (Refused, Dropped, orjson.JSONDecodeError):
            return  # An older server, or a streaming host, does not tell.
        trouble = f"the server has turned off its {kind} feed of {' and '.join(off)} statuses (see timelines_access)"
        if len(off) == len(origins):
            raise Refused(f"{trouble}: use another server, or a hashtag, list or user stream that it allows")
        _LOG.warning("%s: %s", self.label, trouble)

    def _get(self, url: str) -> Any:
        with http_get(url, self._headers) as response:
            return orjson.loads(response.content)

    def _timeline(self, **more: str) -> str:
        kind, *options = self._stream.split(":")
        subject = quote(self._query.get("tag") or self._query.get("list") or "", safe="")
        timeline = {"user": "home", "hashtag": f"tag/{subject}", "list": f"list/{subject}"}.get(kind, kind)
        query = {option.replace("media", "only_media"): "true" for option in options} | {"limit": str(PAGE)}
        query |= {name: value for name, value in self._query.items() if name == "only_media"}
        return f"{self._api}/api/v1/timelines/{timeline}?{urlencode(query | more)}"

    def _missed(self, cursor: str) -> Iterator[Event]:
        while True:
            try:
                page = self._get(self._timeline(min_id=cursor))
            except (Refused, orjson.JSONDecodeError) as error:
                _LOG.warning("statuses after %s may be missing, as %s gives no timeline: %s", cursor, self._api, error)
                return
            statuses = (
                {id: item for item in page if isinstance(id := at(item, "id"), str)} if isinstance(page, list) else {}
            )
            # A short page is not the last one: the server filters a page after it has chosen it.
            if not (newer := sorted((id for id in statuses if order(id) > order(cursor)), key=order)):
                return
            for cursor in newer:
                yield from _event("update", orjson.dumps(statuses[cursor]))


def _open_envelope(message: bytes) -> tuple[str, bytes]:
    try:
        envelope = orjson.loads(message)
    except orjson.JSONDecodeError:
        return "update", message  # The tagger keeps it as a dead letter.
    if error := at(envelope, "error"):
        raise Refused(f"the server says {error!r}")
    return str(at(envelope, "event")), str(at(envelope, "payload")).encode()


def _event(name: str, payload: bytes) -> Iterator[Event]:
    if name not in _PASSED_ON:
        return
    try:
        status = orjson.loads(payload)
    except orjson.JSONDecodeError:
        status = None
    if at(status, "visibility") in ("private", "direct"):
        return
    text = payload.decode(errors="replace")
    value, status_id = orjson.dumps({"event": name, "payload": text}), at(status, "id")
    if name == "update" and isinstance(status_id, str):
        yield Event(status_id, value, status_id, status_id)
    else:
        yield Event(text if name == "delete" else str(status_id or "unread"), value)


def _is_private(url: str) -> bool:
    parts = urlsplit(url)
    try:
        return (
            parts.scheme in ("wss", "https")
            or parts.hostname == "localhost"
            or ip_address(parts.hostname or "").is_loopback
        )
    except ValueError:
        return False
