"""Taking boosted trees out of scikit-learn. This is the one module that touches its private parts.

`HistGradientBoostingClassifier` has no public way to read its trees. Before they are trusted, a tiny model is copied
and held to its own decisions. If that fails, the slower `GradientBoostingClassifier`, whose trees are public, is used.
"""

import logging
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier

from monoseme.lexicon.classifiers.trees import Trees

BINS = 63
Booster: TypeAlias = HistGradientBoostingClassifier | GradientBoostingClassifier


class Nodes(NamedTuple):
    """One tree. Children come after their parent, and a leaf's left child is not above 0."""

    inputs: np.ndarray
    cuts: np.ndarray
    lefts: np.ndarray
    rights: np.ndarray
    values: np.ndarray
    sizes: np.ndarray


def new_booster(rounds: int, leaf: int, **shape: float) -> Booster:
    """A booster whose trees `as_trees` can read."""
    if can_read_histogram_trees():
        penalty = {"l2_regularization": leaf / 2, "max_bins": BINS, "early_stopping": False}
        return HistGradientBoostingClassifier(
            max_iter=rounds, min_samples_leaf=leaf, random_state=0, **penalty, **shape
        )
    return GradientBoostingClassifier(n_estimators=rounds, min_samples_leaf=leaf, random_state=0, **shape)


def as_trees(booster: Booster) -> Trees:
    read = _private_nodes if isinstance(booster, HistGradientBoostingClassifier) else _public_nodes
    trees = _flattened(read(booster), booster.n_features_in_)
    origin = np.zeros((1, booster.n_features_in_), np.float32)
    first_tree = slice(0, trees.roots[1] if len(trees.roots) > 1 else None)
    trees.values[first_tree] += (booster.decision_function(origin) - trees.log_odds(origin)).round(5)  # The baseline.
    return trees


@cache
def can_read_histogram_trees() -> bool:
    rows = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)
    booster = HistGradientBoostingClassifier(max_iter=3).fit(rows, rows[:, 0] > rows[:, 1] ** 2)
    try:
        if np.allclose(as_trees(booster).log_odds(rows), booster.decision_function(rows), atol=1e-3):
            return True
    except (AttributeError, LookupError, TypeError, ValueError):
        pass
    logging.getLogger(__name__).warning("this scikit-learn hides its fast trees, so training uses its slower ones")
    return False


def _private_nodes(booster: HistGradientBoostingClassifier) -> Iterable[Nodes]:
    for (predictor,) in booster._predictors:
        fields = ("feature_idx", "num_threshold", "left", "right", "value", "count")
        yield Nodes(*(predictor.nodes[name] for name in fields))


def _public_nodes(booster: GradientBoostingClassifier) -> Iterable[Nodes]:
    for (estimator,) in booster.estimators_:
        tree = estimator.tree_
        values = booster.learning_rate * tree.value.ravel()
        yield Nodes(tree.feature, tree.threshold, tree.children_left, tree.children_right, values, tree.n_node_samples)


def _flattened(forest: Iterable[Nodes], width: int) -> Trees:
    roots, depths = [], []
    rows: list[tuple[float, ...]] = []
    for nodes in forest:
        root, means, order = len(rows), _mean_values(nodes), [(0, 0)]
        for place, (node, depth) in enumerate(order):  # Breadth first, which puts each right child after its sister.
            if nodes.lefts[node] <= 0:
                rows.append((0, 0, root + place, means[node]))
            else:
                rows.append((nodes.inputs[node], nodes.cuts[node], root + len(order), means[node]))
                order += [(nodes.lefts[node], depth + 1), (nodes.rights[node], depth + 1)]
        roots.append(root)
        depths.append(order[-1][1])
    inputs, cuts, lefts, values = np.array(rows, np.float64).T
    stored = Trees(np.array(roots), np.array(depths), inputs, _rounded_down(cuts), lefts, values.round(5))
    return Trees.checked(stored._asdict(), width)


def _mean_values(nodes: Nodes) -> np.ndarray:
    means, sizes = nodes.values.tolist(), nodes.sizes.tolist()
    for node in np.flatnonzero(nodes.lefts > 0)[::-1].tolist():
        left, right = nodes.lefts[node], nodes.rights[node]
        means[node] = (means[left] * sizes[left] + means[right] * sizes[right]) / (sizes[left] + sizes[right])
    return np.array(means)


def _rounded_down(cuts: np.ndarray) -> np.ndarray:
    """The 32-bit cuts that split 32-bit inputs as these do."""
    nearest = cuts.astype(np.float32)
    return np.where(nearest > cuts, np.nextafter(nearest, np.float32(-np.inf)), nearest)
