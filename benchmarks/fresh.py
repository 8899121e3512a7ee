"""Discovery, rising names and diff, on the recent feeds."""

import json
import random
import tempfile
import time
from collections import Counter, defaultdict, deque
from pathlib import Path

import pyarrow as pa
from harness import COST, arguments, monoseme, print_table

from monoseme import Tagger
from monoseme.streaming.rising import HISTORY, rising, tally
from monoseme.tagging.discovery import Discovery
from monoseme.tagging.evaluation import confusion, evaluate, read_gold
from monoseme.tagging.mentions import Mentions

STORIES = ("2022-11-08", "2023-03-10", "2023-11-18", "2024-07-19")
HELD_OUT = "2024-07-01"  # Training saw the titles before this day.
PARTS = ("recall", "replay", "rising", "speed")


def feed(data, name):
    return data / f"recent/posts/{name}.jsonl.zst"


def read(path):
    return [json.loads(line) for line in pa.input_stream(path).read().splitlines()]


def days(data):
    texts = defaultdict(list)
    for post in read(feed(data, "hackernews-titles")):
        texts[post["time"][:10]].append(post["text"])
    return sorted(texts.items())


def recall(args, folder):
    layer, gold = folder / "firehose.parquet", read_gold(str(args.data / "gold/posts-2026.jsonl"))
    monoseme("discover", "--input", feed(args.data, "bluesky-firehose"), "--lexicon", args.lexicon, "--output", layer)
    rows = []
    for name, layers in (("The lexicon", [args.lexicon]), ("With discovered names", [args.lexicon, layer])):
        rates = confusion(evaluate(Tagger.load(layers), gold)).rates()
        rows.append([name, *(f"{rates[rate].value:.3f}" for rate in ("precision", "recall"))])
    print_table(["Posts of 2026", "Precision", "Recall"], rows)


def replay(args, _):
    """As `stream --discover --discover-window 1d` does it."""
    discovery, first_found = Discovery(args.lexicon), {}
    digests = deque(maxlen=discovery.history + 1)
    for day, texts in days(args.data):
        if day >= HELD_OUT:
            digests.append(discovery.digest(discovery.gather(texts, [None] * len(texts))))
            for keyword in discovery.find(digests)["keyword"].to_pylist():
                first_found.setdefault(keyword, day)
    print(f"{len(first_found)} finds from {HELD_OUT} on; 'deepseek' on {first_found.get('deepseek')}. A sample:")
    print(", ".join(sorted(random.Random(0).sample(sorted(first_found), min(100, len(first_found))))), "\n")


def tallied(tagger, texts):
    names = [{entity["name"] for entity in found} for found in tagger.link_batch(texts).to_pylist()]
    return tally(Mentions.of(names, texts, [None] * len(texts)), len(texts)), Counter(n for some in names for n in some)


def rising_names(args, _):
    tagger, earlier, leaders = Tagger.load(), deque(maxlen=HISTORY), {}
    for day, texts in days(args.data):
        counts = tallied(tagger, texts)[0]
        leaders[day] = next((item["name"] for item in rising(counts, earlier, 1)), None)
        earlier.append(counts)
    print_table(["Day", "Leader"], [(day, leaders[day]) for day in STORIES])
    commonest = Counter(filter(None, leaders.values())).most_common(3)
    print_table(["Leader", "Days", "Share"], [(name, n, f"{n / len(leaders):.1%}") for name, n in commonest])
    counts, posts = tallied(tagger, [post["text"] for post in read(feed(args.data, "bluesky-firehose"))])
    names = [name for name, _ in posts.most_common(3)] + [item["name"] for item in rising(counts, [], 5)]
    print_table(["Firehose", "Posts", "Voices"], [(n, posts[n], counts["names"].get(n)) for n in dict.fromkeys(names)])


def speed(args, folder):
    tweets, layer = args.data / "posts/tweets.jsonl.gz", folder / "tweets.parquet"
    commands = {
        "tag": ["tag", "--input", tweets, "--output", folder / "tagged.jsonl"],
        "discover": ["discover", "--input", tweets, "--output", layer],
        "tag, with that layer": ["tag", "--input", tweets, "--lexicon", "english", "--lexicon", layer],
        "diff": ["diff", args.lexicon, "english", "--input", tweets],
    }
    print_table(["225,602 tweets", *COST], [(name, *monoseme(*command).cells()) for name, command in commands.items()])
    texts = [post["text"] for post in read(tweets)]
    names = [{tag["keyword"] for tag in tags} for tags in Tagger.load().tag_batch(texts).to_pylist()]
    start, total = time.process_time(), Mentions()
    for first in range(0, len(texts), 2000):
        rows = [row for row in range(first, min(first + 2000, len(texts))) if names[row]]
        total.add(Mentions.of([names[row] for row in rows], [texts[row] for row in rows], [None] * len(rows)))
    rising(tally(total, len(texts)), [], 20)
    print(f"Rising names: {len(texts) / (time.process_time() - start):,.0f} posts a CPU second")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--lexicon", default="english", help="the lexicon to discover against, such as 0.1.0's")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, part in zip(PARTS, (recall, replay, rising_names, speed), strict=True):
            if name in args.only:
                part(args, Path(folder))


if __name__ == "__main__":
    main()
