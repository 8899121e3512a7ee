"""The pipelines on real Flink."""

import json
import re
import time

import pytest

from monoseme.cli import main
from support import jobs
from support.flink import Cluster, flink_flags, job_server_jar, loopback_only
from support.services import wait_until
from support.streams import encode, make_posts, running, write_lexicon

pytestmark = pytest.mark.flink


@pytest.fixture(scope="module", autouse=True)
def _network():
    from support.kafka import fetch_jars

    fetch_jars(), job_server_jar()
    with loopback_only():
        yield


@pytest.fixture(scope="module")
def cluster(_network, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("flink")) as cluster:
        yield cluster


def test_build_on_embedded_flink_gives_the_local_tables(monoseme, inputs, local_outputs, tmp_path):
    log = monoseme(*jobs.command("build", inputs, tmp_path), *flink_flags()).stderr
    assert jobs.outputs(tmp_path) == local_outputs("build")
    assert "WARN" not in log


@pytest.mark.parametrize("job", ["audit", "stream"])
def test_a_batch_job_on_a_cluster_gives_the_local_outputs(job, cluster, monoseme, inputs, local_outputs, tmp_path):
    monoseme(*jobs.command(job, inputs, tmp_path), *cluster.flags)
    assert jobs.outputs(tmp_path) == local_outputs(job)


def test_an_error_on_a_worker_is_one_line(monoseme, inputs, tmp_path):
    done = monoseme(*jobs.command("build", inputs, tmp_path), "--min-docs", 9999, *flink_flags(), fails=True)
    assert re.fullmatch(r"monoseme: no word is in 9999 .*--min-docs", done.stderr.splitlines()[-1])


def test_a_flag_that_the_job_server_does_not_know_is_refused(monoseme, inputs, tmp_path):
    done = monoseme(*jobs.command("build", inputs, tmp_path), *flink_flags(), "--checkpoint_interval=1", fails=True)
    assert done.stderr.endswith("unknown flag --checkpoint_interval: did you mean --checkpointing_interval?\n")


def test_the_stream_recovers_from_a_killed_worker_and_loses_no_post(cluster, tmp_path):
    from support.kafka import Broker

    with Broker(tmp_path / "kafka") as broker:
        posts, tagged, dead, trends = broker.topic("posts", 4), *map(broker.topic, ("tagged", "dead", "trends"))
        args = ["stream", "--input", broker.uri(posts), "--output", broker.uri(tagged), "--readers", 2]
        args += ["--dead-letter", broker.uri(dead), "--trends", broker.uri(trends), "--window", "2s"]
        args += ["--lexicon", write_lexicon(tmp_path, ["microsoft", "zanzibar"]), "--checkpointing_interval=3000"]

        def ids(messages):
            return {int(message.key()) for message in messages}

        def zanzibars(messages):
            latest = {message.key(): json.loads(message.value()) for message in messages}
            return sum(
                top["posts"] for trend in latest.values() for top in trend["keywords"] if top["keyword"] == "zanzibar"
            )

        with running(tmp_path, *args, *cluster.flags) as job:
            broker.produce(posts, make_posts(10_000))
            wait_until(lambda: job.says("") and len(broker.consume(tagged)) >= 10_000, 240, "the first posts")
            done = cluster.checkpoints()["completed"]
            wait_until(lambda: cluster.checkpoints()["completed"] >= done + 2, what="a checkpoint")

            broker.produce(posts, make_posts(40_000, start=10_000))
            broker.consume(tagged, lambda seen: len(seen) > 10_000)
            cluster.kill_worker()
            broker.produce(posts, [encode(id=str(number), text="Zanzibar") for number in range(50_000, 51_000)])
            cluster.start_worker()

            messages = broker.consume(tagged, lambda seen: len(seen) >= 51_000 and len(ids(seen)) == 51_000, 240)
            assert cluster.checkpoints()["restored"] >= 1
            wait_until(lambda: job.says("a worker failed, and Flink will restart the job"))
            broker.consume(trends, lambda seen: zanzibars(seen) == 1000, 240)
            job.interrupt()
        assert ids(messages) == set(range(51_000))
        assert sum(int(message.key()) < 10_000 for message in messages) == 10_000, "checkpointed posts came again"
        assert not broker.consume(dead)


def test_a_stream_that_is_stopped_and_started_keeps_its_open_windows(cluster, capsys, tmp_path):
    from support.kafka import Broker
    from support.kafka_job import Job

    with Broker(tmp_path / "kafka") as broker:
        job = Job(broker, tmp_path)
        trends, conversations = job.add("trends"), job.add("conversations")
        args = [
            *job.args,
            "--window",
            "1s",
            "--conversation-gap",
            "1s",
            "--checkpointing_interval=2000",
            *cluster.flags,
        ]
        with running(tmp_path, *args) as first:
            job.send([b"{"])
            wait_until(lambda: first.says("") and job.records(job.dead), 400, "the job to run")
            assert main([*map(str, args)]) == 2
            assert "another job is reading" in capsys.readouterr().err
            soon = time.time() + 40  # So that their window is still open when the job is stopped.
            posts = [encode(id=str(number), text="Nokia", time=soon, thread="one") for number in range(1010)]
            job.send(posts[:1000])
            wait_until(lambda: broker.committed(job.group, job.input) == 1001, what="a checkpoint")
            first.interrupt()
        assert not job.records(trends)
        job.send(posts[1000:])
        with running(tmp_path, *args) as second:
            wait_until(lambda: second.says("going on from") and job.records(trends) and job.records(conversations), 400)
            second.interrupt()
        for topic in trends, conversations:
            assert [(it["posts"], it.get("late", False)) for it in job.records(topic)] == [(1010, False)]
        assert len(job.records()) == 1010
