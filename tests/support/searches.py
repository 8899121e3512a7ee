"""Plain, slow versions of the query side, and ways to look at what the fast one gives."""

from collections import defaultdict

import numpy as np
import pyarrow as pa

from monoseme.core import bloom
from monoseme.io.queries.records import query_records
from monoseme.text.tokenizer import keyword_keys


def plain_sessions(rows, gap):
    """The queries of each session, from `(user, time, query)` rows. A row with no user is a session."""
    sessions, latest = [], {}
    for user, time, query in sorted(rows, key=lambda row: row[1]):
        if user is None or user not in latest or time - latest[user][0] >= gap:
            sessions.append([])
            latest[user] = (time, sessions[-1])
        latest[user] = (time, latest[user][1])
        latest[user][1].append(query)
    return sessions


def plain_counts(sessions, keywords):
    """`{keyword: (sessions, exact sessions)}`, for queries of lower-case words, spaces and commas."""
    found = {}
    for keyword in keywords:
        holding = [
            queries for queries in sessions if any(f" {keyword} " in f" {q.replace(',', ' ,')} " for q in queries)
        ]
        if holding:
            found[keyword] = (len(holding), sum(keyword in queries for queries in holding))
    return found


def records_of(rows):
    users, times, queries = ([row[i] for row in rows] for i in range(3))
    ones = pa.array([1] * len(rows), pa.int64())
    return query_records(
        pa.array(users, pa.string()), pa.array(times, pa.int64()), pa.array(queries, pa.string()), ones
    )


def bloom_filter_of(keywords):
    known = bloom.empty(len(keywords))
    bloom.add(known, keyword_keys(keywords))
    return known


def by_keyword(tables, keywords):
    """Sum partial counts into the form of `plain_counts`."""
    names = dict(zip(keyword_keys(keywords).tolist(), keywords, strict=True))
    sums = defaultdict(lambda: np.zeros(2, int))
    for table in tables:
        for key, *counts in zip(*table.to_pydict().values(), strict=True):
            sums[key] += counts
    return {names[key]: tuple(counts.tolist()) for key, counts in sums.items() if key in names}
