"""A live job's checkpoint and open windows on disk, for a run on one machine.

Beam's local runner holds every window until its input ends, which a feed never does, and keeps nothing across runs.
"""

import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout

from monoseme.core.errors import InputError
from monoseme.streaming import state_v1
from monoseme.streaming.folders import digest
from monoseme.streaming.protocols import Checkpoint
from monoseme.streaming.series import Entry, Series
from monoseme.streaming.summaries import Conversations, Grouping
from monoseme.streaming.windows import Window, fire, merge
from monoseme.tagging.records import Record

FORMAT = 2
KEYS_AT_ONCE = 2000
_TABLES = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS windows (kind INTEGER, key TEXT, wakes INTEGER, unsent INTEGER, window BLOB);
CREATE INDEX IF NOT EXISTS by_key ON windows (kind, key);
CREATE INDEX IF NOT EXISTS by_time ON windows (kind, unsent, wakes);
CREATE TABLE IF NOT EXISTS entries (kind INTEGER, start INTEGER, entry BLOB, PRIMARY KEY (kind, start));
PRAGMA user_version = {FORMAT};
"""


class StateStore:
    """The position and the windows change in one transaction, so a crash counts no post twice.

    Records are made only of what is committed. A restart can therefore repeat a record, but never contradict it.

    Args:
        source: Names the input and its group.
        groupings: Each with a name for its input and output. Under another name, a grouping starts afresh.
    """

    def __init__(self, folder: str, source: str, groupings: Mapping[Grouping, str], lateness: int) -> None:
        self._path, self._lateness = Path(folder, f"stream-{digest(source)}.sqlite"), lateness
        self._added: defaultdict[Grouping, list[Window]] = defaultdict(list)
        self._kinds: dict[Grouping, int] = {}
        self._series: dict[Grouping, Series] = {}
        self._failure: InputError | None = None
        with self._explained():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._lock = FileLock(self._path.with_suffix(".lock"), blocking=False, thread_local=False)
            try:
                self._lock.acquire()
            except Timeout:
                raise InputError(
                    f"another job is reading {source}: stop it, or give this one another --group"
                ) from None
            self._database = sqlite3.connect(self._path, check_same_thread=False)
            if self._database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise InputError(f"a later release of monoseme wrote {self._path}: use that one, or another --state")
            self._database.executescript(_TABLES)
            self.job: str = self._fact("job", uuid.uuid4().hex)
            self.checkpoint = Checkpoint(*self._fact("checkpoint", ()))
            for grouping, name in groupings.items():
                self._open(f"{grouping.schema}-{digest(f'{name} {(0, grouping.length)}')}", grouping)
            self._note("job", self.job)
            self._save()

    def add(self, grouping: Grouping, parts: list[Window]) -> None:
        """Nothing is seen or stored until `commit`."""
        self._added[grouping] += parts

    def fire(self, grouping: Grouping, flush: bool = False) -> Iterator[Record]:
        """The records that are due by the committed watermark, or with `flush` all. `commit` marks them as sent."""
        with self._explained():
            ready = self._ready(grouping, flush)
            if isinstance(grouping, Conversations):
                yield from (grouping.record(window.key, window.start, window.summary) for window in ready)
            else:
                entries = [Entry.of(grouping, window, self._lateness) for window in ready]
                yield from self._series[grouping].update(entries, self.checkpoint.watermark, flush)

    def take_late(self, grouping: Grouping) -> int:
        """How many posts have gone into late records since the last call."""
        if not (series := self._series.get(grouping)):
            return 0
        late, series.late = series.late, 0
        return late

    def commit(self, checkpoint: Checkpoint) -> None:
        with self._explained():
            for grouping in list(self._added):
                self._insert(grouping, merge(self._added.pop(grouping)))
            self.checkpoint = checkpoint
            self._save()

    def restart(self, forget: bool) -> None:
        """Go on from the group's offsets, not the checkpoint's. To `forget` is to count the posts there afresh."""
        with self._explained():
            if forget:
                self._database.executescript("BEGIN; DELETE FROM windows; DELETE FROM entries;")
                self._database.execute("DELETE FROM facts WHERE name LIKE 'series %'")
                self._series = {grouping: Series(series.grouping) for grouping, series in self._series.items()}
            self.commit(Checkpoint() if forget else self.checkpoint._replace(position=None))

    def close(self) -> None:
        """Raises the error of a `commit` whose caller could not."""
        self._database.close()
        self._lock.release()
        if self._failure:
            raise self._failure

    def _open(self, name: str, grouping: Grouping) -> None:
        kinds, migrated = self._fact("kinds", []), None
        if name not in kinds:
            self._note("kinds", kinds := [*kinds, name])
            migrated = state_v1.read(self._path.with_name(f"{name}.sqlite"), grouping, self._lateness)
        self._kinds[grouping] = kind = kinds.index(name)
        if migrated:
            self._insert(grouping, migrated.windows)
        if migrated and migrated.series:
            self._series[grouping] = migrated.series
        elif not isinstance(grouping, Conversations):
            rows = self._database.execute("SELECT start, entry FROM entries WHERE kind = ?", (kind,))
            entries = {start: Entry.from_bytes(entry) for start, entry in rows}
            self._series[grouping] = Series(grouping, entries, *self._fact(f"series {kind}", ()))

    def _ready(self, grouping: Grouping, flush: bool) -> Iterator[Window]:
        kind, watermark, execute = self._kinds[grouping], self.checkpoint.watermark, self._database.execute
        waking = "SELECT key FROM windows WHERE kind = ? AND unsent = ? AND wakes <= ? ORDER BY wakes LIMIT ?"
        of_keys = "FROM windows WHERE kind = ? AND key IN (SELECT value FROM json_each(?))"
        for unsent, until in ((True, 1 << 62 if flush else watermark), (False, watermark)):
            while keys := [key for (key,) in execute(waking, (kind, unsent, until, KEYS_AT_ONCE))]:
                chosen = kind, orjson.dumps(keys).decode()
                windows = [Window.from_bytes(stored) for (stored,) in execute(f"SELECT window {of_keys}", chosen)]
                execute(f"DELETE {of_keys}", chosen)
                ready, kept = fire(windows, watermark, self._lateness, flush)
                self._insert(grouping, kept)
                yield from ready

    def _insert(self, grouping: Grouping, windows: list[Window]) -> None:
        kind, lateness = self._kinds[grouping], self._lateness
        rows = ((kind, it.key, it.wakes(lateness), it.due is not None, it.to_bytes()) for it in windows)
        self._database.executemany("INSERT INTO windows VALUES (?, ?, ?, ?, ?)", rows)

    def _save(self) -> None:
        for grouping, series in self._series.items():
            kind = self._kinds[grouping]
            while series.changed:
                if entry := series.entries.get(start := series.changed.pop()):
                    self._database.execute("REPLACE INTO entries VALUES (?, ?, ?)", (kind, start, entry.to_bytes()))
                else:
                    self._database.execute("DELETE FROM entries WHERE kind = ? AND start = ?", (kind, start))
            self._note(f"series {kind}", [series.horizon, series.refresh])
        self._note("checkpoint", list(self.checkpoint))
        self._database.commit()

    def _fact(self, name: str, default: Any) -> Any:
        row = self._database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return orjson.loads(row[0]) if row else default

    def _note(self, name: str, value: Any) -> None:
        self._database.execute("REPLACE INTO facts VALUES (?, ?)", (name, orjson.dumps(value)))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """After one failure, memory and disk may differ, so every later call fails too."""
        if self._failure:
            raise self._failure
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._failure = InputError(
                f"cannot keep the stream's state in {self._path}: {error}. Make room or mend the folder, "
                "and the same command goes on from the last checkpoint"
            )
            raise self._failure from error
