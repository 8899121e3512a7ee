"""Which pages, rows and keywords are about the same thing.

Each gives a fact, filed under the key of its thing's name. Filing two facts under one key makes them one thing.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.entities import topics
from monoseme.lexicon.entities.claims import claims, name_keys, stems
from monoseme.lexicon.entities.grouping import at, best, pairs
from monoseme.lexicon.entities.kinds import TYPE_NAMES, Source, Type
from monoseme.lexicon.entities.sources import is_described
from monoseme.lexicon.entities.types import UNKNOWN, types_of_rows
from monoseme.lexicon.entities.usage import Usage, capitals
from monoseme.text.tokenizer import keyword_keys

FACTS = pa.schema(
    [
        ("thing", pa.uint64()),
        ("name", pa.string()),
        ("rank", pa.float64()),  # The fact of highest rank names the thing.
        ("type", pa.int8()),
        ("wikidata", pa.string()),
        ("url", pa.string()),
        ("fame", pa.float64()),  # Adds up to a rough count of the places that speak of the thing.
        ("bag", topics.BAGS),
    ]
)
PAGE_RANK, ROW_RANK, MERGED_RANK, KEYWORD_RANK = 3.0, 2.0, 1.0, 0.1
PAGE_FAME, ROW_FAME, VIEWS_PER_FAME = 2.0, 1.0, 10_000
SAME_TOPIC = 0.4  # A redirect joins two pages that are this alike. Others lead to a broader page.
SAME_THING = 0.35  # A row is about a page's thing if their topics, with these bonuses, are this alike.
SAME_NAME_BONUS, SAME_TYPE_BONUS, FAME_BONUS = 0.25, 0.2, 0.02
PAGE_CUES = 24
NOT_THE_WORD = 100  # Added to the key of a thing whose name is also the title of a page on a common noun.


class Things:
    """Facts by thing. The things are in order of key."""

    def __init__(self, facts: pa.Table) -> None:
        self.facts = facts = facts.combine_chunks()
        self.keys, self.owners = np.unique(to_numpy(facts["thing"]), return_inverse=True)
        self.table = KeyTable(self.keys)
        self.fame = np.bincount(self.owners, to_numpy(facts["fame"]), len(self.keys))
        # Facts come in any order, so ties go by the spelling.
        self._order = to_numpy(facts["rank"]) - to_numpy(pc.rank(facts["name"], tiebreaker="dense")) / 2**32
        self.names = self.first("name")
        types = to_numpy(facts["type"])
        votes = np.zeros((len(self.keys), UNKNOWN + 1))
        np.add.at(votes, (self.owners, types), to_numpy(facts["rank"]) * np.where(types == UNKNOWN, 0.01, 1))
        self.types = votes.argmax(axis=1).astype(np.int8)

    def __len__(self) -> int:
        return len(self.keys)

    def first(self, column: str) -> pa.Array:
        """Each thing's value from its best fact that has one. Of equals, the shortest."""
        values = self.facts[column].combine_chunks()
        rows = np.flatnonzero(to_numpy(pc.is_valid(values)))
        held = values.take(to_arrow(rows))
        ties = () if column == "name" else (-to_numpy(pc.rank(held, tiebreaker="dense")).astype(np.int64),)
        chosen = best(self.owners[rows], len(self), self._order[rows], *ties)
        return held.take(to_arrow(chosen, chosen != ABSENT))

    def topics(self, rows: np.ndarray) -> np.ndarray:
        """The topics of some things, by their facts."""
        places, facts = pairs(rows, self.owners)
        bags = topics.bags_to_numpy(self.facts["bag"])[facts]
        return topics.topics_of(topics.choose_cues(places, bags, np.ones(len(bags)), np.full(len(rows), PAGE_CUES)))


class Known(NamedTuple):
    things: Things
    claims: pa.Table


def name_order(names: pa.Array) -> np.ndarray:
    """A score that breaks ties between names alike, whatever order they came in."""
    return (name_keys(names) >> np.uint64(40)).astype(np.int64) * 256 + to_numpy(
        pc.count_substring_regex(names, "[A-Z]")
    )


def facts_of(names: pa.Array, rank: float | np.ndarray, **columns: pa.Array | np.ndarray) -> pa.Table:
    size = len(names)
    defaults = {
        "type": np.full(size, UNKNOWN, np.int8),
        "fame": np.zeros(size),
        "bag": topics.bags_to_arrow(np.zeros((size, topics.BAG), np.uint16)),
        **dict.fromkeys(("wikidata", "url"), pa.nulls(size, pa.string())),
    }
    given = defaults | columns | {"name": names, "rank": np.full(size, rank)}
    given["thing"] = given["thing"] if "thing" in given else name_keys(names)
    arrays = [to_arrow(column) if isinstance(column, np.ndarray) else column for column in map(given.get, FACTS.names)]
    return pa.Table.from_arrays(arrays, FACTS.names).cast(FACTS)


def known_things(subjects: pa.Table, rows: pa.Table, usage: Usage) -> Known:
    """The things that pages and rows of tables are about, and the names that those claim for them."""
    described = is_described(rows)
    bare, rows = rows.filter(to_arrow(~described)), rows.filter(to_arrow(described))
    listed = _claims_of(bare, name_keys(bare["name"]))
    support = _Support(listed, rows)
    pages, copies = _pages(subjects, support, usage)
    things, moved = _follow_redirects(Things(pages), listed, support)
    every = [_refiled(copies, *moved), _refiled(listed, *moved)]
    worded = pc.is_valid(rows["description"])
    for some in (rows.filter(worded), rows.filter(pc.invert(worded))):  # The second may be about things of the first.
        homes, names = _homes(things, some)
        things = Things(pa.concat_tables([things.facts, _facts_of_rows(some, homes, names)]))
        every.append(_claims_of(some, homes))
    # A bare row in small letters is only a redirect's target. With capitals, it vouches for a name.
    titles = pc.unique(bare["name"].filter(pc.not_equal(bare["name"], pc.utf8_lower(bare["name"]))))
    titles, every_claim = _refiled(facts_of(titles, MERGED_RANK / 2), *moved), pa.concat_tables(every)
    aliased = _other_names(things, every_claim, to_numpy(titles["thing"]))
    return Known(Things(pa.concat_tables([things.facts, _refiled(titles, *aliased)])), _refiled(every_claim, *aliased))


def _other_names(things: Things, listed: pa.Table, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of some keys that are no thing's own but are another name of one, with the keys of their things."""
    keys = keys[things.table.find(keys) == ABSENT]
    redirects = listed.filter(pc.equal(listed["source"], Source.ALIAS.value))
    names = np.append(name_keys(redirects["alias"]), name_keys(stems(things.names, things.types)))
    owners = np.append(things.table.find(to_numpy(redirects["thing"])), np.arange(len(things)))
    places = KeyTable(keys := np.unique(keys)).find(names)
    kept = (places != ABSENT) & (owners != ABSENT)
    chosen = best(places[kept], len(keys), things.fame[owners[kept]], -owners[kept])
    return keys[chosen != ABSENT], things.keys[owners[kept][chosen[chosen != ABSENT]]]


def _facts_of_rows(rows: pa.Table, homes: np.ndarray, names: pa.Array) -> pa.Table:
    shouted = pc.and_(pc.utf8_is_upper(names), pc.match_substring(names, " "))  # As registers write companies.
    return facts_of(
        pc.if_else(shouted, pc.utf8_title(names), names),
        ROW_RANK + to_numpy(pc.is_valid(rows["wikidata"])) / 2,
        thing=homes,
        type=types_of_rows(rows),
        wikidata=rows["wikidata"],
        url=rows["url"],
        fame=ROW_FAME + to_numpy(rows["popularity"].fill_null(0)).clip(0) / VIEWS_PER_FAME,
        bag=topics.bags_to_arrow(topics.bags_of(rows["description"])),
    )


class _Support:
    """How much the tables speak of each name as a thing's own."""

    def __init__(self, listed: pa.Table, rows: pa.Table) -> None:
        self._table = KeyTable()
        places = self._table.add(np.concatenate([to_numpy(listed["thing"]), name_keys(rows["name"])]))
        self._counts = np.bincount(places, np.concatenate([1 + to_numpy(listed["count"]), np.full(len(rows), 5)]))

    def of(self, keys: np.ndarray) -> np.ndarray:
        return at(self._counts, self._table.find(keys))


def _claims_of(rows: pa.Table, things: np.ndarray) -> pa.Table:
    found, counts = [], to_numpy(rows["count"].fill_null(0)).clip(0)
    for column, sigil in (("aliases", ""), ("handles", "@"), ("tickers", "$")):
        lists = rows[column].combine_chunks()
        owners, items = to_numpy(pc.list_parent_indices(lists)), lists.flatten()
        if sigil:
            found.append(claims(things[owners], pc.binary_join_element_wise(sigil, items, ""), Source.ACCOUNT))
            continue
        for source, chosen in ((Source.ALIAS, counts[owners] == 0), (Source.ANCHOR, counts[owners] > 0)):
            found.append(claims(things[owners], items, source, counts[owners]).filter(to_arrow(chosen)))
    others = name_keys(rows["name"]) != things
    return pa.concat_tables([*found, claims(things, rows["name"], Source.ALIAS).filter(to_arrow(others))])


def _pages(subjects: pa.Table, support: _Support, usage: Usage) -> tuple[pa.Table, pa.Table]:
    """One text under several titles is one page, and the less supported titles are its redirects."""
    subjects = subjects.sort_by([(name, "ascending") for name in ("title", "page", "url")])
    keys, introduced = name_keys(subjects["title"]), to_numpy(subjects["introduced"])
    texts = np.unique(to_numpy(subjects["page"]), return_inverse=True)[1]
    _, titles, pages = np.unique(keys, return_inverse=True, return_counts=True)
    plain = ~to_numpy(pc.ends_with(subjects["title"], ")"))
    chief = best(texts, len(texts), introduced, plain, pages[titles] + support.of(keys))[texts]
    copies = claims(keys[chief], subjects["title"], Source.ALIAS).filter(to_arrow(keys[chief] != keys))
    kept = (chief == np.arange(len(chief))) & (introduced | (pages[titles] + support.of(keys) > 1))
    subjects, keys, counts = subjects.filter(to_arrow(kept)), keys[kept], usage.of(keys[kept])
    types = to_numpy(subjects["type"]).copy()
    types[(capitals(counts) < np.where(np.isin(types, (UNKNOWN, Type.OTHER)), 0.5, 0.35)) & (types != Type.PRODUCT)] = (
        Type.WORD
    )
    others = subjects["others"].combine_chunks()
    copies = pa.concat_tables(
        [copies, claims(keys[to_numpy(pc.list_parent_indices(others))], others.flatten(), Source.LEAD)]
    )
    readable = to_numpy(pc.match_substring(subjects["url"], "?").fill_null(True)) == 0
    columns = {
        "type": types,
        "url": pc.if_else(pc.equal(subjects["url"], ""), None, subjects["url"]),
        "bag": subjects["bag"],
    }
    fame = np.full(len(keys), PAGE_FAME)
    return facts_of(subjects["title"], PAGE_RANK + readable / 2, thing=keys, fame=fame, **columns), copies


def _follow_redirects(
    things: Things, listed: pa.Table, support: _Support
) -> tuple[Things, tuple[np.ndarray, np.ndarray]]:
    """Join pages that a redirect connects and that are alike. A target with no page goes to the page of its alias."""
    redirects = listed.filter(pc.equal(listed["source"], Source.ALIAS.value))
    targets = to_numpy(redirects["thing"])
    sources = things.table.find(name_keys(redirects["alias"]))
    targets, sources = targets[sources != ABSENT], sources[sources != ABSENT]
    ends = things.table.find(targets)
    both = np.flatnonzero((ends != ABSENT) & (ends != sources))
    left, right, places = sources[both], ends[both], np.arange(len(both))
    alike = topics.cosines(things.topics(left), places, things.topics(right), places) >= SAME_TOPIC
    alike &= (
        (things.types[left] == things.types[right]) | (things.types[left] == UNKNOWN) | (things.types[right] == UNKNOWN)
    )
    standing = things.fame + np.log1p(support.of(things.keys))
    left, right = left[alike], right[alike]
    weaker, stronger = np.where(standing[left] <= standing[right], (left, right), (right, left))
    lone = ~np.isin(stronger, weaker)
    orphans, groups = np.unique(targets[ends == ABSENT], return_inverse=True)
    heirs = sources[ends == ABSENT]
    heirs = heirs[best(groups, len(orphans), things.fame[heirs], -heirs)]
    sole = np.bincount(groups, minlength=len(orphans)) <= 2  # A page that many lead to is a list, or a broad topic.
    old, new = things.keys[weaker[lone]], things.keys[stronger[lone]]
    facts = things.facts
    rank = np.where(np.isin(to_numpy(facts["thing"]), old), MERGED_RANK, to_numpy(facts["rank"]))
    merged = Things(_refiled(facts.set_column(FACTS.names.index("rank"), "rank", to_arrow(rank)), old, new))
    inherited = _mapped(things.keys[heirs[sole]], old, new)
    return merged, (np.concatenate([old, orphans[sole]]), np.concatenate([new, inherited]))


def _homes(things: Things, rows: pa.Table) -> tuple[np.ndarray, pa.Array]:
    """The key and a name of each row's thing. A row is weighed: the chain Subway is not the page on railways."""
    names, types = rows["name"].combine_chunks(), types_of_rows(rows)
    keys, stem_keys = name_keys(names), name_keys(stems(names, types))
    row, thing = pairs(stem_keys, name_keys(stems(things.names, things.types)))
    exact = things.table.find(keys)
    row, thing = np.append(row, np.flatnonzero(exact != ABSENT)), np.append(thing, exact[exact != ABSENT])
    bags, (distinct, places) = topics.bags_of(rows["description"]), np.unique(thing, return_inverse=True)
    alike = topics.cosines(topics.topics_of(topics.as_cues(bags)), row, things.topics(distinct), places)
    typed = (types[row] != UNKNOWN) & (things.types[thing] != UNKNOWN)
    scores = np.where(bags[row, 0] == topics.NO_WORD, SAME_THING - SAME_TYPE_BONUS, alike)
    scores += SAME_NAME_BONUS * (exact[row] == thing) + FAME_BONUS * np.log(things.fame[thing])
    scores += SAME_TYPE_BONUS * typed * np.where(types[row] == things.types[thing], 1, -0.25)
    scores -= things.types[thing] == Type.WORD
    chosen = best(row, len(rows), scores)
    found = at(scores, chosen) >= SAME_THING
    # A thing of its own needs a name of its own.
    taken = ~found & (exact != ABSENT) & (at(things.types, exact) != Type.WORD)
    qualifiers = pa.array([f" ({name})" for name in (*TYPE_NAMES, "other")]).take(to_arrow(types))
    names = pc.if_else(to_arrow(taken), pc.binary_join_element_wise(names, qualifiers, ""), names)
    own = name_keys(names) + np.uint64(NOT_THE_WORD) * (~found & ~taken & (exact != ABSENT))
    homes = np.where(found, at(things.keys, at(thing, chosen, ABSENT)), own)
    ids = keyword_keys(rows["wikidata"])  # Rows with one id go together.
    groups = np.unique(np.where(ids == 0, np.arange(len(ids), dtype=np.uint64), ids), return_inverse=True)[1]
    return homes[best(groups, len(rows), found, at(scores, chosen), homes >> np.uint64(12))[groups]], names


def _mapped(keys: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    old, firsts = np.unique(old, return_index=True)
    rows = KeyTable(old).find(keys)
    return np.where(rows == ABSENT, keys, at(new[firsts], rows))


def _refiled(table: pa.Table, old: np.ndarray, new: np.ndarray) -> pa.Table:
    return table.set_column(0, "thing", to_arrow(_mapped(to_numpy(table["thing"]), old, new)))
