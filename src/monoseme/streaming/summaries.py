"""What trends, conversations and discoveries keep of their posts, and the records that they make of it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nsmallest
from itertools import chain, pairwise
from typing import ClassVar

import orjson
import pyarrow as pa

from monoseme.core.arrays import to_numpy
from monoseme.io.posts.model import Post
from monoseme.io.times import format_time
from monoseme.streaming import rising
from monoseme.streaming.layer import pack
from monoseme.tagging.discovery import Discovery
from monoseme.tagging.mentions import Mentions
from monoseme.tagging.records import Record, TaggedBatch

MOST_NAMES = 2000  # In one list of a record, so that any topic takes it.


@dataclass(slots=True)
class Summary:
    """Some posts: how many, their first and last times, and how many have each keyword and each entity."""

    posts: int
    first: int
    last: int
    keywords: dict[str, int] = field(default_factory=dict)
    entities: dict[str, int] = field(default_factory=dict)
    mentions: Mentions | None = None

    def add(self, other: "Summary") -> None:
        self.posts += other.posts
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        for totals, more in ((self.keywords, other.keywords), (self.entities, other.entities)):
            for name, posts in more.items():
                totals[name] = totals.get(name, 0) + posts
        if other.mentions is not None:
            self.mentions = other.mentions if self.mentions is None else self.mentions.add(other.mentions)

    def to_bytes(self) -> bytes:
        counts = orjson.dumps([self.posts, self.first, self.last, self.keywords, self.entities])
        return counts if self.mentions is None else counts + b"\n" + self.mentions.to_bytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Summary":
        counts, has_mentions, mentions = stored.partition(b"\n")
        summary = cls(*orjson.loads(counts))
        summary.mentions = Mentions.from_bytes(mentions) if has_mentions else None
        return summary

    def ranked(self, top: int = MOST_NAMES) -> Record:
        return {
            "posts": self.posts,
            "keywords": [{"keyword": name, "posts": posts} for name, posts in _best(self.keywords, top)],
            "entities": [{"name": name, "posts": posts} for name, posts in _best(self.entities, top)],
        }


class Names:
    """The distinct keywords and entities of each post in a batch, worked out once for all the groupings."""

    def __init__(self, batch: TaggedBatch) -> None:
        self.posts, self._batch = batch.posts, batch

    @cached_property
    def keywords(self) -> Sequence[Sequence[str]]:
        return _distinct(self._batch.tags, "keyword")

    @cached_property
    def entities(self) -> Sequence[Sequence[str]]:
        return _distinct(self._batch.entities, "name")

    def count(self, rows: Sequence[int], summary: Summary) -> None:
        keywords, entities = self.keywords, self.entities
        if len(rows) == 1:  # As most conversations in a batch are.
            summary.keywords, summary.entities = (
                dict.fromkeys(keywords[rows[0]], 1),
                dict.fromkeys(entities[rows[0]], 1),
            )
        else:
            summary.keywords = dict(Counter(chain.from_iterable([keywords[row] for row in rows])))
            summary.entities = dict(Counter(chain.from_iterable([entities[row] for row in rows])))


@dataclass(frozen=True)
class Conversations:
    """The keywords and entities of a thread, until it has been silent for `gap` milliseconds."""

    schema: ClassVar[str] = "conversation.v1"
    patience: ClassVar[int] = 0
    gap: int = 1_800_000

    @property
    def length(self) -> int:
        return self.gap

    def places(self, posts: Sequence[Post], times: Sequence[int]) -> Sequence[tuple[str, int]]:
        """The key and the start of each post's window."""
        return [(post.thread or post.id or "", time) for post, time in zip(posts, times, strict=True)]

    def gather(self, names: Names, rows: Sequence[int], summary: Summary) -> None:
        names.count(rows, summary)

    def record(self, thread: str, start: int, summary: Summary) -> Record:
        span = {"start": format_time(summary.first), "end": format_time(summary.last)}
        return {"id": f"{thread}/{format_time(start)}", "thread": thread, **span, **summary.ranked()}


@dataclass(frozen=True)
class Trends:
    """The `top` keywords, entities and rising names of each fixed window of `length` milliseconds."""

    schema: ClassVar[str] = "trend.v1"
    history: ClassVar[int] = rising.HISTORY
    patience: ClassVar[int] = 0  # How long a correction waits for more late posts.
    length: int = 60_000
    top: int = 20

    def places(self, posts: Sequence[Post], times: Sequence[int]) -> Sequence[int]:
        """The start of each post's window, which is also its key."""
        return _starts(times, self.length)

    def gather(self, names: Names, rows: Sequence[int], summary: Summary) -> None:
        names.count(rows, summary)
        named, posts = names.entities, names.posts
        rows = [row for row in rows if named[row]]
        summary.mentions = Mentions.of(
            [named[row] for row in rows], [_words(posts[row]) for row in rows], [posts[row].author for row in rows]
        )

    def describe(self, summary: Summary) -> tuple[Record, bytes]:
        """The fields that a window's own posts decide, and its digest: what is needed to compare it with others."""
        digest = b"" if summary.mentions is None else orjson.dumps(rising.tally(summary.mentions, summary.posts))
        return summary.ranked(self.top), digest

    def compare(self, digest: bytes, earlier: Sequence[bytes]) -> Record:
        """The fields that depend on the `history` windows before it."""
        top = min(self.top, MOST_NAMES)
        return {"rising": rising.rising(orjson.loads(digest), list(map(orjson.loads, earlier)), top) if digest else []}


@dataclass(frozen=True)
class Discoveries:
    """The names that the lexicon lacks, as of each fixed window. For a `layer` file, a record holds the whole table."""

    schema: ClassVar[str] = Discovery.schema
    discovery: Discovery = field(default_factory=Discovery)
    length: int = 900_000
    layer: bool = False

    def places(self, posts: Sequence[Post], times: Sequence[int]) -> Sequence[int]:
        return _starts(times, self.length)

    @property
    def history(self) -> int:
        return self.discovery.history

    @property
    def patience(self) -> int:
        """Finding names is costly, so late posts are gathered for a while."""
        return min(self.length, 60_000)

    def gather(self, names: Names, rows: Sequence[int], summary: Summary) -> None:
        posts = [names.posts[row] for row in rows]
        summary.mentions = self.discovery.gather(list(map(_words, posts)), [post.author for post in posts])

    def describe(self, summary: Summary) -> tuple[Record, bytes]:
        return {"posts": summary.posts}, self.discovery.digest(summary.mentions or Mentions()).to_bytes()

    def compare(self, digest: bytes, earlier: Sequence[bytes]) -> Record:
        if not (digest or earlier):
            return {"names": []}
        found = self.discovery.find(map(Mentions.from_bytes, [digest, *earlier]))
        return {"layer": pack(found)} if self.layer else {"names": self.discovery.records(found)}


Periods = Trends | Discoveries  # The groupings whose windows are fixed.
Grouping = Periods | Conversations


def _starts(times: Sequence[int], length: int) -> list[int]:
    return [time - time % length for time in times]


def _words(post: Post) -> str:
    return post.without_links or post.text


def _distinct(lists: pa.ListArray, column: str) -> list[Sequence[str]]:
    names = lists.values.field(column).to_pylist()
    return [
        names[start:stop] if stop - start < 2 else list(dict.fromkeys(names[start:stop]))
        for start, stop in pairwise(to_numpy(lists.offsets).tolist())
    ]


def _best(counts: Mapping[str, int], top: int) -> list[tuple[str, int]]:
    return nsmallest(min(top, MOST_NAMES), counts.items(), key=lambda pair: (-pair[1], pair[0]))
