"""Counting the sessions that hold each keyword, and those in which it is a whole query."""

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.bloom import holds
from monoseme.core.hashing import EMPTY, empty_table, extend, slot_of
from monoseme.core.jit import noalloc_kernel
from monoseme.io.queries.records import BREAK, END, view_words
from monoseme.text.segmenter import MAX_WORDS

_SESSIONS, _EXACT = 0, 1
_COUNT, _LATEST = 0, 1  # A count, and the last session that added to it, numbered from 1.


def count_searches(sessions: pa.Table, bloom_filter: np.ndarray) -> pa.Table:
    """`key`, `sessions` and `exact_sessions` for each run of words that passes the Bloom filter."""
    numbers, bounds = view_words(sessions["words"])
    weights = np.array(to_numpy(sessions["weight"]))
    room = min(len(numbers), 1 << 16)
    while True:
        keys = empty_table(room)
        counts = np.zeros((len(keys), 2, 2), np.int64)
        if _count(numbers, bounds, weights, bloom_filter, keys, counts):
            break
        room = 4 * room + 1
    used = np.flatnonzero(keys)
    found = {
        "key": keys[used],
        "sessions": counts[used, _SESSIONS, _COUNT],
        "exact_sessions": counts[used, _EXACT, _COUNT],
    }
    return pa.table({name: to_arrow(column) for name, column in found.items()})


@noalloc_kernel
def _count(
    numbers: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    bloom_filter: np.ndarray,
    keys: np.ndarray,
    counts: np.ndarray,
) -> bool:
    """Fill the hash table, or return False if it is too small."""
    free = len(keys) // 2
    for session in range(len(weights)):
        for first in range(bounds[session], bounds[session + 1]):
            opens_query = first == bounds[session] or numbers[first - 1] == END
            key = EMPTY
            for last in range(first, first + MAX_WORDS):
                if numbers[last] == BREAK or numbers[last] == END:
                    break
                key = extend(key, numbers[last])
                if not holds(bloom_filter, key):
                    continue
                slot = slot_of(keys, key)
                if keys[slot] == EMPTY:
                    if not free:
                        return False
                    keys[slot], free = key, free - 1
                is_whole = opens_query and numbers[last + 1] == END
                for kind in range(_EXACT + 1 if is_whole else _SESSIONS + 1):
                    if counts[slot, kind, _LATEST] != session + 1:
                        counts[slot, kind, _LATEST] = session + 1
                        counts[slot, kind, _COUNT] += weights[session]
    return True
