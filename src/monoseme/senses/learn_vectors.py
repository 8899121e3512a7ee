"""Learns word vectors from a crawl: positive PMI of nearby words, reduced by SVD.

python -m monoseme.senses.learn_vectors --crawl 'crawl/*' --output src/monoseme/data/word-vectors.npz
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.utils.extmath import randomized_svd
from tqdm import tqdm

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.core.jit import kernel
from monoseme.io.crawl import plan, read_documents
from monoseme.io.storage import kinds
from monoseme.io.storage.ownership import Output, check_outputs
from monoseme.senses import word_vectors
from monoseme.senses.blend import rarity
from monoseme.senses.corpus import NOT_A_WORD
from monoseme.senses.criteria import unit
from monoseme.text.tokenizer import tokenize

WORDS = 50_000
FUNCTION_WORDS = 80  # The commonest words, which get no vector.
NEIGHBOURS = 10_000  # Words are described by how often they meet this many of the commonest.
AXIS_WORDS = 24_000  # The SVD's axes are found from this many, whose counts are the soundest.
WINDOW = 20  # Words on either side. So wide a window captures topic more than grammar.
DIMENSIONS = 384
MAX_RUNNING_WORDS = 200_000_000  # The rest of a larger crawl is not read.


def learn(crawl: Sequence[str], output: str) -> None:
    check_outputs([Output(output, kinds.WORD_VECTORS)], crawl)
    plan(crawl).say()
    words, shares = _vocabulary(crawl)
    if len(words) < FUNCTION_WORDS + DIMENSIONS:
        raise InputError(f"the crawl has {len(words):,} different words, which is too few to learn vectors from")
    stream, documents = _running_words(crawl, words)
    matrix = _meetings(stream, documents, len(words), min(NEIGHBOURS, len(words)), WINDOW)
    chance = matrix.sum(axis=0) + 1
    chance /= chance.sum()
    for block in np.array_split(matrix, 100):
        block[:] = unit(np.log(np.maximum(block / ((block.sum(axis=1, keepdims=True) + 1) * chance), 1)))
    _, strengths, axes = randomized_svd(matrix[:AXIS_WORDS], DIMENSIONS, n_oversamples=40, n_iter=2, random_state=0)
    vectors = unit(matrix @ axes.T / np.maximum(strengths, 1e-6))

    # With the average text taken out, unrelated contexts have a cosine of about zero.
    content = vectors[FUNCTION_WORDS:]
    content -= np.average(content, axis=0, weights=(shares * rarity(shares))[FUNCTION_WORDS:])
    word_vectors.save(output, words.to_pylist(), shares, unit(vectors))


def _batches(crawl: Sequence[str], step: str) -> Iterator[tuple[pa.Array, np.ndarray]]:
    """Folded words, and the number of each one's document."""
    documents = running = 0
    for piece in tqdm(plan(crawl), step, unit=" pieces", delay=2, leave=False, disable=None):
        for table in read_documents(piece, Counter()):
            tokens = tokenize(table["text"])
            kept = np.flatnonzero(tokens.flags & NOT_A_WORD == 0)
            numbers = np.arange(documents, documents + len(table), dtype=np.int32)
            yield tokens.words().take(to_arrow(kept)), np.repeat(numbers, np.diff(tokens.offsets))[kept]
            documents, running = documents + len(table), running + len(kept)
            if running > MAX_RUNNING_WORDS:
                return


def _vocabulary(crawl: Sequence[str]) -> tuple[pa.Array, np.ndarray]:
    """The commonest words in order, and their shares of the running text."""
    counters = [pc.value_counts(words) for words, _ in _batches(crawl, "Counting words")]
    if not counters:
        raise InputError("the crawl has no document")
    totals = pa.Table.from_struct_array(pa.chunked_array(counters)).group_by("values").aggregate([("counts", "sum")])
    totals = totals.sort_by([("counts_sum", "descending"), ("values", "ascending")])
    counts = to_numpy(totals["counts_sum"])
    return totals["values"][:WORDS].combine_chunks(), counts[:WORDS] / counts.sum()


def _running_words(crawl: Sequence[str], vocabulary: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The rank and the document of each word of the crawl that gets a vector."""
    parts = []
    for words, documents in _batches(crawl, "Reading words"):
        ranks = to_numpy(pc.index_in(words, vocabulary).fill_null(-1))
        parts.append((ranks[ranks >= FUNCTION_WORDS], documents[ranks >= FUNCTION_WORDS]))
    stream, documents = map(np.concatenate, zip(*parts, strict=True))
    return stream, documents


@kernel
def _meetings(stream: np.ndarray, documents: np.ndarray, words: int, neighbours: int, window: int) -> np.ndarray:
    """In how many documents each word stands near each neighbour. One row is filled at a time, to stay in cache."""
    last, earlier = np.full(words, -1, np.int32), np.empty(len(stream), np.int32)
    for place, word in enumerate(stream):
        earlier[place], last[word] = last[word], place
    counts = np.zeros((words, neighbours), np.float32)
    for word in range(words):
        counted_in = np.full(neighbours, -1, np.int32)
        place = last[word]
        while place >= 0:
            document = documents[place]
            for near in range(max(place - window, 0), min(place + window + 1, len(stream))):
                other = stream[near]
                if other < neighbours and near != place and documents[near] == document != counted_in[other]:
                    counts[word, other] += 1
                    counted_in[other] = document
            place = earlier[place]
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Learn word vectors for `monoseme discriminate` from a crawl.")
    parser.add_argument("--crawl", nargs="+", action="extend", required=True, metavar="GLOB", help="the documents")
    parser.add_argument("--output", required=True, metavar="FILE", help="the .npz file to write")
    try:
        learn(**vars(parser.parse_args()))
    except (InputError, OSError) as error:
        sys.exit(f"monoseme: {error}")
