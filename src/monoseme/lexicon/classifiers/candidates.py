"""Which keywords a model is asked about. The rest are not names, or not names as they stand."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_numpy

LEAST_NAMED_SHARE = 0.1
CLOSING = ("before_stop", "before_link", "before_is", "before_and")  # What follows a name, but seldom a possessive.


def objections(features: pa.Table) -> dict[str, np.ndarray]:
    """For each reason not to ask, the rows that it holds for."""
    keywords = features["keyword"]
    names = ("docs", "named_docs", "named", "alone", "inner", "inner_named", "titles", *CLOSING)
    n = {name: to_numpy(features[name]) for name in names}
    article = to_numpy(pc.or_(pc.starts_with(keywords, "the "), pc.starts_with(keywords, "a ")))
    possessive = to_numpy(pc.ends_with(keywords, "'s")) & (n["titles"] == 0)
    return {
        "seldom written as a name": n["named_docs"] < LEAST_NAMED_SHARE * n["docs"],
        "only ever part of a longer name": n["alone"] == 0,
        "its article is no part of the name": article & (2 * (n["inner_named"] + n["titles"]) <= n["inner"]),
        "its possessive is no part of the name": possessive & (2 * sum(n[name] for name in CLOSING) <= n["named"] + 1),
    }


def unopposed(raised: dict[str, np.ndarray]) -> np.ndarray:
    """The rows for which none of some objections holds."""
    return ~np.any(list(raised.values()), axis=0)


def may_be_name(features: pa.Table) -> np.ndarray:
    return unopposed(objections(features))
