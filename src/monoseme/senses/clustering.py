"""From vectors to clusters: runs a clustering method and a stopping rule together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse
from tqdm import tqdm

from monoseme.senses.agglomerative import agglomerate
from monoseme.senses.criteria import Matrix, measure, unit_rows
from monoseme.senses.ensemble import Candidates, find_senses
from monoseme.senses.partitional import bisections, direct
from monoseme.senses.settings import Settings
from monoseme.senses.stopping import PK_RULES, Verdict, flat_steps, gap, until_flat

Views = Sequence[Matrix]


class Clustering(NamedTuple):
    """The labels, the criterion for 1, 2, ... clusters as far as it was needed, and the rules' verdicts by name."""

    labels: np.ndarray
    curve: np.ndarray
    verdicts: dict[str, Verdict]


def cluster(
    views: Views,
    reference: Callable[[], Views],
    settings: Settings,
    rng: np.random.Generator,
    curves: bool = False,
    blend: Views | None = None,
) -> Clustering:
    """Cluster rows that are not zero. `reference` makes views without structure, for the Gap statistic.

    The criterion curve and the PK verdicts come with any rule that reads the curve, and otherwise only with `curves`.
    If a `blend` of the same contexts is given, the ensemble counts the senses in that.
    """
    k, verdicts, curve = settings.n_clusters, {}, np.empty(0)
    labels = None
    if k is None and settings.stopping == "ensemble":
        senses = find_senses(blend or views, min(settings.max_clusters, views[0].shape[0]), rng)
        k, verdicts["ensemble"] = senses.k, Verdict(senses.k, senses.scores)
        labels = senses.labels if settings.clustering == "spectral" and not blend else None
    if labels is None and k is not None:
        labels = next(_partitions(views, [k], settings, rng))
    if labels is None or curves:
        falling = settings.criterion == "e1"
        partitions, curve = _climb(views, settings.max_clusters, settings, rng, to_flat=True)
        verdicts |= {name: rule(until_flat(curve, falling), falling) for name, rule in PK_RULES.items()}
        if settings.stopping == "gap":
            references = [_climb(reference(), len(curve), settings, rng)[1] for _ in range(settings.references)]
            length = min(map(len, references))
            verdicts["gap"] = gap(curve[:length], np.array([other[:length] for other in references]), falling)
        if labels is None:
            labels = partitions[verdicts[settings.stopping].k - 1]
    return Clustering(labels, curve, verdicts)


def _climb(
    views: Views, most: int, settings: Settings, rng: np.random.Generator, to_flat: bool = False
) -> tuple[list[np.ndarray], np.ndarray]:
    """The partitions into 1 to `most` clusters and their criterion, or only until that stops improving."""
    rows, counts = _joined(views), range(1, min(most, views[0].shape[0]) + 1)
    partitions, curve = [], []
    steps = _partitions(views, counts, settings, rng)
    for labels in tqdm(steps, "Clustering", len(counts), leave=False, delay=2, disable=None):
        partitions.append(labels)
        curve.append(measure(rows, labels, settings.criterion))
        if to_flat and len(flat_steps(curve[-2:], settings.criterion == "e1")):
            break
    return partitions, np.array(curve)


def _partitions(
    views: Views, counts: Sequence[int], settings: Settings, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The partitions into each of these consecutive numbers of clusters, from one run if the method is not direct."""
    if settings.clustering == "spectral":
        return map(Candidates(views, counts[-1], rng).labels, counts)
    rows = _joined(views)
    if settings.clustering == "direct":
        return (direct(rows, k, settings.criterion, rng) for k in counts)
    nested: Iterable[np.ndarray]
    if settings.clustering == "bisections":
        nested = bisections(rows, settings.criterion, rng)
    else:
        nested = agglomerate(rows, counts[-1], settings.criterion)
    return islice(nested, counts[0] - 1, counts[-1])


def _joined(views: Views) -> sparse.csr_array:
    return unit_rows(views[0] if len(views) == 1 else sparse.hstack(list(map(sparse.csr_array, views)), "csr"))
