"""Kafka to Kafka through the installed command and a real broker."""

import base64
import json
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from monoseme.cli import main
from monoseme.streaming.endpoints import parse_topic
from monoseme.streaming.protocols import CONNECT_SECONDS, Outgoing
from support.kafka_job import parsed
from support.services import wait_until
from support.streams import (
    BAD,
    KEYWORDS,
    SKIPPED,
    changed,
    conforms,
    encode,
    jetstream,
    make_posts,
    reasons,
    running,
    scrape,
    takedown,
    write_lexicon,
)

pytestmark = pytest.mark.kafka

ROOT = Path(__file__).parents[2]


def test_posts_get_the_tags_of_the_tag_command_and_every_message_is_accounted_for(job, monoseme, tmp_path):
    posts = make_posts(20_000)
    job.send([*posts[:500], *BAD, *SKIPPED, *posts[500:]])
    (tmp_path / "posts.jsonl").write_bytes(b"\n".join(posts))
    tagged = monoseme("tag", "--input", tmp_path / "posts.jsonl", "--lexicon", job.lexicon).stdout
    expected = {record["id"]: record for record in map(json.loads, tagged.rstrip("\n").split("\n"))}

    log = monoseme(*job.args, "--stop-when-idle", "0").stderr

    messages = job.broker.consume(job.output)
    records = parsed(messages)
    assert all(conforms(record, "post.v1") for record in records[:50])
    assert all(record.pop("time") for record in records)
    assert len(records) == 20_000
    assert {record["id"]: record for record in records} == expected
    assert sum(bool(record["keywords"]) for record in records) > 5000
    assert [message.key().decode() for message in messages] == [record["id"] for record in records]
    assert messages[0].headers() == [("schema", b"post.v1")]
    assert reasons(job.records(job.dead)) == {message[:20000]: reason for message, reason in BAD.items()}
    assert "20,009 posts: 20,000 tagged, 3 skipped (delete 1, empty 1, language 1), 6 dead letters" in log

    job.send([b"Plain words about Nokia"])
    assert job.run() == 0
    assert len(job.records()) == 20_001


def test_killing_the_tagger_and_the_broker_loses_no_post(job, tmp_path):
    job.send(make_posts(8000))
    with running(tmp_path, *job.args, "--batch-size", "2"):
        job.wait_for(500)
    assert len(job.ids()) < 8000, "the kill came too late to show anything"

    with running(tmp_path, *job.args, "--batch-size", "2") as tagger:
        job.wait_for(len(job.broker.consume(job.output)) + 200)
        job.broker.stop()
        wait_until(lambda: tagger.says("waiting for kafka://"))
        job.broker.start()
        job.send(make_posts(1000, start=8000))
        wait_until(lambda: job.broker.committed(f"monoseme-{job.output}", job.input) == 9000)
        tagger.stop()
    assert job.ids() == set(map(str, range(9000)))


def test_posts_that_the_output_refuses_are_not_acked(job, capsys):
    narrow = job.broker.topic("narrow", **{"max.message.bytes": "100"})
    job.send(make_posts(100))
    assert job.run("--group", narrow, "--output", job.broker.uri(narrow)) == 2
    assert "max.message.bytes refuses" in capsys.readouterr().err
    assert job.run("--group", narrow) == 0
    assert len(job.ids()) == 100


def test_a_record_too_large_for_its_topic_is_named_and_set_aside(job, capsys):
    narrow, dead = (job.broker.topic(name, **{"max.message.bytes": "3000"}) for name in ("narrow", "dead"))
    posts = make_posts(300)
    job.send([*posts[:150], encode(id="long", text=random.Random(0).randbytes(4000).hex()), *posts[150:]])
    assert job.run("--output", job.broker.uri(narrow), "--dead-letter", job.broker.uri(dead)) == 0
    assert "refuses the record 'long'" in capsys.readouterr().err
    assert sorted(int(record["id"]) for record in job.records(narrow)) == list(range(300))
    (letter,) = job.records(dead)
    assert (letter["id"], letter["reason"], letter["truncated"]) == ("long", "refused_by_topic", True)
    assert base64.b64decode(letter["data"]).startswith(b'{"id":"long"')


def test_a_second_job_in_a_group_is_turned_away_and_health_fails_while_the_broker_is_away(job, tmp_path, capsys):
    job.send([*make_posts(10), b"{"])
    with running(tmp_path, *job.args, "--metrics-port", "0") as tagger:
        wait_until(lambda: tagger.says("/healthz") and scrape(tagger).get("monoseme_checkpoints_total"))
        assert job.run() == 2
        assert "another job is reading" in capsys.readouterr().err
        wait_until(lambda: scrape(tagger)["monoseme_posts_tagged_total"] == 10)
        figures = scrape(tagger)
        assert figures['monoseme_posts_dead_total{reason="invalid_json"}'] == figures["monoseme_healthy"] == 1
        assert {"monoseme_lag_messages", "monoseme_watermark_delay_seconds"} <= set(figures)
        assert f'monoseme_lexicon_info{{version="{job.records()[0]["lexicon"]}"}}' in figures
        job.broker.stop()
        wait_until(lambda: not scrape(tagger)["monoseme_healthy"], 120)
        job.broker.start()
        job.send([b"{"])  # While the group's coordinator may still be loading.
        wait_until(lambda: scrape(tagger)["monoseme_healthy"] and len(job.records(job.dead)) == 2)
        tagger.stop()
    assert len(job.records()) == 10


def test_an_outage_when_a_writer_or_reader_opens_is_waited_out(job):
    topic = parse_topic(job.broker.uri(job.input)).read_by(job.input, False)
    job.broker.stop()
    with ThreadPoolExecutor() as pool:
        writer, reader = pool.submit(topic.writer), pool.submit(topic.reader)
        time.sleep(CONNECT_SECONDS + 1)
        job.broker.start()
        writer.result(90).write(Outgoing("post.v1", ["1"], [b"one"]))
    writer.result().flush()
    assert drain(reader.result()) == [b"one"]


def test_retention_that_passes_the_reader_shows_in_the_log_and_the_metrics(job, tmp_path):
    topic = job.broker.topic("short")
    job.broker.produce(topic, make_posts(100))
    with running(tmp_path, *changed(job.args, "--input", job.broker.uri(topic), "--metrics-port", "0")) as tagger:
        job.wait_for(100)
        tagger.process.send_signal(signal.SIGSTOP)
        time.sleep(1)  # For the fetch that it had begun to be answered.
        job.broker.produce(topic, make_posts(5000, start=100))
        job.broker.delete_before(topic, 5000)
        tagger.process.send_signal(signal.SIGCONT)
        job.wait_for(200)
        wait_until(lambda: scrape(tagger)["monoseme_messages_lost_total"] == 4900)
        log = tagger.stop()
    assert "ERROR" in next(line for line in log.splitlines() if "deleted 4,900 messages of partition 0" in line)


def test_a_lexicon_is_swapped_under_load_and_a_damaged_one_is_not(job, tmp_path):
    sent = 0

    def load():
        nonlocal sent
        job.send(encode(id=str(number), text="Nokia and Tarantino") for number in range(sent, sent + 200))
        sent += 200
        return True

    with running(tmp_path, *job.args, "--reload", "200ms") as tagger:
        wait_until(lambda: load() and job.ids())
        write_lexicon(tmp_path, [*KEYWORDS, "tarantino"])
        wait_until(lambda: load() and tagger.says("now tagging with lexicon"))
        job.lexicon.write_bytes(b"PAR1 and then nothing")
        wait_until(lambda: load() and tagger.says("keeping lexicon"))
        load()
        job.wait_for(sent)
        tagger.stop()
    records = sorted(job.records(), key=lambda record: int(record["id"]))
    assert [int(record["id"]) for record in records] == list(range(sent))
    old, new = records[0]["lexicon"], records[-1]["lexicon"]
    assert {(record["lexicon"], len(record["keywords"])) for record in records} == {(old, 1), (new, 2)}


def test_sasl_works_and_its_password_is_never_shown(job, monoseme, tmp_path, monkeypatch):
    from support.kafka import PASSWORD, USER

    settings = tmp_path / "client.properties"
    settings.write_text(
        "# Ours\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism = PLAIN\n"
        f"sasl.username={USER}\nsasl.password=${{WORD}}\n"
    )
    args = [str(arg).replace(job.broker.address, job.broker.sasl_address) for arg in job.args]
    args += ["--kafka-config", settings, "--stop-when-idle", "0"]
    job.send(make_posts(10))
    monkeypatch.setenv("WORD", "not-the-password")
    refused = monoseme(*args, fails=True).stderr
    assert "authentication" in refused.lower()
    assert "not-the-password" not in refused
    monkeypatch.setenv("WORD", PASSWORD)
    assert PASSWORD not in monoseme(*args).stderr
    assert len(job.ids()) == 10


@pytest.mark.parametrize("flag", ["--input", "--trends"])
def test_a_missing_topic_is_named_on_any_runner(job, flag, capsys):
    assert main(changed(job.args, flag, job.broker.uri("absent"), "--runner", "FlinkRunner")) == 2
    assert "create the topic" in capsys.readouterr().err


def drain(reader):
    values = []
    wait_until(lambda: values.extend(reader.read(100, 0.05).values) or (values and reader.progress.caught_up))
    reader.close()
    return values


def test_readers_share_the_partitions_and_go_on_from_a_position(job):
    topic = parse_topic(job.broker.uri(job.input))
    job.send(first := make_posts(300))
    readers = [topic.reader(None, shard, 2) for shard in range(2)]
    assert sorted(value for reader in readers for value in drain(reader)) == sorted(first)
    job.send(second := make_posts(300, start=300))
    resumed = [topic.reader(reader.position, shard, 2) for shard, reader in enumerate(readers)]
    assert sorted(value for reader in resumed for value in drain(reader)) == sorted(second)
    from_now = parse_topic(f"{topic}?auto.offset.reset=latest").read_by("new", False).reader()
    job.send([b"next"])
    assert drain(from_now) == [b"next"]


def test_acks_in_any_order_leave_the_furthest_offsets(job):
    reader, acks, values = parse_topic(job.broker.uri(job.input)).read_by(job.input, False).reader(), [], []
    for total in (100, 200):
        job.send(make_posts(100))
        wait_until(lambda total=total: values.extend(reader.read(100, 0.05).values) or len(values) == total)
        acks.append(reader.ack_later())
    for ack in reversed(acks):
        ack()
    reader.close()
    assert job.broker.committed(job.input, job.input) == 200


def test_the_example_consumer_shows_each_post_once_and_applies_retractions(job):
    gone = job.broker.topic("gone")
    created = [jetstream("create", key, 0, "Nokia", did) for key, did in ("ax", "ax", "bx", "cy", "dx")]
    job.send([*created, jetstream("delete", "a", 1, did="x"), jetstream("update", "b", 2, "Microsoft", "x")])
    job.send([takedown("y", 3)])
    assert job.run("--retractions", job.broker.uri(gone)) == 0
    command = [sys.executable, "-u", ROOT / "examples/consume.py", job.broker.address, job.output, gone]
    held, wanted = {}, {"b": "microsoft", "d": "nokia"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as consumer:
        try:
            while held != wanted:
                name, *rest = consumer.stdout.readline().replace("'", " ").split()
                if rest == ["removed"]:
                    del held[name[-1]]
                else:
                    assert name[-1] not in held
                    held[name[-1]] = rest[2]
        finally:
            consumer.kill()
