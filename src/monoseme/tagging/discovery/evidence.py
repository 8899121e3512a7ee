"""What a feed says about each candidate, with each voice counted once."""

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import as_texts, to_arrow, to_numpy
from monoseme.core.hashing import word_hash
from monoseme.tagging.discovery.candidates import Mark
from monoseme.tagging.mentions import Voices, group_bounds
from monoseme.tagging.voices import hash_texts
from monoseme.text.cues import AFTER, BEFORE
from monoseme.text.tokenizer import keyword_keys

LEAST_SPELLING_VOICES = 2


def evidence(rows: pa.Table | None, least_voices: int) -> pa.Table | None:
    """A row for each candidate in a sample of `Mentions` that has enough voices. Shares are of its voices."""
    if rows is None:
        return None
    lengths = np.diff(group_bounds(to_numpy(rows["key"])))
    if not (rows := rows.filter(to_arrow(np.repeat(lengths >= least_voices, lengths)))):
        return None
    voices = Voices.of(rows)
    names = np.repeat(np.arange(len(voices.sampled)), np.diff(voices.bounds))
    weights = 1 / (voices.sizes * voices.sampled[names])
    marks = to_numpy(rows["marks"])
    held = {mark.name.lower(): marks & mark.value != 0 for mark in Mark}  # type: ignore[union-attr]
    held["in_sentence"] = ~(held["headline"] | held["hashtag"])
    shares = {name: np.bincount(names, weights * values) for name, values in held.items()}
    for side, cues in (("before", BEFORE), ("after", AFTER)):
        words = to_numpy(rows[side])
        shares[f"nothing_{side}"] = np.bincount(names, weights * (words == 0))
        shares[f"same_word_{side}"] = _commonest(names, words, weights * (words != 0))[1]
        for cue, cue_words in cues.items():
            shares[cue] = np.bincount(names, weights * np.isin(words, list(map(word_hash, cue_words.split()))))

    # The usual spelling is that of running text, where there is any.
    plain = weights * np.where(held["alone"], 1, np.where(held["hashtag"] | held["small"], 1e-4, 1e-2))
    usual = _commonest(names, hash_texts(as_texts(rows["name"])), plain)[0]
    full_keys = keyword_keys(rows["full_name"])
    full, shares["full_name_share"] = _commonest(names, full_keys, weights * (full_keys != 0))
    table = pa.table(
        {
            "name": rows["name"].take(to_arrow(usual)),
            "full_name": rows["full_name"].take(to_arrow(full)),
            "other_spellings": _other_spellings(rows["name"], names, usual, ~held["hashtag"] / voices.sizes),
            "voices": to_arrow(voices.estimated),
            "sampled_voices": to_arrow(voices.sampled),
            "sampled_posts": to_arrow(np.diff(voices.bounds)),
            **{name: to_arrow(values.astype(np.float32)) for name, values in shares.items()},
        }
    )
    return table.filter(to_arrow(voices.sampled >= least_voices))


def _sums(names: np.ndarray, values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each distinct value of each name, in the order of names: a row that has it, and its weight."""
    order = np.lexsort((values, names))
    starts = group_bounds(names[order], values[order])[:-1]
    return order[starts], np.add.reduceat(weights[order], starts)


def _commonest(names: np.ndarray, values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each name, a row that has its heaviest value, and the weight of that value."""
    rows, sums = _sums(names, values, weights)
    order = np.lexsort((-sums, names[rows]))
    best = order[group_bounds(names[rows][order])[:-1]]
    return rows[best], sums[best]


def _other_spellings(
    written: pa.ChunkedArray, names: np.ndarray, usual: np.ndarray, voices: np.ndarray
) -> pa.ListArray:
    """The other ways to divide each name into words that several voices use: GPT5 beside GPT-5."""
    keys = keyword_keys(written)
    rows, sums = _sums(names, keys, voices * (keys != keys[usual][names]))
    rows = rows[sums.round(6) >= LEAST_SPELLING_VOICES]
    offsets = names[rows].searchsorted(np.arange(names[-1] + 2)).astype(np.int32)
    return pa.ListArray.from_arrays(to_arrow(offsets), written.take(to_arrow(rows)).combine_chunks())
