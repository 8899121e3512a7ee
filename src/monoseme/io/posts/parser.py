"""From raw messages to the posts in them."""

import codecs
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import orjson

from monoseme.core.errors import InputError
from monoseme.io.field_paths import getter
from monoseme.io.json_text import BadJson, loads
from monoseme.io.posts.bulky import BULKY_BYTES, SLIMMERS
from monoseme.io.posts.fields import FIELDS, Fields, language_codes
from monoseme.io.posts.model import (
    MAX_ID_LENGTH,
    MAX_MESSAGE_BYTES,
    MAX_TEXT_LENGTH,
    Messages,
    Outcome,
    Post,
    Reject,
    Retraction,
    Skip,
)
from monoseme.io.posts.shapes import Shapes

ANY_LANGUAGE = "any"
OPTIONS = (*FIELDS, "posts")  # The last is where an object lists its posts.
LISTED = "listed"  # The form of messages that `PostParser.objects` has taken out of a document.
_LOOKS_LIKE_JSON = re.compile(rb'\s*(\{|\[\s*([{\["]|\]|$))')


@dataclass
class ParsedBatch:
    """What a batch of messages holds.

    Attributes:
        indices: The message of each of `posts`.
        rejects: The index of each message that cannot be read, and the reason.
        counts: Of posts read, skipped and dead, of bad times, and of posts without a field that was asked for.
    """

    posts: list[Post] = field(default_factory=list)
    indices: list[int] = field(default_factory=list)
    retractions: list[Retraction] = field(default_factory=list)
    rejects: list[tuple[int, str]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, outcomes: Sequence[Outcome], index: int, messages: Messages) -> None:
        """Take the outcomes of one message."""
        for place, outcome in enumerate(outcomes):
            if type(outcome) is Post:
                if outcome.id is None:
                    outcome.id = messages.origins[index] + (f".{place + 1}" if len(outcomes) > 1 else "")
                if outcome.bad_time and outcome.time is None and not (messages.times and messages.times[index]):
                    self.counts["posts.bad_time"] += 1
                self.posts.append(outcome)
                self.indices.append(index)
            elif type(outcome) is Skip:
                self.counts[f"posts.skipped.{outcome}"] += 1
            elif type(outcome) is Retraction:
                if messages.times and outcome.time is None:
                    outcome.time = messages.times[index]
                self.retractions.append(outcome)
            else:
                self.rejects.append((index, str(outcome)))

    def finish(self, messages: Messages, unseen: Collection[tuple[str, str]]) -> None:
        """Give posts without a time the broker's, and add up. `unseen` are the options' paths that no post had."""
        if times := messages.times:
            for post, index in zip(self.posts, self.indices, strict=True):
                if post.time is None:
                    post.time = times[index]
        self.counts.update(f"posts.dead.{reason}" for _, reason in self.rejects)
        self.counts["posts.read"] = len(self.posts) + len(self.rejects) + total(self.counts, "posts.skipped")
        if self.posts:
            self.counts.update({f"posts.without.{name}.{path}": len(self.posts) for name, path in unseen})


@dataclass(frozen=True)
class PostParser:
    """Reads messages of any known feed or export, and of other JSON given the paths of its fields.

    Attributes:
        paths: For each of `OPTIONS`, a path. For "text" there may be several, whose texts are joined.
        languages: Posts that declare none of these are skipped.
        day_first: How to read dates such as 01/02/2024.
        attachments: Add poll options, descriptions of pictures and link cards to the text.
        keep: The paths whose values go in `Post.source`.
    """

    paths: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    languages: Sequence[str] = ("en",)
    day_first: bool | None = None
    attachments: bool = False
    keep: Sequence[str] = ()

    def __post_init__(self) -> None:
        if unknown := set(self.paths) - set(OPTIONS):
            raise InputError(f"fields may name {', '.join(OPTIONS)}, but not {', '.join(sorted(unknown))}")
        wrong = [name for name in self.languages if name.lower() != ANY_LANGUAGE and not language_codes(name)]
        if wrong or not self.languages:
            raise InputError(f"languages are two-letter codes such as en,pt, or 'any', and not {','.join(wrong)!r}")
        for paths in self.given.values():
            list(map(getter, paths))

    def __reduce__(self) -> tuple:
        return PostParser, (self.paths, self.languages, self.day_first, self.attachments, self.keep)

    @cached_property
    def given(self) -> dict[str, Sequence[str]]:
        """The paths that each option gives."""
        given = {name: [paths] if isinstance(paths, str) else paths for name, paths in self.paths.items()}
        return {name: paths for name, paths in {**given, "keep": self.keep}.items() if paths}

    @cached_property
    def wanted_languages(self) -> frozenset[str] | None:
        """None if all are."""
        names = list(map(str.lower, self.languages))
        return None if ANY_LANGUAGE in names else frozenset(code for name in names for code in language_codes(name))

    def parse_batch(self, messages: Messages) -> ParsedBatch:
        """No message raises an error, and each gives a post or is counted."""
        batch, form = ParsedBatch(), messages.form
        unseen = {
            (name, path) for name, paths in self.given.items() for path in paths if (name, form) != ("posts", LISTED)
        }
        is_plain = not self.given
        slimmers = list(SLIMMERS) if is_plain and not self.attachments and form != "text" else []
        for index, message in enumerate(messages.values):
            value = None
            if slimmers and type(message) is bytes and BULKY_BYTES < len(message) <= MAX_MESSAGE_BYTES:
                while slimmers and (value := slimmers[0](message)) is None:
                    del slimmers[0]
            value = value or _decode(message, form)
            # The project's own form is the commonest by far, and needs none of the searching in `_read`.
            if is_plain and type(value) is dict and len(value) == 2:
                post_id, text = value.get("id"), value.get("text")
                if (
                    type(post_id) is type(text) is str
                    and 0 < len(post_id) <= MAX_ID_LENGTH
                    and len(text) <= MAX_TEXT_LENGTH
                ):
                    batch.posts.append(Post(post_id, text))
                    batch.indices.append(index)
                    continue
            batch.add(self._read(value, unseen), index, messages)
        batch.finish(messages, unseen)
        return batch

    def parse(self, message: bytes | str | dict | Reject | None, form: str = "auto") -> list[Outcome]:
        """The outcomes of one message, of which there is at least one."""
        return self._read(_decode(message, form), set())

    def objects(self, document: object) -> list[object]:
        """What a JSON document lists, as messages."""
        for path in self.given.get("posts", ()):
            if not any(isinstance(it, dict) and getter(path)(it) is not None for it in _as_list(document)):
                raise InputError(f"the document has no {path!r}, which --posts-field names")
        return self._shapes.objects([document])

    def fields(self, keys: Collection[str]) -> Fields:
        """How rows with these columns are read, if those that may hold objects do."""
        return self._shapes[tuple(keys)].choices[0][1]

    def describe(self, messages: Messages) -> Fields | None:
        """How the first post among some messages is read, if it is an object."""
        for message in messages.values:
            for item in self._shapes.objects([_decode(message, messages.form)]):
                if isinstance(item, dict) and (fields := self._shapes[tuple(item)].fields(item)).has_text(item):
                    return fields
        return None

    def _read(self, value: object, unseen: set[tuple[str, str]]) -> list[Outcome]:
        shapes = self._shapes
        if type(value) is dict and (only := shapes[tuple(value)].only):
            return self._read_object(value, only, unseen)
        if isinstance(value, str):
            post = Post(None, value, source=dict.fromkeys(self.keep) if self.keep else None)
            return [post if len(value) <= MAX_TEXT_LENGTH else Reject("too_large")]
        if unseen and isinstance(value, dict):
            unseen -= {(name, path) for name, path in unseen if name == "posts" and getter(path)(value) is not None}
        outcomes: list[Any] = []
        for item in shapes.objects([value]):
            if isinstance(item, dict):
                outcomes += self._read_object(item, shapes[tuple(item)].fields(item), unseen)
            else:
                outcomes.append(item)
        return outcomes or [Skip("empty")]

    def _read_object(self, item: dict, fields: Fields, unseen: set[tuple[str, str]]) -> list[Outcome]:
        try:
            outcomes: list[Outcome] = read(item, fields) if (read := fields.export.read) else [fields.post(item)]
        except Reject as reject:
            return [reject.with_traceback(None)]
        if type(post := outcomes[-1]) is not Post:
            return outcomes
        if post.languages and (wanted := self.wanted_languages) and wanted.isdisjoint(post.languages):
            outcomes[-1] = Skip("language")
        elif len(post.text) > MAX_TEXT_LENGTH:
            outcomes[-1] = Reject("too_large")
        elif self.keep:
            post.source = {path: fields.value("keep", path, item) for path in self.keep}
        if unseen:
            unseen -= {option for option in unseen if fields.has(*option, item)}
        return outcomes

    @cached_property
    def _shapes(self) -> Shapes:
        return Shapes(self.given, self.attachments, self.day_first)


def total(counts: Counter[str], kind: str) -> int:
    """The sum over every reason of one kind, such as "posts.dead"."""
    return sum(count for name, count in counts.items() if name.startswith(f"{kind}."))


def _as_list(value: object) -> list:
    return value if isinstance(value, list) else [value]


def _decode(message: object, form: str) -> Any:
    """A message as JSON's values, as plain text, or as the reason why it is neither."""
    if type(message) is not bytes:
        return Skip("empty") if message is None else message
    if len(message) > MAX_MESSAGE_BYTES:
        return Reject("too_large")
    if form != "text":
        try:
            return orjson.loads(message)
        except orjson.JSONDecodeError:
            message = message.removeprefix(codecs.BOM_UTF8)
    try:
        text = message.decode().removeprefix("\ufeff").rstrip("\r\n")
        if not text.strip():
            return Skip("empty")
        return loads(message) if form == "json" or (form == "auto" and _LOOKS_LIKE_JSON.match(message)) else text
    except UnicodeDecodeError:
        return Reject("invalid_utf8")
    except BadJson as error:
        return Reject(error.reason)
