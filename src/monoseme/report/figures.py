"""A survey's numbers as the shapes that the template draws. Lengths are percentages."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from monoseme.lexicon.classifiers.rules import PASSED
from monoseme.lexicon.counting.features import Totals
from monoseme.report.metrics import BINS, Metric, metrics
from monoseme.report.survey import ENDS, Survey

TICKS = 5
NOUNS = ("documents", "queries", "posts", "things")


class Bar(NamedTuple):
    span: str
    keywords: int
    height: float


class Chart(NamedTuple):
    metric: Metric
    keywords: int  # Those with a value.
    left_out: dict[str, int]  # By group, those with none.
    ticks: list[str]
    bars: dict[str, list[Bar]]  # By group.
    extremes: dict[str, list[tuple[str, float]]]  # By end.


class Step(NamedTuple):
    reason: str
    removed: int
    left: int
    width: float


class Source(NamedTuple):
    noun: str
    read: int
    kept: int
    dropped: dict[str, int]


def charts(found: Survey, totals: Totals, groups: tuple[str, str]) -> list[Chart]:
    """Each metric over all keywords, and over two groups. Heights are roots, or one spike would flatten the rest."""
    return [
        Chart(
            metric,
            int(found.histograms[metric.column, "all"].sum()),
            {
                group: found.sizes[group] - int(found.histograms[metric.column, group].sum())
                for group in ("all", *groups)
            },
            metric.edges(TICKS),
            {group: _bars(metric, found.histograms[metric.column, group]) for group in ("all", *groups)},
            {
                end: [(row["keyword"], row[metric.column]) for row in found.extremes[metric.column, end].to_pylist()]
                for end in ENDS
            },
        )
        for metric in metrics(totals)
    ]


def funnel(found: Survey) -> list[Step]:
    """The first filter often takes nine keywords in ten, so widths are logarithmic."""
    left = total = found.funnel.total()
    steps = []
    for reason, removed in {"all keywords": 0, **found.funnel}.items():
        if reason != PASSED:
            left -= removed
            steps.append(Step(reason, removed, left, 100 * math.log1p(left) / math.log1p(total or 1)))
    return steps


def sources(counters: Mapping[str, int]) -> list[Source]:
    found = []
    for noun in NOUNS:
        if read := counters.get(f"{noun}.read"):
            prefix = f"{noun}.dropped."
            dropped = {name.removeprefix(prefix): count for name, count in counters.items() if name.startswith(prefix)}
            found.append(Source(noun, read, counters.get(f"{noun}.kept", 0), dropped))
    return found


def _bars(metric: Metric, counts: np.ndarray) -> list[Bar]:
    spans = [f"{low} to {high}" for low, high in pairwise(metric.edges(BINS))]
    return list(map(Bar, spans, counts.tolist(), (100 * np.sqrt(counts / max(counts.max(), 1))).tolist()))
