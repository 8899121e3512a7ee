"""Clustering with the choice of k, beside scikit-learn's k-means and silhouette sweep on the same vectors.

The contexts are those of six names in the news, drawn again with some words left out until there are enough. Times are
CPU time on one thread. The last table is the whole command, in a process of its own.
"""

import json
import random
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import COST, arguments, monoseme, print_table
from scipy import sparse
from senses_sets import gold_sets
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import adjusted_rand_score, silhouette_score
from threadpoolctl import threadpool_limits

from monoseme.senses import Context
from monoseme.senses.clustering import cluster
from monoseme.senses.corpus import Corpus
from monoseme.senses.criteria import unit
from monoseme.senses.ensemble import MAX_SENSES
from monoseme.senses.representations import represent
from monoseme.senses.settings import Settings

SOURCE = "names-distinct-7"
KEPT_WORDS = 0.6
LSA_DIMENSIONS = 100
QUICK = 2_000  # Up to this size, each time is the best of several rounds, and sparse vectors are tried too.


def enlarged(source, size):
    rng = random.Random(0)

    def thinned(text):
        return " ".join(word for word in text.split() if rng.random() < KEPT_WORDS)

    rows = list(zip(source.contexts, source.senses, strict=True))
    for (text, start, end), sense in rng.choices(rows, k=max(size - len(rows), 0)):
        before = thinned(text[:start]) + " "
        context = Context(f"{before}{text[start:end]} {thinned(text[end:])}", len(before), len(before) + end - start)
        rows.append((context, sense))
    return zip(*rows[:size], strict=True)


def sweep(vectors):
    fits = (KMeans(k, n_init=1, random_state=0).fit_predict(vectors) for k in range(2, MAX_SENSES + 1))
    return max(fits, key=lambda labels: silhouette_score(vectors, labels))


def ours(views, blend):
    """As in the product, the senses are counted in the blend, whatever vectors are clustered."""
    rng = np.random.default_rng(0)
    return cluster(views, list, Settings(), rng, blend=None if views is blend else blend).labels


def timed(function, argument, rounds):
    times = []
    for _ in range(rounds):
        start = time.process_time()
        labels = function(argument)
        times.append(time.process_time() - start)
    return min(times), labels


def compare(source, size):
    contexts, senses = enlarged(source, size)
    corpus = Corpus.of(contexts)
    views = represent(contexts, corpus, corpus, Settings(), np.random.default_rng(0)).views
    lsa = unit(TruncatedSVD(LSA_DIMENSIONS, n_iter=2, random_state=0).fit_transform(views[1])).astype(np.float32)
    kinds = {f"LSA, {LSA_DIMENSIONS} dense": ([lsa], lsa)}
    if size <= QUICK:
        joined = sparse.hstack(list(map(sparse.csr_array, views)), "csr")
        joined.indices, joined.indptr = joined.indices.astype(np.int32), joined.indptr.astype(np.int32)
        topics = unit(views[0])
        kinds |= {f"topics, {topics.shape[1]} dense": ([topics], topics), "the default blend": (views, joined)}
    for kind, (own, same) in kinds.items():
        mine, labels = timed(partial(ours, blend=views), own, 5)
        theirs, others = timed(sweep, same, 3 if size <= QUICK else 1)
        aris = (f"{adjusted_rand_score(senses, found):.2f}" for found in (labels, others))
        yield f"{size:,}", kind, f"{mine:.3f}", f"{theirs:.3f}", f"{theirs / mine:.1f}", *aris


def whole_command(source, size, *options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "contexts.jsonl")
        contexts, _ = enlarged(source, size)
        path.write_text("".join(json.dumps(context._asdict()) + "\n" for context in contexts))
        cost = monoseme("discriminate", path, "--output", Path(folder, "out"), *options)
    return f"{size:,}", " ".join(options) or "default", *cost.cells()


def main():
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1_000, 20_000], help="for the comparison")
    parser.add_argument("--whole", type=int, nargs="*", default=[1_000, 100_000], help="for the whole command")
    args = parser.parse_args()
    source = next(one for one in gold_sets(args.data) if one.name == SOURCE)
    presets = [(), ("--preset", "senseclusters")]
    whole = [whole_command(source, size, *options) for size in args.whole for options in presets]
    with threadpool_limits(1):
        rows = [row for size in args.sizes for row in compare(source, size)]
    print_table(["Contexts", "Vectors", "monoseme, s", "Sweep, s", "Times faster", "Our ARI", "Sweep's ARI"], rows)
    print_table(["Contexts", "Options", *COST], whole)


if __name__ == "__main__":
    main()
