"""The metrics that the page draws, and their axes."""

import math
from typing import NamedTuple

import numpy as np

from monoseme.lexicon.counting.features import Totals

BINS = 25
UNCRAWLED, UNSEARCHED = "they come from posts or tables, and are on no page", "nobody searched for them"


class Metric(NamedTuple):
    column: str
    title: str
    meaning: str
    lacking: str  # Why a keyword may have no value.
    low: float = 0
    high: float = 1
    logarithmic: bool = False  # `low` and `high` are then powers of ten.

    def histogram(self, values: np.ndarray) -> np.ndarray:
        """Counts in `BINS` equal bins. Values off the axis go to its ends, and those with no evidence nowhere."""
        values = values[~np.isnan(values)]
        if self.logarithmic:
            values = np.log10(np.maximum(values, 10.0**self.low))
        places = np.floor((values - self.low) / (self.high - self.low) * BINS + 1e-9)  # 0.28 must not fall short.
        return np.bincount(places.clip(0, BINS - 1).astype(np.int64), minlength=BINS)

    def edges(self, parts: int) -> list[str]:
        """The values that cut the axis into equal parts."""
        values = np.linspace(self.low, self.high, parts + 1)
        if not self.logarithmic:
            return [f"{value:.3g}" for value in values]
        return ["0", *(f"{10**value:.3g}" for value in values[1:-1]), f"{10**self.high:g}+"]


def metrics(totals: Totals) -> list[Metric]:
    """The paper's five, and the classifier's score."""
    return [
        Metric("idf", "IDF", "Rarity among documents", UNCRAWLED, high=_log_limit(totals.documents)),
        Metric("cfr", "CFR", "Share of occurrences with capitals", UNCRAWLED),
        Metric("sidf", "SIDF", "Rarity among search sessions", UNSEARCHED, high=_log_limit(totals.sessions)),
        Metric("ser", "SER", "Share of sessions with it as the whole query", UNSEARCHED),
        Metric(
            "sb",
            "SB",
            "Search bias: use in queries against pages",
            "no page writes them with capitals",
            -3,
            2,
            logarithmic=True,
        ),
        Metric("score", "Score", "The classifier's confidence", ""),
    ]


def _log_limit(size: int) -> int:
    return 5 * math.ceil(math.log(max(size, 2)) / 5)
