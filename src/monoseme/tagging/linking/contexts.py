"""The topic of the words around a mention, and of the beacons near it."""

from typing import NamedTuple

import numpy as np

from monoseme.core.jit import helper
from monoseme.core.key_table import ABSENT
from monoseme.lexicon.entities.topics import NO_WORD, Vocabulary, add_word, cosine, to_bytes, word_of
from monoseme.tagging.index import NO_ROW
from monoseme.tagging.linking.knowledge import Names, Things, prepared
from monoseme.tagging.linking.mentions import Mention
from monoseme.text.tokenizer import Tokens

REACH = 20  # Words on either side that make the context.
BEACON_MENTIONS, BEACON_REACH = 8, 50  # A beacon lies within so many mentions, and so many words.
STAMPS = 0xFFFF


class Scratch(NamedTuple):
    seen: np.ndarray  # For each word, the stamp of the last context that had it.
    sums: np.ndarray
    context: np.ndarray
    topic: np.ndarray


@helper
def read_context(
    words: Vocabulary, tokens: Tokens, mention: np.ndarray, number: int, scratch: Scratch
) -> tuple[int, float]:
    """Work out the context of the nth mention, and give the stamp and the weight of its words."""
    seen, sums, stamp = scratch.seen, scratch.sums, number % STAMPS + 1
    if seen[NO_WORD] > stamp:  # The stamps have come round.
        seen[:] = 0
    seen[NO_WORD] = stamp
    text, first, last = mention[Mention.TEXT], mention[Mention.FIRST], mention[Mention.LAST]
    sums[:], size = 0, 0.0
    for t in range(max(tokens.offsets[text], first - REACH), min(tokens.offsets[text + 1], last + 1 + REACH)):
        if not (first <= t <= last or tokens.hashes[t] == tokens.hashes[first]):
            word = word_of(words, tokens, t)
            if word != NO_WORD and seen[word] != stamp:
                seen[word], size = stamp, size + words.weights[word]
                add_word(sums, words, word, 1.5 if t in (first - 1, last + 1) else 1.0)
    to_bytes(sums, scratch.context)
    return stamp, size


@helper
def count_cues(words: Vocabulary, things: Things, thing: int, stamp: int, seen: np.ndarray) -> float:
    total = 0.0
    for word in things.cues.words[things.cues.bounds[thing] : things.cues.bounds[thing + 1]]:
        if word != NO_WORD and seen[word] == stamp:
            total += words.weights[word]
    return np.sqrt(total)


@helper
def closest_beacon(
    names: Names,
    things: Things,
    words: Vocabulary,
    tokens: Tokens,
    mentions: np.ndarray,
    m: int,
    thing: int,
    topic: np.ndarray,
    scratch: Scratch,
) -> tuple[float, int, bool]:
    """The highest cosine of a topic with a nearby keyword's, that keyword, and whether `thing` is named.

    A keyword's topic is that of its usual reading or, if it has none, of its own words.
    """
    closest, beacon, named, own = 0.0, ABSENT, False, mentions[m]
    for other in range(max(m - BEACON_MENTIONS, 0), min(m + BEACON_MENTIONS + 1, len(mentions))):
        near = mentions[other]
        if near[Mention.TEXT] != own[Mention.TEXT] or abs(near[Mention.FIRST] - own[Mention.FIRST]) > BEACON_REACH:
            continue
        name, usual = near[Mention.NAME], ABSENT
        overlaps = near[Mention.END] > own[Mention.START] and own[Mention.END] > near[Mention.START]
        if overlaps or (name != NO_ROW and name == own[Mention.NAME]):
            continue
        if name != NO_ROW and names.bounds[name] < names.bounds[name + 1]:
            usual = names.things[names.bounds[name]]
            named |= usual == thing
        if near[Mention.KEYWORD] == NO_ROW:
            continue
        if usual == ABSENT:
            scratch.sums[:] = 0
            for t in range(near[Mention.FIRST], near[Mention.LAST] + 1):
                add_word(scratch.sums, words, word_of(words, tokens, t), 1.0)
            to_bytes(scratch.sums, scratch.topic)
        alike = cosine(
            topic, scratch.topic if usual == ABSENT else things.topics[prepared(things, words, usual, scratch.sums)]
        )
        if alike > closest:
            closest, beacon = alike, other
    return closest, beacon, named
