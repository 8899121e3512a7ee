"""Train the model of `monoseme discover`.

    python lexicon/train_discovery.py DATA LEXICON

The feeds in DATA are cut into stretches of several lengths, and each candidate in a stretch is an example. Its label
is model-labelled (model-labelled-finds.tsv, then model-labelled-keywords.tsv) or distant: LEXICON is sure of it. The
shipped model was trained with the lexicon of release 0.1.0. The Bluesky firehose sample and the Hacker News titles from
July 2024 on are left out, to measure with.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from monoseme.lexicon.classifiers.trained import probability
from monoseme.lexicon.training.sklearn_trees import Booster, as_trees, new_booster
from monoseme.tagging.discovery import LEAST_VOICES, Discovery
from monoseme.tagging.discovery.evidence import evidence
from monoseme.tagging.discovery.judging import MODEL_FILE, as_matrix, inputs, is_plausible
from monoseme.tagging.discovery.known import Known

FEEDS = ("posts/tweets.jsonl.gz", *(f"recent/posts/{name}.jsonl.zst" for name in ("bluesky-nba", "bluesky-nyt")))
TITLES, TITLES_END = "recent/posts/hackernews-titles.jsonl.zst", np.datetime64("2024-07-01", "s")
STRETCHES = (300, 1000, 5000, 25_000)
SURE, MOST_USES = 0.9, 9  # A name that was common long ago is no likeness of a new one. Uses are in doublings.
OTHER_WEIGHT = 0.5


def stretches(data: Path) -> Iterator[pa.ChunkedArray]:
    titles = pyarrow.json.read_json(data / TITLES)
    feeds = [pyarrow.json.read_json(data / name) for name in FEEDS]
    for feed in (*feeds, titles.filter(titles["time"].to_numpy() < TITLES_END)):
        for size in STRETCHES:
            yield from (feed["text"][start : start + size] for start in range(0, len(feed), size))


def read_labels(name: str) -> dict[str, float]:
    with Path(__file__).with_name(name).open(newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {row["keyword"]: {"unambiguous": 1, "ambiguous": 0}.get(row["label"], np.nan) for row in rows}


def boost(matrix: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Booster:
    booster = new_booster(rounds=200, leaf=30, max_depth=6, max_features=0.25, learning_rate=0.07)
    return booster.fit(matrix, labels, sample_weight=weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("lexicon")
    args = parser.parse_args()
    known = Known(args.lexicon)
    tables = (
        evidence(Discovery.gather(texts, [None] * len(texts)).rows, LEAST_VOICES) for texts in stretches(args.data)
    )
    table = pa.concat_tables(filter(None, tables)).combine_chunks()
    table = table.filter(is_plausible(table))
    names = np.array(pc.utf8_lower(table["name"]).to_pylist())

    finds, keywords = read_labels("model-labelled-finds.tsv"), read_labels("model-labelled-keywords.tsv")
    sure = {name: 1.0 for name in set(names) if (row := known.accepted_row(name)) and row["score"] >= SURE}
    verdicts = sure | keywords | finds
    found = inputs(table, known, [name for name, label in finds.items() if label == 1])
    labels, is_find = np.array([verdicts.get(name, np.nan) for name in names]), np.isin(names, list(finds))
    used = ~np.isnan(labels) & (is_find | (labels == 0) | (found["rarest_word_uses"] <= MOST_USES))
    matrix, labels, names, is_find = as_matrix(found, list(found))[used], labels[used], names[used], is_find[used]
    repeats = Counter(names)
    shares = np.array([1 / repeats[name] for name in names])
    weights = np.sqrt(shares) * np.where(is_find, 1, OTHER_WEIGHT)

    held_out = np.empty(len(labels))
    for train, test in GroupKFold(5).split(matrix, groups=[name.split()[-1] for name in names]):
        held_out[test] = boost(matrix[train], labels[train], weights[train]).decision_function(matrix[test])
    # Scores are calibrated on names that the lexicon lacks and the trees did not see, each name counting once.
    odds, truth, shares = held_out[is_find], labels[is_find], shares[is_find]
    line = LogisticRegression().fit(odds[:, None], truth, sample_weight=shares)
    slope, intercept = line.coef_.item(), line.intercept_.item()
    print(f"{len(labels):,} examples of {len(repeats):,} names, {shares.sum():,.0f} of them not in the lexicon")
    report(probability(slope * odds + intercept), truth, shares)

    trees = as_trees(boost(matrix, labels, weights))._asdict()
    model = {"inputs": list(found), "trees": trees, "slope": slope, "intercept": intercept}
    MODEL_FILE.write_bytes(orjson.dumps(model, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE))


def report(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> None:
    for low in np.arange(0, 1, 0.25):
        band, above = (scores >= low) & (scores < low + 0.25), scores >= low
        right = [np.average(truth[rows], weights=weights[rows]) for rows in (band, above)]
        recall = np.average(above[truth == 1], weights=weights[truth == 1])
        print(f"{low:.2f} to {low + 0.25:.2f}: {right[0]:.2f} right; from {low:.2f}: P {right[1]:.2f}, R {recall:.2f}")


if __name__ == "__main__":
    main()
