"""The life of a window, the same on every runner.

Two kinds of time meet here. A post's own time alone decides which window it is in, as it does in a file. The broker's
time, which the watermark follows, decides only when a window is sent and when it is forgotten. So no post's date can
hold a window open or shut one early, and posts with old dates may be played into a topic at any speed.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from monoseme.streaming.summaries import Grouping, Names, Summary

FAR_AHEAD = 86_400_000  # A wrong time zone moves a post by less.


@dataclass(slots=True)
class Window:
    """A window, or the part of one that a batch brings.

    Attributes:
        start, end: By the posts' own times.
        opened: The broker's time for its first post.
        due: When it is to be sent, or None if it has been and no post has come since.
        sent: How many posts it had when it was last sent.
        partial: Other records count other posts of this window, as when an earlier job began it and left no state.
    """

    key: str
    start: int
    end: int
    opened: int
    due: int | None
    sent: int
    partial: bool
    summary: Summary

    def expires(self, lateness: int) -> int:
        return (self.opened if self.is_far_ahead(lateness) else max(self.end, self.opened)) + lateness

    def is_far_ahead(self, lateness: int) -> bool:
        """Such a window is kept only for a while, or false dates could fill the state. So it is sent as `partial`."""
        return self.start > self.opened + lateness + FAR_AHEAD

    def wakes(self, lateness: int) -> int:
        """When `fire` will next have something to do for it."""
        return self.expires(lateness) if self.due is None else min(self.due, self.expires(lateness))

    def absorb(self, other: "Window") -> None:
        first = min(self, other, key=lambda window: (not window.sent, window.opened))  # A record's id may rest on it.
        self.opened, self.partial = first.opened, first.partial
        choose = min if self.end == other.end else max  # Late posts must not put off a window that they do not extend.
        self.due = choose((due for due in (self.due, other.due) if due is not None), default=None)
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.sent += other.sent
        self.summary.add(other.summary)

    def to_bytes(self) -> bytes:
        fields = [self.key, self.start, self.end, self.opened, self.due, self.sent, self.partial]
        return orjson.dumps(fields) + b"\n" + self.summary.to_bytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Window":
        fields, _, summary = stored.partition(b"\n")
        values: list[Any] = [*orjson.loads(fields), Summary.from_bytes(summary)]
        return cls(*values)


@dataclass(frozen=True)
class Timing:
    """When the posts of a batch were written, and when they came.

    Attributes:
        rows: The posts that count.
        times: Their own times.
        arrivals: The broker's time for each post of the batch, or the watermark if that is later.
        inherited: As in `Checkpoint`.
    """

    rows: Sequence[int]
    times: Sequence[int]
    arrivals: Sequence[int]
    inherited: int = 0


def parts(grouping: Grouping, names: Names, timing: Timing, lateness: int) -> list[Window]:
    """A batch's part in each window."""
    members: defaultdict[Any, list[int]] = defaultdict(list)
    places = grouping.places(names.posts, timing.times)
    for row in timing.rows:
        members[places[row]].append(row)
    found = []
    for place, rows in members.items():
        key, start = place if isinstance(place, tuple) else (str(place), place)
        times, arrivals = [timing.times[row] for row in rows], [timing.arrivals[row] for row in rows]
        grouping.gather(names, rows, summary := Summary(len(rows), min(times), max(times)))
        end, opened, latest = start + grouping.length, min(arrivals), max(arrivals)
        on_time = opened < end <= latest + grouping.length + lateness  # A window in the future is not waited for.
        due = end if on_time else latest + grouping.patience
        found.append(window := Window(key, start, end, opened, due, 0, start <= timing.inherited > 0, summary))
        window.partial |= window.is_far_ahead(lateness)
    return found


def merge(windows: Iterable[Window]) -> list[Window]:
    """Join the windows of a key that overlap, which is the rule of both fixed and session windows. They are used up."""
    merged: list[Window] = []
    for window in sorted(windows, key=lambda window: (window.key, window.start)):
        if merged and merged[-1].key == window.key and merged[-1].end > window.start:
            merged[-1].absorb(window)
        else:
            merged.append(window)
    return merged


def fire(windows: Iterable[Window], watermark: int, lateness: int, flush: bool = False) -> tuple[list[Window], ...]:
    """The windows to send, and those to keep. With `flush`, none that has news waits for its end."""
    ready, kept = [], []
    for window in merge(windows):
        if window.due is not None and (flush or window.wakes(lateness) <= watermark):
            ready.append(replace(window))
            window.due, window.sent = None, window.summary.posts
        if window.expires(lateness) > watermark:
            kept.append(window)
    return ready, kept
