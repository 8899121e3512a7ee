"""Parsing only the fields that are read from a tweet or a Mastodon status, which are a tenth of its JSON.

Each function gives a message without the rest, or None if it is not as that API sends it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypedDict

from monoseme.io.posts.exports import STATUS, TWEET

BULKY_BYTES = 1000  # Shorter messages gain nothing.

_OF_A_STATUS = (*STATUS.paths(attachments=False), "edited_at", "event", "payload")
_OF_A_TWEET = (
    *TWEET.paths(attachments=False),
    *(f"{original}.{path}" for original in ("retweeted_status", "referenced_tweets") for path in TWEET.text[0].split()),
    *("referenced_tweets.type", "referenced_tweets.id", "edit_history"),
)
_OF_TWEETS = [f"{page}{path}" for page in ("", "data.", "statuses.", "includes.tweets.") for path in _OF_A_TWEET]
_TWEET_MARKS = frozenset(("id_str", "conversation_id", "edit_history_tweet_ids"))


def slim_status(message: bytes | str) -> dict | None:
    value = _decoded(_status_decoder(), message)
    if "spoiler_text" in value and "content" in value:
        return value
    if value.keys() == {"event", "payload"} and type(value["payload"]) is str:
        return (status := slim_status(value["payload"])) and value | {"payload": status}
    return None


def slim_tweets(message: bytes | str) -> dict | None:
    value = _decoded(_tweets_decoder(), message)
    posts = value.get("data") or value.get("statuses")
    if not (posts and value.keys() <= {"data", "statuses", "includes"}):
        return value if _is_tweet(value) else None
    return value if (all(map(_is_tweet, posts)) if type(posts) is list else _is_tweet(posts)) else None


SLIMMERS = (slim_status, slim_tweets)


def _is_tweet(item: Any) -> bool:
    is_marked = type(item) is dict and "created_at" in item and not _TWEET_MARKS.isdisjoint(item)
    return is_marked and ("text" in item or "full_text" in item)


def _decoded(decode: Callable[[bytes | str], dict], message: bytes | str) -> dict:
    try:
        return decode(message)
    except (ValueError, RecursionError):
        return {}


def _decoder(paths: Iterable[str]) -> Callable[[bytes | str], dict]:
    import msgspec

    return msgspec.json.Decoder(_object_type(paths)).decode


_status_decoder, _tweets_decoder = cache(lambda: _decoder(_OF_A_STATUS)), cache(lambda: _decoder(_OF_TWEETS))


def _object_type(paths: Iterable[str]) -> Any:
    """The type of an object that has these paths and nothing else."""
    inner: dict[str, list[str]] = defaultdict(list)
    for key, _, rest in (path.partition(".") for path in paths):
        inner[key] += [rest] if rest else []
    nested = {key: _object_type(rests) for key, rests in inner.items() if rests}
    types: dict[str, Any] = {key: it | list[it] | str | int | None for key, it in nested.items()}  # type: ignore[valid-type]
    return TypedDict("Object", dict.fromkeys(inner, Any) | types, total=False)  # type: ignore[operator]
