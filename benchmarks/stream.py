"""Time `monoseme stream` from Kafka to Kafka beside a per-element Beam pipeline with flashtext.

Ours also links entities and keeps trends, which the peer does not. The script starts its own broker, so it
needs Java and Maven. Rates and latencies come from the broker's own timestamps.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from confluent_kafka import Producer
from harness import MONOSEME, arguments, timed, tweet_lines

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

from support.kafka import Broker  # noqa: E402
from support.streams import BAD, SKIPPED, running  # noqa: E402

STAMPED = {"message.timestamp.type": "LogAppendTime"}
SHORT_LIVED = {"retention.ms": "60000", "segment.bytes": "50000000"}


def stream_args(broker, source, output, lexicon, trends=True):
    ends = ["--input", broker.uri(source), "--output", broker.uri(output)]
    ends += ["--trends", broker.uri(broker.topic("trends"))] if trends else []
    return ["stream", *ends, "--dead-letter", broker.uri(broker.topic("dead")), *lexicon]


def throughput(broker, posts, lexicon):
    """Our rate on a backlog."""
    source, rates = broker.topic("backlog", 2), []
    broker.produce(source, posts)
    print(f"| Backlog of {len(posts):,} tweets | Posts/s | CPU s with start-up |\n| --- | ---: | ---: |")
    for name in ("per-element Beam with flashtext", "monoseme stream, with entities and trends"):
        output = broker.topic("tagged", 2, **STAMPED)
        ours = [*MONOSEME, *stream_args(broker, source, output, lexicon), "--stop-when-idle", "0"]
        peer = [sys.executable, HERE / "stream_peer.py", broker.address, source, output, *lexicon[1:]]
        cpu = timed(ours if rates else peer).cpu
        stamps = [message.timestamp()[1] for message in broker.consume(output)]
        assert len(stamps) == len(posts)
        rates.append(1000 * len(posts) / (max(stamps) - min(stamps)))
        print(f"| {name} | {rates[-1]:,.0f} | {cpu:.1f} |")
    print(f"\n{rates[1] / rates[0]:.1f} times the peer's rate.\n")
    return rates[1]


def sameness(broker, posts, lexicon):
    """Check that Kafka to Kafka gives the records of `monoseme tag`, and accounts for every message."""
    source, output, messages = broker.topic("mixed", 2), broker.topic("tagged", 2), [*posts, *BAD, *SKIPPED]
    broker.produce(source, messages)
    stream = [*MONOSEME, *stream_args(broker, source, output, lexicon), "--stop-when-idle", "0"]
    account = subprocess.run(stream, capture_output=True, text=True, check=True).stderr.splitlines()[-1]
    tagged = subprocess.check_output([*MONOSEME, "tag", *lexicon], input=b"\n".join(posts)).splitlines()
    expected = {record["id"]: record["keywords"] for record in map(json.loads, tagged)}
    found = [json.loads(message.value()) for message in broker.consume(output)]
    assert len(found) == len(posts)
    assert {record["id"]: record["keywords"] for record in found} == expected
    assert f"{len(messages):,} posts: {len(posts):,} tagged, {len(SKIPPED)} skipped" in account
    tags = sum(map(len, expected.values()))
    print(f"{len(posts):,} tweets get the same {tags:,} tags through Kafka as from `monoseme tag`. {account}\n")


def feed(broker, topic, posts, rate, seconds):
    """Send the endless iterator `posts` at a steady rate, and return how many were sent."""
    producer, start, sent = Producer(broker.settings | {"compression.type": "lz4", "linger.ms": 10}), time.time(), 0
    while (elapsed := time.time() - start) < seconds:
        for post in islice(posts, min(int(rate * elapsed) - sent, 5000)):
            producer.produce(topic, post)
            sent += 1
        producer.poll(0)
        time.sleep(0.005)
    producer.flush()
    return sent


def latency(broker, folder, posts, lexicon, rate, seconds=15):
    source, output = broker.topic("live", 2), broker.topic("tagged", 2, **STAMPED)
    with running(folder, *stream_args(broker, source, output, lexicon), "--window", "10s"):  # So that one ends.
        broker.produce(source, posts[:1])
        broker.consume(output, len)
        sent = feed(broker, source, cycle(posts), rate, seconds)
        time.sleep(3)
        messages = broker.consume(output, lambda seen: len(seen) > sent)
    made = [datetime.fromisoformat(json.loads(message.value())["time"]).timestamp() for message in messages]
    delays = np.delete(np.array([message.timestamp()[1] / 1000 for message in messages]) - made, np.argmin(made))
    print("| Posts/s sent | Median s | 99% s | Most s |\n| ---: | ---: | ---: | ---: |")
    print(f"| {sent / seconds:,.0f} | {np.median(delays):.3f} | {np.quantile(delays, 0.99):.3f} | {delays.max():.3f} |")


def memory(broker, folder, posts, lexicon, minutes, rate):
    """Two taggers on one feed: one has no window, and one has trends that are forgotten after a minute."""
    source, *outputs = (broker.topic(name, 2, **SHORT_LIVED) for name in ("live", "plain", "windowed"))
    plain, windowed = (stream_args(broker, source, output, lexicon, output != outputs[0]) for output in outputs)
    windowed += ["--window", "10s", "--lateness", "1m"]
    print(f"| Minute at {rate:,} posts/s | Posts acked | Resident MB | With trends |\n| ---: | ---: | ---: | ---: |")
    with running(folder, *plain) as first, running(folder, *windowed) as second:
        endless = cycle(posts)
        for minute in range(1, minutes + 1):
            feed(broker, source, endless, rate, 60)
            sizes = [subprocess.check_output(["ps", "-o", "rss=", "-p", str(it.process.pid)]) for it in (first, second)]
            acked = min(broker.committed(f"monoseme-{output}", source) for output in outputs)
            print(f"| {minute} | {acked:,} | {int(sizes[0]) >> 10} | {int(sizes[1]) >> 10} |", flush=True)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--lexicon", help="default: the shipped one")
    parser.add_argument("--memory", type=int, nargs="?", const=10, metavar="MINUTES", help="run only the memory test")
    parser.add_argument("--rate", type=int, default=5000, help="posts a second in the memory test")
    args = parser.parse_args()
    lexicon = ["--lexicon", args.lexicon] if args.lexicon else []
    posts = tweet_lines(args.data)
    with tempfile.TemporaryDirectory() as scratch, Broker(Path(scratch, "kafka")) as broker:
        os.environ["XDG_STATE_HOME"] = scratch
        if args.memory:
            memory(broker, Path(scratch), posts, lexicon, args.memory, args.rate)
        else:
            sameness(broker, posts[:100_000], lexicon)
            peak = throughput(broker, posts * 2, lexicon)
            latency(broker, Path(scratch), posts, lexicon, peak / 2)


if __name__ == "__main__":
    main()
