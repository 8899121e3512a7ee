"""Auxiliary scores on a keyword, from sources that a build may lack. Each is zero where it has no support."""

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import floats, to_arrow, to_numpy
from monoseme.lexicon.classifiers.candidates import may_be_name
from monoseme.lexicon.counting.features import NAME_SEARCHES, Totals

PRIOR_SESSIONS = 4  # A keyword's own sessions count for half when it has so many.
PRIOR_CONTEXTS, USUAL_DOMINANT_SHARE = 10, 0.8
MAX_LIFT = 4.0
PARTS = 1_000_000  # Counters are whole numbers, so that their sum does not depend on their order.


def name_searches(features: pa.Table) -> dict[str, int]:
    """Counters whose ratio, over a whole build, is how often this log's users search for a name by itself."""
    searched = features.filter(to_arrow(to_numpy(features["sessions"]) > 0))
    sessions, exact = (to_numpy(searched[name])[may_be_name(searched)] for name in ("sessions", "exact_sessions"))
    parts = [int((PARTS * count // (sessions + PRIOR_SESSIONS)).sum()) for count in (exact, sessions)]
    return dict(zip(NAME_SEARCHES, parts, strict=True))


def auxiliary_scores(features: pa.Table, totals: Totals) -> dict[str, np.ndarray]:
    """`features` may have an audit's `contexts` and `dominant_share` joined to it."""
    sessions, exact = to_numpy(features["sessions"]), to_numpy(features["exact_sessions"])
    contexts = dominant = np.zeros(len(features))
    if "dominant_share" in features.column_names:
        shares = floats(features["dominant_share"])
        contexts = np.where(np.isnan(shares), 0, floats(features["contexts"]))
        dominant = np.nan_to_num(shares) * contexts
    return {
        "searches": _lift(exact, sessions, totals.name_ser, PRIOR_SESSIONS),
        "senses": _lift(dominant, contexts, USUAL_DOMINANT_SHARE, PRIOR_CONTEXTS),
    }


def _lift(part: np.ndarray, whole: np.ndarray, usual: float, prior: int) -> np.ndarray:
    """The log odds of a share over those of the usual one, to which it is drawn when little stands behind it."""
    if not 0 < usual < 1:
        return np.zeros(len(part))
    odds = (part + prior * usual) / (whole - part + prior * (1 - usual))
    return np.log(odds * (1 - usual) / usual).clip(-MAX_LIFT, MAX_LIFT)
