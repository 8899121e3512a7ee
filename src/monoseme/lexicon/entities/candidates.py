"""Every name with the things that it may mean, before the crawl has said which it does."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.key_table import ABSENT
from monoseme.lexicon.entities.claims import RANK, claims, name_keys, own_names, stems
from monoseme.lexicon.entities.grouping import at, best, bounds_of, ranks
from monoseme.lexicon.entities.kinds import GUESSES, Source, Type
from monoseme.lexicon.entities.things import KEYWORD_RANK, Known, Things, facts_of, name_order
from monoseme.lexicon.entities.types import UNKNOWN, types_of
from monoseme.lexicon.entities.usage import Usage
from monoseme.senses.audit import word_kinds
from monoseme.text.tokenizer import tokenize

# How far each source speaks for a reading, beside the thing's fame.
TRUST = {
    Source.TITLE: 3.0,
    Source.STEM: 0.8,
    Source.SHARED: 0.5,
    Source.ALIAS: 2.0,
    Source.LEAD: 1.0,
    Source.ANCHOR: 0.1,
    Source.ACCOUNT: 1.0,
    Source.KEYWORD: 1.0,
    Source.SURNAME: 0.05,
    Source.FIRST_WORD: 0.03,
    Source.INITIALS: 0.02,
}
VOUCHED = (Source.TITLE | Source.STEM | Source.ALIAS | Source.ACCOUNT).value
MAX_CANDIDATES = 24
LEAST_LINK_SHARE = 0.2  # Links also use a name for what is only near it, as "Spain" for its football team.
MAX_ALIAS_WORDS = 8
PAGES_PER_FAME = 4
LEAST_CUE_SHARE = 0.12  # Of a name's uses, for "in" or "the" before it to tell its type.


class Candidates(NamedTuple):
    """The candidates of name i are rows `bounds[i]` up to `bounds[i + 1]` of the arrays from `thing` on."""

    keys: np.ndarray
    aliases: pa.Array
    bounds: np.ndarray
    sure: np.ndarray  # The thing that a name introduces all by itself, or `ABSENT`.
    thing: np.ndarray
    sources: np.ndarray
    prior: np.ndarray  # Those of a name add up to 1.

    @property
    def alias(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.keys)), np.diff(self.bounds))


def candidates_of(known: Known, usage: Usage) -> tuple[Things, Candidates]:
    things, listed = _with_keywords(known, usage)
    named = things.types != Type.WORD
    mentioned = usage.of(name_keys(stems(things.names, things.types)))["named_docs"] > 0
    own = own_names(things.keys[named], things.names.filter(to_arrow(named)), things.types[named], mentioned[named])
    listed = listed.filter(
        to_arrow(
            (to_numpy(listed["source"]) != Source.LEAD.value) | (usage.of(name_keys(listed["alias"]))["alone_docs"] > 1)
        )
    )
    every = pa.concat_tables([listed, *own]).combine_chunks()
    thing, source, count = things.table.find(to_numpy(every["thing"])), *map(to_numpy, every.columns[2:])
    keys, words = _keys_and_lengths(every["alias"])
    kept = at(named, thing) & (words > 0) & (words <= MAX_ALIAS_WORDS)
    kept &= (source & GUESSES.value == 0) | (usage.of(keys)["alone_docs"] > 0)
    listings = kept & (source & (Source.ALIAS | Source.ANCHOR).value != 0)
    things.fame += np.bincount(thing[listings], np.maximum(count[listings], 1) ** 0.7, len(things))

    # One row for each pair of a name and a thing.
    rows = np.flatnonzero(kept)
    rows = rows[np.lexsort((source[rows], thing[rows], keys[rows]))]
    opens = np.flatnonzero(
        np.diff(keys[rows], prepend=np.uint64(0)).astype(bool) | np.diff(thing[rows], prepend=-1).astype(bool)
    )
    source, count = np.bitwise_or.reduceat(source[rows], opens), np.add.reduceat(count[rows], opens)
    # Of a name's spellings the shortest is kept, since "Yahoo" and "US" also match "Yahoo!" and "U.S.".
    spellings = every["alias"].take(to_arrow(rows)).combine_chunks()
    names = np.cumsum(np.diff(keys[rows], prepend=keys[rows[:1]]) != 0)
    plainest = best(names, names.max(initial=-1) + 1, -to_numpy(pc.binary_length(spellings)), name_order(spellings))
    aliases, rows = spellings.take(to_arrow(plainest)), rows[opens]
    thing, (keys, firsts, alias) = thing[rows], np.unique(keys[rows], return_index=True, return_inverse=True)
    counts, words = usage.of(keys), words[rows[firsts]]

    linked = count >= np.maximum(LEAST_LINK_SHARE * np.bincount(alias, count)[alias], 1)
    strong = source & ~np.uint16((GUESSES | Source.ANCHOR).value) != 0
    trust = sum((source & bit.value != 0) * weight for bit, weight in TRUST.items())
    chief = best(alias, len(keys), strong, trust * things.fame[thing])
    alone = (np.bincount(alias, strong) == 1) & (source[chief] & VOUCHED != 0)
    is_sure = strong[chief] & (counts["accepted"] | ((words > 1) & (alone | (source[chief] & Source.TITLE.value != 0))))
    sure = np.where(is_sure, thing[chief], ABSENT)
    things.fame += np.bincount(sure[is_sure], counts["alone_docs"][is_sure] / PAGES_PER_FAME, len(things))

    # On a page about the Chicago Bulls, "Chicago" means the city. On one about Michael Jordan, "Jordan" means him.
    fame = np.zeros(len(keys))
    np.maximum.at(fame, alias, things.fame[thing] * strong * (source & Source.KEYWORD.value == 0))
    titled = np.bincount(alias, (source & Source.TITLE.value != 0) & (source & Source.KEYWORD.value == 0)) > 0
    taken = titled[alias] | (things.fame[thing] < fame[alias])
    surname = (source & Source.SURNAME.value != 0) & (things.types[thing] == Type.PERSON)
    prior = trust * (1 + things.fame[thing]) + count * PAGES_PER_FAME
    kept = strong | surname | (source & Source.INITIALS.value != 0) | ~taken | (linked & ~titled[alias])
    kept &= (source != Source.ANCHOR.value) | linked
    kept &= ranks(alias, kept, thing == sure[alias], prior) < MAX_CANDIDATES
    alias, thing, source, prior = alias[kept], thing[kept], source[kept], prior[kept]
    prior /= np.bincount(alias, prior)[alias]
    return things, Candidates(keys, aliases, bounds_of(alias, len(keys)), sure, thing, source, prior)


def _keys_and_lengths(aliases: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    step = 1 << 17
    parts = [aliases[first : first + step] for first in range(0, len(aliases) + 1, step)]
    lengths = [np.diff(tokenize(part).offsets) for part in parts]
    return np.concatenate([*map(name_keys, parts)]), np.concatenate(lengths)


def _with_keywords(known: Known, usage: Usage) -> Known:
    """An unambiguous keyword that nothing claims is a thing itself, unless it is a rank and a name."""
    things, listed = known
    keywords = usage.keywords
    keys = name_keys(keywords)
    targets = things.table.find(to_numpy(listed["thing"]))
    stem_keys = name_keys(stems(things.names, things.types))
    claimed = [
        things.keys,
        stem_keys[~to_numpy(pc.ends_with(things.names, ")"))],
        name_keys(listed["alias"])[targets != ABSENT],
    ]
    free = ~np.isin(keys, np.concatenate(claimed)) & ~to_numpy(pc.match_substring_regex(keywords, RANK))
    keywords, keys = keywords.filter(to_arrow(free)), keys[free]
    types = _types_of_names(keywords, usage.of(keys))
    short = name_keys(stems(keywords, types))  # "OpenAI LP" is another name of OpenAI, which shows it to be a firm.
    formal = (short != keys) & np.isin(short, keys) & ~to_numpy(pc.starts_with(keywords, "the "))
    types[np.isin(keys, short[formal])] = Type.ORGANIZATION
    plain, others = keywords.filter(to_arrow(~formal)), keywords.filter(to_arrow(formal))
    facts = facts_of(plain, KEYWORD_RANK, thing=keys[~formal], type=types[~formal])
    own = claims(keys[~formal], plain, Source.KEYWORD), claims(short[formal], others, Source.ALIAS)
    every = pa.concat_tables([listed, *own])
    return Known(Things(pa.concat_tables([things.facts, facts])), every)


def _types_of_names(names: pa.Array, counts: dict[str, np.ndarray]) -> np.ndarray:
    """With no definition, a name's own words and its neighbours must tell."""
    tokens, kinds = tokenize(names), word_kinds.load()
    words = np.diff(tokens.offsets)
    first = np.array(
        [kinds.get(word, 0) for word in np.append(tokens.hashes, np.uint64(0))[tokens.offsets[:-1]].tolist()], np.int64
    )
    own = types_of(names)
    own[(own == Type.PERSON) | (words == 1)] = UNKNOWN
    often = {cue: counts[cue] > LEAST_CUE_SHARE * counts["alone"] for cue in ("after_in", "after_the", "before_said")}
    rules = {
        Type.PERSON: (words > 1) & (words < 4) & (first & word_kinds.Kind.FORENAME.value != 0) & ~often["after_the"],
        UNKNOWN: own != UNKNOWN,
        Type.PLACE: often["after_in"],
        Type.ORGANIZATION: often["after_the"],
    }
    types = np.select(
        list(rules.values()), list(rules), np.where((words == 2) & often["before_said"], Type.PERSON, UNKNOWN)
    )
    return np.where(types == UNKNOWN, own, types).astype(np.int8)
