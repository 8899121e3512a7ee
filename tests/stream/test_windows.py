"""Trends and conversations in a cluster's state and in the local store, both held to what files give."""

import json
import random
import tempfile
from collections import Counter
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing import test_stream
from apache_beam.transforms.window import TimestampedValue
from hypothesis import given, settings
from hypothesis import strategies as st

from monoseme.io.times import parse_time
from monoseme.streaming.monitoring import Monitor
from monoseme.streaming.protocols import Checkpoint
from monoseme.streaming.series import Entry, Series
from monoseme.streaming.summaries import Conversations, Trends
from monoseme.streaming.windows import merge
from monoseme.transforms.per_process import PerProcess
from monoseme.transforms.windows import Parts, SummarizeOnCluster
from support.streams import KEYWORDS, conforms, final
from support.windows import LATENESS, NOON, at, brief, open_store, parts_of, post


def on_cluster(grouping, script, folder):
    """Run `(second, posts)` steps: the watermark goes to the second, and then the posts come."""
    feed, results = test_stream.TestStream(), folder / "results"
    for second, posts in script:
        found = Parts(parts_of(grouping, posts, [at(second)] * len(posts)))
        feed = feed.advance_watermark_to(NOON + second).add_elements([TimestampedValue(found, NOON + second)])

    def keep(outgoing):
        with results.open("ab") as file:
            file.writelines(value + b"\n" for value in outgoing.values)

    with beam.Pipeline(options=PipelineOptions(["--runner=BundleBasedDirectRunner", "--streaming"])) as pipeline:
        summarize = SummarizeOnCluster(grouping, LATENESS, PerProcess(Monitor))
        _ = pipeline | feed.advance_watermark_to_infinity() | summarize | beam.Map(keep)
    return list(map(json.loads, results.read_text().splitlines()))


def in_store(grouping, script, folder):
    """The same, with a restart after every step."""
    records = []
    for second, posts in [*script, (10**8, [])]:
        for found in ([], parts_of(grouping, posts, [at(second)] * len(posts))):
            with open_store(folder, grouping) as store:
                store.add(grouping, found)
                store.commit(Checkpoint(None, at(second)))
                records += store.fire(grouping)
                store.commit(store.checkpoint)
    return records


def from_file(grouping, posts):
    windows = merge(parts_of(grouping, posts, [item["time"] * 1000 for item in posts]))
    if isinstance(grouping, Conversations):
        return [grouping.record(window.key, window.start, window.summary) for window in windows]
    return list(Series(grouping).update([Entry.of(grouping, window, 0) for window in windows], 0))


@pytest.fixture(params=[on_cluster, in_store])
def run(request, tmp_path):
    return lambda grouping, *script: request.param(grouping, script, tmp_path)


def test_each_window_gives_its_top_keywords_by_posts(run):
    first = [post(1, "Nokia Nokia Nokia"), post(2, "Microsoft, São Paulo"), post(59, "Microsoft"), post(3, "nothing")]
    records = run(Trends(top=2), (59, first), (61, [post(60, "Nokia")]))
    assert all(conforms(record, "trend.v1") for record in records)
    assert brief(records, "start", "end", "posts") == [
        ("12:00:00", "12:01:00", "4", {"microsoft": 2, "nokia": 1}),
        ("12:01:00", "12:02:00", "1", {"nokia": 1}),
    ]


def test_a_late_post_corrects_its_window_under_the_same_id(run):
    records = run(Trends(), (5, [post(1, "Nokia")]), (100, []), (300, [post(2, "Nokia")]))
    assert brief(records, "id", "late") == [("12:00:00", "False", {"nokia": 1}), ("12:00:00", "False", {"nokia": 2})]


def test_a_straggler_never_replaces_a_window_that_is_forgotten(run):
    script = (
        (5, [post(1, "Nokia")]),
        (3000, [post(3000, "yes")]),
        (3600, [post(2, "Microsoft"), post(36_000, "Nokia"), post(864_000, "Microsoft")]),
    )
    records = run(Trends(), *script)
    assert len({record["id"] for record in records}) == 5
    assert sorted(brief(records, "start", "late")) == [
        ("12:00:00", "False", {"nokia": 1}),
        ("12:00:00", "True", {"microsoft": 1}),
        ("12:50:00", "False", {}),
        ("2023-11-25T12:00:00", "True", {"microsoft": 1}),
        ("22:00:00", "False", {"nokia": 1}),
    ]


def test_a_late_post_changes_what_rose_after_it(run):
    said = ("Nokia is back", "who still has a Nokia?", "my old Nokia lives", "they sold Nokia", "Nokia makes routers")
    first, second = ([post(start + n, text) for n, text in enumerate(said)] for start in (0, 60))
    quiet = [post(30, "nothing at all")]
    records = run(Trends(), (59, quiet), (119, second), (200, first), (400, []))
    assert [len(record["rising"]) for record in records if record["start"].endswith("01:00.000Z")] == [1, 0]
    assert final(records) == final(from_file(Trends(), [*quiet, *first, *second]))


def test_a_thread_is_gathered_until_it_falls_silent(run):
    records = run(
        Conversations(gap=100_000),
        (0, [post(0, "Nokia")]),
        (50, [post(40, "Microsoft or Nokia", "p0"), post(50, "São Paulo")]),
        (130, [post(130, "yes", "p0")]),
        (400, [post(400, "Nokia again", "p0")]),
    )
    assert all(conforms(record, "conversation.v1") for record in records)
    assert sorted(brief(records, "thread", "start", "end", "posts")) == [
        ("p0", "12:00:00", "12:02:10", "3", {"nokia": 2, "microsoft": 1}),
        ("p0", "12:06:40", "12:06:40", "1", {"nokia": 1}),
        ("p50", "12:00:50", "12:00:50", "1", {"são paulo": 1}),
    ]


def test_a_late_reply_joins_two_conversations(run):
    script = (0, [post(0, "Nokia")]), (150, [post(150, "Nokia", "p0")]), (300, []), (310, [post(80, "Nokia", "p0")])
    assert brief(run(Conversations(gap=100_000), *script), "start", "end")[-1] == ("12:00:00", "12:02:30", {"nokia": 3})


def test_a_window_that_an_earlier_job_began_is_added_to_and_not_replaced():
    found = parts_of(Trends(), [post(40, "Nokia"), post(70, "Nokia")], [at(70)] * 2, inherited=at(30))
    records = Series(Trends()).update([Entry.of(Trends(), window, LATENESS) for window in found], at(200))
    assert [record["late"] for record in records] == [True, False]


@given(st.lists(st.tuples(st.integers(0, 900), st.lists(st.integers(-2000, 2000), max_size=4)), max_size=6))
@settings(max_examples=30)
def test_every_post_is_counted_once_in_its_own_window_however_late(steps):
    script, clock = [], 0
    for pause, offsets in steps:
        clock += pause
        script.append((clock, [post(clock + offset, "Nokia") for offset in offsets]))
    with tempfile.TemporaryDirectory() as folder:
        records = final(in_store(Trends(), script, Path(folder)))
    found = Counter()
    for record in records:
        found[parse_time(record["start"]) // 1000] += record["posts"]
    assert found == Counter(item["time"] // 60 * 60 for _, posts in script for item in posts)


def live(groupings, partitions, folder, chance):
    """Read partitions of `(broker's time, post)` at uneven rates, and stop or crash at any step."""
    records, ended = {grouping: [] for grouping in groupings}, False
    while not ended:
        with open_store(folder, *groupings) as store:
            offsets, watermark = list(store.checkpoint.position or [0] * len(partitions)), store.checkpoint.watermark
            for _ in range(chance.randint(1, 8)):
                number = chance.randrange(len(partitions))
                read = partitions[number][offsets[number] :][: chance.choice([1, 3, 40])]
                offsets[number] += len(read)
                for grouping in groupings:
                    arrivals = [max(time, watermark) for time, _ in read]
                    store.add(grouping, parts_of(grouping, [item for _, item in read], arrivals))
                    records[grouping] += store.fire(grouping)
                behind = [each[max(n - 1, 0)][0] for each, n in zip(partitions, offsets, strict=True) if n < len(each)]
                watermark = max(watermark, min(behind, default=0))
                if chance.random() < 0.15:
                    break  # Killed, with records sent and nothing committed.
                store.commit(Checkpoint(offsets, watermark))
                if ended := not behind:
                    break
            if ended or (store.checkpoint.position == offsets and chance.random() < 0.3):
                for grouping in groupings:
                    records[grouping] += store.fire(grouping, flush=True)
                store.commit(store.checkpoint)
    return records


@given(
    seed=st.integers(0, 10**6),
    partitions=st.integers(1, 5),
    spacing=st.sampled_from([1, 7, 30, 400]),
    arrival=st.sampled_from(["live", "delayed", "replayed in order", "replayed in any order"]),
)
@settings(max_examples=40)
def test_the_final_windows_of_a_live_job_are_those_of_a_file(seed, partitions, spacing, arrival):
    chance, words = (
        random.Random(seed),
        ["sold", "new", "my", "rain", "phone", "over", "why", *map(str.title, KEYWORDS)],
    )
    posts = [
        post(
            n * spacing, " ".join(chance.sample(words, 5)), f"t{chance.randrange(6)}", author=str(chance.randrange(20))
        )
        for n in range(60)
    ]
    stamps = {
        "live": lambda n: at(n * spacing),
        "delayed": lambda n: at(n * spacing) + chance.randrange(LATENESS),
        "replayed in order": lambda n: at(10**7 + 5 * n),
        "replayed in any order": lambda n: at(10**7) + chance.randrange(LATENESS),
    }[arrival]
    topic = [[] for _ in range(partitions)]
    for stamp, n in sorted((stamps(n), n) for n in range(len(posts))):
        chance.choice(topic).append((stamp, posts[n]))
    groupings = Trends(), Conversations(gap=100_000)
    with tempfile.TemporaryDirectory() as folder:
        found = live(groupings, topic, folder, chance)
    for grouping in groupings:
        assert final(found[grouping]) == final(from_file(grouping, posts))
    sizes = Counter(item["time"] // 60 for item in posts)
    assert [record["posts"] for record in final(found[groupings[0]])] == [sizes[minute] for minute in sorted(sizes)]
