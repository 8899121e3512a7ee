"""The paper's support vector machine, on the paper's five metrics."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import floats, to_numpy
from monoseme.lexicon.classifiers.model import Model
from monoseme.lexicon.classifiers.trained import Trained
from monoseme.lexicon.counting.features import Totals

METRICS = ("idf", "cfr", "sidf", "ser", "sb")
CHUNK = 1024


class Svm(Trained):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.weights = np.array(model.parameters["weights"], np.float64).ravel()
        self.vectors = np.array(model.parameters["vectors"], np.float64).reshape(len(self.weights), len(model.inputs))
        self.gamma, self.intercept = (float(model.parameters[name]) for name in ("gamma", "intercept"))

    @staticmethod
    def inputs(names: pa.Table, totals: Totals) -> dict[str, np.ndarray]:
        """A keyword that nobody searched for counts as half a session, in which it is not the whole query."""
        unseen = {"sidf": np.log(2 * totals.sessions + 1)}
        return {name: np.nan_to_num(floats(names[name]), nan=unseen.get(name, 0)) for name in METRICS}

    def objections(self, features: pa.Table) -> dict[str, np.ndarray]:
        """The five metrics cannot tell "I" or "I'm" from a name, so Algorithm 1's filter on length comes first."""
        short = pc.match_substring_regex(features["keyword"], r"^.?.('..?)?$")
        return {**super().objections(features), "too short": to_numpy(short)}

    def log_odds(self, names: pa.Table, totals: Totals) -> np.ndarray:
        """The distance from the boundary, which orders keywords but is not calibrated."""
        rows, places = np.unique(self.model.scaled(self.inputs(names, totals)), axis=0, return_inverse=True)
        return np.concatenate([self._decide(rows[at : at + CHUNK]) for at in range(0, len(rows), CHUNK)])[places]

    def grounds(self, names: pa.Table, totals: Totals) -> list[str]:
        sides = np.where(self.log_odds(names, totals) >= 0, "unambiguous", "ambiguous")
        return [f"its five metrics lie on the {side} side of the boundary" for side in sides]

    def _decide(self, rows: np.ndarray) -> np.ndarray:
        distances = (rows**2).sum(axis=1)[:, None] - 2 * rows @ self.vectors.T + (self.vectors**2).sum(axis=1)
        return np.exp(-self.gamma * distances) @ self.weights + self.intercept
