"""Clustering from the bottom: merge the pair of clusters that leaves the criterion best, until one is left."""

from typing import Any

import numpy as np
from scipy import sparse

from monoseme.core.errors import InputError
from monoseme.core.jit import inline, kernel
from monoseme.senses.criteria import CRITERIA, dot_products, merit, summed_terms, terms

MAX_ROWS = 10_000  # Every pair's similarity is held in memory.


def agglomerate(rows: sparse.csr_array, most: int, criterion: str) -> list[np.ndarray]:
    """The partitions into 1 to `most` clusters."""
    n = rows.shape[0]
    if n > MAX_ROWS:
        raise InputError(f"agglomerative clustering takes up to {MAX_ROWS:,} contexts, not {n:,}: use bisections")
    labels = np.arange(n)
    partitions = [labels.copy()] if n <= most else []
    for done, (kept, gone) in enumerate(_merges(dot_products(rows), CRITERIA.index(criterion)), 1):
        labels[labels == gone] = kept
        if n - done <= most:
            partitions.append(np.unique(labels, return_inverse=True)[1])
    return partitions[::-1]


@kernel
def _merges(dots: np.ndarray, criterion: int) -> np.ndarray:
    """The pairs to merge, in order, given the rows' dot products, which are overwritten.

    A cluster keeps its best partner until either of them changes. That is exact for the sums I1, I2 and E1. For the
    ratios H1 and H2, it overlooks that merges elsewhere shift the balance between their two parts.
    """
    n = len(dots)
    sizes, squares, pulls = np.ones(n), np.diag(dots).astype(np.float64), dots.sum(axis=1).astype(np.float64)
    partners = np.full(n, -1)
    merges = np.empty((n - 1, 2), np.int64)
    for step in range(n - 1):
        state = (criterion, summed_terms(criterion, sizes, squares, pulls), dots, sizes, squares, pulls)
        alive: Any = np.flatnonzero(sizes)
        kept, best = -1, -np.inf
        for one in alive:
            if partners[one] < 0:
                partners[one] = _best_partner(state, one, alive)
            reached = _merged_merit(state, one, partners[one])
            if reached > best:
                kept, best = one, reached
        gone = partners[kept]
        merges[step] = kept, gone

        squares[kept] += squares[gone] + 2 * dots[kept, gone]
        pulls[kept] += pulls[gone]
        sizes[kept] += sizes[gone]
        sizes[gone] = 0
        for one in alive:
            dots[kept, one] = dots[one, kept] = dots[kept, one] + dots[gone, one]
            if partners[one] in (kept, gone):
                partners[one] = -1
    return merges


@kernel
def _best_partner(state: tuple, one: int, alive: np.ndarray) -> int:
    """Among equals the next in line wins, so that identical rows do not all wait on the same partner."""
    partner, best = -1, -np.inf
    place = np.searchsorted(alive, one)
    for step in range(1, len(alive)):
        other = alive[place + step - len(alive)]
        reached = _merged_merit(state, one, other)
        if reached > best:
            partner, best = other, reached
    return partner


@inline
def _merged_merit(state: tuple, one: int, other: int) -> float:
    criterion, (internal, external), dots, sizes, squares, pulls = state
    first = terms(criterion, sizes[one], squares[one], pulls[one])
    second = terms(criterion, sizes[other], squares[other], pulls[other])
    square = squares[one] + squares[other] + 2 * dots[one, other]
    both = terms(criterion, sizes[one] + sizes[other], square, pulls[one] + pulls[other])
    return merit(criterion, internal + both[0] - first[0] - second[0], external + both[1] - first[1] - second[1])
