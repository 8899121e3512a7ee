"""Fit the few hundred weights with which the linker combines its evidence, and print held-out figures.

The evidence itself, each name's readings and each thing's cues, comes from the crawl. The weights are fitted to two
thirds of the NEEL tweets, and to posts that are model-labelled for whether they mean a watched thing.
"""

import argparse
import csv
import json
import warnings
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from monoseme import Tagger
from monoseme.core.arrays import as_texts
from monoseme.core.rates import Confusion
from monoseme.io.entity_tables import read_entity_tables
from monoseme.lexicon.entities.grouping import spread
from monoseme.lexicon.stored import Lexicon
from monoseme.tagging.linking import model
from monoseme.tagging.linking.clues import Clue
from monoseme.tagging.linking.evaluation import is_same, under
from monoseme.tagging.linking.evidence import READINGS
from monoseme.tagging.linking.examining import examine
from monoseme.tagging.linking.linker import Linker
from monoseme.tagging.linking.mentions import Form, Mention
from monoseme.text.tokenizer import tokenize

HERE = Path(__file__).parent
NETWORKS, UNITS = 4, 6  # The hidden layer is that of several small networks, whose log odds are averaged.
NAME_PENALTY, WATCH_PENALTY = 10.0, 60.0
FOLDS = 5


def lines(path):
    return [json.loads(line) for line in pa.input_stream(str(path)).read().splitlines()]


def is_unseen(post):
    """The third of the linked tweets that is kept for the final figure."""
    return zlib.crc32(post["id"].encode()) % 3 == 0


def redirects_of(data):
    rows = lines(data / "entities" / "enwiki-redirects.jsonl.zst")
    return {alias: row["entity"] for row in rows for alias in row["aliases"]}


def examined(linker, posts):
    texts = as_texts([post["text"] for post in posts])
    tokens = tokenize(texts)
    return tokens, examine(linker.known, texts, tokens)  # Before a watchlist has put its own scores in.


def right_readings(linker, posts, found, redirects):
    """Whether each reading is the gold one, and whether each mention counts: one on a name with no page does not."""
    names, bounds = linker.known.names, found.evidence.bounds
    mention, rows = spread(names.bounds[found.mentions[:, Mention.NAME]], np.diff(bounds))
    things = linker.catalog.table.take(names.things[rows]).to_pylist()
    right, counts = np.zeros(len(mention), bool), np.diff(bounds) > 0
    counts &= found.mentions[:, Mention.FORM] != Form.PART  # The gold marks whole hashtags only.
    for m, (text, start, end) in enumerate(found.mentions[:, [Mention.TEXT, Mention.START, Mention.END]].tolist()):
        data = posts[text]["text"].encode(errors="surrogatepass")
        start, end = (len(data[:place].decode(errors="surrogatepass")) for place in (start, end))
        gold = under({"start": start, "end": end}, posts[text]["mentions"])
        linked = [one for one in gold if one["title"]]
        counts[m] &= bool(linked) or not gold
        for row in range(bounds[m], bounds[m + 1]):
            right[row] = any(is_same(things[row], one, redirects) for one in linked)
    return mention, right, counts


def fit_ranker(readings, mention, right):
    kept = np.bincount(mention, right)[mention] > 0
    readings, mention, right = readings[kept].astype(np.float64), mention[kept], right[kept]

    def loss(weights):
        odds = np.exp(readings @ weights)
        every, good = (np.bincount(mention, part)[mention] for part in (odds, odds * right))
        value = (np.log(every / good) / np.bincount(mention)[mention]).sum()
        return value + 0.05 * weights @ weights, (odds / every - odds * right / good) @ readings + 0.1 * weights

    return minimize(loss, np.zeros(READINGS), jac=True).x.astype(np.float32)


def fit_network(inputs, labels, weights, penalty):
    mean, scale = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 0.1)
    hidden, output, bias = [], [], 0.0
    for seed in range(NETWORKS):
        network = MLPClassifier((UNITS,), solver="lbfgs", alpha=penalty, max_iter=150, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit((inputs - mean) / scale, labels, sample_weight=weights)
        first = network.coefs_[0] * (inputs.any(axis=0) / scale)[:, None]
        hidden.append(np.vstack([first, network.intercepts_[0] - mean @ first]))
        output.append(network.coefs_[1][:, 0] / NETWORKS)
        bias += network.intercepts_[1][0] / NETWORKS
    return model.Network(np.hstack(hidden).astype(np.float32), np.append(output, bias).astype(np.float32))


def scores_of(network, inputs):
    units = np.maximum(inputs @ network.hidden[:-1] + network.hidden[-1], 0)
    return 1 / (1 + np.exp(-(units @ network.output[:-1] + network.output[-1])))


def use(linker, **parts):
    linker.known = linker.known._replace(model=linker.known.model._replace(**parts))


def name_examples(linker, posts, redirects):
    """Fit the ranker, and give the inputs, label, weight and name of each mention with its best reading."""
    found = examined(linker, posts)[1]
    mention, right, counts = right_readings(linker, posts, found, redirects)
    use(linker, ranker=fit_ranker(found.evidence.readings, mention, right))
    verdicts = examined(linker, posts)[1].verdicts
    tops = np.zeros(len(counts), np.float32)
    np.maximum.at(tops, mention, verdicts.chances)
    labels = np.bincount(mention, right & (verdicts.chances == tops[mention]), len(counts)) > 0
    names = found.mentions[counts, Mention.NAME]
    # A name that the tweets repeat, such as their own town, must not teach more than a kind of name does.
    return verdicts.inputs[counts], labels[counts], np.bincount(names)[names] ** -0.4, names


def labelled_posts(data, folder):
    """A folder's watchlist, with its posts. The labels name each post by its id in the data folder."""
    sources = {path.name.partition(".")[0]: path for path in (*data.glob("posts/*"), *data.glob("recent/posts/*"))}
    with (HERE / folder / "model-labelled-posts.tsv").open() as file:
        labels = list(csv.DictReader(file, delimiter="\t"))
    texts = {name: {p["id"]: p["text"] for p in lines(sources[name])} for name in {row["source"] for row in labels}}
    posts = [{**row, "text": texts[row["source"]][row["id"]], "about_it": row["about_it"] == "yes"} for row in labels]
    return HERE / folder / "watchlist.csv", posts


def watch_sets(data):
    return [(data / "gold" / "watchlist.csv", lines(data / "gold" / "watch.jsonl")), labelled_posts(data, "training")]


def watch_examples(tagger, linker, sets):
    """The clues of each mention, once as they are and once as if the catalog had never seen the thing."""
    for path, posts in sets:
        rows = pa.concat_tables(read_entity_tables(str(path)))
        watcher = Linker(tagger.lexicon, linker.known.keywords, rows, linker.catalog)
        use(watcher, **linker.known.model._asdict())
        tokens, found = examined(watcher, posts)
        watchlist, names = watcher.watchlist, watcher.watchlist.table["name"].to_pylist()
        for hidden in (False, True):
            if hidden:
                described, _, same = watchlist.watched
                watchlist.watched = watchlist.watched._make((described, described, np.full_like(same, -1)))
            mentions, owners, clues, _ = watchlist.clues(watcher.known, tokens, found)
            for text, owner, row in zip(found.mentions[mentions, Mention.TEXT], owners, clues, strict=True):
                if posts[text]["name"] == names[owner] and not row[Clue.INSIDE_OTHER]:
                    yield row, posts[text], hidden


def fit_watch(examples):
    clues, posts, hidden = zip(*examples, strict=True)
    labels = np.array([post["about_it"] for post in posts])
    return fit_network(np.array(clues), labels, np.where(hidden, 0.4, 1.0), WATCH_PENALTY)


def report_watch(examples, sets):
    """Each name is scored by a network that was fitted to the other names."""
    fold = {post["name"]: zlib.crc32(post["name"].encode()) % FOLDS for _, posts in sets for post in posts}
    said = Counter()
    for held in range(FOLDS):
        network = fit_watch([example for example in examples if fold[example[1]["name"]] != held])
        for clues, post, hidden in examples:
            said[id(post), hidden] += fold[post["name"]] == held and scores_of(network, clues) >= 0.5
    for path, posts in sets:
        for hidden in (False, True):
            n = Counter((bool(said[id(post), hidden]), post["about_it"]) for post in posts)
            rates = Confusion(n[True, True], n[True, False], n[False, True], n[False, False]).rates()
            figures = ", ".join(f"{name} {rates[name].value:.3f}" for name in ("precision", "recall", "f"))
            print(f"{path.parent.name}{', things unknown to the catalog' * hidden}: {figures}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--lexicon", help="default: the shipped one")
    args = parser.parse_args()
    tagger = Tagger(Lexicon.load(args.lexicon))
    posts = [post for post in lines(args.data / "gold" / "links-neel.jsonl") if not is_unseen(post)]
    linker = tagger.linker
    inputs, labels, weights, _ = name_examples(linker, posts, redirects_of(args.data))
    use(linker, names=fit_network(inputs, labels, weights, NAME_PENALTY))
    sets = watch_sets(args.data)
    examples = list(watch_examples(tagger, linker, sets))
    report_watch(examples, sets)
    fitted = linker.known.model._replace(watched=fit_watch(examples))
    stored = {"ranker": fitted.ranker.round(4)}
    for name in ("names", "watched"):
        stored[name] = {part: values.round(4) for part, values in getattr(fitted, name)._asdict().items()}
    model.SHIPPED.write_bytes(orjson.dumps(stored, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE))


if __name__ == "__main__":
    main()
