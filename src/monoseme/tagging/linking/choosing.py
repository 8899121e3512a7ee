"""From judged mentions to the links that are said."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from monoseme.core.arrays import Texts
from monoseme.core.jit import helper, noalloc_kernel
from monoseme.core.key_table import ABSENT
from monoseme.tagging.index import NO_ROW
from monoseme.tagging.linking.mentions import NEARBY, Form, Mention
from monoseme.tagging.matching import count_units

LEAST_SCORE, LEAST_KEYWORD_SCORE, LEAST_WATCHED_SCORE = 0.45, 0.25, 0.5
LEAST_PART_SCORE = 0.7  # For an ambiguous name inside a hashtag, whose other words may change its meaning.
WAYS = ("keyword", "context", "hashtag", "cashtag", "handle")
BY_KEYWORD = 0
WAY_OF_FORM = np.array([WAYS.index(way) for way in ("context", "context", "hashtag", "hashtag", "cashtag", "handle")])


class Link(IntEnum):
    """The columns of a link. It names a watched thing, or else a thing of the catalog, or else its keyword."""

    TEXT = 0
    START = auto()
    END = auto()
    THING = auto()
    KEYWORD = auto()
    WATCHED = auto()
    WAY = auto()
    PERMILLE = auto()
    MENTION = auto()


COLUMNS = len(Link)


class Keywords(NamedTuple):
    scores: np.ndarray
    listed: np.ndarray  # A user listed it, so it is said even if no reading fits.
    named: np.ndarray  # Its lexicon says which entity it is.


class Judged(NamedTuple):
    """For each mention: its best thing and its watched one, each perhaps `ABSENT`, and the score."""

    mentions: np.ndarray
    things: np.ndarray
    watched: np.ndarray
    scores: np.ndarray
    starts: np.ndarray  # Where the entity starts, which is after any rank.


@helper
def _yields_to_watched(judged: Judged, m: int) -> bool:
    """A watched name has the last word on its own span."""
    own = judged.mentions[m]
    for other in range(m + 1, len(judged.mentions)):
        near = judged.mentions[other]
        if near[Mention.FIRST] != own[Mention.FIRST]:
            break
        same_span = near[Mention.START] == own[Mention.START] and near[Mention.END] == own[Mention.END]
        if same_span and near[Mention.WATCHED] != NO_ROW:
            return judged.scores[other] >= LEAST_WATCHED_SCORE or judged.watched[m] != ABSENT
    return False


@helper
def _is_said(links: np.ndarray, first: int, count: int, watched: int, start: int, end: int) -> bool:
    """Whether another name has given the watched thing here already."""
    for i in range(max(first, count - NEARBY), count):
        if links[i, Link.WATCHED] == watched and links[i, Link.START] < end and start < links[i, Link.END]:
            return True
    return False


@helper
def _make_room(links: np.ndarray, first: int, count: int, start: int) -> int:
    """The place for a link in order of start, as a watched name may lie before those said so far."""
    while count > first and links[count - 1, Link.START] > start:
        for column in range(COLUMNS):
            links[count, column] = links[count - 1, column]
        count -= 1
    return count


@helper
def _count_in_units(texts: Texts, links: np.ndarray, utf16: bool) -> None:
    text, byte, units = -1, 0, 0
    for link in links:
        if link[Link.TEXT] != text:
            text, byte, units = link[Link.TEXT], 0, 0
        base = texts.bounds[text]
        byte, units = link[Link.START], units + count_units(texts.data, base + byte, base + link[Link.START], utf16)
        link[Link.START] = units
        link[Link.END] = units + count_units(texts.data, base + byte, base + link[Link.END], utf16)


@noalloc_kernel
def choose(keywords: Keywords, texts: Texts, judged: Judged, watching: bool, utf16: bool, links: np.ndarray) -> int:
    """Fill `links` and say with how many."""
    count, first, said_until = 0, 0, 0
    for m, mention in enumerate(judged.mentions):
        text, keyword, form = mention[Mention.TEXT], mention[Mention.KEYWORD], mention[Mention.FORM]
        start, end = judged.starts[m], mention[Mention.END]
        thing, score = judged.things[m], np.float64(judged.scores[m])
        if not m or text != judged.mentions[m - 1, Mention.TEXT]:
            first, said_until = count, 0
        if mention[Mention.WATCHED] != NO_ROW:
            if score < LEAST_WATCHED_SCORE or _is_said(links, first, count, judged.watched[m], start, end):
                continue
        elif (
            mention[Mention.START] < said_until
            or (watching and _yields_to_watched(judged, m))
            or (judged.watched[m] != ABSENT and _is_said(links, first, count, judged.watched[m], start, end))
        ):
            continue
        else:
            least = LEAST_PART_SCORE if form == Form.PART else LEAST_SCORE
            said = bool(score >= (least if keyword == NO_ROW else LEAST_KEYWORD_SCORE))
            is_own = keyword != NO_ROW and judged.watched[m] == ABSENT
            if is_own and (keywords.named[keyword] or thing == ABSENT or (keywords.listed[keyword] and not said)):
                said, thing, score, start = True, ABSENT, keywords.scores[keyword], mention[Mention.START]
            if not said:
                continue
            said_until = end
        link, count = links[_make_room(links, first, count, start)], count + 1
        link[Link.TEXT], link[Link.START], link[Link.END], link[Link.MENTION] = text, start, end, m
        link[Link.THING], link[Link.KEYWORD], link[Link.WATCHED] = thing, keyword, judged.watched[m]
        link[Link.WAY] = BY_KEYWORD if keyword != NO_ROW and form <= Form.SHIELDED else WAY_OF_FORM[form]
        link[Link.PERMILLE] = score * 1000 + 0.5
    _count_in_units(texts, links[:count], utf16)
    return count
