"""Beacons: an unambiguous keyword settles the sense of the audited words near it.

An audit's senses become the readings of a catalog, and the linker gathers their evidence as it does for entities.
A sense competes with the word's other senses, and with the chance that the audit saw none that fits.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Texts, as_texts, in_chunks, to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.lexicon.entities.grouping import best, spread
from monoseme.lexicon.entities.stored import ALIAS, SCHEMA
from monoseme.senses import word_vectors
from monoseme.senses.audit.store import MANIFEST, read_audit, read_manifest
from monoseme.tagging.index import NO_ROW
from monoseme.tagging.linking.catalog import Catalog
from monoseme.tagging.linking.evidence import Reading
from monoseme.tagging.linking.linker import Linker
from monoseme.tagging.linking.mentions import Form, Mention
from monoseme.tagging.records import TaggedBatch
from monoseme.tagging.tagger import Tagger
from monoseme.text.tokenizer import tokenize

MIN_CONFIDENCE = 0.5
LEAST_SUPPORT = 0.07  # The cosine of a sense with its beacon, whatever the other words say.
UNSEEN = 0.16  # The score of a sense that the audit lacks.
SHARPNESS, PRIOR_WEIGHT = 16, 0.5
TOO_COMMON = 5e-4  # A word with this share of running text, such as "now", has topics and not senses.


class Sense(NamedTuple):
    """The word at `text[start:end]` has the sense of this number and label in the audit."""

    word: str
    start: int
    end: int
    sense: int
    label: str
    beacon: str
    confidence: float


class Inventory(NamedTuple):
    """The senses that have cue words, as a catalog. The arrays have an entry for each."""

    catalog: Catalog
    numbers: np.ndarray  # A sense's place among those of its word.
    contested: np.ndarray  # Whether its word has other senses that are worth telling apart.

    @classmethod
    def load(cls, folder: str) -> "Inventory":
        audit = read_audit(folder, columns=["keyword", "labels", "shares", "cues"])
        keywords, labels, shares, cues = (column.combine_chunks() for column in audit.columns)
        path, lists = read_manifest(folder)["options"].get("word_vectors"), cues.flatten()
        kept = np.flatnonzero(to_numpy(lists.value_lengths()))
        rows, lists = to_numpy(pc.list_parent_indices(cues))[kept], lists.take(to_arrow(kept))
        rare = word_vectors.load(path).look_up(keywords.to_pylist())[0] < TOO_COMMON
        ones = to_arrow(np.ones(len(kept), np.int32))
        alias = {"alias": keywords.take(to_arrow(rows)), "share": shares.flatten().take(to_arrow(kept))}
        aliases = pa.StructArray.from_arrays(
            [alias.get(f.name, ones).cast(f.type, safe=False) for f in ALIAS], fields=list(ALIAS)
        )
        columns = dict.fromkeys(SCHEMA.names, pa.nulls(len(kept), pa.string())) | {
            "name": labels.flatten().take(to_arrow(kept)),
            "type": as_texts(["other"] * len(kept)).to_arrow(),
            "fame": ones,
            "cues": pa.ListArray.from_arrays(lists.offsets, lists.flatten().field("word")),
            "aliases": pa.ListArray.from_arrays(to_arrow(np.arange(len(kept) + 1, dtype=np.int32)), aliases),
        }
        contested = (np.bincount(rows, minlength=len(keywords)) > 1) & rare
        return cls(
            Catalog([pa.table(columns).cast(SCHEMA)], vectors=path, everywhere=True),
            kept - to_numpy(cues.offsets)[rows],
            contested[rows],
        )


class Beacons:
    """Settles senses with the audit in a folder. A pickled copy holds only the folder's name, and reads it again."""

    def __init__(self, folder: str, min_confidence: float = MIN_CONFIDENCE) -> None:
        if not 0 <= min_confidence <= 1:
            raise InputError(f"the least confidence must lie between 0 and 1, not {min_confidence}")
        self.folder, self.min_confidence = folder, min_confidence
        self._inventory: Inventory | None = Inventory.load(folder)
        self._linker: tuple[Tagger, Linker] | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_inventory": None, "_linker": None}

    @property
    def inventory(self) -> Inventory:
        if self._inventory is None:
            self._inventory = _shared_inventory(self.folder, storage.revision(storage.join(self.folder, MANIFEST)))
        return self._inventory

    def settle(self, texts: Sequence[str], tagger: Tagger, utf16: bool = False) -> list[list[Sense]]:
        """The senses in each text, from left to right. The tagger's keywords are the beacons."""
        if not (held := self._linker) or held[0] is not tagger:
            self._linker = held = tagger, Linker(tagger.lexicon, tagger.index, catalog=self.inventory.catalog)
        settled: list[list[Sense]] = []
        for chunk in in_chunks(as_texts(texts)):
            senses: list[list[Sense]] = [[] for _ in chunk.bounds[1:]]
            for text, sense in self._settle(*held, chunk, utf16):
                senses[text].append(sense)
            settled += senses
        return settled

    def enrich(self, batch: TaggedBatch) -> None:
        """Add `senses` to a batch's records."""
        settled = self.settle([post.text for post in batch.posts], batch.tagger, batch.utf16)
        for record, senses in zip(batch.records, settled, strict=True):
            record["senses"] = [sense._asdict() for sense in senses] if senses else []
        batch.counts["senses.settled"] += sum(map(len, settled))

    def _settle(self, tagger: Tagger, linker: Linker, texts: Texts, utf16: bool) -> Iterator[tuple[int, Sense]]:
        (catalog, numbers, contested), (mentions, evidence, _) = (
            self.inventory,
            linker.examine(texts, tokenize(texts))[0],
        )
        mention, rows = spread(catalog.names.bounds[mentions[:, Mention.NAME]], np.diff(evidence.bounds))
        sense, readings = catalog.names.things[rows], evidence.readings.astype(np.float64)
        support = readings[:, Reading.BEACON]
        scores = (support + readings[:, Reading.CONTEXT]) / 2
        odds = np.exp(SHARPNESS * (scores - UNSEEN) + PRIOR_WEIGHT * readings[:, Reading.SHARE])
        free = (mentions[:, Mention.KEYWORD] == NO_ROW) & (mentions[:, Mention.FORM] <= Form.HASHTAG)
        confidence = (
            odds
            / (1 + np.bincount(mention, odds)[mention])
            * (contested[sense] & free[mention] & (support >= LEAST_SUPPORT))
        )
        chosen = best(mention, len(mentions), confidence)
        chosen = chosen[chosen >= 0]
        chosen = chosen[(confidence[chosen] >= self.min_confidence) & (confidence[chosen] > 0)]
        own, beacons = mentions[mention[chosen]], mentions[evidence.beacons[chosen], Mention.KEYWORD]
        words = catalog.aliases.take(to_arrow(own[:, Mention.NAME])).to_pylist()
        labels = catalog.table["name"].take(to_arrow(sense[chosen])).to_pylist()
        names = tagger.lexicon.table["keyword"].take(to_arrow(beacons)).to_pylist()
        for row, place, word, label, name in zip(chosen.tolist(), own.tolist(), words, labels, names, strict=True):
            data = texts.data[texts.bounds[place[Mention.TEXT]] :]
            start, end = (_units(data[: place[edge]].tobytes(), utf16) for edge in (Mention.START, Mention.END))
            yield (
                place[Mention.TEXT],
                Sense(word, start, end, int(numbers[sense[row]]), label, name, round(float(confidence[row]), 3)),
            )


@lru_cache(maxsize=1)
def _shared_inventory(folder: str, revision: str) -> Inventory:
    """One copy serves all the threads of a worker."""
    return Inventory.load(folder)


def _units(data: bytes, utf16: bool) -> int:
    text = data.decode(errors="surrogatepass")
    return len(text.encode("utf-16-le", "surrogatepass")) // 2 if utf16 else len(text)
