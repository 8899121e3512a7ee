"""Laying one table of verdicts over another.

A later verdict replaces an earlier one on the same keyword, unless the earlier rests on more documents. What a user
wrote rests on no documents, and always replaces what lies below it.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import floats, to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.text.keywords import spelling_keys

THING = ("entity", "type", "wikidata")
ENGLISH_COLUMN = "english"  # Whether a row was learned from English text. It is never stored.


class Layer(NamedTuple):
    """Rows with every column of `stored.COLUMNS`, and whether a classifier gave their verdicts or a user did."""

    rows: pa.Table
    classified: bool = False


def overlay(below: pa.Table, layer: Layer) -> pa.Table:
    """The rows of both that stand, the layer's first, so that it wins where two keywords make the same hashtag."""
    above = layer.rows
    lower_keys, upper_keys = spelling_keys(below["keyword"]), spelling_keys(above["keyword"])
    keys = KeyTable()
    upper, lower = keys.add(upper_keys), keys.find(lower_keys)
    shared = np.flatnonzero(lower != ABSENT)[::-1]
    partners = np.full(len(keys), ABSENT)
    partners[lower[shared]] = shared
    partners = partners[upper]
    rivals = below.take(to_arrow(partners, partners != ABSENT))

    stands = (partners == ABSENT) | _overrules(layer, rivals)
    replaced = np.zeros(len(below), np.bool_)
    replaced[shared] = np.isin(lower[shared], upper[stands])
    above = _inherit(above, rivals, layer.classified)
    return pa.concat_tables([above.filter(to_arrow(stands)), below.filter(to_arrow(~replaced))])


def _overrules(layer: Layer, rivals: pa.Table) -> np.ndarray:
    support, rival_support = floats(layer.rows["docs"]), floats(rivals["docs"])
    rejected, accepted = to_numpy(layer.rows["rejected"]), to_numpy(layer.rows["unambiguous"])
    # Where a build records support, a row without any is from its own lists. Format 1 records none.
    claim = np.nan_to_num(support, nan=0 if layer.classified and np.isnan(support).all() else np.inf)
    stronger = np.where(np.isnan(rival_support), ~rejected, claim >= rival_support)
    # A shield agrees that the name is ambiguous, and is needed for a keyword that the layer brings.
    return stronger | (~accepted & ~rejected & (floats(rivals["rejected"]) == 1))


def _inherit(rows: pa.Table, rivals: pa.Table, classified: bool) -> pa.Table:
    """A row that names no thing keeps that of the row it replaces, and a listed keyword keeps its language."""
    named = rows["entity"].is_valid()
    columns = {name: pc.if_else(named, rows[name], pc.coalesce(rows[name], rivals[name])) for name in THING}
    if not classified and ENGLISH_COLUMN in rows.column_names:
        columns[ENGLISH_COLUMN] = pc.coalesce(rivals[ENGLISH_COLUMN], rows[ENGLISH_COLUMN])
    return pa.table({name: columns.get(name, rows[name]) for name in rows.column_names})
