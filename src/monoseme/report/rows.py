"""The tables of keywords and entities, as the columns that the page's script reads."""

import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import floats, to_arrow, to_numpy
from monoseme.lexicon.classifiers.policy import spelled_as
from monoseme.lexicon.explaining import Explanations
from monoseme.report.metrics import Metric
from monoseme.text import alphabet
from monoseme.text.tokenizer import keyword_keys

SENSES_SHOWN, EXAMPLE_REACH = 8, 70  # The reach is in characters, on either side of the keyword.
MAX_BRIEF_ROWS, MAX_ENTITIES, ALIASES_SHOWN = 1_000_000, 50_000, 12
LETTERS = (range(0xA0, 0x530), range(0x1E00, 0x2000))  # Latin, Greek and Cyrillic.


def keyword_columns(rows: pa.Table, said: Explanations, metrics: list[Metric], lexicon: pa.Table) -> dict[str, Any]:
    """Keywords with their features come first. The lexicon's other keywords follow in brief, with no metrics."""
    brief = lexicon.filter(
        to_arrow(to_numpy(lexicon["unambiguous"]) & ~spelled_as(lexicon["keyword"], rows["keyword"]))
    )
    if len(brief) > MAX_BRIEF_ROWS:
        brief = brief.sort_by([("docs", "descending"), ("keyword", "ascending")])[:MAX_BRIEF_ROWS]
    reasons: dict[str, int] = {}
    return {
        **{metric.column: floats(rows[metric.column]).round(3) for metric in metrics},
        "keyword": rows["keyword"].to_pylist() + brief["keyword"].to_pylist(),
        "accepted": np.append(said.unambiguous, np.ones(len(brief))).astype(np.int8),
        "score": np.append(said.scores, to_numpy(brief["score"])),
        "docs": rows["docs"].to_pylist() + brief["docs"].to_pylist(),
        "label": np.select([to_numpy(rows["is_unambiguous"]), to_numpy(rows["is_ambiguous"])], [1, 0], -1),
        "reason": [reasons.setdefault(reason, len(reasons)) for reason in said.reasons],
        "reasons": list(reasons),
    }


def senses_by_row(rows: pa.Table, audit: pa.Table) -> dict[str, dict[str, Any]]:
    """Few keywords have an audit, so it is stored by row number."""
    places = {key: str(place) for place, key in enumerate(keyword_keys(rows["keyword"]).tolist())}
    keys = keyword_keys(audit["keyword"]).tolist()
    return {places[key]: _audited(row) for key, row in zip(keys, audit.to_pylist(), strict=True) if key in places}


def entity_columns(entities: pa.Table) -> dict[str, Any]:
    """The best known things, each with its commonest aliases and the share of an alias's uses that mean it."""
    things = entities.filter(pc.not_equal(entities["type"].cast(pa.string()), "word"))
    shown = things.take(pc.sort_indices(things, [("fame", "descending"), ("name", "ascending")])[:MAX_ENTITIES])
    aliases = [sorted(row, key=lambda alias: -alias["pages"] * alias["share"]) for row in shown["aliases"].to_pylist()]
    return {
        "total": len(things),
        **{name: shown[name].to_pylist() for name in ("name", "type", "wikidata")},
        "aliases": [[(alias["alias"], round(alias["share"], 2)) for alias in row[:ALIASES_SHOWN]] for row in aliases],
    }


def special_folds() -> dict[str, str]:
    """The letters that the tokenizer folds otherwise than by dropping accents and case, such as ł and ß."""
    letters = filter(str.isalpha, (chr(code) for codes in LETTERS for code in codes))
    folds = {letter: alphabet.fold(letter) for letter in letters}
    return {letter: folded for letter, folded in folds.items() if folded != _bare(letter)}


def _bare(letter: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFKD", letter).lower() if not "\u0300" <= part <= "\u036f")


def _audited(row: dict[str, Any]) -> dict[str, Any]:
    senses = zip(row["labels"], row["shares"], row["named"], row["examples"], strict=True)
    return {
        "contexts": row["contexts"],
        **{name: row[f"dominant_{name}"] for name in ("share", "low", "high")},
        "count": row["senses"],
        "senses": [
            {"label": label, "share": share, "named": named, "example": _example(**examples[0]) if examples else None}
            for label, share, named, examples in list(senses)[:SENSES_SHOWN]
        ],
    }


def _example(text: str, start: int, end: int, url: str) -> tuple[str, str, str]:
    return text[:start][-EXAMPLE_REACH:], text[start:end], text[end:][:EXAMPLE_REACH]
