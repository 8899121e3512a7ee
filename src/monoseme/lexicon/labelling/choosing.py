"""Which keywords to rate, and in what order."""

from collections.abc import Sequence
from heapq import nsmallest
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import floats, to_arrow, to_numpy
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.candidates import may_be_name
from monoseme.lexicon.classifiers.verdicts import Classifier
from monoseme.text.tokenizer import keyword_keys, listed

ALPHA = 0.9  # The dominant share from which a keyword is unambiguous.
LEAST_DOUBT = 0.002  # Even a verdict that the model is sure of is sometimes asked about.


def drawn(build: Build, judge: Classifier, passed: Sequence[str], documents: int, count: int) -> list[str]:
    """A repeatable draw of the names that teach most, of those that are in enough documents and not `passed`.

    A word that no model is asked about, such as "the", teaches nothing. Of the rest, likely and unlikely names take
    turns. A name's chance grows with the classifier's doubt about it, and with the root of its uses.
    """
    held: list[list[tuple[float, str]]] = [[], []]
    for features in build.features():
        names = features.filter(to_arrow(to_numpy(features["docs"]) >= documents))
        names = names.filter(to_arrow(may_be_name(names) & ~listed(names["keyword"], passed)))
        scores, likely = judge.judge(names, build.totals)
        chances = (scores * (1 - scores) + LEAST_DOUBT) * np.sqrt(floats(names["docs"]) + floats(names["post_docs"]))
        waits = -np.log((keyword_keys(names["keyword"]) + 0.5) / 2.0**64) / chances
        for side, rows in enumerate((likely, ~likely)):
            found = zip(waits[rows].tolist(), names["keyword"].filter(to_arrow(rows)).to_pylist(), strict=True)
            held[side] = nsmallest(count, [*held[side], *found])
    return [entry[1] for pair in zip_longest(*held) for entry in pair if entry][:count]


def doubtful(audit: pa.Table, accepted: pa.ChunkedArray) -> list[str]:
    """The keywords whose verdict an audit contradicts, the worst first; then those that it cannot settle."""
    share, low, high = (floats(audit[f"dominant_{name}"]) for name in ("share", "low", "high"))
    is_accepted = listed(audit["keyword"], accepted)
    excess = np.where(is_accepted, ALPHA - high, low - ALPHA)
    contradicted, unsettled = excess > 0, (low <= ALPHA) & (high >= ALPHA)
    order = np.lexsort((keyword_keys(audit["keyword"]), np.where(contradicted, -excess, abs(share - ALPHA))))
    return audit["keyword"].take(to_arrow(order[(contradicted | unsettled)[order]])).to_pylist()
