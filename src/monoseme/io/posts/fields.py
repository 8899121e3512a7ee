"""A post's fields in a JSON object or a table's row, by their usual names or by dotted paths."""

from collections.abc import Iterable
from typing import Any

from monoseme.io.posts.model import MAX_ID_LENGTH, Post, Reject
from monoseme.io.posts.times import parse_time

# Earlier names win.
NAMES = {
    "text": ("full_text", "text", "tweet_text", "tweet", "content", "body", "message", "post"),
    "id": ("id_str", "id", "tweet_id", "post_id", "status_id"),
    "time": ("created_at", "time", "timestamp", "createdAt", "date"),
    "thread": ("thread", "thread_id", "conversation_id", "in_reply_to_status_id_str", "in_reply_to_id"),
    "language": ("lang", "language", "langs"),
    "author": ("author_id", "user_id", "author", "user", "username", "did", "account"),
}


def make_post(item: dict, text: object, **given: object) -> Post:
    """A post whose fields are those given, or else those that the object has under their usual names."""
    if not isinstance(text, str):
        raise Reject("no_text" if text is None else "text_not_a_string")
    post_id, when, thread, language = (
        given[field] if field in given else first(item, NAMES[field]) for field in ("id", "time", "thread", "language")
    )
    languages = [name for name in (language if isinstance(language, list) else [language]) if isinstance(name, str)]
    time = None if when is None else parse_time(when)
    author = given["author"] if "author" in given else first(item, NAMES["author"])
    author = first(author, ("id", "did")) if isinstance(author, dict) else author
    bad_time = time is None and bool(when)
    return Post(_as_id(post_id), text, time, _as_id(thread), languages, item, bad_time, str(author) if author else None)


def first(item: dict, names: Iterable[str]) -> object:
    for name in names:
        if (value := item.get(name)) is not None:
            return value
    return None


def at(value: Any, *keys: str) -> Any:
    """What lies under the keys, or None. A key of digits also counts into a list."""
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            return None
    return value


def look_up(item: Any, path: str) -> Any:
    """The value at a dotted path such as "user.name", or under a key that is spelt with the dots."""
    return item[path] if isinstance(item, dict) and path in item else at(item, *path.split("."))


def _as_id(value: object) -> str | None:
    if value is None or value == "":
        return None
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:  # As pandas saves a column with gaps.
        value = int(value)
    if isinstance(value, float | dict | list) or len(text := str(value)) > MAX_ID_LENGTH:
        raise Reject("bad_id")
    return text
