"""The model that says how likely a candidate is to be an unambiguous name."""

from functools import cache

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_numpy
from monoseme.lexicon.classifiers.trained import probability
from monoseme.lexicon.classifiers.trees import Trees
from monoseme.tagging.discovery.known import Known
from monoseme.tagging.discovery.words import DATA, STATISTICS, english
from monoseme.text import flags
from monoseme.text.tokenizer import tokenize

MODEL_FILE = DATA / "model.json"
MOST_SMALL, MOST_HASHTAG, MOST_INSIDE = 0.6, 0.9, 0.95


def is_plausible(evidence: pa.Table) -> np.ndarray:
    """Whether a candidate is worth judging: it is written with a capital, and not only as a hashtag or in a name."""
    small, hashtag, follows, leads = (to_numpy(evidence[mark]) for mark in ("small", "hashtag", "follows", "leads"))
    return (small <= MOST_SMALL) & (hashtag <= MOST_HASHTAG) & (np.maximum(follows, leads) <= MOST_INSIDE)


def inputs(evidence: pa.Table, known: Known) -> dict[str, np.ndarray]:
    """What the model sees: the feed's evidence, the name's shape, its words' past, and its kin in the lexicon."""
    found = {field.name: to_numpy(evidence[field.name]) for field in evidence.schema if field.type == pa.float32()}
    found["voices"] = to_numpy(evidence["sampled_voices"])
    found["voices_per_post"] = found["voices"] / to_numpy(evidence["sampled_posts"])

    names, tokens = evidence["name"], tokenize(evidence["name"])
    first, last = tokens.offsets[:-1], tokens.offsets[1:] - 1
    found["words"], found["characters"] = np.diff(tokens.offsets), to_numpy(pc.utf8_length(names))
    found["small_words"] = np.add.reduceat(tokens.flags & (flags.CAPITAL | flags.NUMBER) == 0, first, dtype=np.int64)
    found["possessive"] = np.add.reduceat(tokens.flags & flags.POSSESSIVE != 0, first, dtype=np.int64)
    for shape, pattern in SHAPES.items():
        found[shape] = to_numpy(pc.match_substring_regex(names, pattern))

    rows = english().find(tokens.hashes)
    found["ordinary_words"] = np.add.reduceat(english().ordinary[rows], first, dtype=np.int64) / found["words"]
    for statistic, values in zip(STATISTICS, english().statistics[rows].T, strict=True):
        found[f"first_word_{statistic}"], found[f"last_word_{statistic}"] = values[first], values[last]
    found["rarest_word_uses"] = np.minimum.reduceat(english().statistics[rows, 0], first)

    parts = {"head": r"[\s-]+[^\s-]+$", "tail": r"^[^\s-]+[\s-]+"}
    for part, rest in parts.items():
        found[f"{part}_is_keyword"] = known.accepts(pc.replace_substring_regex(names, rest, "", max_replacements=1))
    found["full_name_is_keyword"] = known.accepts(evidence["full_name"])
    return found


SHAPES = {
    "opens_with_digit": r"^\d",
    "ends_with_digit": r"\d$",
    "has_digit": r"\d",
    "has_hyphen": "-",
    "has_sign": r"[^\pL\d\s-]",
    "plural": r"[^s]s$",
    "adjective": r"(an|ese|ish|ic|ist|ism|ed|ing|ly)s?$",
}


def scores(evidence: pa.Table, known: Known) -> np.ndarray:
    names, trees, slope, intercept = _model()
    found = inputs(evidence, known)
    return probability(slope * trees.log_odds(as_matrix(found, names)) + intercept)


def as_matrix(found: dict[str, np.ndarray], names: list[str]) -> np.ndarray:
    return np.column_stack([found[name].astype(np.float32) for name in names])


@cache
def _model() -> tuple[list[str], Trees, float, float]:
    stored = orjson.loads(MODEL_FILE.read_bytes())
    return stored["inputs"], Trees.checked(stored["trees"], len(stored["inputs"])), stored["slope"], stored["intercept"]
