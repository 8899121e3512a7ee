"""The keyword table, as the columns that the page's script reads."""

from typing import Any

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import floats, to_numpy
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.counting.features import Totals
from monoseme.report.metrics import metrics
from monoseme.text.tokenizer import keyword_keys

SENSE_COLUMNS = ("keyword", "contexts", "dominant_share", "dominant_low", "dominant_high", "senses")
SENSE_LISTS, SENSES_SHOWN = ("labels", "shares"), 4
RECLASSIFIED = "the lexicon was made again with other settings than the build's"


def columns(rows: pa.Table, policy: Policy, totals: Totals, audit: pa.Table | None) -> dict[str, Any]:
    """Each distinct reason is stored once. Senses, which few rows have, are stored by row number."""
    accepted = to_numpy(rows["is_accepted"])
    agrees = policy.verdicts(rows, totals).unambiguous == accepted
    reasons: dict[str, int] = {}
    places = [
        reasons.setdefault(reason if same else RECLASSIFIED, len(reasons))
        for reason, same in zip(policy.reasons(rows, totals), agrees, strict=True)
    ]
    yes, no = to_numpy(rows["is_unambiguous"]), to_numpy(rows["is_ambiguous"])
    return {
        "keyword": rows["keyword"].to_pylist(),
        "accepted": accepted.astype(np.int8),
        "label": np.select([yes, no], [1, 0], -1),
        "docs": to_numpy(rows["docs"]),
        **{metric.column: floats(rows[metric.column]).round(3) for metric in metrics(totals)},
        "reason": places,
        "reasons": list(reasons),
        "senses": {} if audit is None else _senses(rows, audit),
    }


def _senses(rows: pa.Table, audit: pa.Table) -> dict[str, list]:
    places = {key: place for place, key in enumerate(keyword_keys(rows["keyword"]).tolist())}
    return {
        str(places[key]): [
            *(row[name] for name in SENSE_COLUMNS[1:]),
            *(row[name][:SENSES_SHOWN] for name in SENSE_LISTS),
        ]
        for key, row in zip(keyword_keys(audit["keyword"]).tolist(), audit.to_pylist(), strict=True)
        if key in places
    }
