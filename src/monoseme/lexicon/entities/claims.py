"""Claims that a name means a thing, and the shorter names that follow from a thing's own."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.lexicon.entities.kinds import Source, Type
from monoseme.lexicon.entities.types import UNKNOWN, types_of
from monoseme.senses.audit.word_kinds import CLOSED_CLASSES, Kind
from monoseme.text.tokenizer import keyword_keys

SCHEMA = pa.schema([("thing", pa.uint64()), ("alias", pa.string()), ("source", pa.uint16()), ("count", pa.int64())])
FALSE = to_arrow(np.zeros(1, np.bool_))[0]
STEP = 1 << 16  # Names that are tokenized at once.
_LEGAL_FORMS = (
    r"Inc|Incorporated|Corp|Corporation|Company|Co|Ltd|Limited|L\.?L\.?C|PLC|L\.?P|AG|S\.?A|SE|N\.?V|GmbH|Group|Holdings?"
    r"|A?\.?F\.?C|C\.?F|S\.?C|Football Club"
)
_QUALIFIER = r"\s*(\([^()]*\)|/\w+/?)$"
_AFFIXES = rf"(?i)(,? (& |and )?({_LEGAL_FORMS})\.?)+$|^(The|F\.?C\.?|A\.?F\.?C\.?|A\.?[CS]\.?) "
_GENERATION = r",? ([JS]r\.?|II|III|IV)$"
_RANKS = "|".join(CLOSED_CLASSES[Kind.TITLE].split())
RANK = rf"^((former|vice|prime|chief|deputy|attorney|first|us) )*(({_RANKS}) )+"


def name_keys(names: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Like `keyword_keys`, but @meta, $META and Disney+ are names of their own."""
    keys = np.concatenate([keyword_keys(names[first : first + STEP]) for first in range(0, len(names) + 1, STEP)])
    marks = [*(pc.starts_with(names, sign) for sign in "@$."), pc.ends_with(names, "+")]
    for number, marked in enumerate(marks, 1):
        keys[to_numpy(marked.fill_null(FALSE)) & (keys != 0)] += np.uint64(2 * number)
    return keys


def claims(things: np.ndarray, aliases: pa.Array, source: Source, counts: np.ndarray | None = None) -> pa.Table:
    counts = np.zeros(len(things), np.int64) if counts is None else counts
    sources = np.full(len(things), source.value, np.uint16)
    return pa.Table.from_arrays([to_arrow(things), aliases, to_arrow(sources), to_arrow(counts)], SCHEMA.names).cast(
        SCHEMA
    )


def unqualified(names: pa.Array, types: np.ndarray) -> pa.Array:
    """Without what only tells namesakes apart. After a comma that is so for places alone: "Tyler, the Creator"."""
    names = pc.replace_substring_regex(names, _QUALIFIER, "")
    return pc.if_else(
        to_arrow(types == Type.PLACE), pc.replace_substring_regex(names, r"(,( \P{Ll}\S*)+)+$", ""), names
    )


def stems(names: pa.Array, types: np.ndarray) -> pa.Array:
    plain = unqualified(names, types)
    return pc.if_else(to_arrow(types == Type.PERSON), plain, pc.replace_substring_regex(plain, _AFFIXES, ""))


def own_names(keys: np.ndarray, names: pa.Array, types: np.ndarray, known: np.ndarray) -> Iterator[pa.Table]:
    """What things are called by their names alone. Short forms are guessed for those that are `known` to the crawl."""
    shared, stem, plain = to_numpy(pc.ends_with(names, ")")), stems(names, types), unqualified(names, types)
    yield claims(keys, names, Source.TITLE).filter(to_arrow(~shared))
    for shorter, longer in ((plain, names), (stem, plain)):
        differs = to_numpy(pc.not_equal(shorter, longer))
        for source, chosen in ((Source.STEM, differs & ~shared), (Source.SHARED, differs & shared)):
            yield claims(keys[chosen], shorter.filter(to_arrow(chosen)), source)
    yield from _guesses(keys[known], stem.filter(to_arrow(known)), types[known])


def _guesses(keys: np.ndarray, names: pa.Array, types: np.ndarray) -> Iterator[pa.Table]:
    names = pc.replace_substring_regex(names, _GENERATION, "")
    several = to_numpy(pc.match_substring(names, " "))
    keys, names, types = keys[several], names.filter(to_arrow(several)), types[several]
    words = pc.split_pattern(names, " ")
    flat, bounds = words.flatten(), to_numpy(words.offsets)
    person, organization = types == Type.PERSON, (types == Type.ORGANIZATION) | (types == UNKNOWN)
    phrase = to_numpy(pc.match_substring_regex(names, r"\p{Lu}.* \p{Ll}{4}"))  # "Trump wins Ohio" is not called Trump.
    for places, source in ((bounds[1:] - 1, Source.SURNAME), (bounds[:-1], Source.FIRST_WORD)):
        word = flat.take(to_arrow(places))
        word = pc.replace_substring_regex(word, r"^\p{Ll}+-", "") if source == Source.SURNAME else word  # al-Assad
        fits = person | (organization & (types_of(word) == UNKNOWN))  # "Foundation" is short for none in particular.
        if source == Source.SURNAME:
            fits |= (types == Type.PRODUCT) & (types_of(word) == UNKNOWN)
        yield claims(keys, word, source).filter(to_arrow(fits & (person | ~phrase)))
    small = to_numpy(pc.match_substring_regex(flat, "(?i)^(of|the|and|for|on|in|de|&)$"))
    for kept in (~small, np.ones(len(flat), np.bool_)):
        offsets = np.concatenate([[0], kept.cumsum()])[bounds].astype(np.int32)
        letters = pc.utf8_slice_codeunits(flat.filter(to_arrow(kept)), 0, 1)
        initials = pc.binary_join(pa.ListArray.from_arrays(to_arrow(offsets), letters), "")
        fits = (np.diff(offsets) > 1 + person) & (keyword_keys(initials) != 0)
        yield claims(keys, initials, Source.INITIALS).filter(to_arrow(fits))
