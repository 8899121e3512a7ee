"""Time `monoseme tag` and `TagPosts` on each kind of input, and check what they read in the real feed samples.

Times are CPU seconds in this process, the least of three, less those of the same run on one post.
"""

import csv
import json
import os
import tempfile
import time
from collections import Counter, deque
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import harness
import orjson
import pyarrow as pa
from harness import CYRILLIC, arguments, print_table

from monoseme.cli import main as run_command
from monoseme.io.posts.files import PostFiles
from monoseme.io.posts.parser import PostParser

SAMPLES = {  # With the posts in each, and how many copies make a file worth timing.
    "jetstream.jsonl": (17, 500),
    "mastodon.jsonl": (7, 3000),
    "twitter-v1.jsonl": (25, 600),
    "twitter-v2-stream.jsonl": (7, 3000),
    "twitter-v2-page.jsonl.gz": (100, 0),
}
READER = PostFiles(parser=PostParser(languages=["any"]))


def cpu(function, *args):
    def once():
        start = time.process_time()
        function(*args)
        return time.process_time() - start

    return min(once() for _ in range(3))


def read(path):
    deque(READER.posts([str(path)], Counter()), 0)


def tag(path, *flags):
    with open(os.devnull, "w") as quiet, redirect_stderr(quiet):
        output = [] if "--output" in flags else ["--output", os.devnull]
        assert run_command(["tag", "--language", "any", "--input", *map(str, [path, *output, *flags])]) == 0


def tag_posts(path, rows=False):
    import apache_beam as beam

    from monoseme.transforms import TagPosts

    with beam.Pipeline(runner="FnApiRunner") as pipeline:
        lines = pipeline | beam.Create([str(path)]) | beam.FlatMap(lambda path: Path(path).read_bytes().splitlines())
        _ = lines | (TagPosts().as_rows() if rows else TagPosts())


def inputs(data, tweets):
    """The name and lines of each input."""

    def lines(texts):
        return [json.dumps({"id": str(n), "text": text}, ensure_ascii=False).encode() for n, text in enumerate(texts)]

    yield "Tweets as id and text", lines(tweets)
    yield "The same in Cyrillic letters", lines(text.translate(CYRILLIC) for text in tweets)
    yield "Posts of 50 tweets", lines(" ".join(tweets[at : at + 50]) for at in range(0, len(tweets), 50))
    yield "Titles with times", pa.input_stream(data / "recent/posts/hackernews-titles.jsonl.zst").read().splitlines()
    for name, (posts, copies) in SAMPLES.items():
        found = [post for batch in READER.posts([str(data / "formats/posts" / name)], Counter()) for post in batch]
        assert len({post.id for post in found}) == posts, name
        assert all(post.time and "<p>" not in post.text for post in found), name
        if copies:
            whole = (line for line in (data / "formats/posts" / name).read_bytes().splitlines() if line.endswith(b"}"))
            yield name, list(whole) * copies


def main():
    data = arguments(__doc__).parse_args().data
    tweets = harness.tweets(data)[:100_000]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        one = harness.write_lines(folder / "one.jsonl", [b'{"id": "1", "text": "I met Justin Bieber"}'])
        start, rows = cpu(tag, one), []
        for number, (name, lines) in enumerate(inputs(data, tweets)):
            path = harness.write_lines(folder / f"{number}.jsonl", lines)
            loads, seconds = cpu(lambda lines=lines: deque(map(orjson.loads, lines), 0)), cpu(tag, path) - start
            rows.append(
                [name, f"{len(lines) / seconds:,.0f}", f"{loads / seconds:.2f}", f"{loads / cpu(read, path):.2f}"]
            )
        print_table(["Input of `tag`", "Messages a second", "Against orjson.loads", "Reading alone, against it"], rows)

        with (folder / "tweets.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "text"), *enumerate(tweets)])
        posts = folder / "0.jsonl"
        ways = {
            "`tag`": tag,
            "`tag`, from CSV": lambda path: tag(folder / "tweets.csv" if path == posts else path),
            "`tag --flat`": lambda path: tag(path, "--flat"),
            "`tag`, to CSV": lambda path: tag(path, "--output", folder / "out.csv"),
            "`tag`, to Parquet": lambda path: tag(path, "--output", folder / "out.parquet"),
            "`TagPosts()`": tag_posts,
            "`TagPosts().as_rows()`": partial(tag_posts, rows=True),
        }
        rates = {name: len(tweets) / (cpu(way, posts) - cpu(way, one)) for name, way in ways.items()}
        rows = [[name, f"{rate:,.0f}", f"{rate / rates['`tag`']:.2f}"] for name, rate in rates.items()]
        print_table(["Tweets through", "Posts a second", "Against `tag`"], rows)


if __name__ == "__main__":
    main()
