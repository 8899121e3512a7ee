"""Clustering from the top: direct k-way, and repeated bisections."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from monoseme.core.jit import kernel
from monoseme.senses.criteria import CRITERIA, composites, merit, summaries, summed_terms, terms, total_merit, unit

TRIALS = 10
TRIAL_ROWS = 2_000
MAX_PASSES = 10
LEAST_GAIN = 1e-9


class _Split(NamedTuple):
    leavers: np.ndarray
    halves: np.ndarray


def direct(rows: sparse.csr_array, k: int, criterion: str, rng: np.random.Generator) -> np.ndarray:
    """The best of several refined random starts. Starts compete on a sample when the rows are many."""
    n = rows.shape[0]
    if k == 1:
        return np.zeros(n, np.int64)
    if n > max(TRIAL_ROWS, k):
        sample = rng.choice(n, max(TRIAL_ROWS, k), replace=False)
        sampled = direct(rows[sample], k, criterion, rng)
        starts = [np.argmax(rows @ unit(composites(rows[sample], sampled, k)).T, axis=1)]
        starts[0][sample] = sampled
    else:
        starts = [_around_seeds(rows, rng.choice(n, k, replace=False), rng) for _ in range(TRIALS)]
    merits = [refine(rows, labels, k, criterion, rng) for labels in starts]
    return starts[int(np.argmax(merits))]


def bisections(rows: sparse.csr_array, criterion: str, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The partitions into 1, 2, ... clusters, each made from the last by the split that helps the criterion most."""
    labels = np.zeros(rows.shape[0], np.int64)
    whole = composites(rows, labels, 1)[0]
    current = summaries(rows, labels)
    splits: dict[int, _Split] = {}

    def after(cluster: int) -> np.ndarray:
        halves = splits[cluster].halves
        return np.hstack([current[:, :cluster], halves[:, :1], current[:, cluster + 1 :], halves[:, 1:]])

    yield labels
    for k in range(1, len(labels)):
        for cluster in range(k):
            if cluster not in splits and len(members := np.flatnonzero(labels == cluster)) > 1:
                part = rows[members] if k > 1 else rows
                sides = direct(part, 2, criterion, rng)
                splits[cluster] = _Split(members[sides == 1], summaries(part, sides, whole))
        best = max(splits, key=lambda cluster: total_merit(CRITERIA.index(criterion), *after(cluster)))
        current, labels = after(best), labels.copy()
        labels[splits.pop(best).leavers] = k
        yield labels


def refine(rows: sparse.csr_array, labels: np.ndarray, k: int, criterion: str, rng: np.random.Generator) -> float:
    """Move rows between clusters, in place and one at a time, while that helps. Returns the merit reached."""
    order = rng.permutation(len(labels))
    return _refine(rows.indptr, rows.indices, rows.data, rows.shape[1], labels, k, CRITERIA.index(criterion), order)


def _around_seeds(rows: sparse.csr_array, seeds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each row to its nearest seed, or to any if it shares nothing with them."""
    similarities = rows @ rows[seeds].toarray().T
    labels = np.where(
        similarities.any(axis=1), similarities.argmax(axis=1), rng.integers(len(seeds), size=rows.shape[0])
    )
    labels[seeds] = np.arange(len(seeds))
    return labels


@kernel
def _refine(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    width: int,
    labels: np.ndarray,
    k: int,
    criterion: int,
    order: np.ndarray,
) -> float:
    sums = np.zeros((k, width))
    sizes = np.zeros(k)
    for row in order:
        sizes[labels[row]] += 1
        for at in range(indptr[row], indptr[row + 1]):
            sums[labels[row], indices[at]] += data[at]
    whole = sums.sum(axis=0)
    squares, pulls, dots = (sums * sums).sum(axis=1), (sums * whole).sum(axis=1), np.empty(k)

    for _ in range(MAX_PASSES):
        moves = 0
        for row in order:
            home = labels[row]
            if sizes[home] == 1:
                continue
            columns, values = indices[indptr[row] : indptr[row + 1]], data[indptr[row] : indptr[row + 1]]
            for cluster in range(k):
                dots[cluster] = _dot(columns, values, sums[cluster])
            pull = dots.sum()
            goal = _best_cluster(criterion, home, dots, pull, sizes, squares, pulls)
            if goal != home:
                for cluster, sign in ((home, -1), (goal, 1)):
                    sizes[cluster] += sign
                    squares[cluster] += 2 * sign * dots[cluster] + 1
                    pulls[cluster] += sign * pull
                    for at in range(len(columns)):
                        sums[cluster, columns[at]] += sign * values[at]
                labels[row] = goal
                moves += 1
        if moves == 0:
            break
    return total_merit(criterion, sizes, squares, pulls)


@kernel
def _dot(columns: np.ndarray, values: np.ndarray, dense: np.ndarray) -> float:
    total = 0.0
    for at in range(len(columns)):
        total += values[at] * dense[np.uint32(columns[at])]  # Unsigned, so that no code is spent on negative indices.
    return total


@kernel
def _best_cluster(
    criterion: int, home: int, dots: np.ndarray, pull: float, sizes: np.ndarray, squares: np.ndarray, pulls: np.ndarray
) -> int:
    """Where a unit row, now in `home` and with these dot products with the composites, does the criterion most good."""
    internal, external = summed_terms(criterion, sizes, squares, pulls)
    best, to_beat = home, merit(criterion, internal, external)
    to_beat += LEAST_GAIN * abs(to_beat)
    before = terms(criterion, sizes[home], squares[home], pulls[home])
    after = terms(criterion, sizes[home] - 1, squares[home] - 2 * dots[home] + 1, pulls[home] - pull)
    internal += after[0] - before[0]
    external += after[1] - before[1]
    for goal in range(len(sizes)):
        before = terms(criterion, sizes[goal], squares[goal], pulls[goal])
        after = terms(criterion, sizes[goal] + 1, squares[goal] + 2 * dots[goal] + 1, pulls[goal] + pull)
        reached = merit(criterion, internal + after[0] - before[0], external + after[1] - before[1])
        if goal != home and reached > to_beat:
            best, to_beat = goal, reached
    return best
