"""Fits the weights in monoseme.senses.evidence, and scores them on sets that each fit did not see.

The model is a conditional logit over k = 1 to 10. Its target favours the true k, and each k by its F and ARI.
"""

import numpy as np
from harness import arguments, print_table
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from senses_sets import FITTING, crawl_sets, gold_sets, remixed_mail, summary

from monoseme.senses.corpus import Corpus
from monoseme.senses.ensemble import MAX_SENSES, Candidates
from monoseme.senses.evidence import Evidence
from monoseme.senses.representations import represent
from monoseme.senses.settings import Settings

SHARPNESS = 4
GOLD_WEIGHT = 2
SINGLE_WEIGHT = 1.4  # Splitting a word that has one sense is the worse mistake.
RIDGE = 0.1
FOLDS = 10


def measure(one):
    """The evidence for each k and the scores that it would reach. A set too small for a k has NaN there."""
    rng, corpus = np.random.default_rng(0), Corpus.of(one.contexts)
    rows, views, *_ = represent(one.contexts, corpus, corpus, Settings(), rng)
    candidates, labels = Candidates(views, MAX_SENSES, rng), np.full(corpus.size, -1)
    table = np.full((MAX_SENSES, len(Evidence._fields) + 3), np.nan)
    for k, evidence in enumerate(candidates.evidence(), 1):
        labels[rows] = candidates.labels(k)
        table[k - 1] = *evidence, *one.score(labels)
    return table


def votes(evidence, weights):
    return np.nan_to_num(evidence @ weights, nan=-1e3)


def fit(evidence, scores, importance):
    scale = np.nanstd(evidence - np.nanmean(evidence, axis=1, keepdims=True), axis=(0, 1))
    scaled, target = evidence / scale, softmax(votes(scores, np.full(3, SHARPNESS)), axis=1)

    def loss(weights):
        chances = log_softmax(votes(scaled, weights), axis=1)
        slope = np.einsum("s,sk,ske->e", importance, np.exp(chances) - target, np.nan_to_num(scaled))
        return RIDGE * weights @ weights / 2 - importance @ (target * chances).sum(axis=1), slope + RIDGE * weights

    return minimize(loss, np.zeros(len(scale)), jac=True).x / scale


def main():
    data = arguments(__doc__).parse_args().data
    gold = gold_sets(data)
    sets = [*gold, *crawl_sets(data, FITTING), *remixed_mail(gold)]
    evidence, scores = np.split(np.array([measure(one) for one in sets]), [-3], axis=2)
    numbers = np.arange(len(sets))
    is_gold = numbers < len(gold)
    importance = np.where(is_gold, GOLD_WEIGHT, 1) * [SINGLE_WEIGHT if len(set(one.senses)) == 1 else 1 for one in sets]
    sources = np.array([one.genre.replace("-", " ").split()[0] for one in sets])

    rows = []
    splits = {"every set": None, f"the other {FOLDS - 1} tenths": numbers % FOLDS, "the other genres": sources}
    for name, folds in splits.items():
        chosen = np.empty(len(sets), int)
        for unseen in [numbers >= 0] if folds is None else [folds == fold for fold in np.unique(folds)]:
            seen = unseen if folds is None else ~unseen
            weights = fit(evidence[seen], scores[seen], importance[seen])
            chosen[unseen] = votes(evidence[unseen], weights).argmax(axis=1)
        reached = scores[numbers, chosen]
        rows += [(name, "gold", *summary(reached[is_gold])), (name, "made", *summary(reached[~is_gold]))]
    print_table(["Fitted to", "Scored on", "Sets", "F", "ARI", "Right k"], rows)
    print(Evidence(*fit(evidence, scores, importance).round(2).tolist()))


if __name__ == "__main__":
    main()
