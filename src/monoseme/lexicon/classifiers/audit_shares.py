"""An audit's figures beside the features, as evidence for a classifier."""

import pyarrow as pa

from monoseme.core.arrays import to_arrow
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.senses.audit.store import read_audit
from monoseme.text.tokenizer import keyword_keys

COLUMNS = ("contexts", "dominant_share")


def read_shares(folder: str) -> pa.Table:
    return read_audit(folder, columns=("keyword", *COLUMNS))


def with_shares(features: pa.Table, shares: pa.Table | None) -> pa.Table:
    """Add the audit's columns, which are null for a keyword that it left out."""
    if shares is not None:
        rows = KeyTable(keyword_keys(shares["keyword"])).find(keyword_keys(features["keyword"]))
        for name in COLUMNS:
            features = features.append_column(name, shares[name].take(to_arrow(rows, rows != ABSENT)))
    return features
