"""The query side against a per-row Beam pipeline and DuckDB, on real queries with simulated users and times.

Each way reads the same CSV file, finds the sessions and counts the sessions that hold each keyword.
"""

import csv
import gzip
import re
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from multiprocessing import get_context
from pathlib import Path

import apache_beam as beam
import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
from apache_beam.transforms.window import GlobalWindows, Sessions, TimestampedValue
from harness import arguments

from monoseme.pipelines.launch import launch
from monoseme.text.tokenizer import keyword_keys
from monoseme.transforms import CountSearches, ReadQueries, WindowIntoSessions
from monoseme.transforms.shuffle import Shuffle, gather

GAP = 1800
START, DAYS = 1_700_000_000, 90
KEYWORDS = 100_000


def words_of(query):
    return re.findall(r"\w+", query.lower())


def runs_of(words):
    return {" ".join(words[i : i + n]) for n in range(1, 7) for i in range(len(words) - n + 1)}


def simulate(path, queries, rows, robot=False):
    """Visits of 3 queries on average, 2 minutes apart, and 4 visits to a user; or one user who never pauses."""
    random = np.random.default_rng(0)
    if robot:
        users, times = np.zeros(rows, np.int64), START + np.arange(rows) // 10
    else:
        visits = np.cumsum(random.random(rows) < 1 / 3)
        elapsed = np.cumsum(random.exponential(120, rows).astype(np.int64))
        users = random.integers(rows // 12, size=visits[-1] + 1)[visits]
        starts = random.integers(START, START + DAYS * 86400, visits[-1] + 1)[visits]
        times = starts + elapsed - elapsed[np.searchsorted(visits, visits)]
    log = {
        "user": pa.array(users + 10**9).cast(pa.string()),
        "time": pa.array(times, pa.timestamp("s")),
        "query": pa.array(queries).take(random.integers(len(queries), size=rows)),
    }
    pyarrow.csv.write_csv(pa.table(log).sort_by("time"), path)


def counter(result, name):
    return sum(c.committed for c in result.metrics().query(beam.metrics.MetricsFilter().with_name(name))["counters"])


def with_monoseme(path, keywords):
    known = pa.table({"key": keyword_keys(keywords)})

    def total(_, blobs):
        return gather(blobs).group_by("key").aggregate([("sessions", "sum"), ("exact_sessions", "sum")])

    def graph(pipeline):
        sessions = pipeline | ReadQueries(path) | WindowIntoSessions(GAP)
        sessions | CountSearches(pipeline | beam.Create([known])) | Shuffle("key") | beam.MapTuple(total)

    return counter(launch(graph), "sessions")


def with_per_row_beam(path, keywords):
    known = frozenset(keywords)

    def stamp(line):
        user, when, query = next(csv.reader([line]))
        if words := words_of(query):
            yield TimestampedValue((user, words), datetime.fromisoformat(when).replace(tzinfo=UTC).timestamp())

    def credit(_, queries):
        beam.metrics.Metrics.counter("benchmark", "sessions").inc()
        whole = {" ".join(words) for words in queries}
        return [(run, np.array([1, run in whole])) for run in known & set().union(*map(runs_of, queries))]

    def graph(pipeline):
        (
            pipeline
            | beam.io.ReadFromText(path, skip_header_lines=1)
            | beam.FlatMap(stamp)
            | "Sessions" >> beam.WindowInto(Sessions(GAP))
            | beam.GroupByKey()
            | beam.FlatMapTuple(credit)
            | "Global" >> beam.WindowInto(GlobalWindows())
            | beam.CombinePerKey(sum)
        )

    return counter(launch(graph), "sessions")


def with_duckdb(path, keywords):
    database = duckdb.connect(config={"memory_limit": "2GB", "temp_directory": f"{path}.spill"})
    database.execute("SET enable_progress_bar = false")
    database.register("known", pa.table({"run": keywords}))
    database.execute(
        rf"""
        CREATE TABLE sessions AS
        WITH log AS (SELECT user, time, regexp_extract_all(lower(query), '[\pL\pN_]+') AS words FROM read_csv(?)),
        marked AS (
            SELECT *, coalesce(epoch(time - lag(time) OVER (PARTITION BY user ORDER BY time)) >= {GAP}, true) AS opens
            FROM log WHERE len(words) > 0
        )
        SELECT hash(user, sum(opens::INT) OVER (PARTITION BY user ORDER BY time)) AS session, words FROM marked
        """,
        [path],
    )
    database.sql(
        """
        WITH starts AS (SELECT session, words, unnest(range(1, len(words) + 1)) AS i FROM sessions),
        spans AS (SELECT *, unnest(range(i, least(i + 6, len(words) + 1))) AS j FROM starts),
        runs AS (SELECT session, array_to_string(words[i:j], ' ') AS run, j - i + 1 = len(words) AS whole FROM spans),
        held AS (SELECT run, session, max(whole) AS whole FROM runs SEMI JOIN known USING (run) GROUP BY ALL)
        SELECT run, count(*), sum(whole::INT) FROM held GROUP BY run
        """
    ).fetchall()
    return database.sql("SELECT count(DISTINCT session) FROM sessions").fetchall()[0][0]


def timed(way, path, keywords):
    wall, cpu = time.perf_counter(), time.process_time()
    sessions = way(path, keywords)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return sessions, time.perf_counter() - wall, time.process_time() - cpu, int(peak[1]) >> 10


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--per-row-rows", type=int, default=100_000, help="the slow way gets a smaller log")
    args = parser.parse_args()
    files = sorted(args.data.glob("queries/trec-*.gz"))
    queries = [line for file in files for line in gzip.decompress(file.read_bytes()).decode("latin-1").split("\n")]
    common = Counter(run for query in queries for run in sorted(runs_of(words_of(query))))
    keywords = [run for run, _ in common.most_common(KEYWORDS)]
    ours, per_row, sql = ("monoseme", with_monoseme), ("Beam, per row", with_per_row_beam), ("DuckDB", with_duckdb)
    trials = [
        ("people", args.per_row_rows, [ours, per_row]),
        ("people", args.rows, [ours, sql]),
        ("one robot", 1_000_000, [ours]),
    ]
    print("| Log | Rows | Way | Sessions | Wall s | CPU s | Rows per wall s | Rows per CPU s | Peak MB |")
    print("| --- | ---: | --- |" + " ---: |" * 6)
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/log.csv"
        simulate(path, queries, 1000)
        with_monoseme(path, keywords)  # Compiles the kernels, if this is their first use.
        for log, rows, ways in trials:
            simulate(path, queries, rows, robot=log == "one robot")
            for name, way in ways:
                with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                    sessions, wall, cpu, peak = fresh.submit(timed, way, path, keywords).result()
                speed = f"{wall:.1f} | {cpu:.1f} | {rows / wall:,.0f} | {rows / cpu:,.0f}"
                print(f"| {log} | {rows:,} | {name} | {sessions:,} | {speed} | {peak:,} |", flush=True)
    excite = with_monoseme(str(args.data / "queries/excite-1997.log"), keywords)
    print(f"\nThe Excite log gives {excite:,} sessions.")


if __name__ == "__main__":
    main()
