"""Pub/Sub to Pub/Sub through the installed command and Google's emulator."""

import json
import random
import threading
import time
from collections import Counter
from contextlib import closing

import pytest

from monoseme.cli import main
from monoseme.core.errors import InputError
from monoseme.streaming.endpoints import parse_topic
from monoseme.streaming.pubsub.reader import PubSubReader
from support.services import wait_until
from support.streams import BAD, SKIPPED, changed, conforms, encode, make_posts, reasons, running, write_lexicon

pytestmark = pytest.mark.pubsub


@pytest.fixture(scope="module")
def emulator(tmp_path_factory):
    from support.pubsub import Emulator

    with Emulator(tmp_path_factory.mktemp("pubsub")) as emulator:
        yield emulator


class Job:
    def __init__(self, emulator, folder):
        self.input, self.output, self.dead, self.trends = map(emulator.topic, ("posts", "tagged", "dead", "trends"))
        self.args = ["stream", "--input", emulator.uri(self.input, "subscriptions")]
        self.args += ["--output", emulator.uri(self.output), "--dead-letter", emulator.uri(self.dead)]
        self.args += ["--lexicon", write_lexicon(folder)]


@pytest.fixture
def job(emulator, tmp_path):
    return Job(emulator, tmp_path)


def parsed(messages):
    return [json.loads(message.data) for message in messages]


def ids(messages):
    return {message.attributes["id"] for message in messages}


def test_a_backlog_is_tagged_accounted_for_and_counted_in_trends(emulator, job, monoseme):
    posts = [encode(id=str(number), text="Nokia", time=int(time.time()) - 7 * number) for number in range(2000)]
    emulator.produce(job.input, [*posts, *BAD, *SKIPPED])

    log = monoseme(*job.args, "--trends", emulator.uri(job.trends), "--stop-when-idle", "0").stderr

    assert "2,009 posts: 2,000 tagged, 3 skipped (delete 1, empty 1, language 1), 6 dead letters" in log
    tagged = emulator.consume(job.output, lambda seen: len(seen) >= 2000)
    assert ids(tagged) == {record["id"] for record in parsed(tagged)} == set(map(str, range(2000)))
    assert tagged[0].attributes["schema"] == "post.v1"
    assert conforms(parsed(tagged)[0], "post.v1")
    dead = emulator.consume(job.dead, lambda seen: len(seen) >= len(BAD))
    assert reasons(parsed(dead)) == {message[:20000]: reason for message, reason in BAD.items()}

    def counted(messages):
        fullest = {trend["id"]: trend["posts"] for trend in sorted(parsed(messages), key=lambda trend: trend["posts"])}
        return sum(fullest.values())

    assert counted(emulator.consume(job.trends, lambda seen: counted(seen) >= 2000)) == 2000


def test_a_shuffled_backlog_with_a_slow_first_pull_is_on_time(emulator, job, monkeypatch):
    for _ in range(6):
        emulator.produce(job.input, [b"Nokia"] * 100)
        time.sleep(1)
    pull, backlog, lock = PubSubReader._pull, [], threading.Lock()

    def slow_and_shuffled(reader, size):
        with lock:
            if not backlog:
                time.sleep(5)
                while len(backlog) < 600:
                    backlog.extend(pull(reader, 1000))
                random.Random(0).shuffle(backlog)
                backlog.sort(key=lambda item: item.message.publish_time.seconds % 3)
                backlog.append(None)
            time.sleep(0.5)
            return [backlog.pop(0) for _ in range(min(100, len(backlog) - 1))]

    monkeypatch.setattr(PubSubReader, "_pull", slow_and_shuffled)
    short = "--window", "1s", "--lateness", "1s", "--stop-when-idle", "0"
    assert main(changed(job.args, "--trends", emulator.uri(job.trends), *short)) == 0
    trends = parsed(emulator.consume(job.trends, lambda seen: sum(it["posts"] for it in parsed(seen)) >= 600))
    seconds = Counter(it["time"][:19] for it in parsed(emulator.consume(job.output, lambda seen: len(seen) >= 600)))
    assert sorted((it["start"][:19], it["posts"], it["late"]) for it in trends) == [
        (second, posts, False) for second, posts in sorted(seconds.items())
    ]


def test_a_checkpoint_slower_than_the_deadline_brings_no_repeats(emulator, job):
    emulator.produce(job.input, make_posts(100))
    reader, read = parse_topic(emulator.uri(job.input, "subscriptions")).reader(), []
    wait_until(lambda: read.extend(reader.read(1000, 0.1).values) or len(read) == 100)
    ack, leases = reader.ack_later(), dict(reader._leased)
    deadline = time.monotonic() + 14  # The subscription's is 10 seconds.
    wait_until(lambda: read.extend(reader.read(1000, 0.1).values) or time.monotonic() > deadline)
    assert (len(read), reader._leased) == (100, leases), "a message that is sent again has a new ack id"
    ack()
    reader.close()
    ack()  # A runner may finalize a bundle late.


def test_what_was_counted_but_not_acked_is_not_passed_on_again(emulator, job):
    source, read = parse_topic(emulator.uri(job.input, "subscriptions")), []
    emulator.produce(job.input, make_posts(100))
    with closing(source.reader()) as first:
        wait_until(lambda: read.extend(first.read(1000, 0.1).values) or len(read) == 100)
    emulator.produce(job.input, [b"next"])
    with closing(source.reader(first.position)) as second:
        wait_until(lambda: read.extend(second.read(1000, 0.1).values) or (len(second._leased) > 100 and read[100:]))
        read += second.read(1000, 0.1).values
    assert read[100:] == [b"next"]


def test_a_backlog_as_old_as_the_retention_is_an_error_in_the_log(emulator, job, monkeypatch, caplog):
    monkeypatch.setattr(PubSubReader, "_ask_retention", lambda _: 0.001)  # The least that can be set is ten minutes.
    emulator.produce(job.input, [b"Nokia"])
    with closing(parse_topic(emulator.uri(job.input, "subscriptions")).reader()) as reader:
        wait_until(lambda: reader.read(1000, 0.1).values)
    assert "older messages are lost" in caplog.text


def test_our_subscription_never_expires_and_must_belong_to_its_topic(emulator, job):
    source = parse_topic(emulator.uri(job.input)).read_by("ours", False)
    source.check_readable()
    made = emulator.subscriber.get_subscription(subscription=source.subscription.path)
    assert "expiration_policy" in made
    assert not made.expiration_policy.ttl
    source, other = source.read_by("theirs", False), parse_topic(emulator.uri(job.dead))
    emulator.subscriber.create_subscription(name=source.subscription.path, topic=other.path)
    with pytest.raises(InputError, match=f"belongs to {other.path}"):
        source.check_readable()


def test_batches_of_large_posts_fit_in_requests_and_replies(emulator, job, monoseme):
    emulator.produce(job.input, [encode(id=str(number), text="Nokia " * 4000) for number in range(200)])
    assert "200 tagged" in monoseme(*job.args, "--stop-when-idle", "0").stderr
    assert len(ids(emulator.consume(job.output, lambda seen: len(seen) >= 200, size=5))) == 200


def test_killing_the_tagger_loses_no_post(emulator, job, tmp_path):
    emulator.produce(job.input, make_posts(6000))
    with running(tmp_path, *job.args, "--batch-size", "20"):
        before = ids(emulator.consume(job.output, lambda seen: len(seen) >= 200))
    with running(tmp_path, *job.args) as tagger:
        after = ids(emulator.consume(job.output, lambda seen: len(before | ids(seen)) == 6000))
        assert "no posts" not in tagger.stop(), "the kill came too late to show anything"
    assert before | after == set(map(str, range(6000)))


def test_a_topic_is_read_through_a_subscription_that_outlasts_the_run(emulator, job, tmp_path):
    args = changed(job.args, "--input", emulator.uri(job.input))
    with running(tmp_path, *args) as tagger:
        wait_until(lambda: tagger.says("Ctrl-C stops"))
        emulator.produce(job.input, [b"Nokia while it runs"])
        emulator.consume(job.output, len)
        tagger.stop()
    emulator.hurry(f"monoseme-{job.output}.{job.input}")  # The emulator may give the next post to an ended pull.
    emulator.produce(job.input, [b"Nokia while it is away"])
    with running(tmp_path, *args):
        assert parsed(emulator.consume(job.output, len))[0]["text"] == "Nokia while it is away"


def test_an_output_topic_that_would_keep_nothing_gets_a_subscription(emulator, job, capsys):
    bare = emulator.topic("bare", subscribed=False)
    emulator.produce(job.input, [b"Nokia"])
    assert main(changed(job.args, "--output", emulator.uri(bare), "--stop-when-idle", "0")) == 0
    log = capsys.readouterr().err
    assert f"read it from {emulator.uri(f'monoseme.{bare}', 'subscriptions')}" in log
    assert parsed(emulator.consume(f"monoseme.{bare}", len))[0]["text"] == "Nokia"


@pytest.mark.parametrize(("flag", "kind"), [("--input", "subscriptions"), ("--output", "topics")])
def test_a_missing_name_is_reported(emulator, job, capsys, flag, kind):
    uri = emulator.uri("absent", kind)
    assert main(changed(job.args, flag, uri)) == 2
    assert f"{uri} does not exist" in capsys.readouterr().err
