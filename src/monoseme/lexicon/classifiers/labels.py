"""Labelled keywords: a table with a `keyword` and a `label` column."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_arrow
from monoseme.core.errors import InputError
from monoseme.core.hashing import EMPTY
from monoseme.io.tables import Column, read_table
from monoseme.text.tokenizer import keyword_keys

COLUMNS = (Column("keyword"), Column("label"))
MEANINGS = {
    **dict.fromkeys(("unambiguous", "yes", "y", "true", "1"), True),
    **dict.fromkeys(("ambiguous", "no", "n", "false", "0"), False),
    **dict.fromkeys(("unsure", "maybe", ""), None),
}


def read_labels(paths: str | Sequence[str]) -> pa.Table:
    """The columns `keyword` and `unambiguous`. A keyword's last label counts, and an unsure one is left out."""
    latest: dict[int, tuple[str, bool | None]] = {}
    for path in [paths] if isinstance(paths, str) else paths:
        table = read_table(path, COLUMNS)
        for key, row in zip(keyword_keys(table["keyword"]).tolist(), table.to_pylist(), strict=True):
            if (label := (row["label"] or "").strip().lower()) not in MEANINGS:
                raise InputError(
                    f"{path} labels {row['keyword']!r} as {row['label']!r}: use unambiguous, ambiguous or unsure"
                )
            latest[key] = row["keyword"], MEANINGS[label]
    sure = [pair for key, pair in latest.items() if key != EMPTY and pair[1] is not None]
    verdicts = to_arrow(np.array([verdict for _, verdict in sure], np.bool_))
    return pa.table({"keyword": pa.array([keyword for keyword, _ in sure], pa.string()), "unambiguous": verdicts})
