"""What the stream asks of a broker or a folder.

No post is lost because of one rule: a reader acks messages only after every writer has flushed what came of them.
Every time is in milliseconds since 1970.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

import orjson

from monoseme.core.errors import InputError
from monoseme.io.posts.model import Messages

NO_MESSAGES = Messages((), ())
CONNECT_SECONDS = 15
IN_TRANSIT = 2000  # How far a watermark stays behind the broker's time, for posts on their way.


class Unreachable(InputError):
    """A service cannot be used from this machine at this moment. From a worker, or later, it may be."""


class Outgoing(NamedTuple):
    """Messages to write. `schema` names their kind and its version, such as "post.v1"."""

    schema: str
    keys: Sequence[str]
    values: Sequence[bytes]

    @classmethod
    def of(cls, schema: str, records: Iterable[dict[str, Any]]) -> "Outgoing":
        records = list(records)
        return cls(schema, [record["id"] for record in records], list(map(orjson.dumps, records)))


class Flushed(NamedTuple):
    """The names of the files that a writer made, and the keys and values of the messages too large for its topic."""

    files: Sequence[str] = ()
    refused: Sequence[tuple[str, bytes]] = ()


class Checkpoint(NamedTuple):
    """Where a reader goes on from. It is stored together with the windows that hold what came before.

    Attributes:
        position: The reader's own, as plain data.
        watermark: No message that the broker took before this time is still to come.
        inherited: The time up to which an earlier job read, if this one has its offsets but not its windows.
    """

    position: Any = None
    watermark: int = 0
    inherited: int = 0


class Progress(NamedTuple):
    """How a reader stands.

    Attributes:
        watermark: As in `Checkpoint`, or 0 if it is not known yet.
        caught_up: The broker is known, or after a long silence taken, to have nothing more for now.
        heard: When the broker last answered.
        lag: How many messages the broker has that are not read yet, if it tells.
        lag_bytes: An estimate of their size.
    """

    watermark: int
    caught_up: bool
    heard: int
    lag: int | None = None
    lag_bytes: int = 0


class Resume(Enum):
    """What became of the input since a checkpoint was stored."""

    UNCHANGED = auto()
    ADVANCED = auto()  # Another job has read on.
    REWOUND = auto()  # Messages that the windows already hold will come again.


class Reader(Protocol):
    inherited: int  # As in `Checkpoint`.
    lost: int  # Messages that the broker deleted before they were read. The caller may reset it.

    @property
    def position(self) -> Any:
        """Plain data from which a new reader would go on where this one is."""

    @property
    def progress(self) -> Progress: ...

    def read(self, size: int, wait: float) -> Messages:
        """Up to `size` messages, after at most `wait` seconds."""

    def ack_later(self) -> Callable[[], None]:
        """A function that tells the broker that what was read up to now need never be sent again."""

    def close(self) -> None: ...


class Writer(Protocol):
    def write(self, outgoing: Outgoing) -> None: ...

    def flush(self) -> Flushed:
        """Return when all that was written is stored or refused; or raise."""


class Source(Protocol):
    def reader(self, position: Any = None, shard: int = 0, shards: int = 1) -> Reader:
        """One of `shards` readers. It waits for a broker that is away."""


class Sink(Protocol):
    @property
    def name(self) -> str:
        """Letters, digits and `._-` that tell this sink from others."""

    def check_writable(self) -> None:
        """Raise an `InputError` now for whatever would stop the first record."""

    def writer(self) -> Writer:
        """It waits for a broker that is away."""


def now() -> int:
    return time.time_ns() // 1_000_000
