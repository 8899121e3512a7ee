"""Trends and conversations on a TestStream, and the local window store held to the same results."""

import json
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing import test_stream
from apache_beam.transforms.window import TimestampedValue
from hypothesis import given
from hypothesis import strategies as st

from monoseme import Tagger
from monoseme.io.posts.model import Messages
from monoseme.streaming.summaries import Conversations, Trends, shares
from monoseme.streaming.window_store import WindowStore
from monoseme.tagging.records import RecordBuilder
from monoseme.transforms.summaries import Shares, Summarize
from support.streams import KEYWORDS, conforms

NOON = 1_700_049_600  # 2023-11-15T12:00:00Z
LATENESS = 600_000
TAGGER = Tagger.from_keywords(KEYWORDS)


def post(second, text, thread=None):
    return {"id": f"p{second}", "text": text, "time": NOON + second, "thread": thread}


def shares_of(grouping, second, posts):
    batch = RecordBuilder().tag(Messages(posts, ()), TAGGER)
    return shares(grouping, batch, (NOON + second) * 1000, LATENESS, 0)


def on_beam(grouping, script, folder):
    """Run `(second, posts)` steps: the watermark goes to the second, and then the posts come."""
    feed, results = test_stream.TestStream(), folder / "results"
    for second, posts in script:
        feed = feed.advance_watermark_to(NOON + second)
        feed = feed.add_elements([TimestampedValue(Shares(shares_of(grouping, second, posts)), NOON + second)])

    def keep(outgoing):
        with results.open("ab") as file:
            file.writelines(value + b"\n" for value in outgoing.values)

    with beam.Pipeline(options=PipelineOptions(["--runner=BundleBasedDirectRunner", "--streaming"])) as pipeline:
        _ = pipeline | feed.advance_watermark_to_infinity() | Summarize(grouping, LATENESS) | beam.Map(keep)
    return list(map(json.loads, results.read_text().splitlines()))


def in_store(grouping, script, folder):
    """The same, with a restart after every step."""
    records = []
    for second, posts in [*script, (10**8, [])]:
        store, clock = WindowStore(str(folder / "windows"), grouping, LATENESS), (NOON + second) * 1000
        for found in ([], shares_of(grouping, second, posts)):
            store.add(found)
            records += store.due(clock)
            store.mark_sent(clock, clock)
        store.close()
    return records


def brief(records, *names):
    return [
        (*(str(record[name]).removeprefix("2023-11-15T").removesuffix(".000Z") for name in names), counts(record))
        for record in records
    ]


def counts(record):
    return {tag["keyword"]: tag["posts"] for tag in record["keywords"]}


@pytest.fixture(params=[on_beam, in_store])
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


def test_posts_beyond_the_lateness_or_from_the_future_are_counted_in_records_of_their_own(run):
    records = run(Trends(), (5, [post(1, "Nokia")]), (3600, [post(2, "Microsoft"), post(36_000, "Nokia")]))
    assert len({record["id"] for record in records}) == 3
    assert sorted(brief(records, "start", "late")) == [
        ("12:00:00", "False", {"nokia": 1}),
        ("12:00:00", "True", {"microsoft": 1}),
        ("22:00:00", "True", {"nokia": 1}),
    ]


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


@given(st.lists(st.tuples(st.integers(0, 900), st.lists(st.integers(-2000, 2000), max_size=4)), max_size=6))
def test_every_post_is_counted_once_in_its_own_window_however_late(steps):
    script, clock = [], 0
    for pause, offsets in steps:
        clock += pause
        script.append((clock, [post(clock + offset, "Nokia") for offset in offsets]))
    with tempfile.TemporaryDirectory() as folder:
        latest = {record["id"]: record for record in in_store(Trends(), script, Path(folder))}
    found = Counter()
    for record in latest.values():
        found[datetime.fromisoformat(record["start"]).timestamp()] += record["posts"]
    assert found == Counter(item["time"] // 60 * 60 for _, posts in script for item in posts)
