"""What the learned classifier sees: the feature counts as sizes and smoothed shares, grouped by kind of evidence.

Nothing here identifies a keyword, so a model can learn only what kinds of keyword are unambiguous.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_numpy
from monoseme.lexicon.classifiers.name_kinds import kinds_of
from monoseme.lexicon.classifiers.spelling import spelling_of
from monoseme.lexicon.counting.columns import COLUMNS
from monoseme.lexicon.counting.features import Totals
from monoseme.lexicon.counting.known_names import KNOWN_COLUMNS, MEASURES
from monoseme.lexicon.counting.relatives import SIDES

Columns = dict[str, np.ndarray]
NEIGHBOURS = tuple(name for name in COLUMNS if name.startswith(("after_", "before_")))
TITLES = tuple(name for name in COLUMNS if name.startswith("titles"))


class Counts:
    """The columns of a feature table as attributes. A build of 0.1.0 lacks `KNOWN_COLUMNS`, which are then zero."""

    def __init__(self, features: pa.Table, totals: Totals) -> None:
        self.features, self.totals = features, totals

    def __getattr__(self, name: str) -> np.ndarray:
        absent = name in KNOWN_COLUMNS and name not in self.features.column_names
        column = np.zeros(len(self.features)) if absent else to_numpy(self.features[name])
        column = self.__dict__[name] = column.astype(np.float32)
        return column

    def __getitem__(self, name: str) -> np.ndarray:
        return getattr(self, name)


def ratio(count: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.log((count + 1) / (other + 1))


def odds(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The log odds of a share. With little behind it, it stays near zero."""
    return np.log((part + 0.5) / (np.maximum(whole - part, 0) + 0.5))


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The root of a share, which evens out the noise of small counts."""
    return np.sqrt(part / (whole + 1))


def _frequency(c: Counts) -> Columns:
    docs = np.maximum(c.docs, 1)  # A name from posts or tables is on no page.
    return {
        "docs": c.docs,
        "idf": np.log(c.totals.documents / docs),
        "uses_per_doc": np.log(np.maximum(c.occurrences, 1) / docs),
        "repeated": share(c.repeated_docs, c.docs),
    }


def _capitals(c: Counts) -> Columns:
    return {
        "cfr": odds(c.capitalized, c.occurrences),
        "inner_cfr": odds(c.inner_named, c.inner),
        "plain_docs": share(c.docs - c.named_docs, c.docs),
        "plain_inner": share(c.inner - c.inner_named, c.inner),
        "opens_sentences": share(c.occurrences - c.inner, c.occurrences),
        "all_caps": share(c.all_caps, c.named),
        "odd_caps": share(c.odd_caps, c.named),
    }


def _standing_alone(c: Counts) -> Columns:
    return {
        "alone": odds(c.alone, c.named),
        "inner_alone": odds(c.inner_alone, c.inner_named),
        "alone_docs": odds(c.alone_docs, c.named_docs),
        "introduced_alone": odds(c.introduced_alone_docs, c.named_docs),
        "shortened": share(c.alone_docs - c.introduced_alone_docs, c.named_docs),
        "opens_docs": c.opens_docs,
        **{name: share(c[name], c.named) for name in ("extended_left", "extended_right")},
        **{name: share(c[name], c.alone) for name in ("bridged_left", "bridged_right")},
    }


def _longer_names(c: Counts) -> Columns:
    columns: Columns = {}
    for side in SIDES:
        count, docs, top = (c[f"{side}_{name}"] for name in ("extensions", "extension_docs", "top_extension_docs"))
        columns |= {
            f"{side}_extensions": count,
            f"{side}_variety": share(count, c.named_docs),
            f"{side}_top": share(top, c.named_docs),
            f"{side}_top_of_all": odds(top, docs),
            f"{side}_others": share(docs - top, c.named_docs),
            f"{side}_titles": c[f"{side}_extension_titles"],
        }
    return columns


def _titles(c: Counts) -> Columns:
    sizes = {name: c[name] for name in TITLES}
    return sizes | {f"{name}_per_doc": share(c[name], c.named_docs) for name in TITLES}


def _neighbours(c: Counts) -> Columns:
    return {name: share(c[name], c.alone) for name in NEIGHBOURS}


def _words(c: Counts) -> Columns:
    columns = {
        "rarest_word": ratio(c.rarest_word_docs, c.docs),
        "top_word_cfr": c.top_word_cfr,
        "plural": ratio(c.plural_docs, c.last_word_docs),
        "singular": ratio(c.singular_docs, c.last_word_docs),
    }
    for edge in ("first", "last"):
        columns[f"{edge}_word_docs"] = ratio(c[f"{edge}_word_docs"], c.docs)
        columns |= {f"{edge}_word_{name}": c[f"{edge}_word_{name}"] for name in ("cfr", "alone", "leads")}
    return columns


def _spelling(c: Counts) -> Columns:
    return {"hyphenated": share(c.hyphenated, c.occurrences), **spelling_of(c.features["keyword"])}


def _posts(c: Counts) -> Columns:
    expected = c.docs * c.totals.posts / c.totals.documents
    return {
        "post_sample": np.full_like(c.docs, c.totals.posts > 0),
        "post_docs": c.post_docs,
        "post_named": share(c.post_named, c.post_docs),
        "post_opens": share(np.maximum(c.post_docs - c.post_inner, 0), c.post_docs),
        "post_caps_when_named": share(c.post_all_caps, c.post_named),
        "post_bias": ratio(c.post_docs, expected),
        "post_cfr": odds(c.post_inner_named, c.post_inner),
        "post_plain": share(c.post_inner - c.post_inner_named, c.post_inner),
        **{name: share(c[name], c.post_docs) for name in ("post_hashtags", "post_all_caps")},
        **{name: share(c[name], c.post_named) for name in ("post_extended_left", "post_extended_right")},
    }


def _known_things(c: Counts) -> Columns:
    return {
        "tables": np.full_like(c.docs, c.totals.things > 0),
        **{name.removeprefix("known_"): c[name] for name in KNOWN_COLUMNS if "_top_" not in name},
        **{
            f"{name}_rivals": share(c[f"known_{name}"] - c[f"known_top_{name}"], c[f"known_{name}"])
            for name in MEASURES
        },
        **{
            f"{name}_per_doc": ratio(c[f"known_{name}"], c.named_docs)
            for name in ("things", "started", "ended", *MEASURES)
        },
    }


def _kind_of_name(c: Counts) -> Columns:
    return kinds_of(c.features["keyword"])


KINDS: dict[str, Callable[[Counts], Columns]] = {
    "frequency": _frequency,
    "capitals": _capitals,
    "standing alone": _standing_alone,
    "longer names": _longer_names,
    "titles": _titles,
    "neighbours": _neighbours,
    "its words": _words,
    "spelling": _spelling,
    "kind of name": _kind_of_name,
    "posts": _posts,
    "known things": _known_things,
}


def evidence(features: pa.Table, totals: Totals) -> dict[str, Columns]:
    counts = Counts(features, totals)
    return {kind: columns(counts) for kind, columns in KINDS.items()}
