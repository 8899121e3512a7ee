"""Beacons: an unambiguous keyword settles the sense of the ambiguous words near it.

A sense is scored by how close its topic lies to that of the beacon and to that of the words around it. It competes with
the word's other senses, and with the chance that the audit saw none that fits.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.senses.audit.store import MANIFEST
from monoseme.senses.corpus import Context
from monoseme.tagging.directory import tag_bounds, tag_keys
from monoseme.tagging.inventory import Inventory
from monoseme.tagging.records import TaggedBatch

MIN_CONFIDENCE = 0.5
REACH = 250  # Characters on either side of a word that count as near it.
NEAREST = 4  # Tags on either side of a word that are tried as its beacon.
LEAST_SUPPORT = 0.05  # The cosine of a sense with its beacon, whatever the other words say.
UNSEEN = 0.12  # The score of a sense that the audit lacks.
SHARPNESS, PRIOR_WEIGHT = 20, 0.5
WORDS_AT_ONCE, PAIRS_AT_ONCE = 4096, 512


class Sense(NamedTuple):
    """The word at `text[start:end]` has the sense of this number and label in the audit."""

    word: str
    start: int
    end: int
    sense: int
    label: str
    beacon: str
    confidence: float


class _Spans(NamedTuple):
    posts: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, tags: pa.ListArray) -> "_Spans":
        posts = np.repeat(np.arange(len(tags)), np.diff(tag_bounds(tags)))
        return cls(posts, *(to_numpy(tags.flatten().field(edge)) for edge in ("start", "end")))

    def take(self, rows: np.ndarray) -> "_Spans":
        return _Spans(*(column[rows] for column in self))


class Beacons:
    """Settles senses with the audit in a folder. A pickled copy holds only the folder's name, and reads it again."""

    def __init__(self, folder: str, min_confidence: float = MIN_CONFIDENCE) -> None:
        if not 0 <= min_confidence <= 1:
            raise InputError(f"the least confidence must lie between 0 and 1, not {min_confidence}")
        self.folder, self.min_confidence = folder, min_confidence
        self._inventory: Inventory | None = Inventory.load(folder)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_inventory": None}

    @property
    def inventory(self) -> Inventory:
        if self._inventory is None:
            self._inventory = _shared_inventory(self.folder, storage.revision(storage.join(self.folder, MANIFEST)))
        return self._inventory

    def settle(self, texts: Sequence[str], tags: pa.ListArray, utf16: bool = False) -> list[list[Sense]]:
        """The senses in each text, from left to right, given its tags from `Tagger.tag_batch` in the same units."""
        settled: list[list[Sense]] = [[] for _ in texts]
        tagged = np.flatnonzero(np.diff(tag_bounds(tags)))
        for place, sense in self._settle([texts[i] for i in tagged.tolist()], tags.take(to_arrow(tagged)), utf16):
            settled[tagged[place]].append(sense)
        return settled

    def enrich(self, batch: TaggedBatch) -> None:
        """Add `senses` to a batch's records."""
        settled = self.settle([post.text for post in batch.posts], batch.tags, batch.utf16)
        for record, senses in zip(batch.records, settled, strict=True):
            record["senses"] = [sense._asdict() for sense in senses] if senses else []
        batch.counts["senses.settled"] += sum(map(len, settled))

    def _settle(self, texts: list[str], tags: pa.ListArray, utf16: bool) -> Iterator[tuple[int, Sense]]:
        inventory, found = self.inventory, self.inventory.ambiguous.tag_batch(texts, utf16)
        words, keys, beacons = _Spans.of(found), tag_keys(found), _Spans.of(tags)
        heads = _Spans.of(inventory.ambiguous.tag_batch(texts)) if utf16 else words
        spellings, names = found.flatten().field("keyword"), tags.flatten().field("keyword")
        for first in range(0, len(keys), WORDS_AT_ONCE):
            rows = np.arange(first, min(first + WORDS_AT_ONCE, len(keys)))
            word, beacon = _neighbours(words.take(rows), beacons)
            if not len(word):
                continue
            word = rows[word]
            pair, sense, confidence = self._weigh(texts, heads, word, keys[word], names.take(to_arrow(beacon)))
            order = np.lexsort((-confidence, word[pair]))
            best = order[np.unique(word[pair][order], return_index=True)[1]]
            best = best[(confidence[best] >= self.min_confidence) & (confidence[best] > 0)]
            word, beacon, sense = word[pair[best]], beacon[pair[best]], sense[best]
            columns = (
                spellings.take(to_arrow(word)).to_pylist(),
                *(column.tolist() for column in (words.starts[word], words.ends[word], inventory.numbers[sense])),
                inventory.labels.take(to_arrow(sense)).to_pylist(),
                names.take(to_arrow(beacon)).to_pylist(),
                confidence[best].round(3).tolist(),
            )
            yield from zip(words.posts[word].tolist(), map(Sense, *columns), strict=True)

    def _weigh(
        self, texts: list[str], heads: _Spans, word: np.ndarray, keys: np.ndarray, names: pa.Array
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For pairs of a word and a beacon, rows of a pair, one of the word's senses and the confidence in it."""
        inventory, encoded = self.inventory, names.dictionary_encode()
        pair, sense = inventory.senses.find(keys)
        beacons = inventory.topics_of_names(encoded.dictionary)
        support = _cosines(inventory.topics, sense, beacons, to_numpy(encoded.indices)[pair])
        hopeful = np.isin(pair, pair[support >= LEAST_SUPPORT])
        pair, sense, support = pair[hopeful], sense[hopeful], support[hopeful]
        rows, context = np.unique(word[pair], return_inverse=True)
        spans = zip(*(column.tolist() for column in heads.take(rows)), strict=True)
        surroundings = inventory.topics_of([_context(texts[post], start, end) for post, start, end in spans])
        scores = (support + _cosines(inventory.topics, sense, surroundings, context)) / 2
        odds = np.exp(SHARPNESS * (scores - UNSEEN)) * inventory.shares[sense] ** PRIOR_WEIGHT
        return pair, sense, odds / (1 + np.bincount(pair, odds)[pair]) * (support >= LEAST_SUPPORT)


@lru_cache(maxsize=1)
def _shared_inventory(folder: str, revision: str) -> Inventory:
    """One copy serves all the threads of a worker."""
    return Inventory.load(folder)


def _neighbours(words: _Spans, tags: _Spans) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a word and a tag near it. A word that overlaps a tag is a part of that name, and has none."""
    following = (tags.posts << 32 | tags.starts).searchsorted(words.posts << 32 | words.starts)
    tried = following[:, None] + np.arange(-NEAREST, NEAREST)
    near = tags.take(tried.clip(0, len(tags.posts) - 1))
    gaps = np.maximum(near.starts - words.ends[:, None], words.starts[:, None] - near.ends)
    fits = (tried >= 0) & (tried < len(tags.posts)) & (near.posts == words.posts[:, None]) & (gaps <= REACH)
    fits &= ~(fits & (gaps < 0)).any(axis=1, keepdims=True)
    return fits.nonzero()[0], tried[fits]


def _context(text: str, start: int, end: int) -> Context:
    first = max(start - REACH, 0)
    return Context(text[first : end + REACH], start - first, end - first)


def _cosines(left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
    """Of chosen pairs of unit rows, a few at a time so that the copies stay in cache."""
    cosines = np.empty(len(left_rows))
    for first in range(0, len(cosines), PAIRS_AT_ONCE):
        some = slice(first, first + PAIRS_AT_ONCE)
        cosines[some] = np.vecdot(left[left_rows[some]], right[right_rows[some]])
    return cosines
