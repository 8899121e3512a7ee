"""A build's entities, arranged for the kernels: each name with its readings, and each thing with its topic."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core import bloom
from monoseme.core.arrays import Strings, as_texts, to_arrow, to_numpy
from monoseme.core.jit import kernel
from monoseme.core.key_table import ABSENT
from monoseme.lexicon.entities import topics
from monoseme.lexicon.entities.grouping import bounds_of
from monoseme.lexicon.entities.kinds import TYPE_NAMES, Type
from monoseme.lexicon.entities.stored import SCHEMA, read_entities
from monoseme.lexicon.entities.topics import Cues
from monoseme.lexicon.stored import Lexicon
from monoseme.tagging.index import ENGLISH, LEARNED, NO_ROW, Index, index_keywords, longest
from monoseme.tagging.linking.knowledge import BLOCKED, IN_SMALL_LETTERS, WITH_CAPITALS, Names, Things, Usage
from monoseme.text.languages import are_english
from monoseme.text.tokenizer import Tokens, listed, tokenize

THING = ("name", "type", "wikidata", "url")
# What a name that is no keyword needs to be looked for. Others would almost never be linked.
LEAST_CAPITALS, LEAST_POST_CAPITALS, LEAST_KNOWN_SHARE = 0.3, 0.15, 0.4
SMALL_CAPITALS, SMALL_PAGES, SMALL_BYTES = 0.75, 30, 5  # And to be looked for in small letters too.


def new_things(types: np.ndarray, fame: np.ndarray, cues: Cues) -> Things:
    room = np.zeros((len(types), topics.DIMENSIONS), np.int8), np.zeros(len(types), np.bool_)
    return Things(types.astype(np.int8), np.log1p(fame, dtype=np.float32), cues, *room)


class Catalog:
    """Args:
    tables: Tables of `stored.SCHEMA`. A name that several have keeps the readings of the one with most pages of it.
    blocked: Names never to link.
    vectors: The path of word vectors other than the shipped ones.
    everywhere: Whether every name is looked for however it is written, as the senses of a word are.
    """

    def __init__(
        self,
        tables: Sequence[pa.Table],
        blocked: Sequence[str] = (),
        vectors: str | None = None,
        everywhere: bool = False,
    ) -> None:
        parts = tables or [_empty()]
        self.table = pa.concat_tables(part.select(THING) for part in parts).combine_chunks()
        self.vocabulary = topics.vocabulary(vectors)
        kinds = self.table["type"].combine_chunks().dictionary_encode()
        types = np.array([*map(TYPE_NAMES.index, kinds.dictionary.to_pylist())], np.int8)[to_numpy(kinds.indices)]
        cues = Cues.joined([Cues.from_arrow(part["cues"].combine_chunks(), vectors) for part in parts])
        self.things = new_things(types, np.concatenate([to_numpy(part["fame"]) for part in parts]), cues)

        lists = pa.concat_arrays([part["aliases"].combine_chunks() for part in parts])
        owners, fields = to_numpy(pc.list_parent_indices(lists)), lists.flatten()
        encoded = fields.field("alias").dictionary_encode()
        name, count = to_numpy(encoded.indices), len(encoded.dictionary)
        shares, pages = to_numpy(fields.field("share")), to_numpy(fields.field("pages"))
        layer = np.cumsum([len(part) for part in parts]).searchsorted(owners, "right")
        support = np.zeros(count, np.int64)
        np.maximum.at(support, name, pages.astype(np.int64) * len(parts) + layer)
        kept = support[name] % len(parts) == layer

        # The commonest names come first: they win where two are spelled alike, and they stay together in the cache.
        order = np.argsort(-np.log1p(support).astype(np.int8), kind="stable")
        places = np.empty(count, np.int32)
        places[order] = np.arange(count)
        name, self.aliases = places[name], encoded.dictionary.take(to_arrow(order))
        usage, words = np.zeros((count, len(Usage)), np.float32), np.full(count, ABSENT, np.int32)
        for column in Usage:
            values = to_numpy(fields.field(column.name.lower()))[kept]
            usage[name[kept], column] = np.log1p(values) if column <= Usage.POSTS else values
        is_word = types[owners] == Type.WORD
        words[name[kept & is_word]] = owners[kept & is_word]
        rows = np.flatnonzero(kept & ~is_word)
        rows = rows[np.argsort(name[rows] * np.int64(128) - (100 * shares[rows]).astype(np.int64), kind="stable")]
        spellings, traits = as_texts(self.aliases), np.full(count, LEARNED | ENGLISH * are_english(self.aliases))
        known = np.bincount(name[rows], shares[rows], count)
        gates = _gates(usage, known, np.diff(spellings.bounds), everywhere)
        if blocked:
            gates[listed(self.aliases, blocked)] = BLOCKED
        self.names = Names(
            index_keywords(spellings, np.ones(count, np.bool_), traits),
            gates,
            _openers(self.aliases.filter(to_arrow(gates > WITH_CAPITALS))),
            usage,
            words,
            bounds_of(name[rows], count),
            owners[rows].astype(np.int32),
            shares[rows],
            to_numpy(fields.field("sources"))[rows],
        )

    @classmethod
    def of(cls, lexicon: Lexicon) -> "Catalog":
        return cls([*map(read_entities, lexicon.entity_files, lexicon.entity_contents)], lexicon.blocked)

    def find(self, names: Strings) -> np.ndarray:
        """The row of each whole name, or `NO_ROW`."""
        return _find(self.names.spellings, tokenize(names))


def _gates(usage: np.ndarray, known: np.ndarray, sizes: np.ndarray, everywhere: bool) -> np.ndarray:
    capitals = usage[:, Usage.CAPITALS]
    large = (capitals >= LEAST_CAPITALS) & (usage[:, Usage.POST_CAPITALS] >= LEAST_POST_CAPITALS)
    large &= (known >= LEAST_KNOWN_SHARE) & (sizes > 1)
    small = (
        large & (capitals >= SMALL_CAPITALS) & (usage[:, Usage.PAGES] >= np.log(SMALL_PAGES)) & (sizes >= SMALL_BYTES)
    )
    return (WITH_CAPITALS * (large | everywhere) + IN_SMALL_LETTERS * (small | everywhere)).astype(np.uint8)


def _openers(names: pa.Array) -> np.ndarray:
    tokens, openers = tokenize(names), bloom.empty(len(names))
    bloom.add(openers, tokens.hashes[tokens.offsets[:-1][np.diff(tokens.offsets) > 0]])
    return openers


@kernel
def _find(index: Index, tokens: Tokens) -> np.ndarray:
    rows = np.full(len(tokens.offsets) - 1, NO_ROW)
    for text, first in enumerate(tokens.offsets[:-1]):
        if first < tokens.offsets[text + 1]:
            row, last = longest(index, tokens, first, tokens.offsets[text + 1])
            rows[text] = row if last + 1 == tokens.offsets[text + 1] else NO_ROW
    return rows


def _empty() -> pa.Table:
    return pa.Table.from_arrays([pa.nulls(0, field.type) for field in SCHEMA], schema=SCHEMA)
