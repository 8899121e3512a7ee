import pickle
import random
from itertools import product

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pytest
from apache_beam.transforms.window import GlobalWindows, Sessions, TimestampedValue
from hypothesis import given
from hypothesis import strategies as st

from monoseme.core.errors import InputError
from monoseme.lexicon.counting.searches import count_searches
from monoseme.lexicon.counting.sessions import Slicing, whole_sessions
from monoseme.pipelines.launch import launch
from monoseme.transforms import CountSearches, ReadQueries, SumCounters, WindowIntoSessions
from monoseme.transforms.shuffle import gather, split
from support.searches import bloom_filter_of, by_keyword, plain_counts, plain_sessions, records_of

GAP = 10
KEYWORDS = [" ".join(words) for size in (1, 2, 3) for words in product(["ab", "cd", "ef"], repeat=size)]
KEYWORDS += [" ".join(["ab"] * 6)]
QUERIES = st.lists(st.sampled_from(["ab", "ab", "cd", "ef,", "ef", "other"]), min_size=1, max_size=8)
QUERIES = QUERIES.map(lambda words: " ".join(words).rstrip(","))
ROWS = st.lists(
    st.tuples(st.sampled_from(["ann", "ann", "bob", None]), st.integers(-40, 80), QUERIES), min_size=1, max_size=40
)


def sessions_of(shards, slicing, partitions):
    """The steps of `WindowIntoSessions` without a runner, and with plain sessions in place of Beam's."""
    tables = map(slicing.with_slices, shards)
    blobs = [pair for table in tables for pair in split(table, (table["slice"].to_numpy() >> 32) % partitions)]
    closed = [slicing.close(gather(b for p, b in blobs if p == partition)) for partition in dict(blobs)]
    joined = plain_sessions([fragment for _, fragments in closed for fragment in fragments], slicing.gap)
    return pa.concat_tables([whole_sessions(list(map(b"".join, joined))), *(sessions for sessions, _ in closed)])


@given(ROWS, st.integers(1, 4), st.integers(1, 5), st.integers(1, 4))
def test_sessions_and_counts_equal_plain_ones_for_any_sharding(rows, shards, slice_gaps, partitions):
    tables = [records_of(rows[i::shards]) for i in range(shards)]
    sessions, plain = sessions_of(tables, Slicing(GAP, slice_gaps), partitions), plain_sessions(rows, GAP)
    assert len(sessions) == len(plain)
    assert by_keyword([count_searches(sessions, bloom_filter_of(KEYWORDS))], KEYWORDS) == plain_counts(plain, KEYWORDS)


@pytest.mark.parametrize(("pause", "sessions"), [(GAP - 1, 1), (GAP, 50)])
@pytest.mark.parametrize("slice_gaps", [1, 3, 256])
def test_a_pause_of_exactly_the_gap_starts_a_session(pause, sessions, slice_gaps):
    records = records_of([("ann", i * pause, "ab") for i in range(50)])
    assert len(sessions_of([records], Slicing(GAP, slice_gaps), 2)) == sessions


def test_weights_links_and_long_runs():
    seven = "a b c d e f g"
    sessions = records_of([(None, 0, query) for query in ("ab http://x.example/y cd", "@ab cd", "CD", seven)])
    sessions = sessions.set_column(3, "weight", pa.array([1, 10, 100, 1000]))
    keywords = ["ab", "cd", "ab cd", seven, seven[2:]]
    counts = by_keyword([count_searches(sessions, bloom_filter_of(keywords))], keywords)
    assert counts == {"ab": (1, 0), "cd": (111, 100), seven[2:]: (1000, 0)}


def test_a_robot_reaches_the_windows_as_few_elements():
    queries = 1_000_000
    records = records_of([("robot", i * 1000, f"ab {i}") for i in range(queries)])
    slicing = Slicing(1_800_000, 256)
    closed, fragments = slicing.close(records)
    assert len(closed) == 0
    assert len(fragments) < queries // 1000
    (session,) = plain_sessions(fragments, slicing.gap)
    everything = np.full(1, 2**64 - 1, np.uint64)
    counts = count_searches(whole_sessions([b"".join(session)]), everything)
    assert len(counts) == 2 * queries + 1
    assert set(counts["sessions"].unique().to_pylist()) == {1}


def collect(pcoll, label, path):
    (
        pcoll
        | label >> beam.combiners.ToList()
        | f"Save{label}" >> beam.Map(lambda found: path.write_bytes(pickle.dumps(found)))
    )
    return lambda: pickle.loads(path.read_bytes())


@pytest.mark.parametrize(("shards", "slice_gaps", "given"), [(1, 256, "files"), (20, 3, "files"), (1, 3, "rows")])
def test_the_transforms_equal_sending_every_row_through_sessions(tmp_path, shards, slice_gaps, given, monkeypatch):
    monkeypatch.setattr("monoseme.transforms.sessions.PARTITION_BYTES", 3000)
    choose = random.Random(shards)
    rows = [(f"u{choose.randrange(12)}", choose.randrange(400), choose.choice(KEYWORDS)) for _ in range(500)]
    rows += [("robot", time, "ab") for time in range(0, 6000, GAP - 1)]
    for shard in range(shards):
        lines = [f"{user},{time},{query}\n" for user, time, query in rows[shard::shards]]
        (tmp_path / f"{shard}.csv").write_text("".join(["user,time,query\n", *lines]))
    found = {}

    def graph(pipeline):
        if given == "files":
            logs = pipeline | ReadQueries(f"{tmp_path}/*.csv", piece_bytes=3000)
        else:
            logs = pipeline | "Own" >> beam.Create([beam.Row(user=u, time=t, query=q) for u, t, q in rows])
        searches = logs | WindowIntoSessions(GAP, slice_gaps) | CountSearches()
        per_row = (
            pipeline
            | beam.Create(rows)
            | beam.MapTuple(lambda user, time, query: TimestampedValue((user, query), time))
            | "Sessions" >> beam.WindowInto(Sessions(GAP))
            | beam.GroupByKey()
            | beam.MapTuple(lambda _, queries: list(queries))
            | "Global" >> beam.WindowInto(GlobalWindows())
        )
        counters = searches | SumCounters()
        for name, pcoll in {"counts": searches, "per_row": per_row, "counters": counters}.items():
            found[name] = collect(pcoll, name, tmp_path / name)

    launch(graph)
    per_row = found["per_row"]()
    assert by_keyword(found["counts"](), KEYWORDS) == plain_counts(per_row, KEYWORDS)
    assert dict(found["counters"]()) == {"queries.read": len(rows), "queries.kept": len(rows), "sessions": len(per_row)}


def test_a_bad_glob_fails_before_any_graph_runs(tmp_path):
    with pytest.raises(InputError, match="no file matches"):
        ReadQueries(f"{tmp_path}/*.csv")
