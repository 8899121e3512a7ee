"""Open windows on disk, for a live run on one machine.

Beam's local runner holds every window until its input ends, which a feed never does, and keeps nothing across runs.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson

from monoseme.core.errors import InputError
from monoseme.streaming.summaries import Grouping, Share, Summary
from monoseme.tagging.records import Record

_TABLES = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS windows_v1 (key TEXT, start INTEGER, stop INTEGER, sent INTEGER, summary BLOB);
CREATE INDEX IF NOT EXISTS by_key ON windows_v1 (key);
CREATE INDEX IF NOT EXISTS by_stop ON windows_v1 (sent, stop);
"""


class WindowStore:
    """Windows of one key that overlap are merged, which is the rule of both fixed and session windows."""

    def __init__(self, path: str, grouping: Grouping, lateness: int) -> None:
        self._grouping, self._lateness = grouping, lateness
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        try:
            self._database = sqlite3.connect(path, check_same_thread=False)
            self._database.executescript(_TABLES)
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot keep open windows in {path}: {error}") from error

    def add(self, shares: Iterable[Share]) -> None:
        """Add to windows. Nothing lasts until `save`."""
        merged: dict[tuple[str, int, int], Summary] = {}
        for key, time, summary in shares:
            merged.setdefault((key, *self._grouping.window(time)), Summary()).add(summary)
        execute = self._database.execute
        for (key, start, stop), summary in merged.items():
            overlapping = "FROM windows_v1 WHERE key = ? AND start < ? AND stop > ?", (key, stop, start)
            if others := execute(f"SELECT start, stop, summary {overlapping[0]}", overlapping[1]).fetchall():
                execute(f"DELETE {overlapping[0]}", overlapping[1])
            for other_start, other_stop, stored in others:
                start, stop = min(start, other_start), max(stop, other_stop)
                summary.add(_load(stored))
            execute("INSERT INTO windows_v1 VALUES (?, ?, ?, 0, ?)", (key, start, stop, orjson.dumps(summary)))

    def due(self, clock: int) -> Iterator[Record]:
        """A record for each window that has ended and has changed since it was last sent."""
        query = "SELECT key, start, summary FROM windows_v1 WHERE sent = 0 AND stop <= ? ORDER BY stop"
        for key, start, stored in self._database.execute(query, (clock,)):
            yield self._grouping.record(key, start, _load(stored))

    def save(self) -> None:
        self._database.commit()

    def mark_sent(self, due_by: int, clock: int) -> None:
        """Note that `due(due_by)` is safely written, and forget the windows that no post can reach any more."""
        with self._database as database:
            database.execute("UPDATE windows_v1 SET sent = 1 WHERE sent = 0 AND stop <= ?", (due_by,))
            database.execute("DELETE FROM windows_v1 WHERE sent = 1 AND stop <= ?", (clock - self._lateness,))

    def close(self) -> None:
        self._database.close()


def _load(stored: bytes) -> Summary:
    fields = orjson.loads(stored)
    return Summary(**fields | {"keywords": Counter(fields["keywords"])})
