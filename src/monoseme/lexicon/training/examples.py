"""Training examples: labelled keywords as a classifier sees them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.classifiers.auxiliary import auxiliary_scores
from monoseme.lexicon.classifiers.candidates import may_be_name
from monoseme.lexicon.classifiers.model import as_matrix
from monoseme.lexicon.classifiers.trained import Trained
from monoseme.lexicon.counting.features import Totals, without_posts
from monoseme.text.tokenizer import keyword_keys


class Examples(NamedTuple):
    """A keyword has a row for each view of it, such as each build that has it."""

    keys: np.ndarray
    views: np.ndarray
    labels: np.ndarray
    uses: np.ndarray  # How many posts have it. Once `joined`, the most in any view.
    inputs: np.ndarray
    searches: np.ndarray
    senses: np.ndarray

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        """In an order that does not depend on that of the parts."""
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        places = np.unique(whole.keys, return_inverse=True)[1]
        uses = np.zeros(len(places), np.int64)
        np.maximum.at(uses, places, whole.uses)
        return whole._replace(uses=uses[places]).take(np.lexsort((whole.keys, whole.views)))

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(*(column[rows] for column in self))


def examples_of(
    features: pa.Table, totals: Totals, build: int, classifier: type[Trained], labels: pa.Table
) -> Iterator[Examples]:
    """The labelled names of the nth build. One that has posts also shows how they would look without."""
    keys = keyword_keys(features["keyword"])
    rows = KeyTable(keyword_keys(labels["keyword"])).find(keys)
    kept = (rows != ABSENT) & may_be_name(features)
    if not kept.any():
        return
    names, verdicts = features.filter(to_arrow(kept)), to_numpy(labels["unambiguous"])[rows[kept]]
    uses, seconds = to_numpy(names["post_docs"]), auxiliary_scores(names, totals)
    seen = [(names, totals), without_posts(names, totals)] if totals.posts else [(names, totals)]
    for view, source in enumerate(seen, 2 * build):
        inputs = as_matrix(classifier.inputs(*source))
        yield Examples(keys[kept], np.full(len(names), view), verdicts, uses, inputs, **seconds)
