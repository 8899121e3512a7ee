"""Trends and conversations: keywords counted over windows of event time."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import nsmallest
from typing import ClassVar, NamedTuple

import orjson

from monoseme.io.posts.model import Post
from monoseme.io.posts.times import format_time
from monoseme.streaming.protocols import Outgoing
from monoseme.tagging.records import Record, TaggedBatch

MOST_KEYWORDS = 2000  # In one record, so that any topic takes it.


@dataclass(slots=True)
class Summary:
    """Some posts: how many, their first and last times, and how many have each keyword."""

    posts: int = 0
    first: int = 1 << 62
    last: int = 0
    keywords: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Summary") -> "Summary":
        self.posts += other.posts
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.keywords.update(other.keywords)
        return self

    def ranked(self, top: int = MOST_KEYWORDS) -> list[Record]:
        best = nsmallest(min(top, MOST_KEYWORDS), self.keywords.items(), key=lambda pair: (-pair[1], pair[0]))
        return [{"keyword": keyword, "posts": posts} for keyword, posts in best]


@dataclass(frozen=True)
class Trends:
    """The top keywords of each fixed window. Times and lengths are in milliseconds."""

    schema: ClassVar[str] = "trend.v1"
    length: int = 60_000
    top: int = 20

    def place(self, post: Post, time: int) -> tuple[str, int]:
        """The key to gather a post under, and a time that stands for all the posts that share its window."""
        start = time - time % self.length
        return str(start), start

    def window(self, time: int) -> tuple[int, int]:
        start = time - time % self.length
        return start, start + self.length

    def record(self, key: str, window_start: int, summary: Summary) -> Record:
        start = int(key)
        return {
            "id": format_time(start) + ("" if start == window_start else f"/{format_time(window_start)}"),
            "start": format_time(start),
            "end": format_time(start + self.length),
            "late": start != window_start,
            "posts": summary.posts,
            "keywords": summary.ranked(self.top),
        }


@dataclass(frozen=True)
class Conversations:
    """The keywords of a thread, until it has been silent for `gap` milliseconds."""

    schema: ClassVar[str] = "conversation.v1"
    gap: int = 1_800_000

    def place(self, post: Post, time: int) -> tuple[str, int]:
        return post.thread or post.id or "", time

    def window(self, time: int) -> tuple[int, int]:
        return time, time + self.gap

    def record(self, key: str, window_start: int, summary: Summary) -> Record:
        return {
            "id": f"{key}/{format_time(window_start)}",
            "thread": key,
            "start": format_time(summary.first),
            "end": format_time(summary.last),
            "posts": summary.posts,
            "keywords": summary.ranked(),
        }


Grouping = Trends | Conversations


class Share(NamedTuple):
    """What one batch adds to the window that holds `time`."""

    key: str
    time: int
    summary: Summary


def shares(grouping: Grouping, batch: TaggedBatch, clock: int | None, lateness: int, undated: int) -> list[Share]:
    """A batch's part in each window.

    Windows close by the broker's `clock`, so no post's own time can hold them open or shut them early. A post whose
    window is further than `lateness` from the clock keeps its key but travels in the clock's window, where no runner
    will drop it. Files have no clock, and posts in them that have no time get `undated`.
    """
    groups: defaultdict[tuple[str, int], list[tuple[int, Record]]] = defaultdict(list)
    for post, record in zip(batch.posts, batch.records, strict=True):
        time = undated if post.time is None else post.time
        groups[grouping.place(post, time)].append((time, record))
    found = []
    for (key, time), members in groups.items():
        start, end = grouping.window(time)
        if clock is not None and not start - lateness <= clock < end + lateness:
            time = clock
            batch.counts[f"late.{grouping.schema.partition('.')[0]}"] += len(members)
        times = [posted for posted, _ in members]
        keywords = Counter(name for _, record in members for name in {tag["keyword"] for tag in record["keywords"]})
        found.append(Share(key, time, Summary(len(members), min(times), max(times), keywords)))
    return found


def outgoing(schema: str, records: Iterable[Record]) -> Outgoing:
    records = list(records)
    return Outgoing(schema, [record["id"] for record in records], list(map(orjson.dumps, records)))
