"""What the linker's kernels know beside the post, as plain arrays."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from monoseme.core.jit import helper, int64
from monoseme.core.key_table import ABSENT, Slots, row_of
from monoseme.lexicon.entities.topics import Cues, Vocabulary, fill_topic
from monoseme.tagging.index import Index
from monoseme.text.tokenizer import Tokens


class Usage(IntEnum):
    """How the crawl writes a name. Counts are logarithms."""

    PAGES = 0
    POSTS = auto()
    CAPITALS = auto()
    POST_CAPITALS = auto()
    ALL_CAPS = auto()


# Where a name that is no keyword stands a chance of being linked, and so is worth the work.
WITH_CAPITALS, IN_SMALL_LETTERS, BLOCKED = 1, 2, 4


class Names(NamedTuple):
    """The readings of name i are `bounds[i]` up to `bounds[i + 1]` of `things`, `shares` and `sources`."""

    spellings: Index
    gates: np.ndarray
    small_openers: np.ndarray  # A Bloom filter of the first words of the names that may be `IN_SMALL_LETTERS`.
    usage: np.ndarray
    words: np.ndarray  # The "thing" that stands for the name as a plain word, or `ABSENT`.
    bounds: np.ndarray
    things: np.ndarray
    shares: np.ndarray
    sources: np.ndarray


class Things(NamedTuple):
    """A topic is worked out from the cues when it is first needed. Threads that do so at once write the same bytes."""

    types: np.ndarray
    fame: np.ndarray
    cues: Cues
    topics: np.ndarray
    ready: np.ndarray


class Language(NamedTuple):
    """What is known of words in general."""

    leans: np.ndarray
    kind_table: Slots
    kinds: np.ndarray


@helper
def has_cues(things: Things, thing: int) -> bool:
    return things.cues.bounds[thing] < things.cues.bounds[thing + 1]


@helper
def prepared(things: Things, words: Vocabulary, thing: int, sums: np.ndarray) -> int:
    """The thing, once its row of `topics` is worked out."""
    if not things.ready[thing]:
        cues = things.cues.words[things.cues.bounds[thing] : things.cues.bounds[thing + 1]]
        fill_topic(words, cues, sums, things.topics[thing])
        things.ready[thing] = True
    return thing


@helper
def kind_of(language: Language, tokens: Tokens, t: int) -> int:
    """The `word_kinds.Kind` bits of a token."""
    row = row_of(language.kind_table, tokens.hashes[t])
    return 0 if row == ABSENT else int64(language.kinds[row])
