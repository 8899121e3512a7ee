"""Writes the table of `languages`: `python -m monoseme.text.word_leans`, with the `wordfreq` package installed.

The frequencies are those of Robyn Speer's wordfreq 3.1, under CC BY-SA 4.0. On its Zipf scale, 3 is once in a million
words and 6 is once in a thousand.
"""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from monoseme.core.hashing import word_hashes
from monoseme.core.jit import noalloc_kernel
from monoseme.text import languages
from monoseme.text.tokenizer import tokenize

LANGUAGES = "ca cs da de es fi fil fr hu id is it lt lv ms nb nl pl pt ro sh sk sl sv tr vi"
LEAST_ENGLISH, LEAST_FOREIGN, LEAST_GRAMMAR = 3.0, 4.0, 6.3  # To be in the table, and to lean `GRAMMAR`.
UNSEEN = 1.0  # What a word that a language's list lacks is taken to have.
SLOTS = 1 << 18


def frequencies(language: str) -> dict[str, float]:
    """The Zipf frequency of each folded word of the Latin script."""
    from wordfreq import get_frequency_dict

    shares = get_frequency_dict(language)
    tokens, folded = tokenize(list(shares)), Counter[str]()
    words, offsets = tokens.words().to_pylist(), tokens.offsets.tolist()
    for share, first, end in zip(shares.values(), offsets, offsets[1:], strict=False):
        if end == first + 1 and words[first].isascii() and words[first][:1].isalpha():
            folded[words[first]] += share
    return {word: math.log10(share) + 9 for word, share in folded.items()}


def leans(english: dict[str, float], others: Iterable[dict[str, float]]) -> dict[str, int]:
    foreign: dict[str, float] = {}
    for other in others:
        foreign |= {word: zipf for word, zipf in other.items() if zipf > foreign.get(word, 0)}
    words = {word for word, zipf in english.items() if zipf >= LEAST_ENGLISH}
    words |= {word for word, zipf in foreign.items() if zipf >= LEAST_FOREIGN}
    found = {word: round(10 * (foreign.get(word, UNSEEN) - english.get(word, UNSEEN))) for word in sorted(words)}
    return {
        word: languages.GRAMMAR if lean > languages.ORDINARY and foreign[word] >= LEAST_GRAMMAR else lean
        for word, lean in found.items()
    }


@noalloc_kernel
def _fill(table: np.ndarray, words: np.ndarray, leans: np.ndarray) -> None:
    for i, word in enumerate(words):
        slot, mark = languages.place_of(table, word)
        table[slot] = mark << languages.LEAN_BITS | leans[i] - languages.UNKNOWN


def write() -> None:
    table = np.zeros(SLOTS, np.uint32)
    entries = leans(frequencies("en"), map(frequencies, LANGUAGES.split()))
    assert len(entries) < 0.7 * SLOTS, len(entries)
    _fill(table, word_hashes(" ".join(entries)), np.array(list(entries.values())))
    np.savez_compressed(languages.TABLE, leans=table)


if __name__ == "__main__":
    write()
