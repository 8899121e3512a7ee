"""The model that says how likely a candidate is to be an unambiguous name."""

from functools import cache

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Strings, to_arrow, to_numpy
from monoseme.lexicon.classifiers.trained import probability
from monoseme.lexicon.classifiers.trees import Trees
from monoseme.tagging.discovery.known import Known
from monoseme.tagging.discovery.words import DATA, STATISTICS, english
from monoseme.text import flags
from monoseme.text.tokenizer import listed, tokenize

MODEL_FILE = DATA / "model.json"
MOST_SMALL, MOST_INSIDE = 0.6, 0.95
LEAST_IN_SENTENCES = 2  # Voices. A seller's brand may be in any number of listings and hashtags, and in no sentence.
# A word with no past that the feed uses as the surname of one name. Half of those that are labelled are unambiguous
# everywhere, and in the feed they mean that person.
LEAST_FULL_NAME_SHARE, SAME_FULL_NAME, SHORT_FORM_SCORE = 0.2, 0.75, 0.5
SHAPES = {
    "opens_with_digit": r"^\d",
    "ends_with_digit": r"\d$",
    "has_digit": r"\d",
    "has_hyphen": "-",
    "has_sign": r"[^\pL\d\s-]",
    "plural": r"[^s]s$",
    "adjective": r"(an|ese|ish|ic|ist|ism|ed|ing|ly)s?$",
}


def is_plausible(evidence: pa.Table) -> np.ndarray:
    """Whether a candidate is worth judging: it mostly has a capital, is used in sentences, and is not only a part."""
    small, in_sentence, follows, leads = (to_numpy(evidence[n]) for n in ("small", "in_sentence", "follows", "leads"))
    used = np.rint(in_sentence * to_numpy(evidence["sampled_voices"])) >= LEAST_IN_SENTENCES
    return (small <= MOST_SMALL) & used & (np.maximum(follows, leads) <= MOST_INSIDE)


def is_impersonal(evidence: pa.Table) -> np.ndarray:
    """Whether a candidate has a digit, or is one word that never ends a longer name."""
    lone = (np.diff(tokenize(evidence["name"]).offsets) == 1) & (to_numpy(evidence["follows"]) == 0)
    return lone | to_numpy(pc.match_substring_regex(evidence["name"], SHAPES["has_digit"]))


def inputs(evidence: pa.Table, known: Known, new_names: Strings) -> dict[str, np.ndarray]:
    """What the model sees: the feed's evidence, the name's shape, its words' past, and its kin among other names."""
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
    is_name = known.accepts(evidence["full_name"]) | listed(evidence["full_name"], new_names)
    found["ends_a_name"] = is_name * found["full_name_share"]
    return found


def scores(evidence: pa.Table, known: Known) -> np.ndarray:
    """Candidates are judged twice, since a surname is likelier once its full name has been accepted."""
    names, trees, slope, intercept = _model()
    likelihoods = np.zeros(len(evidence))
    for _ in range(2):
        found = inputs(evidence, known, evidence["name"].filter(to_arrow(likelihoods >= 0.5)))
        likelihoods = probability(slope * trees.log_odds(as_matrix(found, names)) + intercept)
    short_form = (found["rarest_word_uses"] == 0) & (found["ends_a_name"] >= LEAST_FULL_NAME_SHARE)
    short_form &= found["ends_a_name"] >= SAME_FULL_NAME * found["follows"]
    return np.maximum(likelihoods, SHORT_FORM_SCORE * short_form)


def as_matrix(found: dict[str, np.ndarray], names: list[str]) -> np.ndarray:
    return np.column_stack([found[name].astype(np.float32) for name in names])


@cache
def _model() -> tuple[list[str], Trees, float, float]:
    stored = orjson.loads(MODEL_FILE.read_bytes())
    return stored["inputs"], Trees.checked(stored["trees"], len(stored["inputs"])), stored["slope"], stored["intercept"]
