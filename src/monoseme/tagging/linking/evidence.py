"""What a post says of each mention in it, and of each reading of the mention."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from monoseme.core.arrays import Texts
from monoseme.core.jit import helper, noalloc_kernel, prefetch
from monoseme.core.key_table import ABSENT, row_of
from monoseme.lexicon.entities.kinds import GUESSES, Source, Type
from monoseme.lexicon.entities.topics import DIMENSIONS, Vocabulary, cosine
from monoseme.tagging.index import NO_ROW
from monoseme.tagging.linking.contexts import Scratch, closest_beacon, count_cues, read_context
from monoseme.tagging.linking.knowledge import Language, Names, Things, Usage, has_cues, prepared
from monoseme.tagging.linking.mentions import Mention
from monoseme.tagging.linking.signs import Sign, after_rank, read_neighbours, read_spelling
from monoseme.text.tokenizer import Tokens


class Reading(IntEnum):
    """The evidence for one reading against the others of its name."""

    SHARE = 0  # The logarithm of its share in the crawl.
    CONTEXT = auto()  # The cosine of its topic with the words around the mention,
    BEACON = auto()  # and with the closest of the unambiguous entities there.
    CUES = auto()  # How many of its cues are among those words.
    NAMED_NEARBY = auto()  # Whether it is the usual reading of another name there.
    FAME = auto()
    GUESSED = auto()
    TITLED = auto()  # Whether its page has the name alone for a title, as the best known of namesakes does.
    FITS_NEIGHBOUR = auto()  # A place after "in", or a person after a rank.


NO_TOPIC = 0.08  # The cosine that a thing with no cues gets.
LEAST_SHARE = 0.005
CACHE_LINE = 64
READINGS = len(Reading)
UNVOUCHED = GUESSES.value


class Evidence(NamedTuple):
    """The readings of mention i are rows `bounds[i]` up to `bounds[i + 1]` of `readings` and `beacons`."""

    signs: np.ndarray
    bounds: np.ndarray
    readings: np.ndarray
    beacons: np.ndarray  # The mention that spoke most for the reading, or `ABSENT`.
    starts: np.ndarray  # Where each mention starts once a rank is left out.


@helper
def _expect(names: Names, things: Things, mentions: np.ndarray, m: int) -> None:
    """Start to fetch what the next mentions will need: first their names' rows, and then their things'."""
    if m + 2 < len(mentions):
        name = mentions[m + 2, Mention.NAME]
        prefetch(names.usage, name)
        prefetch(names.words, name)
        prefetch(names.things, names.bounds[name])
        prefetch(names.shares, names.bounds[name])
        prefetch(names.sources, names.bounds[name])
    name = mentions[min(m + 1, len(mentions) - 1), Mention.NAME]
    if name != NO_ROW:
        for thing in names.things[names.bounds[name] : names.bounds[name + 1]]:
            for line in range(0, DIMENSIONS, CACHE_LINE):
                prefetch(things.topics[thing], line)
            prefetch(things.cues.bounds, thing)
            prefetch(things.fame, thing)


@noalloc_kernel
def gather(
    names: Names,
    things: Things,
    words: Vocabulary,
    language: Language,
    texts: Texts,
    tokens: Tokens,
    mentions: np.ndarray,
    found: Evidence,
    scratch: Scratch,
) -> None:
    seen, sums, context, _ = scratch
    for m, mention in enumerate(mentions):
        name, signs = mention[Mention.NAME], found.signs[m]
        _expect(names, things, mentions, m)
        found.starts[m] = after_rank(language, tokens, mention)
        read_spelling(texts, tokens, mention, signs)
        after_in = read_neighbours(language, tokens, mention, signs)
        signs[Sign.KEYWORD] = is_keyword = mention[Mention.KEYWORD] != NO_ROW
        # Most keywords can mean one thing only, and then the words around them are not worth reading.
        is_settled = is_keyword and (name == NO_ROW or found.bounds[m + 1] - found.bounds[m] == 1)
        is_settled &= mention[Mention.WATCHED] == NO_ROW
        stamp, size = (0, 0.0) if is_settled else read_context(words, tokens, mention, m, scratch)
        signs[Sign.CONTEXT_SIZE], signs[Sign.SETTLED] = np.sqrt(size), is_settled
        if name == NO_ROW:  # The catalog does not know it. If it is a word at all, it is seldom a name.
            first = mention[Mention.FIRST]
            is_word = first == mention[Mention.LAST] and row_of(words.table, tokens.hashes[first]) != ABSENT
            signs[Sign.IS_PLAIN] = is_plain = is_word and not is_keyword
            signs[Sign.USUAL_CAPITALS] = signs[Sign.USUAL_POST_CAPITALS] = 0.1 if is_plain else 0.9
            continue
        for column in range(Usage.ALL_CAPS + 1):
            signs[Sign.PAGES + column] = names.usage[name, column]
        word = names.words[name]
        if word != ABSENT and not is_settled:
            signs[Sign.IS_PLAIN] = 1
            signs[Sign.AS_WORD] = cosine(context, things.topics[prepared(things, words, word, sums)])
            signs[Sign.WORD_CUES] = count_cues(words, things, word, stamp, seen)
        for row in range(names.bounds[name], names.bounds[name + 1]):
            place, thing = found.bounds[m] + row - names.bounds[name], names.things[row]
            reading, kind = found.readings[place], things.types[thing]
            reading[Reading.SHARE] = np.log(max(names.shares[row], np.float32(LEAST_SHARE)))
            reading[Reading.FAME], found.beacons[place] = things.fame[thing], ABSENT
            reading[Reading.GUESSED] = names.sources[row] & ~UNVOUCHED == 0
            reading[Reading.TITLED] = names.sources[row] & Source.TITLE.value != 0
            reading[Reading.FITS_NEIGHBOUR] = (
                after_in if kind == Type.PLACE else kind == Type.PERSON and signs[Sign.LEFT_RANK] > 0
            )
            if is_settled:
                break
            topic = things.topics[prepared(things, words, thing, sums)]
            reading[Reading.CONTEXT] = cosine(context, topic) if has_cues(things, thing) else NO_TOPIC
            reading[Reading.CUES] = count_cues(words, things, thing, stamp, seen)
            reading[Reading.BEACON], found.beacons[place], reading[Reading.NAMED_NEARBY] = closest_beacon(
                names, things, words, tokens, mentions, m, thing, topic, scratch
            )
