"""Simpler ways to tell whether a post means a watched thing, on the names that the linker's training never saw.

The encoder's logistic regression is fitted to the posts that the linker was. It needs the `embeddings` extra.
"""

import csv
import re
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from harness import arguments, print_table
from sklearn.linear_model import LogisticRegression

from monoseme.core.rates import Confusion
from monoseme.senses.corpus import Context
from monoseme.senses.embeddings import embed

sys.path.append(str(Path(__file__).parents[1] / "lexicon" / "linker"))
from train import labelled_posts, watch_sets

ENCODER = "Xenova/all-MiniLM-L6-v2"


def evidence(watchlist, posts):
    """For each post, its cosine to the thing's description, and whether it gives the name a capital."""
    with watchlist.open() as file:
        things = {row["name"]: row for row in csv.DictReader(file)}
    descriptions = embed([Context(f"{name}: {row['description']}") for name, row in things.items()], ENCODER)
    described = dict(zip(things, descriptions, strict=True))
    for post, vector in zip(posts, embed([Context(post["text"]) for post in posts], ENCODER), strict=True):
        names = filter(None, (post["name"], things[post["name"]]["aliases"]))
        written = re.findall("|".join(map(re.escape, names)), post["text"], re.IGNORECASE)
        yield vector @ described[post["name"]], any(not name.islower() for name in written)


def main():
    data = arguments(__doc__).parse_args().data
    sets, (watchlist, posts) = watch_sets(data), labelled_posts(data, "unseen")
    inputs = [row for each in sets for row in evidence(*each)]
    model = LogisticRegression(C=100).fit(inputs, [post["about_it"] for _, some in sets for post in some])
    start = time.process_time()
    found = np.array(list(evidence(watchlist, posts)))
    print(f"The encoder reads {len(posts) / (time.process_time() - start):.0f} posts a CPU second.")
    ways = {"Every mention": np.ones(len(posts)), "With a capital": found[:, 1], "MiniLM": model.predict(found)}
    rows = []
    for name, said in ways.items():
        n = Counter((bool(verdict), post["about_it"]) for verdict, post in zip(said, posts, strict=True))
        rates = Confusion(n[True, True], n[True, False], n[False, True], n[False, False]).rates()
        rows.append((name, *(f"{rates[key].value:.3f}" for key in ("precision", "recall", "f"))))
    print_table(["Way", "Precision", "Recall", "F"], rows)


if __name__ == "__main__":
    main()
