"""From a raw message to the posts in it."""

import codecs
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import orjson

from monoseme.io.posts.feeds import read_post
from monoseme.io.posts.fields import look_up, make_post
from monoseme.io.posts.model import (
    MAX_ID_LENGTH,
    MAX_MESSAGE_BYTES,
    MAX_TEXT_LENGTH,
    Messages,
    Post,
    Reject,
    Retraction,
    Skip,
)
from monoseme.io.posts.twitter import unwrap

ANY_LANGUAGE = "any"
FIELDS = ("text", "id", "time", "thread", "language", "author")
LOOKS_LIKE_JSON = re.compile(rb'\s*(\{|\[\s*([{\["]|\]|$))')

_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.IGNORECASE)  # Group 1 is half of a pair.
_TOO_LARGE = Reject("too_large")

Outcome = Post | Retraction | Skip | Reject


@dataclass
class ParsedBatch:
    """What a batch of messages holds. `indices` gives the message of each of `posts`."""

    posts: list[Post] = field(default_factory=list)
    indices: list[int] = field(default_factory=list)
    retractions: list[Retraction] = field(default_factory=list)
    rejects: list[tuple[int, str]] = field(default_factory=list)  # The index of a message, and the reason.
    counts: Counter[str] = field(default_factory=Counter)  # Of what is skipped, and of times that cannot be read.


@dataclass(frozen=True)
class PostParser:
    """Reads messages of any known feed, or of other JSON given the dotted path of each field in `FIELDS`."""

    paths: Mapping[str, str] = field(default_factory=dict)
    languages: tuple[str, ...] = ("en",)
    day_first: bool | None = None  # For a table's dates, such as 01/02/2024.

    def parse_batch(self, messages: Messages) -> ParsedBatch:
        batch = ParsedBatch()
        parse, posts, indices = self.parse, batch.posts, batch.indices
        form, times = messages.form, messages.times
        for index, message in enumerate(messages.values):
            outcomes = parse(message, form)
            for place, post in enumerate(outcomes):
                if isinstance(post, Post):
                    if post.id is None:
                        post.id = messages.origins[index] + (f".{place + 1}" if len(outcomes) > 1 else "")
                    if times and post.time is None:
                        post.time = times[index]
                    if post.bad_time and post.time is None:
                        batch.counts["posts.bad_time"] += 1
                    posts.append(post)
                    indices.append(index)
                elif isinstance(post, Skip):
                    batch.counts[f"posts.skipped.{post}"] += 1
                else:
                    batch.rejects.append((index, str(post)))
        return batch

    def parse(self, message: bytes | str | dict | Reject | None, form: str = "auto") -> list[Outcome]:
        """One outcome for each post in the message, and at least one."""
        try:
            if isinstance(message, bytes) and len(message) <= MAX_TEXT_LENGTH and form != "text":
                value = orjson.loads(message)
            else:
                value = _decode(message, form)
        except orjson.JSONDecodeError:
            return self.parse(_mend(message, form))  # type: ignore[arg-type]
        except (Skip, Reject) as outcome:
            return [outcome.with_traceback(None)]
        if isinstance(value, dict):
            # The project's own form is the commonest by far, and needs none of the searching below.
            if len(value) == 2 and not self.paths:
                post_id, text = value.get("id"), value.get("text")
                if type(post_id) is type(text) is str and 0 < len(post_id) <= MAX_ID_LENGTH:
                    return [Post(post_id, text, None, None, (), value) if len(text) <= MAX_TEXT_LENGTH else _TOO_LARGE]
            return self._parse_objects([value])
        if isinstance(value, list):
            return self._parse_objects(value)
        if isinstance(value, str):
            return [Post(None, value) if len(value) <= MAX_TEXT_LENGTH else _TOO_LARGE]
        return [Reject("no_text")]

    def _parse_objects(self, objects: list) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for value in objects:
            for item, included in unwrap(value) if isinstance(value, dict) and not self._own_text else [(value, {})]:
                try:
                    outcomes.append(self._wanted(self._read(item, included)))
                except (Skip, Reject) as outcome:
                    outcomes.append(outcome.with_traceback(None))
        return outcomes or [Skip("empty")]

    @property
    def _own_text(self) -> bool:
        return "text" in self.paths

    def _read(self, item: object, included: Mapping[str, dict]) -> Post:
        if not isinstance(item, dict):
            raise Reject("no_text")
        if not self.paths:
            return read_post(item, included)
        if self._own_text:
            return make_post(item, **self._given(item))
        post = read_post(item, included)
        found = {"id": post.id, "time": post.time, "thread": post.thread, "language": list(post.languages)}
        found["author"] = post.author
        return make_post(post.source, post.text, **found | self._given(post.source))

    def _given(self, item: dict) -> dict[str, object]:
        return {name: look_up(item, path) for name, path in self.paths.items()}

    def _wanted(self, post: Post) -> Post:
        if post.languages and ANY_LANGUAGE not in self.languages:
            # Longer codes and names rule nothing out: "und", "eng", "English", or Twitter's "qht" for only hashtags.
            declared = set(map(_language, post.languages))
            if declared.isdisjoint(map(_language, self.languages)) and all(len(code) == 2 for code in declared):
                raise Skip("language")
        if len(post.text) > MAX_TEXT_LENGTH:
            raise Reject("too_large")
        return post


def _language(tag: str) -> str:
    """The language of a tag such as "en-GB"."""
    return tag.strip().lower().replace("_", "-").partition("-")[0]


def _decode(message: object, form: str) -> object:
    if isinstance(message, Reject):
        raise message
    if message is None:
        raise Skip("empty")
    if not isinstance(message, bytes):
        return message
    if len(message) > MAX_MESSAGE_BYTES:
        raise Reject("too_large")
    return orjson.loads(message) if form != "text" else _decode(_as_text(message), form)


def _mend(message: bytes, form: str) -> str | dict | Reject | None:
    """Make what can be made of bytes that are not strictly JSON."""
    message = message.removeprefix(codecs.BOM_UTF8)
    text = _as_text(message)
    if not isinstance(text, str) or (form == "auto" and not LOOKS_LIKE_JSON.match(message)):
        return text
    try:
        # Senders that cut a text by UTF-16 units leave half an emoji.
        return orjson.loads(_ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], message))
    except orjson.JSONDecodeError as error:
        return Reject("too_deep" if "recursion" in error.msg or "depth" in error.msg else "invalid_json")


def _as_text(message: bytes) -> str | Reject | None:
    try:
        return message.decode().removeprefix("\ufeff").rstrip("\r\n") if message.strip() else None
    except UnicodeDecodeError:
        return Reject("invalid_utf8")
