"""From samples of each name to the stored entities: each thing with its names, their shares and its cues."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.key_table import ABSENT
from monoseme.lexicon.entities.candidates import Candidates
from monoseme.lexicon.entities.grouping import best, bounds_of, ranks
from monoseme.lexicon.entities.kinds import TYPE_NAMES, Source, Type
from monoseme.lexicon.entities.samples import NOT_A_NAME, Samples, cues_from
from monoseme.lexicon.entities.shares import estimate_shares
from monoseme.lexicon.entities.stored import ALIAS, SCHEMA
from monoseme.lexicon.entities.things import Things
from monoseme.lexicon.entities.types import UNKNOWN
from monoseme.lexicon.entities.usage import Counts, Usage, capitals

MAX_READINGS = 480_000  # Every tagger holds them all. Those that posts are likeliest to need are kept.
MAX_PER_NAME, LEAST_SHARE = 8, 0.015
POST_WEIGHT = 4  # A name's use in a post foretells as much as so many in pages.
FEWEST_CUES, CUES_PER_ROOT_OF_FAME, MOST_CUES = 4, 2.5, 48
LEAST_WORD_SAMPLES = 3


def entities_of(things: Things, candidates: Candidates, sampled: pa.Table, usage: Usage) -> pa.Table:
    """The table of `stored.SCHEMA`, from the rows of a `MentionSampler`."""
    if not len(candidates.thing):
        return SCHEMA.empty_table()
    samples, counts, alias = Samples.of(sampled), usage.of(candidates.keys), candidates.alias
    shares = estimate_shares(things, candidates, samples)
    uses = shares * (counts["alone_docs"] + POST_WEIGHT * counts["post_docs"] * capitals(counts) ** 2)[alias]
    fame = things.fame + np.bincount(candidates.thing, uses, len(things))
    rows = _worth_keeping(candidates, shares, uses, fame)

    # The plain word that a name also is becomes one more thing, after the others.
    is_word, size = samples.labels == NOT_A_NAME, len(candidates.keys)
    plain = np.bincount(samples.names[is_word], minlength=size) >= LEAST_WORD_SAMPLES
    words = np.flatnonzero(plain & (np.bincount(alias[rows], minlength=size) > 0))
    word_things = np.full(size, ABSENT)
    word_things[words] = len(things) + np.arange(len(words))
    samples.labels[is_word] = word_things[samples.names[is_word]]

    def with_words(values: np.ndarray, of_words: np.ndarray | int = 0) -> np.ndarray:
        return np.append(values, np.full(len(words), of_words, values.dtype))

    owners, fame = with_words(candidates.thing[rows], word_things[words]), with_words(fame, counts["docs"][words])
    order = np.lexsort((-with_words(uses[rows]), owners))
    named = with_words(alias[rows], words)[order]
    figures = (with_words(column[rows])[order] for column in (shares, candidates.sources))
    aliases = _aliases(candidates.aliases.take(to_arrow(named)), usage.of(candidates.keys[named]), *figures)
    listed, places = np.unique(owners, return_inverse=True)
    most = np.zeros(len(fame), np.int64)
    most[listed] = np.minimum(FEWEST_CUES + CUES_PER_ROOT_OF_FAME * np.sqrt(fame[listed]), MOST_CUES)
    types = with_words(np.where(things.types == UNKNOWN, Type.OTHER, things.types), Type.WORD)
    nulls = pa.nulls(len(words), pa.string())
    columns = [
        pa.concat_arrays([_names(things, candidates, sampled), candidates.aliases.take(to_arrow(words))]),
        pa.array(TYPE_NAMES).take(to_arrow(types)),
        *(pa.concat_arrays([things.first(name), nulls]) for name in ("wikidata", "url")),
        to_arrow(_rounded(fame)),
    ]
    columns = [column.take(to_arrow(listed)) for column in columns]
    columns.append(cues_from(things, samples, most).take(listed).to_arrow())
    columns.append(pa.ListArray.from_arrays(to_arrow(bounds_of(places, len(listed)).astype(np.int32)), aliases))
    return pa.Table.from_arrays(columns, schema=SCHEMA).sort_by([("name", "ascending"), ("fame", "descending")])


def _worth_keeping(candidates: Candidates, shares: np.ndarray, uses: np.ndarray, fame: np.ndarray) -> np.ndarray:
    """A famous thing is also called what the crawl never calls it, and a rare reading of a common name is a rival."""
    alias = candidates.alias
    rows = np.flatnonzero((shares >= LEAST_SHARE) & (ranks(alias, shares) < MAX_PER_NAME))
    worth, top = uses[rows] + shares[rows] * np.log1p(fame[candidates.thing[rows]]) / 2, np.zeros(len(candidates.keys))
    np.maximum.at(top, alias[rows], worth)
    return rows[ranks(np.zeros(len(rows), np.int8), worth * top[alias[rows]]) < MAX_READINGS]


def _names(things: Things, candidates: Candidates, sampled: pa.Table) -> pa.Array:
    """A thing with no page or row is named as the crawl most often spells it."""
    spelled = sampled.select(["alias", "spelling"]).filter(pc.not_equal(sampled["spelling"], ""))
    votes = spelled.group_by(["alias", "spelling"], use_threads=False).aggregate([([], "count_all")])
    votes = votes.sort_by("spelling")
    chosen = best(to_numpy(votes["alias"]), len(candidates.keys), to_numpy(votes["count_all"]))
    keyword = candidates.sources & Source.KEYWORD.value != 0
    rows, pageless = np.full(len(things), ABSENT), np.zeros(len(things), np.bool_)
    rows[candidates.thing[keyword]], pageless[candidates.thing[keyword]] = chosen[candidates.alias[keyword]], True
    spellings = votes["spelling"].combine_chunks().take(to_arrow(rows, rows != ABSENT))
    spellings = pc.replace_substring_regex(spellings, r"\s+", " ")
    return pc.coalesce(spellings, pc.if_else(to_arrow(pageless), pc.utf8_title(things.names), things.names))


def _aliases(spellings: pa.Array, counts: Counts, shares: np.ndarray, sources: np.ndarray) -> pa.StructArray:
    rates = capitals(counts), capitals(counts, "post_"), counts["all_caps"] / counts["named"].clip(1)
    columns = [shares.round(2), sources, _rounded(counts["alone_docs"]), _rounded(counts["post_docs"])]
    arrays = [pc.utf8_lower(spellings), *map(to_arrow, columns + [rate.round(2) for rate in rates])]
    typed = [array.cast(field.type) for array, field in zip(arrays, ALIAS, strict=True)]
    return pa.StructArray.from_arrays(typed, fields=list(ALIAS))


def _rounded(counts: np.ndarray) -> np.ndarray:
    """To about a fifth. More digits would only make the file larger."""
    return np.rint(np.exp2(np.rint(np.log2(counts + 1.0) * 4) / 4) - 1).clip(max=2**30).astype(np.int32)
