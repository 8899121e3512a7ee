"""When the reading DoFn confirms, and where it goes on from."""

import time
from datetime import UTC, datetime

import apache_beam as beam
import pytest

from monoseme.io.posts.model import Messages
from monoseme.pipelines.launch import launch
from monoseme.streaming.protocols import Outgoing
from monoseme.transforms.feeds import Pace, ReadFeed, pubsub_arrival
from monoseme.transforms.sinks import WriteRecords


class Journal:
    """A source of three messages and a sink, which write what happens to them in one file."""

    def __init__(self, path, fail_at=None):
        self.path, self.fail_at, self.position, self.clock = path, fail_at, 0, 1

    def note(self, event):
        with self.path.open("a") as file:
            print(event, file=file)

    def reader(self, position, shard, shards):
        self.note("open")
        return self

    @property
    def caught_up(self):
        return self.position == 3

    def read(self, size, wait):
        time.sleep(wait)
        values = [] if self.caught_up else [str(self.position)]
        self.position += len(values)
        return Messages(values, values, [1])

    def receipt(self):
        position = self.position
        return lambda: self.note(f"confirm {position}")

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
        return []


def run(journal):
    def graph(pipeline):
        arrivals = pipeline | ReadFeed(journal, Pace(wait=0.02, turn=0.01, stop_when_idle=0))
        batches = arrivals | beam.FlatMap(lambda got: [Outgoing("", [value], [value]) for value in got.messages.values])
        _ = batches | WriteRecords(journal)

    launch(graph, ["--direct_num_workers=1"], streaming=True)


def test_messages_are_confirmed_after_they_are_stored_over_one_connection(tmp_path):
    run(Journal(tmp_path / "journal"))
    events = ", ".join((tmp_path / "journal").read_text().splitlines())
    assert events == "open, store 0, confirm 1, store 1, confirm 2, store 2, confirm 3, confirm 3, close"


def test_what_a_sink_fails_to_store_is_never_confirmed(tmp_path):
    with pytest.raises(Exception, match="full"):
        run(Journal(tmp_path / "journal", fail_at="1"))
    assert (tmp_path / "journal").read_text().splitlines() == ["open", "store 0", "confirm 1"]


def test_dataflows_pubsub_messages_become_a_batch():
    pubsub = pytest.importorskip("apache_beam.io.gcp.pubsub")
    message = pubsub.PubsubMessage(b"Nokia", {}, "17", datetime(2024, 1, 1, tzinfo=UTC))
    arrival = pubsub_arrival([message])
    assert arrival.value.messages == Messages([b"Nokia"], ["17"], [1_704_067_200_000])
    assert arrival.timestamp == 1_704_067_200
