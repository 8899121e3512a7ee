"""Parsing only the fields that are read from a tweet or a Mastodon status, which are a tenth of its JSON."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypedDict

from monoseme.io.posts.exports import STATUS, TWEET
from monoseme.io.posts.fields import FIELDS

BULKY_BYTES = 1000  # Shorter messages gain nothing.
_OF_EVENTS = (
    "edited_at",
    "edit_history_tweet_ids",
    "edit_history",
    *(f"{original}.{path}" for original in ("retweeted_status", "referenced_tweets") for path in TWEET.text[0].split()),
    "referenced_tweets.type",
    "referenced_tweets.id",
)
_MARKS = frozenset(("spoiler_text", "id_str", "conversation_id", "edit_history_tweet_ids"))


def slim(message: bytes | str) -> dict | None:
    """The message without what no reader looks at, or None if it is not as one of those APIs sends it."""
    try:
        value = _decoder()(message)
    except (ValueError, RecursionError):
        return None
    if "created_at" in value:
        return value if _is_post(value) else None
    if "event" in value and type(payload := value.get("payload")) is str:
        return (status := slim(payload)) and {"event": value["event"], "payload": status}
    posts = value.get("data") or value.get("statuses")
    is_page = posts and value.keys() <= {"data", "statuses", "includes"}
    return value if is_page and all(map(_is_post, posts if type(posts) is list else [posts])) else None


def _is_post(item: Any) -> bool:
    is_marked = type(item) is dict and "created_at" in item and not _MARKS.isdisjoint(item)
    return is_marked and ("text" in item or "full_text" in item or ("content" in item and "spoiler_text" in item))


@cache
def _decoder() -> Callable[[bytes | str], dict]:
    import msgspec

    named = [part for it in (STATUS, TWEET) for part in (*it.text, *(getattr(it, name) for name in FIELDS[1:]))]
    paths = [*" ".join(named).split(), *_OF_EVENTS]
    within = [f"{page}{path}" for page in ("", "data.", "statuses.", "includes.tweets.") for path in paths]
    return msgspec.json.Decoder(_object_type([*within, "event", "payload"])).decode


def _object_type(paths: Iterable[str]) -> Any:
    """The type of an object that has these paths and nothing else."""
    inner = defaultdict(list)
    for key, _, rest in (path.partition(".") for path in paths):
        inner[key] += [rest] if rest else []
    nested = {key: _object_type(rests) for key, rests in inner.items() if rests}
    types = dict.fromkeys(inner, Any) | {key: it | list[it] | str | int | None for key, it in nested.items()}  # type: ignore[valid-type]
    return TypedDict("Object", types, total=False)  # type: ignore[operator]
