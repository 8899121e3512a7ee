"""Mastodon's statuses, alone or in the events of its streaming API."""

import orjson

from monoseme.io.posts.fields import make_post
from monoseme.io.posts.model import MAX_TEXT_LENGTH, Post, Reject, Skip

MAX_HTML_TAGS = 10_000  # HTML parsers take quadratic time over nested tags.
CHANGES = {"delete": "delete", "status.update": "edit"}


def is_event(item: dict) -> bool:
    return "event" in item and len(item) > 1 and item.keys() <= {"event", "payload", "stream"}


def is_status(item: dict) -> bool:
    return "content" in item and (isinstance(item.get("account"), dict) or "spoiler_text" in item)


def read_event(event: dict) -> Post:
    if event["event"] != "update":
        raise Skip(CHANGES.get(str(event["event"]), "not_a_post"))
    status = event.get("payload")
    try:
        status = orjson.loads(status) if isinstance(status, str) else status
    except orjson.JSONDecodeError:
        raise Reject("invalid_json") from None
    if not isinstance(status, dict):
        raise Reject("no_text")
    return read_status(status)


def read_status(status: dict) -> Post:
    """A boost has the text of what it boosts, and a content warning comes before the text."""
    shown = status["reblog"] if isinstance(status.get("reblog"), dict) else status
    text, warning = shown.get("content"), shown.get("spoiler_text")
    if isinstance(text, str):
        text = "\n\n".join(part for part in (warning, _html_text(text)) if part and isinstance(part, str))
    return make_post(status, text, language=shown.get("language"))


def _html_text(html: str) -> str:
    from resiliparse.extract.html2text import extract_plain_text

    if len(html) > 10 * MAX_TEXT_LENGTH or html.count("<") > MAX_HTML_TAGS:
        raise Reject("too_large")
    return extract_plain_text(html, list_bullets=False, alt_texts=False, links=False)
