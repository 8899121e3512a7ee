"""Fitting the paper's SVM. The RBF kernel, the class weights and the search are this project's choices."""

from functools import partial
from itertools import product

import numpy as np
from sklearn.metrics import f1_score
from sklearn.svm import SVC

from monoseme.lexicon.training.examples import Examples
from monoseme.lexicon.training.validation import Fit, held_out

COSTS, GAMMAS = (1.0, 10.0), (0.3, 1.0)  # A wider kernel reaches past the labelled keywords, and accepts "the".
MOST_EXAMPLES = 5_000  # Fitting takes time in their square, and each may become a support vector.


def fit(examples: Examples) -> Fit:
    searched = {pair: held_out(examples, partial(_machine, *pair)) for pair in product(COSTS, GAMMAS)}
    decided = np.isfinite(searched[COSTS[0], GAMMAS[0]])
    best = max(searched, key=lambda pair: f1_score(examples.labels[decided], searched[pair][decided] >= 0))
    machine = _machine(*best, examples)
    parameters = {
        "vectors": machine.support_vectors_.astype(np.float32),
        "weights": machine.dual_coef_[0].astype(np.float32),
        "gamma": machine.gamma,
        "intercept": float(machine.intercept_[0]),
    }
    return parameters, searched[best]


def _machine(cost: float, gamma: float, examples: Examples) -> SVC:
    sample = examples.take(np.random.default_rng(0).permutation(len(examples.keys))[:MOST_EXAMPLES])
    return SVC(C=cost, gamma=gamma, class_weight="balanced").fit(sample.inputs, sample.labels)
