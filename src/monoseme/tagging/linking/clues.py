"""What a post says for and against a mention's meaning a watched thing."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from monoseme.core.jit import helper, noalloc_kernel
from monoseme.core.key_table import ABSENT
from monoseme.lexicon.entities.kinds import Source, Type
from monoseme.lexicon.entities.topics import LENGTH, NO_WORD, Vocabulary, cosine, word_of
from monoseme.tagging.index import NO_ROW
from monoseme.tagging.linking.contexts import REACH, Scratch, closest_beacon, count_cues, read_context
from monoseme.tagging.linking.evidence import NO_TOPIC, Reading
from monoseme.tagging.linking.examining import Findings
from monoseme.tagging.linking.knowledge import Names, Things, has_cues, prepared
from monoseme.tagging.linking.mentions import NEARBY, Form, Mention
from monoseme.tagging.linking.model import Network, probability
from monoseme.tagging.linking.signs import SIGNS, Sign
from monoseme.text.tokenizer import Tokens


class Clue(IntEnum):
    """The evidence that a mention means a watched thing. It follows the mention's signs."""

    DESCRIPTION = SIGNS  # The cosine of the context with the user's words,
    CONTEXT = auto()  # and with those and the catalog's together.
    CLOSEST_WORD = auto()  # The highest cosine of one word there.
    CUES = auto()
    BEACON = auto()
    NAMED_NEARBY = auto()
    IN_CATALOG = auto()
    SHARE = auto()
    CHANCE = auto()
    RIVAL_SHARE = auto()  # Of the name's readings that are about something else.
    RIVAL_CONTEXT = auto()
    RIVAL_BEACON = auto()
    RIVAL_NAMED = auto()
    NAME_SCORE = auto()  # The linker's own score for the mention, if its best reading is this thing or one like it,
    RIVAL_SCORE = auto()  # or else.
    INSIDE = auto()  # Whether it lies inside a longer name,
    INSIDE_LIKENESS = auto()  # how close that one's topic is,
    INSIDE_OTHER = auto()  # and whether that is a person, a place or a rival: "San Antonio Spurs".


CLUES = SIGNS + len(Clue)
RIVALS = np.array(
    [
        (Clue.RIVAL_CONTEXT, Reading.CONTEXT),
        (Clue.RIVAL_BEACON, Reading.BEACON),
        (Clue.RIVAL_NAMED, Reading.NAMED_NEARBY),
    ]
)
RELATED = 0.45  # The cosine from which two things count as one subject.
CONFIRMED, COINED = 0.95, 0.7  # The scores of a name that can mean nothing else, and of one that is no known word.
SURE_ENOUGH = 0.3  # The score from which a longer name rules out a watched one inside it.


class Watched(NamedTuple):
    """For each watched thing: the user's words, those with the catalog's, and its thing there or `ABSENT`."""

    described: Things
    combined: Things
    same: np.ndarray


class Known(NamedTuple):
    names: Names
    things: Things
    words: Vocabulary
    network: Network


class Pairs(NamedTuple):
    """Of a mention and a watched thing of that name."""

    mentions: np.ndarray
    owners: np.ndarray
    clues: np.ndarray
    scores: np.ndarray


@helper
def _closest_word(words: Vocabulary, tokens: Tokens, mention: np.ndarray, topic: np.ndarray) -> float:
    text, first, last, closest = mention[Mention.TEXT], mention[Mention.FIRST], mention[Mention.LAST], 0.0
    for t in range(max(tokens.offsets[text], first - REACH), min(tokens.offsets[text + 1], last + 1 + REACH)):
        word = word_of(words, tokens, t)
        if word != NO_WORD and not (first <= t <= last or tokens.hashes[t] == tokens.hashes[first]):
            closest = max(
                closest, cosine(topic, words.vectors[word]) * LENGTH * words.scales[word] / words.weights[word]
            )
    return closest


@helper
def _read_readings(
    known: Known, found: Findings, m: int, same: int, topic: np.ndarray, sums: np.ndarray, clues: np.ndarray
) -> None:
    name, evidence, verdicts = found.mentions[m, Mention.NAME], found.evidence, found.verdicts
    for row in range(evidence.bounds[m], evidence.bounds[m + 1]):
        place = known.names.bounds[name] + row - evidence.bounds[m]
        thing, share = known.names.things[place], known.names.shares[place]
        score = verdicts.scores[m] if thing == verdicts.things[m] else 0
        namesake = known.names.sources[place] & Source.SURNAME.value  # Two teams of one nickname are alike, yet rivals.
        if thing == same or (
            not (namesake and same != ABSENT)
            and cosine(topic, known.things.topics[prepared(known.things, known.words, thing, sums)]) >= RELATED
        ):
            clues[Clue.SHARE] += share
            clues[Clue.CHANCE] += verdicts.chances[row]
            clues[Clue.NAME_SCORE] += score
        else:
            clues[Clue.RIVAL_SHARE] += share
            clues[Clue.RIVAL_SCORE] += score
            for clue, reading in RIVALS:
                clues[clue] = max(clues[clue], evidence.readings[row, reading])


@helper
def _is_short_for(names: Names, name: int, thing: int) -> bool:
    if name != NO_ROW:
        for place in range(names.bounds[name], names.bounds[name + 1]):
            if names.things[place] == thing and names.sources[place] & Source.SURNAME.value:
                return True
    return False


@helper
def _read_longer_name(
    known: Known, found: Findings, m: int, same: int, topic: np.ndarray, sums: np.ndarray, clues: np.ndarray
) -> None:
    own = found.mentions[m]
    for other in range(m - 1, max(m - NEARBY, 0) - 1, -1):
        near, thing = found.mentions[other], found.verdicts.things[other]
        if near[Mention.TEXT] != own[Mention.TEXT]:
            break
        covers = near[Mention.START] <= own[Mention.START] and own[Mention.END] <= near[Mention.END]
        longer = near[Mention.END] - near[Mention.START] > own[Mention.END] - own[Mention.START]
        if covers and longer and near[Mention.WATCHED] == NO_ROW:
            clues[Clue.INSIDE] = 1
            if thing != ABSENT:
                alike = (
                    1
                    if thing == same
                    else cosine(topic, known.things.topics[prepared(known.things, known.words, thing, sums)])
                )
                clues[Clue.INSIDE_LIKENESS] = alike
                is_other = known.things.types[thing] in (Type.PERSON.value, Type.PLACE.value)
                is_other |= same != ABSENT and _is_short_for(known.names, own[Mention.NAME], thing)
                clues[Clue.INSIDE_OTHER] = is_other and thing != same and found.verdicts.scores[other] >= SURE_ENOUGH


@helper
def _assured(mention: np.ndarray, clues: np.ndarray) -> float:
    """The least score of a name that is not ambiguous. The network has learned only from those that are."""
    if mention[Mention.FORM] >= Form.CASHTAG:
        return CONFIRMED
    if clues[Sign.KEYWORD]:
        return CONFIRMED * (1 - clues[Clue.RIVAL_SHARE] * clues[Clue.IN_CATALOG] - clues[Clue.RIVAL_SCORE])
    is_coined = mention[Mention.NAME] == NO_ROW and not clues[Sign.IS_PLAIN]
    return COINED if is_coined and (clues[Sign.CAPITALS] or not clues[Sign.SEVERAL_WORDS]) else 0


@noalloc_kernel
def weigh(
    known: Known, watched: Watched, tokens: Tokens, found: Findings, pairs: Pairs, scratch: Scratch, units: np.ndarray
) -> None:
    words, (seen, sums, context, _) = known.words, scratch
    for pair, clues in enumerate(pairs.clues):
        m, owner = pairs.mentions[pair], pairs.owners[pair]
        same = watched.same[owner]
        topic = watched.combined.topics[prepared(watched.combined, words, owner, sums)]
        for i in range(SIGNS):
            clues[i] = found.evidence.signs[m, i]
        stamp = read_context(words, tokens, found.mentions[m], pair, scratch)[0]
        clues[Clue.CONTEXT] = cosine(context, topic) if has_cues(watched.combined, owner) else NO_TOPIC
        described = has_cues(watched.described, owner)
        clues[Clue.DESCRIPTION] = (
            cosine(context, watched.described.topics[prepared(watched.described, words, owner, sums)])
            if described
            else clues[Clue.CONTEXT]
        )
        clues[Clue.CUES] = count_cues(words, watched.combined, owner, stamp, seen)
        clues[Clue.IN_CATALOG] = same != ABSENT
        clues[Clue.BEACON], _, clues[Clue.NAMED_NEARBY] = closest_beacon(
            known.names, known.things, words, tokens, found.mentions, m, same, topic, scratch
        )
        clues[Clue.CLOSEST_WORD] = _closest_word(words, tokens, found.mentions[m], topic)
        _read_readings(known, found, m, same, topic, sums, clues)
        _read_longer_name(known, found, m, same, topic, sums, clues)
        score = max(probability(known.network, clues, units), _assured(found.mentions[m], clues))
        pairs.scores[pair] = 0 if clues[Clue.INSIDE_OTHER] else score
