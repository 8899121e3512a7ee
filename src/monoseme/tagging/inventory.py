"""An audit's senses as vectors, ready to be compared with posts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.senses import word_vectors
from monoseme.senses.audit.store import read_audit, read_manifest
from monoseme.senses.blend import blend, rarity
from monoseme.senses.corpus import Context, Corpus
from monoseme.senses.criteria import unit
from monoseme.tagging.directory import Directory
from monoseme.tagging.tagger import Tagger
from monoseme.text.tokenizer import keyword_keys

TOO_COMMON = 5e-4  # A word with this share of running text, such as "now", has topics and not senses.


@dataclass(frozen=True)
class Inventory:
    """The senses that have cue words. `numbers`, `labels`, `shares` and `topics` have an entry for each."""

    numbers: np.ndarray  # A sense's place among those of its keyword.
    labels: pa.Array
    shares: np.ndarray
    topics: np.ndarray
    ambiguous: Tagger  # Finds the keywords that have several senses,
    senses: Directory  # and this lists them.
    commonest: Directory  # The first sense of every keyword.
    vectors: word_vectors.WordVectors

    @classmethod
    def load(cls, folder: str) -> "Inventory":
        audit = read_audit(folder, columns=["keyword", "labels", "shares", "cues"])
        vectors = word_vectors.load(read_manifest(folder)["options"].get("word_vectors"))
        keywords, (labels, shares, cues) = audit["keyword"].to_pylist(), (c.combine_chunks() for c in audit.columns[1:])
        kept = np.flatnonzero(to_numpy(cues.flatten().value_lengths()))
        rows = to_numpy(pc.list_parent_indices(cues))[kept]
        numbers = kept - to_numpy(cues.offsets)[rows]
        several = (np.bincount(rows, minlength=len(keywords)) > 1) & (vectors.look_up(keywords)[0] < TOO_COMMON)

        def directory(chosen: np.ndarray) -> Directory:
            return Directory([keywords[row] for row in rows[chosen].tolist()], np.flatnonzero(chosen).tolist())

        return cls(
            numbers=numbers,
            labels=labels.flatten().take(to_arrow(kept)),
            shares=to_numpy(shares.flatten())[kept],
            topics=_topics(cues.flatten().take(to_arrow(kept)), vectors),
            ambiguous=Tagger.from_keywords(keywords[row] for row in np.flatnonzero(several).tolist()),
            senses=directory(several[rows]),
            commonest=directory(numbers == 0),
            vectors=vectors,
        )

    def topics_of(self, contexts: Sequence[Context]) -> np.ndarray:
        return unit(blend(Corpus.of(contexts), self.vectors)[0])

    def topics_of_names(self, names: pa.Array) -> np.ndarray:
        """What each name is about: by its contexts if it was audited, and otherwise by its own words."""
        topics = self.topics_of([Context(name) for name in names.to_pylist()])
        places, senses = self.commonest.find(keyword_keys(names))
        topics[places] = self.topics[senses]
        return topics


def _topics(cues: pa.ListArray, vectors: word_vectors.WordVectors) -> np.ndarray:
    words, counts = cues.flatten().flatten()
    encoded = words.dictionary_encode()
    shares, rows = vectors.look_up(encoded.dictionary.to_pylist())
    cells = to_numpy(counts).astype(np.float32), to_numpy(encoded.indices), to_numpy(cues.offsets)
    return unit(sparse.csr_array(cells, (len(cues), len(rows))) @ (rows * rarity(shares)[:, None]))
