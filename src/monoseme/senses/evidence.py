"""What speaks for each number of senses, and how much each kind of evidence weighs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from monoseme.senses.criteria import TINY
from monoseme.senses.spectral import Spectrum

SLACK = 0.05  # Keeps the logarithm finite for a graph that falls apart.
LEAST_COHESION = 1e-3
USUAL_SIZE, LARGE_SIZE = 200, 1_000


class Evidence(NamedTuple):
    """The measures of a partition into k clusters. One sense is a model of its own, and has the first three."""

    single: float  # 1 for one sense, else 0.
    single_split: float  # For one sense, the second eigenvalue: how well the best split holds a random walk.
    next_leak: float  # The logarithm of how readily a walk would leave one further cluster.
    last_hold: float = 0  # The kth eigenvalue: how well the weakest cluster holds it.
    mean_cut: float = 0  # The share of its links that a cluster loses to others, on average.
    closest: float = 0  # The mean similarity between the two clusters that are most alike.
    overlap: float = 0  # The similarity between two clusters over that within them, on average.
    overlap_by_size: float = 0  # That times the log of n / USUAL_SIZE: it says more where the graph is small.
    smallest: float = 0  # The logarithm of the smallest cluster's size.
    log_k: float = 0


# Fitted by benchmarks/senses_weights.py.
WEIGHTS = Evidence(
    single=4.65,
    single_split=0.14,
    next_leak=1.22,
    last_hold=2.78,
    mean_cut=-15.72,
    closest=-19.13,
    overlap=1.53,
    overlap_by_size=1.6,
    smallest=0.6,
    log_k=3.04,
)


def gather(spectrum: Spectrum, similarities: np.ndarray, partitions: Sequence[np.ndarray]) -> np.ndarray:
    """A row of `Evidence` for each of the partitions into 1, 2, ... clusters."""
    members = np.vstack([labels == np.arange(k)[:, None] for k, labels in enumerate(partitions, 1)]).astype(np.float32)
    links, sums = (members @ matrix @ members.T for matrix in (spectrum.graph, similarities))
    sizes = members.sum(axis=1)
    means = (sums - np.diag(members @ similarities.diagonal())) / np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
    values = np.append(spectrum.values.clip(0, 1), 0)
    leaks = np.log(1 + SLACK - values)

    rows = [Evidence(1, values[1], leaks[1])]
    for k in range(2, len(partitions) + 1):
        own = slice(k * (k - 1) // 2, k * (k + 1) // 2)
        cohesion = np.sqrt(np.maximum(means.diagonal()[own], LEAST_COHESION))
        pairs = ~np.eye(k, dtype=bool)
        between = means[own, own][pairs]
        overlap = (between / np.outer(cohesion, cohesion)[pairs]).clip(-1, 1).mean()
        rows.append(
            Evidence(
                single=0,
                single_split=0,
                next_leak=leaks[k],
                last_hold=values[k - 1],
                mean_cut=1 - (links.diagonal()[own] / np.maximum(links[own, 0], TINY)).mean(),
                closest=between.max(),
                overlap=overlap,
                overlap_by_size=overlap * np.log(min(len(similarities), LARGE_SIZE) / USUAL_SIZE),
                smallest=np.log(sizes[own].min()),
                log_k=np.log(k),
            )
        )
    return np.array(rows)
