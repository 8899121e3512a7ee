"""From tokens to judged mentions."""

from functools import cache
from typing import NamedTuple

import numpy as np

from monoseme.core.arrays import Texts
from monoseme.core.key_table import KeyTable
from monoseme.lexicon.entities.topics import DIMENSIONS, Vocabulary
from monoseme.senses.audit import word_kinds
from monoseme.tagging.index import NO_ROW, Index
from monoseme.tagging.linking.contexts import Scratch
from monoseme.tagging.linking.evidence import READINGS, Evidence, gather
from monoseme.tagging.linking.knowledge import Language, Names, Things
from monoseme.tagging.linking.mentions import WIDTH, Mention, find_mentions
from monoseme.tagging.linking.model import INPUTS, Model, Verdicts, judge
from monoseme.tagging.linking.signs import SIGNS
from monoseme.text import languages
from monoseme.text.tokenizer import Tokens


class Knowledge(NamedTuple):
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


@cache
def language() -> Language:
    kinds = word_kinds.load()
    table = KeyTable(np.fromiter(kinds, np.uint64, len(kinds)))
    return Language(languages.load(), table.slots, np.fromiter(kinds.values(), np.uint8, len(kinds)))


def new_scratch(words: Vocabulary) -> Scratch:
    topics = np.empty((2, DIMENSIONS), np.int8)
    return Scratch(np.zeros(len(words.weights), np.uint16), np.empty(DIMENSIONS, np.float32), *topics)


def examine(known: Knowledge, texts: Texts, tokens: Tokens) -> Findings:
    keywords, names, things, watched, words, language, model = known
    # A word may open a name, a keyword and a watched name. Two bytes of a hashtag may hold two of those.
    room = np.empty((3 * len(tokens.hashes) + len(tokens.folded), WIDTH), np.int32)
    count = find_mentions(keywords, names, watched, words.table, language, texts, tokens, room)
    mentions = room[:count]
    if len(watched.shown):  # A text's watched names were found after its others.
        mentions = mentions[np.argsort(mentions[:, Mention.FIRST], kind="stable")]
    rows, bounds = mentions[:, Mention.NAME], np.zeros(count + 1, np.int64)
    np.cumsum((names.bounds[rows + 1] - names.bounds[rows]) * (rows != NO_ROW), out=bounds[1:])
    signs, readings = np.zeros((count, SIGNS), np.float32), np.zeros((bounds[-1], READINGS), np.float32)
    evidence = Evidence(signs, bounds, readings, np.empty(len(readings), np.int32), np.empty(count, np.int32))
    inputs, chances = np.zeros((count, INPUTS), np.float32), np.empty(len(readings), np.float32)
    verdicts = Verdicts(
        np.empty(count, np.int32), inputs, np.zeros(count, np.float32), chances, np.empty(count, np.int32)
    )
    gather(names, things, words, language, texts, tokens, mentions, evidence, new_scratch(words))
    judge(model, names, things.types, mentions, evidence, verdicts, np.empty(len(model.names.output), np.float32))
    return Findings(mentions, evidence, verdicts)
