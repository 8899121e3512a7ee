"""Rates, each with its 95% Wilson interval."""

import math
from typing import NamedTuple

Z = 1.959963984540054


class Rate(NamedTuple):
    value: float
    low: float
    high: float


def wilson(successes: float, trials: float) -> Rate:
    """A share and its interval. With no trials it is 0, anywhere from 0 to 1.

    >>> round(wilson(16, 16).low, 3)
    0.806
    """
    if not trials:
        return Rate(0.0, 0.0, 1.0)
    centre = (successes + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(successes * (trials - successes) / trials + Z**2 / 4) / (trials + Z**2)
    return Rate(successes / trials, max(centre - margin, 0.0), min(centre + margin, 1.0))


class Confusion(NamedTuple):
    tp: int
    fp: int
    fn: int
    tn: int

    def rates(self) -> dict[str, Rate]:
        """F is not a share, but it rises with TP / (TP + FP + FN), so it takes its interval from that."""
        tp, fp, fn, tn = self
        return {
            "precision": wilson(tp, tp + fp),
            "recall": wilson(tp, tp + fn),
            "specificity": wilson(tn, tn + fp),
            "accuracy": wilson(tp + tn, sum(self)),
            "f": Rate(*(2 * share / (1 + share) for share in wilson(tp, tp + fp + fn))),
        }
