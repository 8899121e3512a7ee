"""What a thing is about, as cue words, and how close two topics lie by the word vectors.

A context is a bag: a row of up to `BAG` word numbers, padded with `NO_WORD`.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Strings, as_texts, in_chunks, to_arrow, to_numpy
from monoseme.core.jit import inline, kernel, noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable, Slots, row_of
from monoseme.lexicon.entities.grouping import bounds_of, spread
from monoseme.senses import word_vectors
from monoseme.text.tokenizer import Tokens, tokenize

BAG = 24
BAGS = pa.list_(pa.uint16(), BAG)
NO_WORD = 0  # The commonest word, which has no topic anyway.
DIMENSIONS = 192  # The leading ones, which hold the broad topics.
HALF_WEIGHT_SHARE = 2e-4  # A word that makes up this share of running text counts half as much as a rare one.
LEAST_WEIGHT = 0.2  # Of a word that is worth a place in a bag.
CUE_DECAY = 12  # The cue in this place counts half as much as the first.
LENGTH = 381  # Topics are kept as vectors of this length, in bytes.
MOST = 127


class Vocabulary(NamedTuple):
    table: Slots
    weights: np.ndarray  # How much each word says of a topic, from 0 to 1.
    scales: np.ndarray  # Its weight over the length of its vector.
    vectors: np.ndarray


class Cues(NamedTuple):
    """The words of topic i, the most telling first, are `words[bounds[i] : bounds[i + 1]]`."""

    bounds: np.ndarray
    words: np.ndarray

    @classmethod
    def from_arrow(cls, lists: pa.ListArray, vectors: str | None = None) -> "Cues":
        """Words that the vocabulary lacks become `NO_WORD`."""
        flat = lists.flatten()
        encoded = flat if pa.types.is_dictionary(flat.type) else flat.dictionary_encode()
        known = pc.index_in(encoded.dictionary, spellings(vectors)).fill_null(
            to_arrow(np.array([NO_WORD], np.int32))[0]
        )
        bounds = to_numpy(lists.offsets).astype(np.int64)
        return cls(bounds - bounds[0], to_numpy(known).astype(np.uint16)[to_numpy(encoded.indices)])

    @classmethod
    def joined(cls, parts: list["Cues"]) -> "Cues":
        sizes = np.concatenate([[0], *(np.diff(part.bounds) for part in parts)])
        return cls(sizes.cumsum(), np.concatenate([part.words for part in parts]))

    def take(self, rows: np.ndarray) -> "Cues":
        sizes = np.diff(self.bounds)[rows]
        return Cues(np.append(0, sizes.cumsum()), self.words[spread(self.bounds[rows], sizes)[1]])

    def to_arrow(self) -> pa.ListArray:
        return pa.ListArray.from_arrays(to_arrow(self.bounds.astype(np.int32)), spellings().take(to_arrow(self.words)))


@cache
def spellings(vectors: str | None = None) -> pa.Array:
    return as_texts(word_vectors.load(vectors).rows).to_arrow().cast(pa.string())


@cache
def vocabulary(path: str | None = None) -> Vocabulary:
    """That of the shipped word vectors, or of those at a path."""
    stored = word_vectors.load(path)
    tokens, vectors = tokenize(spellings(path)), np.zeros((len(stored.vectors), DIMENSIONS), np.int8)
    vectors[:, : stored.vectors.shape[1]] = stored.vectors[:, :DIMENSIONS]
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
    weights = (HALF_WEIGHT_SHARE / (HALF_WEIGHT_SHARE + stored.shares) * (lengths > 0)).astype(np.float32)
    hashes = np.append(tokens.hashes, np.uint64(1))[tokens.offsets[:-1]]
    whole = (np.diff(tokens.offsets) == 1) & (np.diff(tokens.folded_bounds[tokens.offsets]) > 0)
    whole &= np.isin(np.arange(len(hashes)), np.unique(np.where(whole, hashes, 0), return_index=True)[1])
    table = KeyTable(np.where(whole, hashes, np.arange(1, len(hashes) + 1, dtype=np.uint64)))
    return Vocabulary(table.slots, weights, weights / lengths.clip(1), vectors)


@inline
def word_of(words: Vocabulary, tokens: Tokens, t: int) -> int:
    """A token's number, or `NO_WORD` if it says little of a topic."""
    row = row_of(words.table, tokens.hashes[t])
    return NO_WORD if row == ABSENT or words.weights[row] < LEAST_WEIGHT else row


@inline
def put_in_bag(bag: np.ndarray, size: int, word: int) -> int:
    """Add a word unless it is there or the bag is full, and give the new size."""
    if word == NO_WORD or size == len(bag):
        return size
    for held in bag[:size]:
        if held == word:
            return size
    bag[size] = word
    return size + 1


@inline
def add_word(topic: np.ndarray, words: Vocabulary, word: int, weight: float) -> None:
    scale, vector = np.float32(weight * words.scales[word]), words.vectors[word]
    for i in range(DIMENSIONS):
        topic[i] += scale * np.float32(vector[i])


@inline
def to_bytes(sums: np.ndarray, topic: np.ndarray) -> None:
    """Scale a sum of vectors into a topic. Bytes keep topics small, and their products add up in any order."""
    squares = np.int32(1)
    for i in range(DIMENSIONS):
        squares = np.int32(squares + np.int32(sums[i] * sums[i] * np.float32(1 << 14)))
    scale = np.float32(LENGTH * (1 << 7) / np.sqrt(squares))
    for i in range(DIMENSIONS):  # Unlike `np.rint`, this rounding is done on whole vectors.
        value = sums[i] * scale
        rounded: Any = np.int32(value + np.copysign(np.float32(0.5), value))
        topic[i] = min(max(rounded, -MOST), MOST)


@inline
def cosine(left: np.ndarray, right: np.ndarray) -> float:
    total = np.int32(0)
    for i in range(DIMENSIONS):
        total = np.int32(total + np.int32(np.int16(left[i]) * np.int16(right[i])))
    return total / LENGTH**2


@noalloc_kernel
def fill_topic(words: Vocabulary, cues: np.ndarray, sums: np.ndarray, topic: np.ndarray) -> None:
    sums[:] = 0
    for place, word in enumerate(cues):
        if word != NO_WORD:
            add_word(sums, words, word, CUE_DECAY / (CUE_DECAY + place))
    to_bytes(sums, topic)


def topics_of(cues: Cues) -> np.ndarray:
    return _topics(vocabulary(), cues)


def as_cues(bags: np.ndarray) -> Cues:
    return Cues(np.arange(len(bags) + 1) * BAG, np.array(bags).ravel())


def cosines(left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
    """Of chosen pairs of topics."""
    return _cosines(left, left_rows.astype(np.int64), right, right_rows.astype(np.int64))


def bags_of(texts: Strings) -> np.ndarray:
    """The first telling words of each text."""
    parts = [_bags(vocabulary(), tokenize(chunk)) for chunk in in_chunks(as_texts(texts))]
    return np.concatenate([np.empty((0, BAG), np.uint16), *parts])


def bags_to_arrow(bags: np.ndarray) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(to_arrow(bags.ravel()), BAG)


def bags_to_numpy(bags: pa.ChunkedArray) -> np.ndarray:
    return to_numpy(bags.combine_chunks().flatten()).reshape(-1, BAG)


def choose_cues(owners: np.ndarray, bags: np.ndarray, weights: np.ndarray, most: np.ndarray) -> Cues:
    """For each owner, up to `most[owner]` of the words that weigh most in its bags."""
    order = np.argsort(owners, kind="stable")
    return _choose(vocabulary(), bounds_of(owners, len(most)), order, bags, weights.astype(np.float32), most)


@kernel
def _topics(words: Vocabulary, cues: Cues) -> np.ndarray:
    topics, sums = np.zeros((len(cues.bounds) - 1, DIMENSIONS), np.int8), np.empty(DIMENSIONS, np.float32)
    for row, topic in enumerate(topics):
        if cues.bounds[row + 1] > cues.bounds[row]:
            fill_topic(words, cues.words[cues.bounds[row] : cues.bounds[row + 1]], sums, topic)
    return topics


@kernel
def _cosines(left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
    result = np.empty(len(left_rows), np.float32)
    for i in range(len(result)):
        result[i] = cosine(left[left_rows[i]], right[right_rows[i]])
    return result


@kernel
def _bags(words: Vocabulary, tokens: Tokens) -> np.ndarray:
    bags = np.zeros((len(tokens.offsets) - 1, BAG), np.uint16)
    for row, bag in enumerate(bags):
        size = 0
        for t in range(tokens.offsets[row], tokens.offsets[row + 1]):
            size = put_in_bag(bag, size, word_of(words, tokens, t))
    return bags


@kernel
def _choose(
    words: Vocabulary, bounds: np.ndarray, order: np.ndarray, bags: np.ndarray, weights: np.ndarray, most: np.ndarray
) -> Cues:
    scores, seen = np.zeros(len(words.weights), np.float32), np.empty(len(words.weights), np.uint16)
    cues = Cues(np.zeros(len(bounds), np.int64), np.empty(most.sum(), np.uint16))
    for owner in range(len(most)):
        distinct, size = 0, cues.bounds[owner]
        for row in order[bounds[owner] : bounds[owner + 1] if most[owner] else bounds[owner]]:
            for place, word in enumerate(bags[row]):
                if word != NO_WORD:
                    seen[distinct], distinct = word, distinct + (scores[word] == 0)
                    scores[word] += weights[row] * words.weights[word] * BAG / (BAG + place)
        for _ in range(min(most[owner], distinct)):
            top = seen[0]
            for word in seen[:distinct]:
                top = word if scores[word] > scores[top] else top
            cues.words[size], scores[top], size = top, 0, size + 1
        for word in seen[:distinct]:
            scores[word] = 0
        cues.bounds[owner + 1] = size
    return Cues(cues.bounds, cues.words[: cues.bounds[-1]])
