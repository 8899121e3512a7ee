"""Per-post precision and recall: the classifiers beside two peers, and the shipped model on other crawls."""

import tempfile
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import transformers
import yake
from harness import arguments, monoseme, page_lines, print_table, tweets, write_lines

from monoseme import Tagger
from monoseme.tagging.evaluation import confusion, evaluate, judge, read_gold

RATES = ["Precision", "Recall", "F"]


def cells(outcomes):
    precision, recall, f = (confusion(outcomes).rates()[name.lower()] for name in RATES)
    return *(f"{rate.value:.3f} ({rate.low:.2f}–{rate.high:.2f})" for rate in (precision, recall)), f"{f.value:.3f}"


def point(outcomes):
    rates = confusion(outcomes).rates()
    return rates["recall"].value, rates["precision"].value


def entities():
    model = transformers.pipeline("token-classification", "dslim/bert-base-NER", aggregation_strategy="first")
    return lambda text: [text[found["start"] : found["end"]] for found in model(text)]


def keyphrases():
    extractor = yake.KeywordExtractor(n=3, top=1)
    return lambda text: [phrase for phrase, _ in extractor.extract_keywords(text)]


def compare(posts, texts, lexicons):
    results = {}
    for name, path in lexicons.items():
        tagger = Tagger.load(path)
        outcomes, start = evaluate(tagger, posts), time.process_time()
        tagger.tag_batch(texts)
        results[name] = outcomes, len(texts) / (time.process_time() - start)
    for name, extract in (("dslim/bert-base-NER", entities()), ("YAKE, best phrase", keyphrases())):
        start = time.process_time()
        outcomes = [judge(post, extract(post.text)) for post in posts]
        results[name] = outcomes, len(posts) / (time.process_time() - start)
    rows = [(name, *cells(outcomes), f"{speed:,.0f}") for name, (outcomes, speed) in results.items()]
    print_table(["Tagger", *RATES, "Posts per CPU second"], rows)
    return {name: point(outcomes) for name, (outcomes, _) in results.items()}


def plot(points, curve, path):
    figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
    axes.plot(*np.transpose(curve), color="tab:blue", label="learned, as --min-score rises")
    for name, place in points.items():
        axes.plot(*place, "o", color="tab:blue" if name == "learned" else "dimgray")
        axes.annotate(name, place, (6, -3), textcoords="offset points")
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Recall per post", ylabel="Precision per post")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", frameon=False)
    figure.savefig(path, dpi=120)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--plot", default="docs/images/precision.png", metavar="FILE")
    args = parser.parse_args()
    data, posts = args.data, read_gold(f"{args.data}/gold/posts.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        out, queries = Path(scratch), ["--queries", data / "queries"]

        def build(name, *flags):
            monoseme("build", *flags, "--output", out / name)
            return name, *cells(evaluate(Tagger.load(out / name), posts))

        tenth = write_lines(out / "tenth.jsonl", page_lines(data, "*")[3::10])
        hundredth = write_lines(out / "hundredth.jsonl", page_lines(data, "*")[3::100])
        rows = [
            build("the crawl and queries", "--crawl", data / "crawl", *queries),
            build("the crawl alone", "--counts", full := out / "the crawl and queries"),
            build("the crawl and posts", "--counts", full, "--posts", data / "posts"),
            build("a tenth of the crawl, and queries", "--crawl", tenth, *queries),
            build("a hundredth, and queries", "--crawl", hundredth, *queries),
            build("the news shards, and queries", "--crawl", data / "crawl/news-*", *queries),
            build("the news shards alone", "--counts", out / "the news shards, and queries"),
        ]
        print_table(["Built from", *RATES], rows)

        for name in ("rules", "svm"):
            monoseme("classify", full, "--classifier", name, "--output", out / f"{name}.parquet")
        lexicons = {"rules": out / "rules.parquet", "svm": out / "svm.parquet", "learned": None}
        points = compare(posts, tweets(data), lexicons)
    stricter = {
        score: evaluate(Tagger.load(min_score=score), posts) for score in (0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
    }
    print_table(["`--min-score`", *RATES], [(score, *cells(outcomes)) for score, outcomes in stricter.items()])
    plot(points, list(map(point, stricter.values())), args.plot)


if __name__ == "__main__":
    main()
