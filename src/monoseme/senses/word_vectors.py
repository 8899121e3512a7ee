"""Word vectors as they are stored: plain arrays in one NumPy archive."""

import io
import zipfile
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.senses.corpus import Corpus

FORMAT = 1
SHIPPED = str(files("monoseme") / "data" / "word-vectors.npz")
STEP = 0.7  # Values are stored as multiples of this many standard deviations, which deflate to about three bits each.


class WordVectors(NamedTuple):
    """Each folded word's row, its share of running text, and its vector: zero if it is too common to have a topic."""

    rows: dict[str, int]
    shares: np.ndarray
    vectors: np.ndarray

    def look_up(self, words: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The words' shares and unit vectors, both zero for a word that is not known."""
        rows = np.array([self.rows.get(word, -1) for word in words], np.int64)
        known = rows >= 0
        vectors = self.vectors[rows].astype(np.float32)
        vectors *= (known / np.sqrt(np.einsum("ij,ij->i", vectors, vectors).clip(1)))[:, None]
        return self.shares[rows] * known, vectors

    def coverage(self, corpus: Corpus) -> float:
        """The share of the running words that are known."""
        known = np.array([word in self.rows for word in corpus.spellings.to_pylist()], bool)
        return float(known[corpus.words].mean()) if len(corpus.words) else 1.0


NONE = WordVectors({}, np.zeros(1, np.float32), np.zeros((1, 1), np.int8))


def save(path: str, words: list[str], shares: np.ndarray, vectors: np.ndarray) -> None:
    """Store vectors of unit length."""
    steps = np.rint(vectors * np.sqrt(vectors.shape[1]) / STEP).astype(np.int8)
    text = np.frombuffer("\n".join(words).encode(), np.uint8)
    with storage.replacing(path) as file:
        np.savez_compressed(file, format=FORMAT, words=text, shares=shares.astype(np.float32), vectors=steps)


def load(path: str | None = None) -> WordVectors:
    """The vectors at a path, or the English ones that come with the package."""
    return _load(path, storage.revision(path)) if path else _load(SHIPPED, "")


@lru_cache(maxsize=2)
def _load(path: str, revision: str) -> WordVectors:
    try:
        stored = np.load(io.BytesIO(storage.read_bytes(path)), allow_pickle=False)
        version, text, shares, vectors = (stored[name] for name in ("format", "words", "shares", "vectors"))
    except (ValueError, LookupError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a file of word vectors, or is damaged") from error
    if version != FORMAT:
        raise InputError(f"{path} has format {version}, and this version of monoseme reads format {FORMAT}")
    return WordVectors({word: row for row, word in enumerate(text.tobytes().decode().split("\n"))}, shares, vectors)
