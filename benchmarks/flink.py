"""Run on real Flink at parallelism 2: `build` beside the local run, or the stream from Kafka to Kafka.

Starts its own Flink and broker, so it needs Java and Maven. The stream's times are the broker's own timestamps.
"""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
from harness import arguments, tweets
from stream import STAMPED, feed, stream_args

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import jobs
from support.flink import Cluster, flink_flags, job_server_jar, loopback_only
from support.kafka import Broker, fetch_jars
from support.services import wait_until
from support.streams import encode, running

SHARDS = ("news-bbc-00", "news-tech-00", "simplewiki-00")
BACKLOG = 300_000
CHECKPOINT_MILLISECONDS = 3000


def build(folder, args):
    crawl = [args.data / f"crawl/{shard}.jsonl.zst" for shard in SHARDS]
    command = [sys.executable, "-m", "monoseme", "build", "--crawl", *crawl]
    command += ["--queries", args.data / "queries/excite-1997.log"]
    print("| `build` on three shards and the Excite log | Wall s | Keywords | Equal to local |")
    print("| --- | ---: | ---: | --- |")
    for name, flags in (("local", []), ("Flink", flink_flags(quick_start=False))):
        start = time.perf_counter()
        subprocess.run([*command, "--output", folder / name, *flags], check=True)
        seconds, tables = time.perf_counter() - start, jobs.outputs(folder / name)
        equal = tables == jobs.outputs(folder / "local")
        print(f"| {name} | {seconds:.1f} | {tables['manifest.json']['keywords']:,} | {equal} |")
        assert equal


def stream(folder, args):
    texts = cycle(tweets(args.data))
    posts = (encode(id=str(number), text=text) for number, text in zip(count(), texts))
    with Broker(folder / "kafka") as broker, Cluster(folder) as cluster:
        source, output = broker.topic("posts", 4), broker.topic("tagged", 2, **STAMPED)
        lexicon = ["--lexicon", args.lexicon] if args.lexicon else []
        command = [*stream_args(broker, source, output, lexicon), "--readers", 2, *cluster.flags]
        sent = 0

        def acked(more):
            """Wait until the job has acked so many more posts, and give their numbers."""
            nonlocal sent
            sent += more
            wait_until(lambda: time.sleep(0.5) or broker.committed(f"monoseme-{output}", source) == sent, 240)
            return range(sent - more, sent)

        broker.produce(source, islice(posts, 1000))
        with running(folder, *command, f"--checkpointing_interval={CHECKPOINT_MILLISECONDS}"):
            acked(1000)
            broker.produce(source, list(islice(posts, BACKLOG)))
            phases = {"backlog": acked(BACKLOG)}
            phases["steady"] = acked(feed(broker, source, posts, args.rate, 8))
            with ThreadPoolExecutor() as pool:
                feeding = pool.submit(feed, broker, source, posts, args.rate, 8)
                time.sleep(4)
                cluster.kill_worker()
                cluster.start_worker()
            phases["worker killed"] = acked(feeding.result())
            assert cluster.checkpoints()["restored"]
        report(phases, broker.consume(output), sent)


def report(phases, messages, sent):
    made, arrived, copies = np.zeros(sent), np.full(sent, np.inf), np.zeros(sent, int)
    for message in messages:
        number = int(message.key())
        made[number] = datetime.fromisoformat(json.loads(message.value())["time"]).timestamp()
        arrived[number] = min(arrived[number], message.timestamp()[1] / 1000)
        copies[number] += 1
    print("| Stream on Flink | Posts | Lost | Repeated | Posts/s | Median s | 99% s | Most s |")
    print("| --- |" + " ---: |" * 7)
    for name, posts in phases.items():
        lost, repeated = np.sum(copies[posts] == 0), np.sum(copies[posts] > 1)
        rate = len(posts) / (arrived[posts].max() - made[posts].min())
        delays = " | ".join(f"{delay:.2f}" for delay in np.quantile(arrived[posts] - made[posts], [0.5, 0.99, 1]))
        print(f"| {name} | {len(posts):,} | {lost} | {repeated:,} | {rate:,.0f} | {delays} |")
    assert copies.all()


def main():
    parser = arguments(__doc__)
    parser.add_argument("job", choices=("build", "stream"))
    parser.add_argument("--lexicon", help="default: the shipped one")
    parser.add_argument("--rate", type=int, default=5000, help="posts a second in the steady feed")
    args = parser.parse_args()
    fetch_jars(), job_server_jar()
    with tempfile.TemporaryDirectory() as scratch, loopback_only():
        {"build": build, "stream": stream}[args.job](Path(scratch), args)


if __name__ == "__main__":
    main()
