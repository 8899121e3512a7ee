"""Queries as hashes, so that neither a user's id nor a query's text is ever shuffled.

A query's `words` are 64-bit numbers in one binary value: the hash of each word, `BREAK` wherever no keyword may cross,
and `END`. The words of a session are those of its queries, one after another.
"""

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Texts, as_texts, in_chunks, to_arrow, to_numpy
from monoseme.core.hashing import EMPTY, SEED, absorb, extend
from monoseme.core.jit import noalloc_kernel
from monoseme.text import flags
from monoseme.text.tokenizer import Tokens, tokenize

BREAK, END = np.uint64(0), np.uint64(1)
NOBODY = EMPTY
WORD_BYTES = 8


def query_records(users: pa.Array, times: pa.Array, queries: pa.Array, counts: pa.Array) -> pa.Table:
    """The queries that have a word, as `user`, `time` in milliseconds, `words` and `weight`.

    A row with a null user is a session alone, and weighs its count. Any other weighs 1.
    """
    user_keys = np.empty(len(users), np.uint64)
    _hash_users(as_texts(users), user_keys)
    weights = np.where(user_keys == NOBODY, to_numpy(counts), 1)
    words = pa.chunked_array(map(_words, in_chunks(as_texts(queries))), pa.large_binary()).combine_chunks()
    records = pa.table({"user": to_arrow(user_keys), "time": times, "words": words, "weight": to_arrow(weights)})
    has_words = np.diff(view_words(words)[1]) > 0
    return records if has_words.all() else records.filter(has_words)


def view_words(words: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers in a `words` column, and the bounds of each row among them."""
    words = words.combine_chunks() if isinstance(words, pa.ChunkedArray) else words
    data, bounds = as_texts(words.view(pa.large_string()))
    return data[: bounds[-1]].view(np.uint64), bounds // WORD_BYTES


def words_column(numbers: np.ndarray, bounds: np.ndarray) -> pa.Array:
    return Texts(numbers.view(np.uint8), bounds * WORD_BYTES).to_arrow().view(pa.large_binary())


def _words(queries: Texts) -> pa.Array:
    tokens = tokenize(queries)
    numbers, bounds = np.empty(2 * len(tokens.hashes), np.uint64), np.zeros(len(tokens.offsets), np.int64)
    _write_words(tokens, numbers, bounds)
    return words_column(numbers, bounds)


@noalloc_kernel
def _write_words(tokens: Tokens, numbers: np.ndarray, bounds: np.ndarray) -> None:
    size = 0
    for row in range(len(bounds) - 1):
        first, last = tokens.offsets[row], tokens.offsets[row + 1]
        for t in range(first, last):
            if t > first and tokens.flags[t] & flags.BREAK:
                numbers[size] = BREAK
                size += 1
            numbers[size] = BREAK if tokens.flags[t] & flags.OPAQUE else tokens.hashes[t]
            size += 1
        if last > first:
            numbers[size] = END
            size += 1
        bounds[row + 1] = size


@noalloc_kernel
def _hash_users(users: Texts, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        state = SEED
        for at in range(users.bounds[row], users.bounds[row + 1]):
            state = absorb(state, users.data[at])
        keys[row] = extend(EMPTY, state) if users.bounds[row + 1] > users.bounds[row] else NOBODY
