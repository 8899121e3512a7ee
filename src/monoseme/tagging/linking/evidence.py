"""What a post says of each mention in it, and of each reading of the mention."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from monoseme.core.arrays import Texts
from monoseme.core.jit import helper, noalloc_kernel, prefetch
from monoseme.core.key_table import ABSENT, row_of
from monoseme.lexicon.entities.kinds import GUESSES, Type
from monoseme.lexicon.entities.topics import DIMENSIONS, NO_WORD, Vocabulary, add_word, cosine, to_bytes, word_of
from monoseme.senses.audit.word_kinds import Kind
from monoseme.tagging.index import NO_ROW
from monoseme.tagging.linking.knowledge import Language, Names, Things, Usage, has_cues, kind_of, prepared
from monoseme.tagging.linking.mentions import TITLE, Form, Mention
from monoseme.text import flags
from monoseme.text.cues import AFTER, AFTER_SHIFT, BEFORE, BEFORE_SHIFT, CUE_MASK, role_of
from monoseme.text.segmenter import APART, STARTS, only_opens
from monoseme.text.tokenizer import PRONOUN_I, Tokens


class Reading(IntEnum):
    """The evidence for one reading against the others of its name."""

    SHARE = 0  # The logarithm of its share in the crawl.
    CONTEXT = auto()  # The cosine of its topic with the words around the mention,
    BEACON = auto()  # and with the closest of the unambiguous entities there.
    CUES = auto()  # How many of its cues are among those words.
    NAMED_NEARBY = auto()  # Whether it is the usual reading of another name there.
    FAME = auto()
    GUESSED = auto()
    FITS_NEIGHBOUR = auto()  # A place after "in", or a person after a rank.


class Sign(IntEnum):
    """The evidence that a mention is a name, and that its best reading is right."""

    # How the post writes it.
    CAPITALS = 0
    INNER_CAPITALS = auto()  # Where nothing else would call for them.
    ALL_CAPS = auto()
    POST_CAPITALS = auto()  # The share of the other words that have one.
    SEVERAL_WORDS = auto()
    LENGTH = auto()
    SHIELDED = auto()
    HASHTAG = auto()
    PART = auto()
    ACCOUNT = auto()
    # Its neighbours.
    LEFT_NAME = auto()
    LEFT_FORENAME = auto()
    LEFT_RANK = auto()
    RIGHT_NAME = auto()
    RIGHT_SURNAME = auto()
    RIGHT_NUMBER = auto()
    HYPHEN = auto()
    OPENS = auto()  # Its sentence.
    CLOSES = auto()
    PLURAL = auto()
    AFTER_THE = auto()
    AFTER_A = auto()
    AFTER_IN = auto()
    AFTER_TO = auto()
    BEFORE_VERB = auto()
    BEFORE_OF = auto()
    # How the crawl writes it.
    KEYWORD = auto()
    PAGES = auto()
    POSTS = auto()
    USUAL_CAPITALS = auto()
    USUAL_POST_CAPITALS = auto()
    USUAL_ALL_CAPS = auto()
    AS_WORD = auto()  # The cosine of the context with that of the plain word,
    WORD_CUES = auto()
    IS_PLAIN = auto()  # if there is one.
    CONTEXT_SIZE = auto()
    SETTLED = auto()  # A keyword with one reading.


REACH = 20  # Words on either side that make the context.
BEACON_MENTIONS, BEACON_REACH = 8, 50  # A beacon lies within so many mentions, and so many words.
NO_TOPIC = 0.08  # The cosine that a thing with no cues gets.
LEAST_SHARE = 0.005
STAMPS, CACHE_LINE = 0xFFFF, 64
READINGS, SIGNS = len(Reading), len(Sign)
FORENAME, SURNAME, PLAIN = Kind.FORENAME.value, Kind.SURNAME.value, Kind.PLAIN.value
SMALL_S, SMALL_E, SMALL_D = b"sed"
UNVOUCHED = GUESSES.value
_BEFORE = {Sign.AFTER_THE: "the", Sign.AFTER_A: "a owner amount", Sign.AFTER_IN: "in at on by", Sign.AFTER_TO: "to be"}
_AFTER = {Sign.BEFORE_VERB: "possessive said is are may", Sign.BEFORE_OF: "of"}


def _signs_of_cues(cues: dict[str, str], signs: dict[Sign, str]) -> np.ndarray:
    by_cue = {cue: sign for sign, names in signs.items() for cue in names.split()}
    return np.array([ABSENT, *(by_cue.get(name.partition("_")[2], ABSENT) for name in cues)], np.int64)


SIGN_BEFORE, SIGN_AFTER = _signs_of_cues(BEFORE, _BEFORE), _signs_of_cues(AFTER, _AFTER)
IN_CUE = list(BEFORE).index("after_in") + 1


class Evidence(NamedTuple):
    """The readings of mention i are rows `bounds[i]` up to `bounds[i + 1]` of `readings` and `beacons`."""

    signs: np.ndarray
    bounds: np.ndarray
    readings: np.ndarray
    beacons: np.ndarray  # The mention that spoke most for the reading, or `ABSENT`.
    starts: np.ndarray  # Where each mention starts once a rank is left out.


class Scratch(NamedTuple):
    seen: np.ndarray  # For each word, the stamp of the last context that had it.
    sums: np.ndarray
    context: np.ndarray
    topic: np.ndarray


@helper
def _is_name_word(tokens: Tokens, t: int) -> bool:
    shape = tokens.flags[t] & (flags.CAPITAL | flags.POSSESSIVE | flags.OPAQUE | flags.HASHTAG)
    return shape == flags.CAPITAL and tokens.hashes[t] != PRONOUN_I and not only_opens(tokens, t)


@helper
def _is_inflected(tokens: Tokens, t: int) -> bool:
    """Whether a word ends as a verb after a name would: "Unity lays off", "Zoom added"."""
    end = tokens.folded_bounds[t + 1]
    before, last = tokens.folded[end - 2], tokens.folded[end - 1]
    return (last == SMALL_S and before != SMALL_S) or (before == SMALL_E and last == SMALL_D)


@helper
def _read_spelling(texts: Texts, tokens: Tokens, mention: np.ndarray, signs: np.ndarray) -> None:
    text, first, last, form = (
        mention[Mention.TEXT],
        mention[Mention.FIRST],
        mention[Mention.LAST],
        mention[Mention.FORM],
    )
    shape, last_shape, others, capitals = tokens.flags[first], tokens.flags[last], 1, 0
    for t in range(max(tokens.offsets[text], first - REACH), min(tokens.offsets[text + 1], last + REACH)):
        if not (
            first <= t <= last
            or tokens.flags[t] & (STARTS | flags.OPAQUE | flags.NUMBER | flags.HASHTAG | flags.POSSESSIVE)
        ):
            others, capitals = others + 1, capitals + (tokens.flags[t] & flags.CAPITAL)
    is_capital = shape & flags.CAPITAL != 0 and last_shape & (flags.CAPITAL | flags.NUMBER | flags.POSSESSIVE) != 0
    signs[Sign.ALL_CAPS] = shape & last_shape & flags.ALL_CAPS != 0
    if form == Form.PART:
        opening = texts.data[texts.bounds[text] + mention[Mention.START] :]
        is_capital, signs[Sign.ALL_CAPS] = opening[0] >> 5 == 2, opening[0] >> 5 == opening[1] >> 5 == 2
    signs[Sign.CAPITALS], signs[Sign.POST_CAPITALS] = is_capital, capitals / others
    unforced = (
        is_capital and form <= Form.SHIELDED and (last > first or not shape & STARTS or shape & flags.INNER_CAPITAL)
    )
    signs[Sign.INNER_CAPITALS] = 1 - capitals / others if unforced else 0
    signs[Sign.OPENS], signs[Sign.PLURAL] = (
        shape & STARTS != 0,
        tokens.folded[tokens.folded_bounds[last + 1] - 1] == SMALL_S,
    )
    signs[Sign.SEVERAL_WORDS] = last > first
    signs[Sign.LENGTH] = np.log(np.float32(mention[Mention.END] - mention[Mention.START]))
    signs[Sign.SHIELDED], signs[Sign.HASHTAG] = form == Form.SHIELDED, Form.HASHTAG <= form <= Form.PART
    signs[Sign.PART], signs[Sign.ACCOUNT] = form == Form.PART, form >= Form.CASHTAG


@helper
def _read_neighbours(language: Language, tokens: Tokens, mention: np.ndarray, signs: np.ndarray) -> bool:
    """Gives whether it follows "in"."""
    first, after, cue = mention[Mention.FIRST], mention[Mention.LAST] + 1, 0
    if not tokens.flags[first] & APART:
        kind, cue = kind_of(language, tokens, first - 1), role_of(tokens.hashes[first - 1]) >> BEFORE_SHIFT & CUE_MASK
        signs[Sign.LEFT_RANK] = kind & TITLE != 0
        signs[Sign.LEFT_NAME] = _is_name_word(tokens, first - 1) and not (kind & TITLE or cue)
        signs[Sign.LEFT_FORENAME] = kind & FORENAME != 0 and (signs[Sign.LEFT_NAME] > 0 or not kind & PLAIN)
        signs[Sign.HYPHEN] = tokens.flags[first] & flags.HYPHEN != 0
        if SIGN_BEFORE[cue] != ABSENT:
            signs[SIGN_BEFORE[cue]] = 1
    if after < tokens.offsets[mention[Mention.TEXT] + 1] and not tokens.flags[after] & APART:
        kind, following = kind_of(language, tokens, after), role_of(tokens.hashes[after]) >> AFTER_SHIFT & CUE_MASK
        signs[Sign.RIGHT_NAME] = _is_name_word(tokens, after) and not following
        signs[Sign.RIGHT_SURNAME] = signs[Sign.RIGHT_NAME] > 0 and not kind & PLAIN
        signs[Sign.RIGHT_NUMBER] = tokens.flags[after] & flags.NUMBER != 0
        signs[Sign.HYPHEN] = max(signs[Sign.HYPHEN], tokens.flags[after] & flags.HYPHEN != 0)
        if SIGN_AFTER[following] != ABSENT:
            signs[SIGN_AFTER[following]] = 1
        elif kind & PLAIN and not following and _is_inflected(tokens, after):
            signs[Sign.BEFORE_VERB] = 0.6
    else:
        signs[Sign.CLOSES] = 1
    return cue == IN_CUE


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


@helper
def _after_rank(language: Language, tokens: Tokens, mention: np.ndarray) -> int:
    first = mention[Mention.FIRST]
    while first < mention[Mention.LAST] and kind_of(language, tokens, first) & TITLE:
        first += 1
    return mention[Mention.START] if first == mention[Mention.FIRST] else tokens.starts[first]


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
        found.starts[m] = _after_rank(language, tokens, mention)
        _read_spelling(texts, tokens, mention, signs)
        after_in = _read_neighbours(language, tokens, mention, signs)
        signs[Sign.KEYWORD] = is_keyword = mention[Mention.KEYWORD] != NO_ROW
        # Most keywords can mean one thing only, and then the words around them are not worth reading.
        is_settled = is_keyword and (name == NO_ROW or found.bounds[m + 1] - found.bounds[m] == 1)
        is_settled &= mention[Mention.WATCHED] == NO_ROW
        stamp, size = (0, 0.0) if is_settled else read_context(words, tokens, mention, m, scratch)
        signs[Sign.CONTEXT_SIZE], signs[Sign.SETTLED] = np.sqrt(size), is_settled
        if name == NO_ROW:  # The catalog does not know it. If it is a word at all, it is seldom a name.
            is_word = (
                mention[Mention.FIRST] == mention[Mention.LAST]
                and row_of(words.table, tokens.hashes[mention[Mention.FIRST]]) != ABSENT
            )
            signs[Sign.USUAL_CAPITALS] = signs[Sign.USUAL_POST_CAPITALS] = (
                0.1 if is_word and not signs[Sign.KEYWORD] else 0.9
            )
            signs[Sign.IS_PLAIN] = is_word and not signs[Sign.KEYWORD]
            continue
        for column in range(Usage.ALL_CAPS + 1):
            signs[Sign.PAGES + column] = names.usage[name, column]
        word = names.words[name]
        if word != ABSENT and not is_settled:
            signs[Sign.IS_PLAIN], signs[Sign.AS_WORD] = (
                1,
                cosine(context, things.topics[prepared(things, words, word, sums)]),
            )
            signs[Sign.WORD_CUES] = count_cues(words, things, word, stamp, seen)
        for row in range(names.bounds[name], names.bounds[name + 1]):
            place, thing = found.bounds[m] + row - names.bounds[name], names.things[row]
            reading, kind = found.readings[place], things.types[thing]
            reading[Reading.SHARE] = np.log(max(names.shares[row], np.float32(LEAST_SHARE)))
            reading[Reading.FAME], found.beacons[place] = things.fame[thing], ABSENT
            reading[Reading.GUESSED] = names.sources[row] & ~UNVOUCHED == 0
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
