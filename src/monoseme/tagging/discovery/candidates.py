"""The runs of words in posts that may be names, each with how it is written and what stands beside it."""

from enum import IntFlag, auto

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Strings, Texts, as_texts, to_arrow
from monoseme.tagging.discovery.words import english
from monoseme.tagging.mentions import mention_rows
from monoseme.tagging.voices import fingerprints, hash_spans
from monoseme.text import flags
from monoseme.text.segmenter import MAX_WORD_BYTES, STARTS, propose
from monoseme.text.tokenizer import Tokens, tokenize

LEAST_BYTES = 3
LEAST_LONG_WORD = 4  # Headlines leave shorter words small.
HEADLINE_WORDS, HEADLINE_SHARE = 3, 0.75
MOST_HEADLINE_RUN = 3
FOREIGN_WORDS, FOREIGN_SHARE = 5, 0.5


class Mark(IntFlag):
    """Of two mentions in one post, that with the higher marks is kept."""

    HASHTAG = auto()
    SMALL = auto()
    HEADLINE = auto()  # Its sentence gives every word a capital.
    OPENS = auto()  # It stands where any word may take a capital.
    QUOTED = auto()
    ALL_CAPS = auto()
    INNER_CAPITAL = auto()
    FOLLOWS = auto()  # It is the end of a longer name.
    LEADS = auto()
    BRIDGED_LEFT = auto()  # One word lies between it and another name: Bank of America.
    BRIDGED_RIGHT = auto()
    BEFORE_NUMBER = auto()
    HYPHENATED = auto()
    ALONE = auto()  # It is written as a whole name where an ordinary word would not be.


def candidates(texts: Strings, authors: Strings) -> pa.Table:
    """Rows for `Mentions`. Spellings that differ only in case, spaces and hyphens share a key, as does the hashtag.

    A single word is a candidate unless it is ordinary, whatever its case, so that small letters count against it.
    """
    texts = as_texts(texts)
    tokens = tokenize(texts)
    shape, sizes = tokens.flags, np.diff(tokens.folded_bounds)
    posts = np.repeat(np.arange(len(tokens.offsets) - 1), np.diff(tokens.offsets))
    wordy = (shape & (flags.OPAQUE | flags.NUMBER | flags.POSSESSIVE) == 0) & (sizes <= MAX_WORD_BYTES)
    capital, ordinary = shape & flags.CAPITAL != 0, english().ordinary[english().find(tokens.hashes)]
    inner = wordy & (shape & (STARTS | flags.HASHTAG) == 0)
    sentences = np.cumsum(shape & (flags.SENTENCE | flags.LINE) != 0)
    headline = _mostly(
        capital, inner & ordinary & (sizes >= LEAST_LONG_WORD), sentences, HEADLINE_WORDS, HEADLINE_SHARE
    )
    foreign = _mostly(~ordinary, inner & ~capital, posts, FOREIGN_WORDS, FOREIGN_SHARE)

    first, last = _runs(tokens, wordy & ~ordinary, headline)
    wanted = ~foreign[first] & (tokens.folded_bounds[last + 1] - tokens.folded_bounds[first] >= LEAST_BYTES)
    first, last = first[wanted], last[wanted]

    # The padding stands for what lies before the first token and after the last.
    joined = np.r_[shape & (flags.BREAK | flags.LINE) == 0, False, False]
    named = np.r_[capital & wordy & ~(ordinary & (headline | (shape & STARTS != 0))), False, False]
    padded, hashes = np.r_[shape, 0], np.r_[tokens.hashes, np.uint64(0)]
    marks = {
        Mark.HASHTAG: shape[first] & flags.HASHTAG,
        Mark.SMALL: ~capital[first] & ~capital[last],
        Mark.HEADLINE: headline[first],
        Mark.OPENS: shape[first] & STARTS,
        Mark.QUOTED: shape[first] & flags.OPENING,
        Mark.ALL_CAPS: shape[first] & shape[last] & flags.ALL_CAPS,
        Mark.INNER_CAPITAL: (shape[first] | shape[last]) & flags.INNER_CAPITAL,
        Mark.FOLLOWS: joined[first] & named[first - 1],
        Mark.LEADS: joined[last + 1] & named[last + 1],
        Mark.BRIDGED_LEFT: joined[first] & joined[first - 1] & ~named[first - 1] & named[first - 2],
        Mark.BRIDGED_RIGHT: joined[last + 1] & joined[last + 2] & ~named[last + 1] & named[last + 2],
        Mark.BEFORE_NUMBER: joined[last + 1] & (padded[last + 1] & flags.NUMBER != 0),
        Mark.HYPHENATED: (shape[first] | padded[last + 1]) & flags.HYPHEN,
    }
    bits = sum((held != 0) * mark.value for mark, held in marks.items())
    doubts = Mark.HASHTAG | Mark.SMALL | Mark.HEADLINE | Mark.FOLLOWS | Mark.LEADS
    alone = (bits & doubts.value == 0) & ((bits & Mark.OPENS.value == 0) | (last > first))

    base, follows = texts.bounds[posts[first]], (first == last) & marks[Mark.FOLLOWS]
    starts, ends = base + tokens.starts[first], base + tokens.ends[last]
    columns = {
        "marks": to_arrow((bits + alone * Mark.ALONE.value).astype(np.uint16)),
        "name": _slices(texts.data, starts, ends),
        "full_name": _slices(texts.data, np.where(follows, base + tokens.starts[first - 1], ends), ends),
        "before": to_arrow(hashes[first - 1] * (shape[first] & (flags.SENTENCE | flags.LINE) == 0)),
        "after": to_arrow(hashes[last + 1] * (padded[last + 1] & (flags.SENTENCE | flags.LINE) == 0)),
    }
    keys = hash_spans(tokens.folded, tokens.folded_bounds[first], tokens.folded_bounds[last + 1])
    return mention_rows(posts[first], keys, fingerprints(tokens, as_texts(authors)), columns)


def _runs(tokens: Tokens, unusual: np.ndarray, headline: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last token of each candidate. In a headline, only a short run around an unusual word is one."""
    runs = propose(tokens)
    first, last = runs.firsts.astype(np.int64), runs.firsts.astype(np.int64) + runs.lengths - 1
    kept = ~headline[first] | ((runs.lengths <= MOST_HEADLINE_RUN) & (unusual[first] | unusual[last]))
    kept &= tokens.flags[last] & flags.POSSESSIVE == 0
    singles = np.flatnonzero(unusual)
    return np.r_[singles, first[kept]], np.r_[singles, last[kept]]


def _mostly(held: np.ndarray, among: np.ndarray, groups: np.ndarray, least: int, share: float) -> np.ndarray:
    """For each token, whether its group has `least` tokens of a kind, and something holds for a `share` of them."""
    counts = np.bincount(groups, among)
    return ((counts >= least) & (np.bincount(groups, among & held) >= share * counts))[groups]


def _slices(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    bounds = np.r_[0, np.cumsum(ends - starts)]
    return Texts(data[np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], ends - starts)], bounds).to_arrow()
