"""What every classifier offers."""

from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from monoseme.lexicon.counting.features import Totals


class Verdicts(NamedTuple):
    scores: np.ndarray
    unambiguous: np.ndarray


class Classifier(Protocol):
    def judge(self, features: pa.Table, totals: Totals) -> Verdicts: ...

    def reasons(self, features: pa.Table, totals: Totals) -> list[str]:
        """For each row, what decided its verdict, in plain words."""
