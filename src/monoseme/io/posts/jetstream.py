"""Bluesky's posts, and Jetstream's events: those of `/subscribe` (v1) and the frames of `subscribeEvents` (v2)."""

import re
from typing import Any, NamedTuple

from monoseme.io.field_paths import at
from monoseme.io.posts.fields import Fields, as_id, as_time
from monoseme.io.posts.model import Outcome, Post, Retraction, Skip

POSTS = "app.bsky.feed.post"
V2 = "network.bsky.jetstream.subscribeEvents"
BLANK = "\ufffc"
_LINK = "app.bsky.richtext.facet#link"
_STILL_THERE = ("desynchronized", "throttled")  # The account's host has trouble, and its posts stand.
_ADDRESS = re.compile(rb"[!-~]+\.[!-~]+")  # A link may also lie on words, which are then part of the post.
_MOST_LINKS = 100


class Change(NamedTuple):
    """What both versions say of an event. `uri` names a record, or only its account if the event is no commit."""

    uri: str
    time: int | None
    commit: Any


def is_event(item: dict) -> bool:
    return ("time_us" in item and "did" in item) or ("$type" in item and V2 in str(at(item, "payload", "$type")))


def change(event: dict) -> Change:
    body, commit = _body_and_commit(event)
    parts = (body.get("did"), commit.get("collection"), commit.get("rkey"))
    uri = "at://" + "/".join([str(part) for part in parts if part])
    return Change(uri, as_time(body.get("time_us") or body.get("time")), commit)


def read_event(event: dict, fields: Fields) -> list[Outcome]:
    if not is_event(event):
        return [fields.post(event)]
    body, commit = _body_and_commit(event)
    if commit.get("collection") != POSTS:
        account = body.get("account")
        if not isinstance(account, dict) or account.get("active") is not False or account.get("status") in _STILL_THERE:
            return [Skip("not_a_post")]
        did = as_id(body.get("did"))
        return [Retraction("takedown", f"at://{did}/", change(event).time, did), Skip("takedown")]
    uri, time, _ = change(event)
    if (operation := commit.get("operation")) == "delete":
        return [Retraction("delete", as_id(uri), time), Skip("delete")]
    post = _with_links(fields.post(event), commit.get("record"))
    post.id, post.time = post.id or as_id(uri), post.time or time
    if operation != "update":
        return [post]
    post.edited = time or post.time or 0
    return [Retraction("edit", post.id, post.edited), post]


def read_post(item: dict, fields: Fields) -> list[Outcome]:
    """A post as the API lists it, with its record or as one."""
    record = item.get("record") or item.get("value") or item
    return [_with_links(fields.post(item), record)] if at(record, "$type") in (POSTS, None) else [Skip("not_a_post")]


def _body_and_commit(event: dict) -> tuple[dict, dict]:
    body = event if "time_us" in event or not isinstance(event.get("payload"), dict) else event["payload"]
    commit = body.get("commit", body)
    return body, commit if isinstance(commit, dict) else {}


def _with_links(post: Post, record: Any) -> Post:
    """Blank the addresses that the record's facets mark. Their offsets count UTF-8 bytes."""
    facets, own = at(record, "facets"), at(record, "text")
    if not (isinstance(facets, list) and isinstance(own, str) and post.text.startswith(own)):
        return post
    data, text = own.encode(errors="surrogatepass"), post.text
    for facet in facets[:_MOST_LINKS]:
        start, end = at(facet, "index", "byteStart"), at(facet, "index", "byteEnd")
        is_link = at(facet, "features", "0", "$type") == _LINK and type(start) is type(end) is int
        if is_link and 0 <= start < end <= len(data) and _ADDRESS.fullmatch(data, start, end):
            before = len(data[:start].decode(errors="surrogatepass"))
            post.without_links = text = text[:before] + BLANK * (end - start) + text[before + end - start :]
    return post
