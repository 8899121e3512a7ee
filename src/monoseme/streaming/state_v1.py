"""Reading the open windows that release 0.1.0 kept, in one file for each grouping. The files are left as they are."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import orjson

from monoseme.streaming.series import Entry, Series
from monoseme.streaming.summaries import Conversations, Grouping, Summary
from monoseme.streaming.windows import Window


class Migrated(NamedTuple):
    windows: list[Window]
    series: Series | None


def read(path: Path, grouping: Grouping, lateness: int) -> Migrated | None:
    if not path.exists():
        return None
    written = round(path.stat().st_mtime * 1000)
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT key, start, stop, sent, summary FROM windows_v1").fetchall()
    windows = []
    for key, start, stop, sent, stored in rows:
        summary = Summary(**orjson.loads(stored))
        window = Window(key, start, stop, start, None if sent else stop, summary.posts * sent, False, summary)
        if not isinstance(grouping, Conversations) and key != str(start):
            # Posts beyond the lateness were kept under their own window's key, in the window in which they came.
            window.key, window.partial = f"{key}/{start}", True
            window.start, window.end = int(key), int(key) + grouping.length
        windows.append(window)
    if isinstance(grouping, Conversations):
        return Migrated(windows, None)
    # That release had no horizon, but it forgot only windows that are older than all those it kept.
    horizon = min((start for _, start, *_ in rows), default=written - lateness)
    entries = {it.start: Entry.of(grouping, it, lateness) for it in windows if it.sent and not it.partial}
    return Migrated(windows, Series(grouping, entries, horizon, changed=set(entries)))
