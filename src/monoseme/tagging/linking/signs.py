"""How a post writes a mention, and which words stand beside it."""

from enum import IntEnum, auto

import numpy as np

from monoseme.core.arrays import Texts
from monoseme.core.jit import helper
from monoseme.core.key_table import ABSENT
from monoseme.senses.audit.word_kinds import Kind
from monoseme.tagging.linking.contexts import REACH
from monoseme.tagging.linking.knowledge import Language, kind_of
from monoseme.tagging.linking.mentions import TITLE, Form, Mention
from monoseme.text import flags
from monoseme.text.cues import AFTER, AFTER_SHIFT, BEFORE, BEFORE_SHIFT, CUE_MASK, role_of
from monoseme.text.segmenter import APART, STARTS, only_opens
from monoseme.text.tokenizer import PRONOUN_I, Tokens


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


SIGNS = len(Sign)
FORENAME, SURNAME, PLAIN = Kind.FORENAME.value, Kind.SURNAME.value, Kind.PLAIN.value
SMALL_S, SMALL_E, SMALL_D = b"sed"
_BEFORE = {Sign.AFTER_THE: "the", Sign.AFTER_A: "a owner amount", Sign.AFTER_IN: "in at on by", Sign.AFTER_TO: "to be"}
_AFTER = {Sign.BEFORE_VERB: "possessive said is are may", Sign.BEFORE_OF: "of"}


def _signs_of_cues(cues: dict[str, str], signs: dict[Sign, str]) -> np.ndarray:
    by_cue = {cue: sign for sign, names in signs.items() for cue in names.split()}
    return np.array([ABSENT, *(by_cue.get(name.partition("_")[2], ABSENT) for name in cues)], np.int64)


SIGN_BEFORE, SIGN_AFTER = _signs_of_cues(BEFORE, _BEFORE), _signs_of_cues(AFTER, _AFTER)
IN_CUE = list(BEFORE).index("after_in") + 1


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
def read_spelling(texts: Texts, tokens: Tokens, mention: np.ndarray, signs: np.ndarray) -> None:
    text, form = mention[Mention.TEXT], mention[Mention.FORM]
    first, last = mention[Mention.FIRST], mention[Mention.LAST]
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
    signs[Sign.OPENS] = shape & STARTS != 0
    signs[Sign.PLURAL] = tokens.folded[tokens.folded_bounds[last + 1] - 1] == SMALL_S
    signs[Sign.SEVERAL_WORDS] = last > first
    signs[Sign.LENGTH] = np.log(np.float32(mention[Mention.END] - mention[Mention.START]))
    signs[Sign.SHIELDED], signs[Sign.HASHTAG] = form == Form.SHIELDED, Form.HASHTAG <= form <= Form.PART
    signs[Sign.PART], signs[Sign.ACCOUNT] = form == Form.PART, form >= Form.CASHTAG


@helper
def read_neighbours(language: Language, tokens: Tokens, mention: np.ndarray, signs: np.ndarray) -> bool:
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
def after_rank(language: Language, tokens: Tokens, mention: np.ndarray) -> int:
    first = mention[Mention.FIRST]
    while first < mention[Mention.LAST] and kind_of(language, tokens, first) & TITLE:
        first += 1
    return mention[Mention.START] if first == mention[Mention.FIRST] else tokens.starts[first]
