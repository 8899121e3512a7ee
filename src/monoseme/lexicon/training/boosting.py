"""Fitting the learned classifier."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression

from monoseme.lexicon.training.examples import Examples
from monoseme.lexicon.training.sklearn_trees import Booster, as_trees, new_booster
from monoseme.lexicon.training.validation import Fit, held_out

LEAST_ROUNDS, MOST_ROUNDS, KEYWORDS_PER_ROUND = 100, 500, 10
SHAPE = {"max_depth": 8, "max_leaf_nodes": 64, "max_features": 0.15, "learning_rate": 0.09}
USES_POWER = 0.3


def fit(examples: Examples) -> Fit:
    """Scores are calibrated, and auxiliary scores weighed, on decisions about keywords that the trees did not see."""
    rounds = int(np.clip(len(set(examples.keys)) // KEYWORDS_PER_ROUND, LEAST_ROUNDS, MOST_ROUNDS))
    with ThreadPoolExecutor(1) as beside:
        booster = beside.submit(boost, examples, rounds)
        decisions = held_out(examples, partial(boost, rounds=rounds))
    terms = {"trees": decisions, "searches": examples.searches, "senses": examples.senses}
    matrix = np.column_stack(list(terms.values()))
    decided = np.isfinite(decisions)
    blend = LogisticRegression().fit(matrix[decided], examples.labels[decided])
    weights, intercept = blend.coef_[0].clip(0), float(blend.intercept_[0])  # Evidence never counts the wrong way.
    parameters = {
        "trees": as_trees(booster.result())._asdict(),
        "weights": dict(zip(terms, weights.tolist(), strict=True)),
        "intercept": intercept,
    }
    return parameters, matrix @ weights + intercept


def boost(examples: Examples, rounds: int) -> Booster:
    """A keyword counts for more if posts often use it, since a wrong verdict on it is then made again and again."""
    weights = (1 + examples.uses) ** USES_POWER
    leaf = int(np.clip(len(weights) // 50, 2, 20))  # Few labels could not fill larger leaves.
    return new_booster(rounds, leaf, **SHAPE).fit(
        examples.inputs, examples.labels, sample_weight=weights / weights.mean()
    )
