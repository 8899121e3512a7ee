"""Scaling a model's inputs in NumPy, with the constants that TensorFlow Transform found in training."""

from typing import NamedTuple

import numpy as np


class Scaling(NamedTuple):
    """One value for each input. `monoseme.transforms.scaling` does the same arithmetic in TensorFlow."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    variance: np.ndarray

    def apply(self, inputs: np.ndarray) -> np.ndarray:
        """Logarithms, clipped to their outer quantiles, as z-scores."""
        scaled = np.abs(inputs, order="C")
        np.copysign(np.log1p(scaled, out=scaled), inputs, out=scaled)
        np.clip(scaled, self.low, self.high, out=scaled)
        scaled -= self.mean
        scaled /= np.sqrt(np.where(self.variance > 0, self.variance, 1))
        return scaled
