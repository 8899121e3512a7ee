"""Messages, the posts in them, and the two ways in which a message gives none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

MAX_MESSAGE_BYTES = 16 << 20
MAX_TEXT_LENGTH = 100_000
MAX_ID_LENGTH = 240  # In UTF-8, and with a time added, this always fits a Pub/Sub attribute.


class Skip(Exception):
    """A sound message that is not a post to tag, such as a like. The argument names its counter."""


class Reject(Exception):
    """A message that cannot be read, and so becomes a dead letter. The argument names its counter."""


@dataclass(slots=True)
class Post:
    id: str | None
    text: str
    time: int | None = None  # Every time is in milliseconds since 1970.
    thread: str | None = None
    languages: Sequence[str] = ()
    source: Any = None  # The JSON object that it came from.
    bad_time: bool = False  # It has a time that cannot be read.
    author: str | None = None  # For counting one author once. It must never reach an output.
    edited: int | None = None  # When it took the place of an earlier version.


@dataclass(slots=True)
class Retraction:
    """Word that posts which came earlier no longer stand.

    Attributes:
        kind: "delete" or "edit" for one post, and "takedown" for all the posts of an account.
        id: The post's id. For a takedown, how the ids of the account's posts begin, if they have that in common.
        author: The account that is taken down. It must never reach an output.
    """

    kind: str
    id: str | None
    time: int | None = None
    author: str | None = None


class Origins(Protocol):
    def __getitem__(self, index: int, /) -> str: ...


@dataclass(frozen=True)
class Places:
    """The origins of consecutive lines or rows: their numbers, after a prefix that tells one file from another."""

    prefix: str
    first: int

    def __getitem__(self, index: int) -> str:
        return f"{self.prefix}{self.first + index}"


@dataclass(frozen=True)
class Messages:
    """A batch of raw messages.

    Attributes:
        values: Bytes as they were sent, a `str` that is a post's text, or a `dict` that is parsed JSON.
        origins: Where each came from, such as a line number. It is the id of a post that has none.
        times: When a broker took each, or a table's column of times. It is the time of a post that has none.
        form: "json" or "text" if all the bytes are known to be that, else "auto".
    """

    values: Sequence[bytes | str | dict | Reject | None]
    origins: Origins
    times: Sequence[int | None] | None = None
    form: str = "auto"
