"""The default: spectral clustering, with the number of senses chosen by a weighted vote of several measures."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from monoseme.senses.criteria import Matrix, composites, dot_products, unit
from monoseme.senses.evidence import WEIGHTS, gather
from monoseme.senses.spectral import Spectrum

MAX_SENSES = 10
SAMPLE = 1_200  # Senses are found among this many contexts. The others join the nearest centre.
SAMPLE_PER_SENSE = 20
COPY = 0.65  # A context this similar to an earlier one is a copy of it, and no further evidence of a sense.
LEAST_ORIGINALS, LEAST_ORIGINAL_SHARE = 8, 0.3  # Where fewer would be left, likeness is the rule, and all stay.
FLOOR_ROWS, FLOOR_SHARE = 16, 0.02  # The least alike are this share of the pairs in so many rows.
SAME = 1e-3  # Similarities this close to 1 differ by rounding alone.


class Senses(NamedTuple):
    """Each context's cluster, and the vote for 1, 2, ... clusters."""

    labels: np.ndarray
    k: int
    scores: np.ndarray


class Candidates:
    """The spectral partitions of some contexts into 1 to `most` clusters.

    `views` are matrices with a row for each context, whose dot products add up to a similarity of at most 1.
    """

    def __init__(self, views: Sequence[Matrix], most: int, rng: np.random.Generator) -> None:
        n, size = views[0].shape[0], max(SAMPLE, SAMPLE_PER_SENSE * most)
        self._views = views
        self._rows = np.sort(rng.choice(n, size, replace=False)) if n > size else np.arange(n)
        similarities = _similarities([view[self._rows] for view in views] if n > size else views)
        originals = _originals(similarities)
        if max(LEAST_ORIGINALS, LEAST_ORIGINAL_SHARE * len(self._rows), most) <= len(originals) < len(self._rows):
            self._rows, similarities = self._rows[originals], similarities[originals].take(originals, axis=1)
        self._similarities = similarities
        self._spectrum = Spectrum.of(similarities, most, rng)
        self._partition = cache(self._spectrum.partition)
        self.most = min(most, len(self._rows))

    def labels(self, k: int) -> np.ndarray:
        """The cluster of every context, also of those outside the sample."""
        sampled = self._partition(k)
        labels = np.full(self._views[0].shape[0], -1)
        labels[self._rows] = sampled
        if k == 1 or len(sampled) == len(labels):
            return labels.clip(0)
        found = centres([view[self._rows] for view in self._views], sampled)
        return np.where(labels < 0, affinities(self._views, found).argmax(axis=1), labels)

    def evidence(self) -> np.ndarray:
        """A row of `Evidence` for each number of clusters that would leave two contexts to a cluster."""
        counts = range(1, min(self.most, max(len(self._rows) // 2, 1)) + 1)
        return gather(self._spectrum, self._similarities, [self._partition(k) for k in counts])


def find_senses(views: Sequence[Matrix], most: int = MAX_SENSES, seed: int | np.random.Generator = 0) -> Senses:
    """Cluster contexts into the number of senses, from 1 to `most`, that the evidence favours.

    `views` come from `blend`, to which the vote was fitted.
    """
    candidates = Candidates(views, most, np.random.default_rng(seed))
    scores = candidates.evidence() @ WEIGHTS
    k = int(scores.argmax()) + 1
    return Senses(candidates.labels(k), k, scores)


def centres(views: Sequence[Matrix], labels: np.ndarray) -> list[np.ndarray]:
    """The clusters' centres in each view, of length 1 over all the views."""
    sums = [composites(view, labels, labels.max() + 1) for view in views]
    return np.hsplit(unit(np.hstack(sums)), np.cumsum([view.shape[1] for view in views])[:-1])


def affinities(views: Sequence[Matrix], centres: Sequence[np.ndarray]) -> np.ndarray:
    """The similarity of each context to each centre."""
    return np.sum([view @ centre.T for view, centre in zip(views, centres, strict=True)], axis=0)


def _similarities(views: Sequence[Matrix]) -> np.ndarray:
    """Of every context with every other, on a scale where the least alike have none.

    Second-order vectors and many embeddings give even unrelated contexts a high cosine.
    """
    similarities = dot_products(views[0])
    for view in views[1:]:
        similarities += dot_products(view)
    floor = np.quantile(similarities[:: max(len(similarities) // FLOOR_ROWS, 1)], FLOOR_SHARE)
    if 0 < floor < 1 - SAME:
        similarities -= floor
        similarities /= 1 - floor
    return similarities


def _originals(similarities: np.ndarray) -> np.ndarray:
    close = similarities > COPY
    np.fill_diagonal(close, True)
    return np.flatnonzero(close.argmax(axis=1) == np.arange(len(close)))
