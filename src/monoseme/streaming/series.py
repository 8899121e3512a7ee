"""Fixed windows in a row, each compared with those before it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any

import orjson

from monoseme.io.times import format_time
from monoseme.streaming.summaries import Periods
from monoseme.streaming.windows import Window
from monoseme.tagging.records import Record

REFRESH = 60_000  # The longest that a window waits to be sent again, after a late post has changed its history.


@dataclass(slots=True)
class Entry:
    """What a series keeps of a window that was sent.

    Attributes:
        added: How many of its posts are new since it was last sent.
        own, digest: As the grouping describes the window.
        compared: What its last record said of it, against its history.
        stale: Its history has changed since.
    """

    start: int
    opened: int
    expires: int
    partial: bool
    added: int
    own: Record
    compared: Record | None
    stale: bool
    digest: bytes

    @classmethod
    def of(cls, grouping: Periods, window: Window, lateness: int) -> "Entry":
        (own, digest), added = grouping.describe(window.summary), window.summary.posts - window.sent
        return cls(
            window.start, window.opened, window.expires(lateness), window.partial, added, own, None, False, digest
        )

    def to_bytes(self) -> bytes:
        return orjson.dumps([getattr(self, item.name) for item in fields(self)[:-1]]) + b"\n" + self.digest

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Entry":
        plain, _, digest = stored.partition(b"\n")
        values: list[Any] = [*orjson.loads(plain), digest]
        return cls(*values)


@dataclass
class Series:
    """Makes the records of fixed windows. The last record of each id does not depend on the order in which posts came.

    A window that opens before the `horizon` may have been sent and forgotten already. Its record must not replace the
    earlier one, so it is marked late and gets an id of its own.

    Attributes:
        refresh: When the stale entries are to be looked at, or None if there are none.
        changed: The starts of the entries that were changed or dropped, for a caller that stores them.
        late: How many posts have gone into late records.
    """

    grouping: Periods
    entries: dict[int, Entry] = field(default_factory=dict)
    horizon: int | None = None
    refresh: int | None = None
    changed: set[int] = field(default_factory=set)
    late: int = 0

    def update(self, arrived: Iterable[Entry], watermark: int, flush: bool = False) -> Iterator[Record]:
        """Records for the windows that have arrived, and for others whose history has changed what they say."""
        fresh = set()
        for entry in sorted(arrived, key=lambda entry: (entry.start, entry.opened, entry.own["posts"])):
            if self._is_late(entry):
                self.late += entry.added
                yield self._record(entry, self.grouping.compare(b"", ()), late=True)
            else:
                self._put(entry, watermark)
                fresh.add(entry.start)
        if refreshing := self.refresh is not None and (flush or self.refresh <= watermark):
            self.refresh = None
        for start in sorted(self.entries if refreshing else fresh):
            if (entry := self.entries[start]).stale or start in fresh:
                compared = self.grouping.compare(entry.digest, self._history(start))
                if start in fresh or compared != entry.compared:
                    yield self._record(entry, compared, late=False)
                entry.compared, entry.stale = compared, False
                self.changed.add(start)
        self._forget(watermark)

    def _is_late(self, entry: Entry) -> bool:
        if known := self.entries.get(entry.start):
            return known.opened != entry.opened or entry.partial
        return entry.partial or (self.horizon is not None and entry.start < self.horizon)

    def _put(self, entry: Entry, watermark: int) -> None:
        length = self.grouping.length
        self.entries[entry.start] = entry
        for start in range(entry.start + length, entry.start + (self.grouping.history + 1) * length, length):
            if later := self.entries.get(start):
                later.stale = True
                self.changed.add(start)
                if self.refresh is None:
                    self.refresh = watermark + min(length, REFRESH)

    def _history(self, start: int) -> list[bytes]:
        length = self.grouping.length
        earlier = map(self.entries.get, range(start - length, start - (self.grouping.history + 1) * length, -length))
        return [entry.digest for entry in earlier if entry and entry.digest]

    def _forget(self, watermark: int) -> None:
        """Move the horizon past the windows that have expired, and drop those that are in no other's history."""
        length, entries = self.grouping.length, self.entries
        if not (expired := [start for start, entry in entries.items() if entry.expires < watermark]):
            return
        self.horizon = max(max(expired) + length, self.horizon or min(expired))
        # A window's history may change while one of the windows in it can.
        needed = min([self.horizon, *(s for s, entry in entries.items() if entry.stale or entry.expires >= watermark)])
        for start in expired:
            if start < needed - self.grouping.history * length:
                del entries[start]
                self.changed.add(start)

    def _record(self, entry: Entry, compared: Record, late: bool) -> Record:
        start = format_time(entry.start)
        span = {"start": start, "end": format_time(entry.start + self.grouping.length), "late": late}
        return {"id": f"{start}/{format_time(entry.opened)}" if late else start, **span, **entry.own, **compared}
