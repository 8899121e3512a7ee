"""Sessions, closed in columnar form wherever that is safe.

Each user's time is cut into slices many gaps long, and the queries of a slice are brought together. A run of queries
that keeps a gap away from both ends of its slice is a whole session. One that comes nearer is a fragment: it may go on
in the next slice, which is for Beam's session windows to find.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.io.queries.records import NOBODY, view_words, words_column

SLICE_GAPS = 2048  # Beam takes 0.3 ms for each fragment, and two in so many sessions are one.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Fragment(NamedTuple):
    user: bytes
    time: int
    words: bytes


@dataclass(frozen=True)
class Slicing:
    """How time is cut up. `gap` is in milliseconds."""

    gap: int
    slice_gaps: int = SLICE_GAPS

    @property
    def length(self) -> int:
        return self.gap * self.slice_gaps

    def with_slices(self, records: pa.Table) -> pa.Table:
        """Add `slice`, a hash that a user's queries in one slice share. Rows without a user are spread evenly."""
        users, times = to_numpy(records["user"]), to_numpy(records["time"])
        places = np.where(users == NOBODY, np.arange(len(users)), self._shifted(users, times) // self.length)
        return records.append_column("slice", to_arrow((users + places.view(np.uint64)) * _GOLDEN))

    def close(self, records: pa.Table) -> tuple[pa.Table, list[Fragment]]:
        """Turn all the queries of some slices into whole sessions, as `words` and `weight`, and fragments."""
        users, times = to_numpy(records["user"]), to_numpy(records["time"])
        order = _by_user_and_time(users, times)
        users, times = users[order], times[order]
        slices, places = np.divmod(self._shifted(users, times), self.length)
        opens = users == NOBODY
        opens[0] = True
        opens[1:] |= (users[1:] != users[:-1]) | (slices[1:] != slices[:-1]) | (np.diff(times) >= self.gap)
        bounds = np.append(np.flatnonzero(opens), len(users))
        first, last = bounds[:-1], bounds[1:] - 1

        numbers, query_bounds = view_words(records["words"].combine_chunks().take(to_arrow(order)))
        weights = to_numpy(records["weight"])[order[first]]
        runs = pa.table({"words": words_column(numbers, query_bounds[bounds]), "weight": to_arrow(weights)})
        near_start, near_end = places[first] < self.gap, places[last] + self.gap > self.length
        is_fragment = (near_start | near_end) & (users[first] != NOBODY)

        # Only a fragment's ends near a border matter to the windows.
        starts = np.where(near_start, times[first], times[last])[is_fragment].tolist()
        ends = np.where(near_end, times[last], times[first])[is_fragment].tolist()
        edges = zip(users[first[is_fragment]], starts, ends, runs["words"].filter(is_fragment).to_pylist(), strict=True)
        fragments = [piece for user, *edge in edges for piece in self._chain(user.tobytes(), *edge)]
        return runs.filter(~is_fragment), fragments

    def _shifted(self, users: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Each user's slices have their own phase, so that no rush hour puts everyone on a border."""
        return times + (users % np.uint64(self.length)).view(np.int64)

    def _chain(self, user: bytes, start: int, end: int, words: bytes) -> Iterator[Fragment]:
        """A window covers one gap. Wordless fragments, less than a gap apart, carry a longer run across its slice."""
        yield Fragment(user, end, words)
        yield from (Fragment(user, time, b"") for time in range(start, end, self.gap - 1))


def whole_sessions(sessions: Iterable[bytes]) -> pa.Table:
    """Sessions that were joined from fragments, in the form that `Slicing.close` gives."""
    words = pa.array(sessions, pa.large_binary())
    return pa.table({"words": words, "weight": to_arrow(np.ones(len(words), np.int64))})


def _by_user_and_time(users: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.lexsort((times, users))
