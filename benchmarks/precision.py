"""Per-post precision and recall of the shipped lexicon and, with --peers, of two other taggers."""

import hashlib
import time

import matplotlib.pyplot as plt
import numpy as np
from harness import arguments, print_table

from monoseme import Tagger
from monoseme.tagging.evaluation import confusion, evaluate, judge, read_gold

RATES = ["Precision", "Recall", "F"]
SCORES = (0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)


def cells(outcomes):
    precision, recall, f = (confusion(outcomes).rates()[name.lower()] for name in RATES)
    return *(f"{rate.value:.3f} ({rate.low:.2f}–{rate.high:.2f})" for rate in (precision, recall)), f"{f.value:.3f}"


def point(outcomes):
    rates = confusion(outcomes).rates()
    return rates["recall"].value, rates["precision"].value


def gold_sets(data):
    return {
        "Bluesky, 2026": read_gold(f"{data}/gold/posts-2026.jsonl"),
        "Tweets": read_gold(f"{data}/gold/posts.jsonl"),
    }


def unread(posts):
    """The half of the posts of 2026 whose errors were never looked at."""
    return [post for post in posts if hashlib.sha256(post.id.encode()).digest()[-1] % 2]


def peers():
    import transformers
    import yake

    model = transformers.pipeline("token-classification", "dslim/bert-base-NER", aggregation_strategy="first")
    extractor = yake.KeywordExtractor(n=3, top=1)
    return {
        "dslim/bert-base-NER": lambda text: [text[found["start"] : found["end"]] for found in model(text)],
        "YAKE, best phrase": lambda text: [phrase for phrase, _ in extractor.extract_keywords(text)],
    }


def compare(posts):
    rows = []
    for name, extract in peers().items():
        start = time.process_time()
        outcomes = [judge(post, extract(post.text)) for post in posts]
        rows.append((name, *cells(outcomes), f"{len(posts) / (time.process_time() - start):,.0f}"))
    print_table(["Tagger", *RATES, "Posts per CPU second"], rows)


def plot(curves, path):
    figure, axes = plt.subplots(figsize=(6, 3.5), layout="constrained")
    for name, outcomes in curves.items():
        axes.plot(*np.transpose([point(some) for some in outcomes]), "o-", markersize=4, label=name)
    axes.set(xlabel="Recall per post", ylabel="Precision per post", title="As --min-score rises from 0.6 to 0.99")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", frameon=False)
    figure.savefig(path, dpi=120)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--lexicon", nargs="+", default=["english"], metavar="PATH", help="the first is plotted")
    parser.add_argument("--peers", action="store_true", help="takes some minutes, and needs transformers and yake")
    parser.add_argument("--plot", metavar="FILE")
    args = parser.parse_args()
    gold = gold_sets(args.data)
    parts = {"Bluesky, 2026, the unread half": unread(gold["Bluesky, 2026"]), **gold}
    for path in args.lexicon:
        tagger = Tagger.load(path)
        rows = [(name, f"{len(posts):,}", *cells(evaluate(tagger, posts))) for name, posts in parts.items()]
        print_table([path, "Posts", *RATES], rows)

    taggers = [Tagger.load(args.lexicon[0], min_score=score) for score in SCORES]
    curves = {name: [evaluate(tagger, posts) for tagger in taggers] for name, posts in gold.items()}
    rows = [
        (score, *(f"{rate:.3f}" for curve in curves.values() for rate in point(curve[at])[::-1]))
        for at, score in enumerate(SCORES)
    ]
    print_table(["`--min-score`", *(f"{name}: {rate}" for name in gold for rate in RATES[:2])], rows)
    if args.plot:
        plot(curves, args.plot)
    if args.peers:
        compare(gold["Tweets"])


if __name__ == "__main__":
    main()
