"""The default classifier: boosted trees on the crawl's evidence, calibrated together with the auxiliary scores."""

import numpy as np
import pyarrow as pa

from monoseme.lexicon.classifiers.auxiliary import auxiliary_scores
from monoseme.lexicon.classifiers.evidence import evidence
from monoseme.lexicon.classifiers.model import Model
from monoseme.lexicon.classifiers.trained import Trained
from monoseme.lexicon.classifiers.trees import Trees
from monoseme.lexicon.counting.features import Totals

LEAST_MOVE, KINDS_NAMED = 0.25, 3  # A reason names so many kinds of evidence a side, if they move the log odds so far.


class Learned(Trained):
    THRESHOLD = 0.6  # A wrong tag costs more than a missed one.

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.trees = Trees.checked(model.parameters["trees"], len(model.inputs))
        self.weights = {name: float(model.parameters["weights"][name]) for name in ("trees", "searches", "senses")}
        self.intercept = float(model.parameters["intercept"])

    @staticmethod
    def inputs(names: pa.Table, totals: Totals) -> dict[str, np.ndarray]:
        kinds = evidence(names, totals).items()
        return {f"{kind}.{name}": column for kind, columns in kinds for name, column in columns.items()}

    def log_odds(self, names: pa.Table, totals: Totals) -> np.ndarray:
        terms = {
            "trees": self.trees.log_odds(self.model.scaled(self.inputs(names, totals))),
            **auxiliary_scores(names, totals),
        }
        return np.sum([self.weights[name] * term for name, term in terms.items()], axis=0) + self.intercept

    def moves(self, names: pa.Table, totals: Totals) -> dict[str, np.ndarray]:
        """How far each kind of evidence moves each keyword's log odds from those of the average labelled keyword."""
        moves = {name: self.weights[name] * score for name, score in auxiliary_scores(names, totals).items()}
        by_input = self.weights["trees"] * self.trees.contributions(self.model.scaled(self.inputs(names, totals)))
        for name, column in zip(self.model.inputs, by_input.T, strict=True):
            kind = name.partition(".")[0]
            moves[kind] = moves.get(kind, 0) + column
        absent = {kind for kind, size in (("posts", totals.posts), ("known things", totals.things)) if not size}
        return {kind: move for kind, move in moves.items() if kind not in absent}  # A source it lacks is no reason.

    def grounds(self, names: pa.Table, totals: Totals) -> list[str]:
        moves = self.moves(names, totals)
        return [_strongest(dict(zip(moves, row, strict=True))) for row in np.transpose(list(moves.values())).tolist()]


def _strongest(moves: dict[str, float]) -> str:
    sides = []
    for side, sign in (("for", 1), ("against", -1)):
        kinds = sorted((-sign * move, kind) for kind, move in moves.items() if sign * move >= LEAST_MOVE)
        if kinds:
            sides.append(f"{side}: {', '.join(kind for _, kind in kinds[:KINDS_NAMED])}")
    return "; ".join(sides) or "no strong evidence either way"
