"""What the stream asks of a broker or a folder.

No post is lost because of one rule: a reader confirms messages only after every writer has flushed what came of them.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from monoseme.io.posts.model import Messages

NO_MESSAGES = Messages((), ())
CONNECT_SECONDS = 15
IN_TRANSIT = 2000  # Milliseconds that a caught-up reader's clock stays behind, for posts on their way.


class Outgoing(NamedTuple):
    """Messages to write. `schema` names their kind and its version, such as "post.v1"."""

    schema: str
    keys: Sequence[str]
    values: Sequence[bytes]


class Reader(Protocol):
    @property
    def position(self) -> Any:
        """Plain data from which a new reader would go on where this one is."""

    @property
    def clock(self) -> int | None:
        """The broker's time for the place that reading has reached, or None if it is not known yet."""

    @property
    def caught_up(self) -> bool:
        """Whether the broker is known to have nothing more for now."""

    def read(self, size: int, wait: float) -> Messages:
        """Up to `size` messages, after at most `wait` seconds."""

    def receipt(self) -> Callable[[], None]:
        """A function that tells the broker that what was read up to now need never be sent again."""

    def close(self) -> None: ...


class Writer(Protocol):
    def write(self, outgoing: Outgoing) -> None: ...

    def flush(self) -> Sequence[str]:
        """Return when all that was written is stored, with the names of any files made; or raise."""


class Source(Protocol):
    def reader(self, position: Any = None, shard: int = 0, shards: int = 1) -> Reader: ...


class Sink(Protocol):
    @property
    def name(self) -> str:
        """Letters, digits and `._-` that tell this sink from others."""

    def writer(self) -> Writer: ...


def now() -> int:
    return time.time_ns() // 1_000_000
