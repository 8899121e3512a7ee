"""Fitting the learned classifier."""

from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from monoseme.lexicon.classifiers.trees import Trees
from monoseme.lexicon.training.examples import Examples
from monoseme.lexicon.training.validation import Fit, held_out

LEAST_ROUNDS, MOST_ROUNDS, KEYWORDS_PER_ROUND = 100, 700, 10
SHAPE = {"max_depth": 8, "max_leaf_nodes": 64, "max_bins": 63, "max_features": 0.15}
PACE = {"learning_rate": 0.07, "early_stopping": False}
USES_POWER = 0.3


def fit(examples: Examples) -> Fit:
    """Scores are calibrated, and auxiliary scores weighed, on decisions about keywords that the trees did not see."""
    rounds = int(np.clip(len(set(examples.keys)) // KEYWORDS_PER_ROUND, LEAST_ROUNDS, MOST_ROUNDS))
    decisions = held_out(examples, partial(boost, rounds=rounds))
    terms = {"trees": decisions, "searches": examples.searches, "senses": examples.senses}
    matrix = np.column_stack(list(terms.values()))
    blend = LogisticRegression().fit(matrix, examples.labels)
    weights, intercept = blend.coef_[0].clip(0), float(blend.intercept_[0])  # Evidence never counts the wrong way.
    parameters = {
        "trees": as_trees(boost(examples, rounds))._asdict(),
        "weights": dict(zip(terms, weights.tolist(), strict=True)),
        "intercept": intercept,
    }
    return parameters, matrix @ weights + intercept


def boost(examples: Examples, rounds: int) -> HistGradientBoostingClassifier:
    """A keyword counts for more if posts often use it, since a wrong verdict on it is then made again and again."""
    weights = (1 + examples.uses) ** USES_POWER
    leaf = int(np.clip(len(weights) // 50, 2, 20))  # Few labels could not fill larger leaves.
    booster = HistGradientBoostingClassifier(
        max_iter=rounds, min_samples_leaf=leaf, l2_regularization=leaf / 2, random_state=0, **SHAPE, **PACE
    )
    return booster.fit(examples.inputs, examples.labels, sample_weight=weights / weights.mean())


def as_trees(booster: HistGradientBoostingClassifier) -> Trees:
    """scikit-learn has no public way to read these trees, so a test holds the copy to its decisions."""
    roots, depths = [], []
    rows: list[tuple[float, ...]] = []
    for (predictor,) in booster._predictors:
        root, nodes, order = len(rows), predictor.nodes, [0]
        means = _mean_values(nodes) + (0 if root else booster._baseline_prediction.item())
        for place, number in enumerate(order):  # Breadth first, which puts each right child after its sister.
            node = nodes[number]
            if node["is_leaf"]:
                rows.append((0, 0, root + place, means[number]))
            else:
                rows.append((node["feature_idx"], node["num_threshold"], root + len(order), means[number]))
                order += [node["left"], node["right"]]
        roots.append(root)
        depths.append(nodes["depth"].max())
    inputs, cuts, lefts, values = np.array(rows, np.float64).T
    stored = Trees(np.array(roots), np.array(depths), inputs, _rounded_down(cuts), lefts, values.round(5))
    return Trees.checked(stored._asdict(), booster.n_features_in_)


def _mean_values(nodes: np.ndarray) -> np.ndarray:
    means = nodes["value"].copy()
    for number in np.flatnonzero(nodes["is_leaf"] == 0)[::-1]:  # Children come after their parent.
        children = [nodes["left"][number], nodes["right"][number]]
        means[number] = np.average(means[children], weights=nodes["count"][children])
    return means


def _rounded_down(cuts: np.ndarray) -> np.ndarray:
    """The 32-bit cuts that split 32-bit inputs as these do."""
    nearest = cuts.astype(np.float32)
    return np.where(nearest > cuts, np.nextafter(nearest, np.float32(-np.inf)), nearest)
