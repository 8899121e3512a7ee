"""How well the classifier does on keywords that training did not see, and how steady its verdicts are.

The trees are fitted again to one build, without the labels of gold/keywords.tsv or of any keyword in the gold posts.
The scaling and the weights of the auxiliary scores are the shipped model's.
"""

import itertools
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from harness import arguments, print_table
from precision import gold_sets, point
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from monoseme import Tagger
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.candidates import may_be_name
from monoseme.lexicon.classifiers.catalogue import load_trained
from monoseme.lexicon.classifiers.labels import read_labels
from monoseme.lexicon.classifiers.learned import Learned
from monoseme.lexicon.classifiers.policy import Policy, best_entries
from monoseme.lexicon.stored import Lexicon, write_lexicon
from monoseme.lexicon.training import boosting
from monoseme.lexicon.training.examples import Examples, examples_of, without
from monoseme.lexicon.training.sklearn_trees import as_trees
from monoseme.tagging.evaluation import evaluate
from monoseme.text.tokenizer import keyword_keys, listed, tokenize

LABELS = str(Path(__file__).parents[1] / "lexicon/model-labelled-keywords.tsv")
RATES = ["Precision", "Recall", "F", "AUC"]
BANDS = [0, 0.2, 0.4, 0.6, 0.8, 0.95, 1.001]
COMMONEST = 1_000


def occurring(posts, keywords):
    """Whether each keyword is somewhere in the posts, even inside another or as a hashtag."""
    runs = []
    for words in (tokenize([post.text]).words().to_pylist() for post in posts):
        runs += [" ".join(words[at : at + n]).replace(" 's", "'s") for n in range(1, 7) for at in range(len(words))]
    return listed(keywords, runs) | listed(pc.replace_substring_regex(keywords, "[ '&._]", ""), runs)


def refit(build, labels):
    model = load_trained("learned").model
    known = Examples.joined([*examples_of(build.look_up(labels["keyword"]), build.totals, 0, Learned, labels)])
    booster = boosting.boost(known._replace(inputs=model.scaling.apply(known.inputs)), boosting.MOST_ROUNDS)
    return replace(model, parameters={**model.parameters, "trees": as_trees(booster)._asdict()})


def scores_of(judge, rows, totals, keywords):
    """A keyword that the rows lack scores 0."""
    places = KeyTable(keyword_keys(rows["keyword"])).find(keyword_keys(keywords))
    return np.where(places == ABSENT, 0, judge.judge(rows, totals).scores[places])


def rates(scores, truth):
    *shares, _ = precision_recall_fscore_support(truth, scores >= Learned.THRESHOLD, average="binary")
    return [f"{value:.3f}" for value in (*shares, roc_auc_score(truth, scores))]


def by_keyword(judge, build, gold):
    rows, truth, scores = build.look_up(gold["keyword"]), gold["unambiguous"].to_numpy(), {}
    for name, absent in (("no posts or tables", ("posts", "things")), ("no tables", ("things",)), ("everything", ())):
        scores[name] = scores_of(judge, *without(rows, build.totals, absent), gold["keyword"])
    print_table([f"{len(gold):,} keywords, with", *RATES], [(name, *rates(s, truth)) for name, s in scores.items()])
    usual = scores["everything"]
    bands = [(low, high, (low <= usual) & (usual < high)) for low, high in itertools.pairwise(BANDS)]
    table = [(f"{a}–{b:.2g}", f"{r.sum():,}", f"{usual[r].mean():.2f}", f"{truth[r].mean():.2f}") for a, b, r in bands]
    print_table(["Score", "Keywords", "Mean score", "Share unambiguous"], table)


def by_post(model, build, gold):
    """Only the keywords in the posts need a verdict."""
    posts = [post for some in gold.values() for post in some]
    keywords = pa.concat_tables(build.features(["keyword"]))["keyword"]
    features = build.look_up(keywords.filter(occurring(posts, keywords)))
    with tempfile.TemporaryDirectory() as scratch:
        model.save(path := f"{scratch}/model.json")
        policy = Policy(path)
        write_lexicon(policy.lexicon(best_entries([policy.entries(features, build.totals)])), f"{path}.parquet", {})
        tagger = Tagger(Lexicon.load(f"{path}.parquet"))
    rows = [(name, *point(evaluate(tagger, some))[::-1]) for name, some in {**gold, "Both": posts}.items()]
    print_table(["Per post", *RATES[:2]], [(name, f"{a:.3f}", f"{b:.3f}") for name, a, b in rows])


def steadiness(smaller, build):
    """How many of the names that posts use most get another verdict from the shipped model in a smaller build."""
    names = pa.concat_tables(
        part.filter(may_be_name(part)).select(["keyword", "post_named"]) for part in build.features()
    )
    keywords = names.sort_by([("post_named", "descending"), ("keyword", "ascending")])["keyword"][:COMMONEST]
    judge = load_trained("learned")
    before, after = (
        scores_of(judge, b.look_up(keywords), b.totals, keywords) >= judge.THRESHOLD for b in (smaller, build)
    )
    changed = keywords.filter(before != after).to_pylist()
    print(f"{len(changed)} of {COMMONEST:,} change: {', '.join(changed)}\n")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--build", required=True, metavar="DIR", help="WORK/whole, from lexicon/rebuild.py --work WORK")
    parser.add_argument("--smaller", metavar="DIR", help="a build of the same sources, with less of the crawl")
    args = parser.parse_args()
    build, posts, gold = Build.open(args.build), gold_sets(args.data), read_labels(f"{args.data}/gold/keywords.tsv")
    if args.smaller:
        steadiness(Build.open(args.smaller), build)
    labels = read_labels(LABELS)
    seen = occurring([post for some in posts.values() for post in some], labels["keyword"])
    print(f"Leaving out gold/keywords.tsv, and the {seen.sum():,} other labels of keywords in the gold posts.\n")
    model = refit(build, labels.filter(~seen & ~listed(labels["keyword"], gold["keyword"])))
    by_post(model, build, posts)
    by_keyword(Learned(model), build, gold)


if __name__ == "__main__":
    main()
