"""Why a build's lexicon tags a keyword, or does not. `explain` and the report both say what is found here."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.counting.features import Totals
from monoseme.text.keywords import spelling_keys

RECLASSIFIED = "the lexicon was made by another model, or with other settings, than the one at hand"


class Explanations(NamedTuple):
    scores: np.ndarray
    unambiguous: np.ndarray
    reasons: list[str]


class StoredVerdicts:
    """What a lexicon says, which is what a tagger will do. Its table may have rejected rows too."""

    def __init__(self, lexicon: pa.Table) -> None:
        self._keys = KeyTable()
        rows = self._keys.add(spelling_keys(lexicon["keyword"]))
        # One more row, which `ABSENT` selects, stands for a keyword that the lexicon lacks.
        self._scores, self._accepted = np.zeros(len(self._keys) + 1), np.zeros(len(self._keys) + 1, np.bool_)
        np.maximum.at(self._scores, rows, to_numpy(lexicon["score"]))
        self._accepted[rows[to_numpy(lexicon["unambiguous"])]] = True

    def accepts(self, keywords: pa.ChunkedArray) -> np.ndarray:
        return self._accepted[self._keys.find(spelling_keys(keywords))]

    def explain(self, features: pa.Table, policy: Policy, totals: Totals) -> Explanations:
        """The stored verdicts, with the policy's reasons where it still comes to the same."""
        rows, now = self._keys.find(spelling_keys(features["keyword"])), explain(features, policy, totals)
        accepted = self._accepted[rows]
        reasons = np.where(accepted == now.unambiguous, np.array(now.reasons, object), RECLASSIFIED)
        unlisted = np.where(now.unambiguous, 0, now.scores)
        return Explanations(np.where(rows == ABSENT, unlisted, self._scores[rows]), accepted, reasons.tolist())


def explain(features: pa.Table, policy: Policy, totals: Totals) -> Explanations:
    """What a policy makes of some keywords."""
    return Explanations(*policy.verdicts(features, totals), policy.reasons(features, totals))
