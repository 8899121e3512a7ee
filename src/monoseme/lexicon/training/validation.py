"""Cross-validation, in which a keyword is never on both sides."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import brier_score_loss, roc_auc_score

from monoseme.core.errors import InputError
from monoseme.core.rates import Confusion
from monoseme.lexicon.classifiers.trained import probability
from monoseme.lexicon.training.examples import Examples

FOLDS = 4
ENOUGH_HELD_OUT = 10_000  # Keywords. Further folds would cost a fit each, and add little.
LEAST_OF_EACH = 10
Fit = tuple[dict[str, Any], np.ndarray]  # Parameters, and each example's log odds from a model that did not see it.


def check_enough(examples: Examples | None) -> Examples:
    yes, no = (len(set(examples.keys[examples.labels == label])) if examples else 0 for label in (True, False))
    if examples is None or min(yes, no) < LEAST_OF_EACH:
        raise InputError(
            f"training needs {LEAST_OF_EACH} labelled keywords of each kind that the crawl writes as names, "
            f"and has {yes} unambiguous and {no} ambiguous"
        )
    return examples


def folds_of(examples: Examples) -> np.ndarray:
    """Each example's fold. The views of a keyword stay together, and each fold gets its share of both labels."""
    keys, firsts, places = np.unique(examples.keys, return_index=True, return_inverse=True)
    folds = np.empty(len(keys), np.int64)
    folds[np.argsort(examples.labels[firsts], kind="stable")] = np.arange(len(keys)) % FOLDS
    return folds[places]


def held_out(examples: Examples, fit: Callable[[Examples], Any]) -> np.ndarray:
    """The decision on each example by an estimator that was fitted to the other folds, or NaN if it was not needed."""
    folds, decisions = folds_of(examples), np.full(len(examples.keys), np.nan)
    for here in (folds == fold for fold in range(FOLDS)):
        decisions[here] = fit(examples.take(~here)).decision_function(examples.inputs[here])
        if len(set(examples.keys[np.isfinite(decisions)])) >= ENOUGH_HELD_OUT:
            break
    return decisions


def validation(examples: Examples, log_odds: np.ndarray, threshold: float) -> dict[str, float]:
    """Cross-validated figures for the keywords of the first build."""
    first = (examples.views == examples.views.min()) & np.isfinite(log_odds)
    labels, scores = examples.labels[first], probability(log_odds[first])
    said = scores >= threshold
    rates = Confusion(
        *(int(rows.sum()) for rows in (said & labels, said & ~labels, ~said & labels, ~said & ~labels))
    ).rates()
    figures = {name: rates[name].value for name in ("precision", "recall", "f")}
    if labels.any() and not labels.all():
        figures |= {"auc": roc_auc_score(labels, scores), "brier": brier_score_loss(labels, scores)}
    return {"keywords": len(labels), **{name: round(float(value), 4) for name, value in figures.items()}}
