"""From evidence to a layer: the candidates that the model accepts, with their spellings and short forms joined."""

from typing import Any

import pyarrow as pa

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.io.storage.kinds import FileKind
from monoseme.lexicon.layers import THING
from monoseme.lexicon.stored import COLUMNS
from monoseme.tagging.discovery.judging import LEAST_FULL_NAME_SHARE, is_impersonal, is_plausible, scores
from monoseme.tagging.discovery.known import Known

# Shares of a name's voices: those that write it as a whole name inside a sentence, in small letters, and as a hashtag.
SHARES = ("alone", "small", "hashtag")
LAYER = pa.schema(
    [
        *(field for field in COLUMNS if field.name != "rejected"),
        ("distinct_posts", pa.int64()),
        *((f"{share}_share", pa.float64()) for share in SHARES),
    ]
)
SURE = 0.7  # The score from which a name that can be no private person's needs fewer voices.
KIND = FileKind("discovered names", columns=("keyword", "distinct_posts"))


def new_names(evidence: pa.Table | None, known: Known, least_voices: int, least_score: float) -> pa.Table:
    """A row for each spelling, the names with most voices first. The spellings of one thing share its `entity`."""
    if evidence:
        evidence = evidence.filter(to_arrow(is_plausible(evidence) & ~known.has_judged(evidence["name"])))
    if not evidence:
        return LAYER.empty_table()
    likelihoods = scores(evidence, known).round(3)
    enough = (to_numpy(evidence["sampled_voices"]) >= least_voices) | (is_impersonal(evidence) & (likelihoods >= SURE))
    found = evidence.append_column("score", to_arrow(likelihoods)).filter(
        to_arrow(enough & (likelihoods >= least_score))
    )
    names = {_keyword(name): " ".join(name.split()) for name in found["name"].to_pylist()}
    rows = [row for find in found.to_pylist() for row in _rows(find, names, known)]
    return pa.Table.from_pylist(rows, LAYER).sort_by([("docs", "descending"), ("keyword", "ascending")])


def _rows(find: dict[str, Any], names: dict[str, str], known: Known) -> list[dict[str, Any]]:
    spellings = [find["name"], *find["other_spellings"]]
    facts = {
        "score": find["score"],
        "unambiguous": True,
        "docs": find["voices"],
        **_thing(find, names, known),
        "distinct_posts": max(find["sampled_posts"], find["voices"]),
        **{f"{share}_share": round(find[share], 2) for share in SHARES},
    }
    judged = known.has_judged(spellings)
    return [{"keyword": _keyword(name), **facts} for name, old in zip(spellings, judged, strict=True) if not old]


def _thing(find: dict[str, Any], names: dict[str, str], known: Known) -> dict[str, str | None]:
    """A surname means the full name that it often ends, and another spelling means what the lexicon's does."""
    full_name = [find["full_name"]] if find["full_name_share"] >= LEAST_FULL_NAME_SHARE else []
    for name in (*full_name, *find["other_spellings"]):
        if row := known.accepted_row(name):
            return {**{column: row[column] for column in THING}, "entity": row["entity"] or " ".join(name.split())}
    return {"entity": next(names[key] for key in map(_keyword, (*full_name, find["name"])) if key in names)}


def _keyword(name: str) -> str:
    return " ".join(name.lower().split())
