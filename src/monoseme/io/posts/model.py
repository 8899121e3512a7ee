"""Messages, and what can come of one: posts, retractions, or a reason for giving neither."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

MAX_MESSAGE_BYTES = 16 << 20
MAX_TEXT_LENGTH = 100_000
MAX_ID_LENGTH = 240  # In UTF-8, and with a time added, this always fits a Pub/Sub attribute.
LATEST = 4e12  # The year 2096. Every time is in milliseconds since 1970.


class Skip(Exception):
    """A sound message that is not a post to tag, such as a like. The argument names its counter."""


class Reject(Exception):
    """A message that cannot be read, and so becomes a dead letter. The argument names its counter."""


@dataclass(slots=True)
class Post:
    """One post, from whatever feed or export.

    Attributes:
        languages: Those that it declares, as two-letter codes.
        author: For counting one author once. It must never reach an output.
        bad_time: It has a time that cannot be read.
        edited: When it took the place of an earlier version.
        source: Its values at the paths that were to be kept.
        without_links: The text with its links blanked out, if the feed says where they are.
    """

    id: str | None
    text: str
    time: int | None = None
    thread: str | None = None
    languages: Sequence[str] = ()
    author: str | None = None
    bad_time: bool = False
    edited: int | None = None
    source: Any = None
    without_links: str | None = None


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


Outcome = Post | Retraction | Skip | Reject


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
        times: When a broker took each. It is the time of a post that has none.
        form: "json" or "text" if all the bytes are known to be that, else "auto".
    """

    values: Sequence[bytes | str | dict | Reject | None]
    origins: Origins
    times: Sequence[int | None] | None = None
    form: str = "auto"
