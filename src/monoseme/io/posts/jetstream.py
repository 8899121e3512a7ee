"""Bluesky Jetstream's events: those of `/subscribe` (v1) and the frames of `subscribeEvents` (v2)."""

from typing import Any, NamedTuple

from monoseme.io.posts.fields import at, make_post
from monoseme.io.posts.model import Post, Skip
from monoseme.io.posts.times import parse_time

POSTS = "app.bsky.feed.post"
V2 = "network.bsky.jetstream.subscribeEvents"
_CHANGES = {"delete": "delete", "update": "edit"}


class Change(NamedTuple):
    """What both versions say of an event. `uri` names a record, or only its account if the event is no commit."""

    uri: str
    time: int | None
    commit: Any


def is_event(item: dict) -> bool:
    return ("time_us" in item and "did" in item) or ("$type" in item and V2 in str(at(item, "payload", "$type")))


def change(event: dict) -> Change:
    if "time_us" in event and "did" in event:
        did, time, commit = event["did"], event["time_us"], event.get("commit")
    else:
        commit = event["payload"]
        did, time = commit.get("did"), commit.get("time")
    parts = (did, at(commit, "collection"), at(commit, "rkey"))
    return Change("at://" + "/".join(str(part) for part in parts if part), parse_time(time), commit)


def read_event(event: dict) -> Post:
    uri, time, commit = change(event)
    if at(commit, "collection") != POSTS:
        raise Skip("not_a_post")
    if commit.get("operation") != "create":
        raise Skip(_CHANGES.get(str(commit.get("operation")), "not_a_post"))
    record = commit.get("record")
    return make_post(
        event,
        at(record, "text"),
        id=uri,
        author=uri.split("/")[2],
        time=parse_time(at(record, "createdAt")) or time,
        thread=at(record, "reply", "root", "uri"),
        language=at(record, "langs"),
    )
