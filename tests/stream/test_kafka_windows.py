"""Windows are exact on a real broker: for backlogs, across restarts and after kills."""

import random
import time

import pyarrow.parquet as pq
import pytest

from monoseme.cli import main
from support.kafka_job import Job
from support.services import wait_until
from support.streams import changed, conforms, encode, final, read_folder, running

pytestmark = pytest.mark.kafka

WORDS = ["Nokia", "Microsoft", "São Paulo", "sold", "my", "new", "phone", "rain", "why", "over", "today", "again"]


def hours_ago(hours):
    return (int(time.time()) // 60 - 60 * hours) * 60_000


def dated(times, thread=lambda number: None):
    choose = random.Random(0).sample
    return [
        encode(id=str(n), text=" ".join(choose(WORDS, 4)), time=time, thread=thread(n)) for n, time in enumerate(times)
    ]


def from_file(job, posts, flag, folder):
    (folder / "posts.jsonl").write_bytes(b"\n".join(posts))
    ends = "--input", folder / "posts.jsonl", "--output", folder / "out", "--dead-letter", folder / "dead"
    assert main(changed(job.args, *ends, flag, folder / "windows")) == 0
    return final(read_folder(folder / "windows"))


def test_a_backlog_of_eight_hours_on_twelve_partitions_gives_480_windows_of_300(broker, tmp_path):
    job, start = Job(broker, tmp_path, partitions=12), hours_ago(8)
    trends, times = job.add("trends"), range(start, start + 8 * 3_600_000, 200)
    job.send(dated(times), times)
    assert job.run() == 0
    assert [(record["posts"], record["late"]) for record in job.records(trends)] == [(300, False)] * 480


@pytest.mark.parametrize("stamped", [True, False], ids=["as it was sent", "played in later"])
def test_a_sparse_backlog_gives_the_144_conversations_of_its_file(broker, tmp_path, stamped):
    job, start = Job(broker, tmp_path, partitions=12), hours_ago(12)
    conversations, times = job.add("conversations"), range(start, start + 12 * 3_600_000, 30_000)
    job.send(posts := dated(times, lambda n: f"t{n // 10 % 12}"), times if stamped else None)
    assert job.run() == 0
    records = final(job.records(conversations))
    assert [record["posts"] for record in records] == [10] * 144
    assert records == from_file(job, posts, "--conversations", tmp_path)


def test_a_straggler_after_a_restart_does_not_replace_a_finished_trend(job, tmp_path):
    trends, start = job.add("trends"), hours_ago(5)

    def sizes():
        return [(record["posts"], record["late"]) for record in final(job.records(trends))]

    job.send(dated([start] * 1000), [start] * 1000)
    assert job.run() == 0
    job.send(dated([start]))
    assert job.run() == 0
    assert sizes() == [(1000, False), (1, True)]
    job.send(dated([start] * 2))
    assert job.run("--state", tmp_path / "another machine") == 0
    assert sizes() == [(1000, False), (1, True), (2, True)]


def test_offsets_that_are_set_back_count_the_windows_afresh(job, capsys):
    trends = job.add("trends")
    job.send(dated([hours_ago(0)] * 100))
    assert job.run() == 0
    job.broker.rewind(job.group, job.input, 3)
    assert job.run() == 0
    assert "were set back" in capsys.readouterr().err
    assert ([record["posts"] for record in job.records(trends)], len(job.records())) == ([100, 100], 200)


def test_ten_kills_leave_every_window_exact(job, tmp_path):
    trends, start, chance = job.add("trends"), hours_ago(1), random.Random(0)
    times = range(start, start + 3_000_000, 100)
    posts = dated(times)
    for first in range(0, len(posts), 3000):
        with running(tmp_path, *job.args, "--batch-size", "100"):
            job.send(posts[first : first + 3000], times[first : first + 3000])
            job.broker.consume(job.output, lambda seen, key=b"%d" % (first + 300): key in {it.key() for it in seen})
            time.sleep(chance.uniform(0, 1.5))
    assert job.run() == 0
    assert len(job.records()) > len(posts), "no kill made a post come twice, so this shows nothing"
    records = final(job.records(trends))
    assert [record["posts"] for record in records] == [600] * 50
    assert records == from_file(job, posts, "--trends", tmp_path)


def test_windows_come_out_live_and_discovered_names_are_then_tagged(job, tmp_path):
    trends, conversations, layer = job.add("trends"), job.add("conversations"), tmp_path / "new.parquet"
    args = [*job.args, "--window", "2s", "--conversation-gap", "2s", "--reload", "200ms"]
    args += ["--discover", layer, "--discover-window", "2s", "--apply-discovered"]
    chance, words = (
        random.Random(0),
        [
            "we",
            "saw",
            "that",
            "the",
            "a",
            "new",
            "old",
            "talk",
            "about",
            "with",
            "from",
            "in",
            "by",
            "was",
            "great",
            "fine",
            "read",
        ],
    )
    said = [
        f"{' '.join(chance.sample(words, 5))} Zorvath Quellin {' '.join(chance.sample(words, 5))}" for _ in range(60)
    ]
    with running(tmp_path, *args) as tagger:
        job.send(encode(id=str(n), text=text, author=str(n)) for n, text in enumerate(said))
        assert conforms(job.records(trends, len)[0], "trend.v1")
        assert conforms(job.records(conversations, len)[0], "conversation.v1")
        wait_until(lambda: tagger.says("now tagging with lexicon"))
        job.send([encode(id="next", text="I met Zorvath Quellin")])
        job.wait_for(61)
        tagger.stop()
    assert "zorvath quellin" in pq.read_table(layer)["keyword"].to_pylist()
    (record,) = [record for record in job.records() if record["id"] == "next"]
    assert [tag["keyword"] for tag in record["keywords"]] == ["zorvath quellin"]
