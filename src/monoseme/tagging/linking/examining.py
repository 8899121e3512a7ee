"""From tokens to judged mentions, in one call."""

from typing import NamedTuple

import numpy as np

from monoseme.core.arrays import Texts
from monoseme.core.jit import kernel
from monoseme.lexicon.entities.topics import Vocabulary
from monoseme.tagging.index import Index
from monoseme.tagging.linking.catalog import Names, Things
from monoseme.tagging.linking.evidence import Evidence, gather
from monoseme.tagging.linking.mentions import WIDTH, Language, find_mentions
from monoseme.tagging.linking.model import INPUTS, Model, Verdicts, judge
from monoseme.text.tokenizer import Tokens


class Knowledge(NamedTuple):
    """All that the kernels know beside the post."""

    keywords: Index
    names: Names
    things: Things
    watched: Index
    words: Vocabulary
    language: Language
    model: Model


class Findings(NamedTuple):
    mentions: np.ndarray
    evidence: Evidence
    verdicts: Verdicts


@kernel
def examine(known: Knowledge, texts: Texts, tokens: Tokens) -> Findings:
    # A word may open a name, a keyword and a watched name, and a hashtag may hold one of each in every two bytes.
    room = np.empty((3 * len(tokens.hashes) + len(tokens.folded), WIDTH), np.int32)
    count = find_mentions(known.keywords, known.names, known.watched, known.words, known.language, texts, tokens, room)
    mentions = room[:count]
    evidence = gather(known.names, known.things, known.words, known.language, texts, tokens, mentions)
    verdicts = Verdicts(
        np.empty(count, np.int32),
        np.zeros((count, INPUTS), np.float32),
        np.zeros(count, np.float32),
        np.empty(len(evidence.readings), np.float32),
    )
    units = np.empty(len(known.model.names.output), np.float32)
    judge(known.model, known.names, known.things, mentions, evidence, verdicts, units)
    return Findings(mentions, evidence, verdicts)
