"""Training examples: labelled keywords as a classifier sees them."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.classifiers.auxiliary import auxiliary_scores
from monoseme.lexicon.classifiers.candidates import may_be_name
from monoseme.lexicon.classifiers.model import as_matrix
from monoseme.lexicon.classifiers.trained import Trained
from monoseme.lexicon.counting.features import POST_COLUMNS, Totals
from monoseme.lexicon.counting.known_names import KNOWN_COLUMNS
from monoseme.text.tokenizer import keyword_keys

OPTIONAL = {"posts": POST_COLUMNS, "things": KNOWN_COLUMNS}  # By their names in `Totals`.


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
    """The labelled names of the nth build.

    A build with posts or tables shows each name once more, as it would look without one of them or without both.
    So one model serves builds with any of these sources.
    """
    table = KeyTable(keyword_keys(labels["keyword"]))
    names = features.filter(to_arrow(table.find(keyword_keys(features["keyword"])) != ABSENT))

    def seen(some: pa.Table, totals: Totals, uses: np.ndarray, view: int) -> Iterator[Examples]:
        if (asked := may_be_name(some)).any():
            some = some.filter(to_arrow(asked))
            keys, inputs = keyword_keys(some["keyword"]), as_matrix(classifier.inputs(some, totals))
            verdicts, views = to_numpy(labels["unambiguous"])[table.find(keys)], np.full(len(keys), view)
            yield Examples(keys, views, verdicts, uses[asked], inputs, **auxiliary_scores(some, totals))

    uses, in_crawl = to_numpy(names["post_docs"]), to_numpy(names["docs"]) > 0
    yield from seen(names, totals, uses, 2 * build)
    sources = [source for source in OPTIONAL if getattr(totals, source)]
    choices = [absent for size in range(len(sources)) for absent in combinations(sources, size + 1)]
    for turn, absent in enumerate(choices):
        rows = in_crawl & (keyword_keys(names["keyword"]) % np.uint64(len(choices)) == (turn + build) % len(choices))
        yield from seen(*without(names.filter(to_arrow(rows)), totals, absent), uses[rows], 2 * build + 1)


def without(features: pa.Table, totals: Totals, sources: Sequence[str]) -> tuple[pa.Table, Totals]:
    """What a build would have counted about the same keywords without some of its `OPTIONAL` sources."""
    zeros = to_arrow(np.zeros(len(features), np.int64))
    for name in (name for source in sources for name in OPTIONAL[source]):
        features = features.set_column(features.schema.get_field_index(name), name, zeros)
    return features, totals._replace(**dict.fromkeys(sources, 0))
