"""What each kind of evidence adds, on keywords that training did not see.

The trees are fitted again to the model-labelled keywords alone, on one build, and scored on gold/keywords.tsv. The
scaling and the weights of the auxiliary scores are the shipped model's.
"""

import csv
import itertools
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from harness import arguments, monoseme, print_table
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from monoseme import Tagger
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.audit_shares import read_shares, with_shares
from monoseme.lexicon.classifiers.catalogue import load_trained
from monoseme.lexicon.classifiers.evidence import KINDS
from monoseme.lexicon.classifiers.labels import read_labels
from monoseme.lexicon.classifiers.learned import Learned
from monoseme.lexicon.classifiers.scaling import Scaling
from monoseme.lexicon.training import boosting
from monoseme.lexicon.training.examples import Examples, examples_of
from monoseme.lexicon.training.sklearn_trees import as_trees
from monoseme.tagging.evaluation import confusion, evaluate, read_gold
from monoseme.text.tokenizer import keyword_keys, listed

LABELS = str(Path(__file__).parents[1] / "lexicon/model-labelled-keywords.tsv")
RATES = ["Precision", "Recall", "F", "AUC"]
BANDS = [0, 0.2, 0.4, 0.6, 0.8, 0.95, 1.001]


def refit(build, labels, kinds=KINDS):
    model = load_trained("learned").model
    kept = [place for place, name in enumerate(model.inputs) if name.partition(".")[0] in kinds]
    known = Examples.joined([*examples_of(build.look_up(labels["keyword"]), build.totals, 0, Learned, labels)])
    known = known._replace(inputs=model.scaling.apply(known.inputs)[:, kept])
    trees = as_trees(boosting.boost(known, boosting.MOST_ROUNDS))._asdict()
    inputs, scaling = [model.inputs[place] for place in kept], Scaling(*(values[kept] for values in model.scaling))
    return Learned(replace(model, inputs=inputs, scaling=scaling, parameters={**model.parameters, "trees": trees}))


def scores_of(judge, build, gold, shares=None):
    """A keyword that the build lacks scores 0."""
    rows = with_shares(build.look_up(gold["keyword"]), shares)
    places = KeyTable(keyword_keys(rows["keyword"])).find(keyword_keys(gold["keyword"]))
    return np.where(places == ABSENT, 0, judge.judge(rows, build.totals).scores[places])


def rates(scores, truth):
    *shares, _ = precision_recall_fscore_support(truth, scores >= Learned.THRESHOLD, average="binary")
    return [f"{value:.3f}" for value in (*shares, roc_auc_score(truth, scores))]


def simulate_log(gold, path):
    """A keyword has about 2,000 searches. The share that are whole queries leans with its label, and overlaps."""
    rng, rows = np.random.default_rng(0), [("query", "count")]
    for keyword, unambiguous in zip(*gold.to_pydict().values(), strict=True):
        searches = int(rng.lognormal(6.5, 1.5))
        whole = rng.binomial(searches, rng.beta(4, 4) if unambiguous else rng.beta(2, 6))
        rows += [(keyword, whole), (f"{keyword} zzq", searches - whole)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def without_labels_from(posts, build, labels, out):
    """Per-post rates when no keyword that occurs in the posts has a label."""
    words = [post.text.split() for post in posts]
    runs = [" ".join(some[at : at + n]) for some in words for n in range(1, 7) for at in range(len(some))]
    tagged = Tagger.from_keywords(labels["keyword"]).tag_batch(runs).flatten().field("keyword")
    unseen = labels.filter(pa.array(~listed(labels["keyword"], tagged)))
    refit(build, unseen).model.save(str(out / "model.json"))
    monoseme("classify", build.folder, "--classifier", out / "model.json", "--output", out / "lexicon.parquet")
    found = confusion(evaluate(Tagger.load(out / "lexicon.parquet"), posts)).rates()
    figures = ", ".join(f"{name} {found[name].value:.3f}" for name in ("precision", "recall"))
    print(f"Per post, without the {len(labels) - len(unseen):,} labels of keywords in the posts: {figures}.\n")


def main():
    data = arguments(__doc__).parse_args().data
    gold_path = str(data / "gold/keywords.tsv")
    labels, gold = read_labels(LABELS), read_labels(gold_path)
    truth = gold["unambiguous"].to_numpy()
    with tempfile.TemporaryDirectory() as scratch:
        out, crawl, posts = Path(scratch), ["--crawl", data / "crawl"], ["--posts", data / "posts"]
        monoseme("build", *crawl, *posts, "--output", out / "none")
        for name, log in (("real", data / "queries"), ("simulated", simulate_log(gold, out / "log.csv"))):
            monoseme("build", "--counts", out / "none", *posts, "--queries", log, "--output", out / name)
        monoseme("audit", *crawl, "--keywords", gold_path, "--output", out / "audit")
        none, real, simulated = (Build.open(str(out / name)) for name in ("none", "real", "simulated"))

        judge = refit(none, labels)
        scores = {
            "no queries": scores_of(judge, none, gold),
            "the real queries": (usual := scores_of(judge, real, gold)),
            "the real queries and the audit": scores_of(judge, real, gold, read_shares(str(out / "audit"))),
            "a simulated large log": scores_of(judge, simulated, gold),
        }
        print_table([f"{len(gold):,} keywords, with", *RATES], [(k, *rates(v, truth)) for k, v in scores.items()])
        bands = [(low, high, (low <= usual) & (usual < high)) for low, high in itertools.pairwise(BANDS)]
        rows = [
            (f"{a}–{b:.2g}", f"{r.sum():,}", f"{usual[r].mean():.2f}", f"{truth[r].mean():.2f}") for a, b, r in bands
        ]
        print_table(["Score", "Keywords", "Mean score", "Share unambiguous"], rows)
        without_labels_from(read_gold(f"{data}/gold/posts.jsonl"), real, pa.concat_tables([labels, gold]), out)

        kinds, rows = list(KINDS), []
        for count, kind in enumerate(kinds, 1):
            so_far, others = (refit(none, labels, some) for some in (kinds[:count], set(kinds) - {kind}))
            rows.append(
                (kind, *rates(scores_of(so_far, none, gold), truth), rates(scores_of(others, none, gold), truth)[-1])
            )
        print_table(["Adding", *RATES, "AUC of all but this"], rows)


if __name__ == "__main__":
    main()
