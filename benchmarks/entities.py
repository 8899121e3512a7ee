"""The linker's precision and calibration on data that its training never saw, and its speed beside ahocorasick_rs."""

import json
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import arguments, print_table, tweets
from tagging import aho_corasick, rates

from monoseme import Tagger
from monoseme.io.posts.model import Post
from monoseme.tagging.evaluation import score
from monoseme.tagging.linking.evaluation import is_same, under

sys.path.append(str(Path(__file__).parents[1] / "lexicon" / "linker"))
from train import is_unseen, labelled_posts, lines, redirects_of

RATES, WATCHED = ("precision", "recall", "f", "same_type"), 1000


def scored(name, tagger, rows, redirects=None):
    rates = score(tagger, [Post(row["id"], row["text"], source=row) for row in rows], redirects).rates
    return name, len(rows), *(f"{rates[key].value:.3f}" if key in rates else "" for key in RATES)


def calibration(tagger, posts, redirects):
    pairs = []
    for post, entities in zip(posts, tagger.link_batch([post["text"] for post in posts]).to_pylist(), strict=True):
        for entity in entities:
            gold = under(entity, post["mentions"])
            if not gold or any(mention["title"] for mention in gold):
                pairs.append((entity["score"], any(m["title"] and is_same(entity, m, redirects) for m in gold)))
    scores, right = np.array(pairs).T
    bands = np.digitize(scores, (0.5, 0.7, 0.9))
    rows = [
        (sum(here), f"{scores[here].mean():.2f}", f"{right[here].mean():.2f}")
        for here in (bands == b for b in range(4))
    ]
    print_table(["Entities", "Mean score", "Right"], rows)


def quality(data, final):
    tagger, redirects = Tagger.load(), str(data / "entities/enwiki-redirects.jsonl.zst")
    unseen = list(filter(is_unseen, lines(data / "gold/links-neel.jsonl")))
    watchlist, posts = labelled_posts(data, "unseen")
    rows = [scored("NEEL, the unseen third", tagger, unseen, redirects)]
    if final:
        rows.append(scored("Derczynski", tagger, lines(data / "gold/links-derczynski.jsonl"), redirects))
    rows.append(scored("40 unseen watched names", Tagger.load(watch=watchlist), posts))
    print_table(["Set", "Posts", "Precision", "Recall", "F", "Right type"], rows)
    calibration(tagger, unseen, redirects_of(data))


def speed(data):
    texts, tagger = tweets(data), Tagger.load()
    table, things = tagger.lexicon.table, lines(data / "entities/wikidata-popular.jsonl.zst")
    described = [{"name": thing["label"], "description": thing["description"]} for thing in things if thing["title"]]
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps(thing) + "\n" for thing in random.Random(0).sample(described, WATCHED))
        file.flush()
        watcher = Tagger.load(watch=file.name)
    peer = aho_corasick(table.filter(table["unambiguous"])["keyword"].to_pylist())
    speeds = rates(
        {
            "ahocorasick_rs, which links nothing": (peer, texts),
            "`link_batch`": (tagger.link_batch, texts),
            f"`link_batch`, watching {WATCHED:,} things": (watcher.link_batch, texts),
            "`link`, one post a call": (lambda some: list(map(tagger.link, some)), texts[:2000]),
        }
    )
    unit = next(iter(speeds.values()))
    print_table(
        ["", "Tweets per CPU second", "Times ahocorasick_rs"],
        [(k, f"{v:,.0f}", f"{v / unit:.2f}") for k, v in speeds.items()],
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=("quality", "speed"))
    parser.add_argument(
        "--final", action="store_true", help="also score the tweets that are kept for comparing with peers"
    )
    args = parser.parse_args()
    if args.only != "speed":
        quality(args.data, args.final)
    if args.only != "quality":
        speed(args.data)
