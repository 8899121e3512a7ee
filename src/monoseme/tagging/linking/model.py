"""Weighing the evidence: which reading is best, and how likely it is to be right.

Readings compete by a linear score. A network with one small hidden layer then gives the chance that the mention is a
name and means the winner, and not a plain word or something that the catalog lacks.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from monoseme.core.jit import helper, noalloc_kernel
from monoseme.core.key_table import ABSENT
from monoseme.lexicon.entities.kinds import Source, Type
from monoseme.tagging.linking.evidence import READINGS, Evidence
from monoseme.tagging.linking.knowledge import Names
from monoseme.tagging.linking.mentions import Form, Mention
from monoseme.tagging.linking.signs import SIGNS, Sign

SHIPPED = Path(__file__).parents[2] / "data" / "models" / "linker.json"
# A network's inputs: the signs, the best reading's evidence, its chance against the others, the share of the name's
# uses that any reading accounts for, and the reading's type.
CHANCE = SIGNS + READINGS
KNOWN, FIRST_TYPE = CHANCE + 1, CHANCE + 2
INPUTS = FIRST_TYPE + Type.WORD
ACCOUNT_SCORE = 0.95  # A handle or a ticker that a table lists is no plain word, however the rest of it is used.
FAMOUS_CAPITALS, FAMOUS_PAGES, FAMOUS_SHARE, FAMOUS_SCORE = 0.97, 30, 0.7, 0.85
OWN_NAME = (Source.TITLE | Source.STEM | Source.SHARED).value


class Network(NamedTuple):
    """The last row of `hidden` and the last entry of `output` are biases."""

    hidden: np.ndarray
    output: np.ndarray


class Model(NamedTuple):
    ranker: np.ndarray
    names: Network
    watched: Network


class Verdicts(NamedTuple):
    """For each mention its best thing or `ABSENT`, the network's inputs and its score; for each reading its chance."""

    things: np.ndarray
    inputs: np.ndarray
    scores: np.ndarray
    chances: np.ndarray
    starts: np.ndarray  # "President Obama" is tagged as Obama, but "Lady Gaga" is her name.


@cache
def load() -> Model:
    stored = orjson.loads(SHIPPED.read_bytes())
    networks = (
        Network(*(np.array(stored[name][part], np.float32) for part in Network._fields)) for name in Model._fields[1:]
    )
    return Model(np.array(stored["ranker"], np.float32), *networks)


@helper
def probability(network: Network, inputs: np.ndarray, units: np.ndarray) -> float:
    width = len(network.output) - 1
    for unit in range(width):
        units[unit] = network.hidden[len(inputs), unit]
    for i, value in enumerate(inputs):
        if value:
            weights = network.hidden[i]
            for unit in range(width):
                units[unit] += value * weights[unit]
    total = network.output[width]
    for unit in range(width):
        total += max(units[unit], np.float32(0)) * network.output[unit]
    return 1 / (1 + np.exp(-total))


@helper
def _stands_alone(signs: np.ndarray) -> bool:
    """Whether a surname is common, is hardly ever a plain word, and is written as a whole name."""
    is_famous = signs[Sign.USUAL_CAPITALS] >= FAMOUS_CAPITALS and signs[Sign.PAGES] >= np.log(FAMOUS_PAGES)
    return is_famous and signs[Sign.CAPITALS] > 0 and signs[Sign.LEFT_FORENAME] + signs[Sign.RIGHT_SURNAME] == 0


@noalloc_kernel
def judge(
    model: Model,
    names: Names,
    types: np.ndarray,
    mentions: np.ndarray,
    evidence: Evidence,
    verdicts: Verdicts,
    units: np.ndarray,
) -> None:
    chances = verdicts.chances
    for m, inputs in enumerate(verdicts.inputs):
        first, end, total = evidence.bounds[m], evidence.bounds[m + 1], np.float32(0)
        for i in range(SIGNS):
            inputs[i] = evidence.signs[m, i]
        verdicts.things[m], verdicts.starts[m], top = ABSENT, mentions[m, Mention.START], first
        if first == end:
            continue
        shift = names.bounds[mentions[m, Mention.NAME]] - first
        for row in range(first, end):
            score = np.float32(0)
            for i in range(READINGS):
                score += model.ranker[i] * evidence.readings[row, i]
            chances[row] = np.exp(score)
            total, top = total + chances[row], row if chances[row] > chances[top] else top
            inputs[KNOWN] += names.shares[row + shift]
        for row in range(first, end):
            chances[row] /= total
        for i in range(READINGS):
            inputs[SIGNS + i] = evidence.readings[top, i]
        verdicts.things[m] = thing = names.things[top + shift]
        inputs[CHANCE], inputs[FIRST_TYPE + types[thing]] = chances[top], 1
        if types[thing] == Type.PERSON and not names.sources[top + shift] & OWN_NAME:
            verdicts.starts[m] = evidence.starts[m]
        verdicts.scores[m] = probability(model.names, inputs, units)
        # Two kinds of name are too rare in the training tweets for the network to have learned them.
        source, share, assured = names.sources[top + shift], names.shares[top + shift], 0.0
        if mentions[m, Mention.FORM] >= Form.CASHTAG and source & Source.ACCOUNT.value:
            assured = ACCOUNT_SCORE
        elif types[thing] == Type.PERSON and source & Source.SURNAME.value and share >= FAMOUS_SHARE:
            assured = FAMOUS_SCORE * share * _stands_alone(inputs)
        verdicts.scores[m] = max(verdicts.scores[m], assured * chances[top])
