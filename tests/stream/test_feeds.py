"""When the reading DoFn acks, and where it goes on from."""

import time
from datetime import UTC, datetime

import apache_beam as beam
import pytest

from monoseme.io.posts.model import Messages
from monoseme.pipelines.launch import launch
from monoseme.streaming.config import Pace
from monoseme.streaming.protocols import Flushed, Outgoing, Progress, now
from monoseme.transforms import feeds
from monoseme.transforms.feeds import ReadFeed, pubsub_arrival, unpack_pubsub
from monoseme.transforms.sinks import WriteRecords
from support.services import wait_until


class Journal:
    """A source of three messages and a sink, which write what happens to them in one file."""

    inherited = lost = 0

    def __init__(self, path, fail_at=None):
        self.path, self.fail_at, self.position = path, fail_at, 0

    def note(self, event):
        with self.path.open("a") as file:
            print(event, file=file)

    def reader(self, position, shard, shards):
        self.note("open")
        return self

    @property
    def progress(self):
        return Progress(1, self.position == 3, now(), 3 - self.position, 100 * (3 - self.position))

    def read(self, size, wait):
        time.sleep(wait)
        values = [] if self.position == 3 else [str(self.position)]
        self.position += len(values)
        return Messages(values, values, [1])

    def ack_later(self):
        position = self.position
        return lambda: self.note(f"ack {position}")

    def close(self):
        self.note("close")

    def writer(self):
        return self

    def write(self, outgoing):
        self.written = outgoing.values[0]

    def flush(self):
        if self.written == self.fail_at:
            raise OSError("full")
        self.note(f"store {self.written}")
        return Flushed()


def run(journal):
    def graph(pipeline):
        arrivals = pipeline | ReadFeed(journal, Pace(wait=0.02, bundle=0.01, stop_when_idle=0))
        batches = arrivals | beam.FlatMap(lambda got: [Outgoing("", [value], [value]) for value in got.messages.values])
        _ = batches | WriteRecords(journal)

    return launch(graph, ["--direct_num_workers=1"], streaming=True)


def test_messages_are_acked_after_they_are_stored_over_one_connection(tmp_path):
    run(Journal(tmp_path / "journal"))
    events = ", ".join((tmp_path / "journal").read_text().splitlines())
    assert events == "open, store 0, ack 1, store 1, ack 2, store 2, ack 3, ack 3, ack 3, close"


def test_what_a_sink_fails_to_store_is_never_acked(tmp_path):
    with pytest.raises(Exception, match="full"):
        run(Journal(tmp_path / "journal", fail_at="1"))
    assert (tmp_path / "journal").read_text().splitlines()[:3] == ["open", "store 0", "ack 1"]
    assert "ack 2" not in (tmp_path / "journal").read_text()


def test_dataflows_pubsub_messages_become_a_batch():
    pubsub = pytest.importorskip("apache_beam.io.gcp.pubsub")
    message = pubsub.PubsubMessage(b"Nokia", {}, "17", datetime(2024, 1, 1, tzinfo=UTC))
    key, unpacked = unpack_pubsub(message)
    arrival = pubsub_arrival(key, [unpacked])
    assert (arrival.messages, arrival.watermark) == (
        Messages([b"Nokia"], ["17"], [1_704_067_200_000]),
        1_704_067_200_000,
    )


def test_a_runner_is_told_the_backlog_and_gets_the_figures_as_metrics(tmp_path, monkeypatch):
    sizes, size_of = [], feeds._Restrictions.restriction_size
    monkeypatch.setattr(
        feeds._Restrictions, "restriction_size", lambda *args: sizes.append(size_of(*args)) or sizes[-1]
    )
    metrics = run(Journal(tmp_path / "journal")).metrics().query()
    assert [size for size in sizes if size] == [200, 100]
    assert {"lag_messages", "watermark_delay_seconds", "healthy"} <= {it.key.metric.name for it in metrics["gauges"]}


def test_a_reader_whose_work_has_moved_is_closed(tmp_path, monkeypatch):
    monkeypatch.setattr(feeds, "ABANDONED_SECONDS", 0.01)
    parking = feeds._Parking()
    ticket = parking.park(0, Journal(tmp_path / "journal"))
    wait_until((tmp_path / "journal").exists)
    assert parking.take(0, ticket) is None
