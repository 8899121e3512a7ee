"""Reading a post's fields from objects that have the same keys."""

import hashlib
import html
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import Any

from monoseme.io.columns import plain_name
from monoseme.io.field_paths import at, getter
from monoseme.io.posts.model import LATEST, MAX_ID_LENGTH, Outcome, Post, Reject
from monoseme.io.times import AmbiguousDate, parse_time

FIELDS = ("text", "id", "time", "thread", "language", "author")
COLUMN_TIME = "monoseme time"  # A table's times are read by the column, and added to its rows under this key.
BETWEEN_PARTS = "\n\n"  # No keyword matches across a blank line.
# An object that has no text of its own may hold posts under these keys, as a list or one alone.
LISTS = (
    *("data", "statuses", "tweets", "tweet", "noteTweet", "posts", "post", "feed", "thread", "replies", "records"),
    *("orderedItems", "children", "messages", "message", "channel_post", "comments", "items", "results", "hits"),
    *("_source", "value", "payload"),
)

_BREAK = re.compile(r"<(?:(br\b[^<>]*|/li)>|/p>\s*<p>|/?(?:p|blockquote|pre|h\d)>)")  # Group 1 is a line's.
_TAG = re.compile(r"""</?[a-zA-Z][^<>"]*+(?:"[^"<]*+"[^<>"]*+)*+>""")
_LANGUAGE_TAG = re.compile(r"([^\W\d_]+)[\w-]*")

Getter = Callable[[dict], Any]


@dataclass(frozen=True)
class Export:
    """Where one kind of object keeps a post's fields. Each is paths between spaces: the first that has a value wins.

    Attributes:
        marks: The keys that tell it, with `|` between alternatives. One that ends in a dot must hold an object.
        only: If given, no other key may be there.
        text: The parts of the text. Those at the paths in `html` are HTML.
        attachments: More parts, which are read only on request.
        replies: Where it holds further posts.
        read: For what paths cannot say, such as that an event is a delete. It is given an object and its `Fields`.
    """

    name: str
    marks: str = ""
    text: tuple[str, ...] = (
        "full_text text tweet_text post_text raw_content tweet content body message post text_original comment_text "
        "comment message_text contents caption record.text video_description desc share_commentary hit_sentence "
        "snippet",
    )
    id: str = "id_str id tweet_id post_id status_id comment_id message_id uri permalink"
    time: str = (
        "created_at time timestamp date created_utc created_time create_time published_at published publish_date "
        "posted_time post_created datetime record.created_at"
    )
    thread: str = "thread thread_id conversation_id in_reply_to_status_id_str in_reply_to_id"
    language: str = "lang language langs language_code record.langs"
    author: str = "author_id author.id author.did user_id user.id_str user.id from.id author user username did"
    html: str = ""
    attachments: tuple[str, ...] = ()
    replies: str = ""
    only: str = ""
    read: Callable[[dict, "Fields"], list[Outcome]] | None = None

    def paths(self, attachments: bool = True) -> list[str]:
        """All that it names."""
        named = [self.marks, self.only, self.replies, *self.text, *self.attachments * attachments]
        return " ".join([*named, *(getattr(self, name) for name in FIELDS[1:])]).replace("|", " ").split()


class Fields:
    """An export's paths and the user's, narrowed to those that objects with these keys can have.

    Attributes:
        found: For each field that such objects can have, the keys that it lies under.
    """

    def __init__(
        self,
        export: Export,
        keys: Collection[str],
        paths: Mapping[str, Sequence[str]],
        attachments: bool,
        day_first: bool | None,
    ) -> None:
        self.export, self._day_first, self.has_own_text = export, day_first, "text" in paths
        self._keys = {plain_name(key): key for key in reversed(list(keys))} | {key: key for key in keys}
        self.found: dict[str, list[str]] = {}
        self._given = {(name, path): self._first(name, [path]) for name in paths for path in paths[name]}
        parts = [part.split() for part in export.text]
        if self.has_own_text:  # A path that the export also reads brings the rest of its part, such as a boost's text.
            parts = [next((part for part in parts if part[-1] == path), [path]) for path in paths["text"]]
        parts += [part.split() for part in export.attachments if attachments]
        marked_up = set(export.html.split())
        self._parts = [(get, part[-1] in marked_up) for part in parts if (get := self._first("text", part))]
        self._lone_text = self._parts[0][0] if len(self._parts) == 1 and not self._parts[0][1] else None
        self._id, self._time, self._thread, self._language, self._author = (
            self._first(name, paths.get(name) or getattr(export, name).split()) for name in FIELDS[1:]
        )
        if COLUMN_TIME in keys:
            self._time = itemgetter(COLUMN_TIME)

    def __str__(self) -> str:
        named = [f"the {name} in {' or '.join(map(repr, self.found[name]))}" for name in FIELDS if name in self.found]
        return self.export.name or f"posts with {', '.join(named)}"

    def has_text(self, item: dict) -> bool:
        return any(isinstance(get(item), str | list if self.has_own_text else str) for get, _ in self._parts)

    def can_have(self, option: str, path: str) -> bool:
        return self._given[option, path] is not None

    def has(self, option: str, path: str, item: dict) -> bool:
        """Whether an object has a path that the user gave. A key of its own counts, even with no value."""
        get = self._given[option, path]
        return get is not None and (isinstance(get, itemgetter) or get(item) is not None)

    def value(self, option: str, path: str, item: dict) -> object:
        return get(item) if (get := self._given[option, path]) else None

    def post(self, item: dict) -> Post:
        """Raises `Reject` if the object has no text, or an id that is none."""
        text = self._lone_text and self._lone_text(item)
        post = Post(self._id and as_id(self._id(item)), text if type(text) is str else self._text(item))
        if self._time and (when := self._time(item)):
            post.time = as_time(when, self._day_first)
            post.bad_time = post.time is None
        if self._thread and (thread := self._thread(item)) is not None:
            post.thread = as_id(thread)
        if self._language and (declared := self._language(item)):
            post.languages = language_codes(declared if type(declared) is str else str(declared))
        if self._author and type(author := self._author(item)) in (str, int):
            post.author = str(author) or None
        return post

    def _text(self, item: dict) -> str:
        texts = []
        for get, is_html in self._parts:
            value = get(item)
            if isinstance(value, str):
                texts.append(html_text(value) if is_html else value)
            elif isinstance(value, list) and all(isinstance(piece, str) for piece in value):
                texts += value or [""]
            elif value is not None:
                raise Reject("text_not_a_string")
        if not texts:
            raise Reject("no_text")
        return texts[0] if len(texts) == 1 else BETWEEN_PARTS.join(filter(None, texts))

    def _first(self, field: str, paths: Sequence[str]) -> Getter | None:
        places = list(dict.fromkeys(filter(None, map(self._locate, paths))))
        if places:
            self.found[field] = list(dict.fromkeys([*self.found.get(field, ()), *(key for key, _ in places)]))
        if len(places) == 1 and not places[0][1]:
            return itemgetter(places[0][0])
        steps = [(key, _follower(rest)) for key, rest in places]

        def first(item: dict) -> object:
            for key, follow in steps:
                if (value := item[key]) is not None and (follow is None or (value := follow(value)) is not None):
                    return value
            return None

        return first if steps else None

    def _locate(self, path: str) -> tuple[str, str] | None:
        """The key that a path starts with, in any spelling, and the rest. Tables have keys such as "user.name"."""
        for end in reversed([*(mark.start() for mark in re.finditer(r"[.\[]", path)), len(path)]):
            if key := self._keys.get(path[:end]) or self._keys.get(plain_name(path[:end])):
                return key, path[end:]
        outer, _, inner = path.partition(".")
        return self._locate(inner) if inner and outer.removesuffix("[]") in LISTS else None


def _follower(rest: str) -> Callable[[Any], Any] | None:
    """A function from the value under a path's first key to that at its end."""
    if "[" in rest:
        search = getter(f"value{rest}")
        return lambda value: search({"value": value})
    keys = rest.split(".")[1:]
    if len(keys) == 1:
        return lambda value: value.get(keys[0]) if type(value) is dict else at(value, *keys)
    return (lambda value: at(value, *keys)) if keys else None


def as_id(value: object) -> str | None:
    if type(value) is str and 0 < len(value) <= MAX_ID_LENGTH:
        return value
    if type(value) is not int:
        value = _unwrapped(value)
        if isinstance(value, float) and (value != value or (value.is_integer() and abs(value) < 2**53)):
            value = int(value) if value == value else None  # As pandas saves a column with gaps.
        if value is None:
            return None
        if isinstance(value, float | dict | list):
            raise Reject("bad_id")
    if len(text := str(value)) <= MAX_ID_LENGTH:
        return text or None
    if not text.startswith("http"):
        raise Reject("bad_id")
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def as_time(value: object, day_first: bool | None = None) -> int | None:
    try:
        time = parse_time(_unwrapped(_unwrapped(value)) if type(value) is dict else value, day_first)
    except AmbiguousDate:
        return None
    return time if time is not None and 0 <= time < LATEST else None


@lru_cache(maxsize=1024)
def language_codes(declared: str) -> tuple[str, ...]:
    """The languages of "en-GB" or "['en', 'pt']". None is certain beside a longer code, such as "und"."""
    codes = tuple(_LANGUAGE_TAG.findall(unicodedata.normalize("NFKC", declared[:200]).lower()))
    return codes if all(len(code) == 2 for code in codes) else ()


def html_text(markup: str) -> str:
    """The text of the few tags that servers let through. An HTML parser takes ten times as long as the post's JSON."""
    text = markup.removeprefix("<p>").removesuffix("</p>")
    if "<" in text:
        text = _TAG.sub("", _BREAK.sub(lambda found: "\n" if found[1] else BETWEEN_PARTS, text))
    return (html.unescape(text) if "&" in text else text).strip()


def _unwrapped(value: Any) -> Any:
    """MongoDB exports ids and times as {"$oid": ...} and {"$date": ...}."""
    is_wrapped = isinstance(value, dict) and len(value) == 1 and str(*value).startswith("$")
    return next(iter(value.values())) if is_wrapped else value
