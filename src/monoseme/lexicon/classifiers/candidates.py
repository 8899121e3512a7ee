"""Which keywords a model is asked about. The rest are not names, or not names as they stand."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_numpy
from monoseme.lexicon.classifiers.name_kinds import follows_rank

LEAST_NAMED_SHARE = 0.1
CLOSING = ("before_stop", "before_link", "before_is", "before_and")  # What follows a name, but seldom a possessive.
_DATE_PART = (
    "(mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|may|june|july|august|"
    r"(septem|octo|novem|decem)ber|\d+(st|nd|rd|th)?"
)
DATE = f"^({_DATE_PART})( ({_DATE_PART}))*$"  # Every count of a weekday is like that of a holiday.


def objections(features: pa.Table) -> dict[str, np.ndarray]:
    """For each reason not to ask, the rows that it holds for."""
    keywords = features["keyword"]
    names = ("docs", "named_docs", "named", "alone", "inner", "inner_named", "titles", *CLOSING)
    n = {name: to_numpy(features[name]) for name in names}
    new = n["docs"] == 0  # Of a name from posts or tables, the crawl can say nothing.
    titles = n["titles"] + (to_numpy(features["known_titles"]) * new if "known_titles" in features.column_names else 0)
    article = to_numpy(pc.or_(pc.starts_with(keywords, "the "), pc.starts_with(keywords, "a ")))
    possessive = to_numpy(pc.ends_with(keywords, "'s")) & (titles == 0)
    return {
        "seldom written as a name": n["named_docs"] < LEAST_NAMED_SHARE * n["docs"],
        "only ever part of a longer name": (n["alone"] == 0) & ~new,
        "a date": to_numpy(pc.match_substring_regex(keywords, DATE)),
        "a rank is no part of the name": follows_rank(keywords) & (titles == 0),
        "its article is no part of the name": article & (2 * (n["inner_named"] + titles) <= n["inner"]),
        "its possessive is no part of the name": possessive & (2 * sum(n[name] for name in CLOSING) <= n["named"] + 1),
    }


def unopposed(raised: dict[str, np.ndarray]) -> np.ndarray:
    """The rows for which none of some objections holds."""
    return ~np.any(list(raised.values()), axis=0)


def may_be_name(features: pa.Table) -> np.ndarray:
    return unopposed(objections(features))
