"""What the classifiers that need a model have in common."""

from abc import ABC, abstractmethod

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import floats, to_arrow
from monoseme.lexicon.classifiers.candidates import objections, unopposed
from monoseme.lexicon.classifiers.model import Model
from monoseme.lexicon.classifiers.verdicts import Verdicts
from monoseme.lexicon.counting.features import Totals


class Trained(ABC):
    """The constructor raises `ValueError`, `KeyError` or `TypeError` if the model's parameters are not whole."""

    THRESHOLD = 0.5  # The least score of an unambiguous keyword.

    def __init__(self, model: Model) -> None:
        self.model = model

    @staticmethod
    @abstractmethod
    def inputs(names: pa.Table, totals: Totals) -> dict[str, np.ndarray]:
        """What the model sees of each keyword, before scaling."""

    @abstractmethod
    def log_odds(self, names: pa.Table, totals: Totals) -> np.ndarray: ...

    @abstractmethod
    def grounds(self, names: pa.Table, totals: Totals) -> list[str]: ...

    def objections(self, features: pa.Table) -> dict[str, np.ndarray]:
        """For each reason not to ask the model, the rows that it holds for."""
        if any(name.startswith("known things.") for name in self.model.inputs):
            return objections(features)
        return {
            "not in the crawl, which is all that this model knows": floats(features["docs"]) == 0,
            **objections(features),
        }

    def judge(self, features: pa.Table, totals: Totals) -> Verdicts:
        asked, scores = unopposed(self.objections(features)), np.zeros(len(features))
        if asked.any():
            scores[asked] = probability(self.log_odds(features.filter(to_arrow(asked)), totals))
        return Verdicts(scores, scores >= self.THRESHOLD)

    def reasons(self, features: pa.Table, totals: Totals) -> list[str]:
        refused, reasons = self.objections(features), np.empty(len(features), object)
        asked = unopposed(refused)
        if asked.any():
            reasons[asked] = self.grounds(features.filter(to_arrow(asked)), totals)
        for reason, rows in reversed(refused.items()):
            reasons[rows] = reason
        return reasons.tolist()


def probability(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2
