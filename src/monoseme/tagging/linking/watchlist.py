"""The things that a user follows, and whether a mention of one's name means it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Texts, as_texts, floats, to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.io.entity_tables import read_entity_tables
from monoseme.lexicon.entities import topics
from monoseme.lexicon.entities.claims import name_keys, stems
from monoseme.lexicon.entities.grouping import at, best, bounds_of, spread
from monoseme.lexicon.entities.kinds import TYPE_NAMES, Source
from monoseme.lexicon.entities.topics import Cues
from monoseme.lexicon.entities.types import UNKNOWN, types_of_rows
from monoseme.tagging.directory import Directory, small_table
from monoseme.tagging.index import NO_ROW, index_keywords
from monoseme.tagging.linking.catalog import Catalog, new_things
from monoseme.tagging.linking.clues import CLUES, CONFIRMED, Known, Pairs, Watched, weigh
from monoseme.tagging.linking.examining import Findings, Knowledge, new_scratch
from monoseme.tagging.linking.mentions import Mention
from monoseme.text.tokenizer import Tokens

MOST_CUES = 48
# A watched thing is one of the catalog's if their topics, with these bonuses, are so alike.
SAME_THING, NAME_BONUS, TYPE_BONUS, SHARE_BONUS = 0.42, 0.2, 0.12, 0.2


class Watchlist:
    """Args:
    rows: A table of `entity_tables.SCHEMA`. Rows of one name are one thing.
    """

    def __init__(self, rows: pa.Table, catalog: Catalog) -> None:
        self.rows = rows = rows.combine_chunks()
        _, firsts, owners = np.unique(name_keys(rows["name"]), return_index=True, return_inverse=True)
        types = types_of_rows(rows)
        aliases, alias_owners = _aliases(rows, types, owners)
        cues = _cues(rows, owners, len(firsts))
        types = types[best(owners, len(firsts), types != UNKNOWN)]
        own = rows.take(to_arrow(firsts))
        same = _same_things(catalog, own, types, topics.topics_of(cues), aliases, alias_owners)
        fame = np.zeros(len(same))
        self.watched = Watched(
            new_things(types, fame, cues), new_things(types, fame, _joined(cues, catalog, same)), same
        )

        self._keys, places = np.unique(name_keys(aliases), return_index=True)
        self.aliases = aliases.take(to_arrow(places))
        self.index = index_keywords(as_texts(self.aliases), np.ones(len(places), np.bool_))
        alias, self._owners = np.unique([self._keys.searchsorted(name_keys(aliases)), alias_owners], axis=1)
        self._bounds = bounds_of(alias, len(places))
        self._confirm, self._exclude = (_directory(rows[name], owners) for name in ("confirm", "exclude"))

        known = catalog.table.take(to_arrow(same, same != ABSENT))
        stated = as_texts([*TYPE_NAMES, "other"]).to_arrow().cast(pa.string()).take(to_arrow(types))
        columns = {name: pc.coalesce(own[name], known[name]) for name in ("wikidata", "url")}
        kinds = pc.if_else(to_arrow((types == UNKNOWN) & (same != ABSENT)), known["type"].cast(pa.string()), stated)
        self.table = pa.table({"name": own["name"], "type": kinds, **columns, "parent": own["parent"]}).combine_chunks()
        self.of_things = np.full(len(catalog.table) + 1, ABSENT, np.int32)  # The watched row of each catalog thing.
        self.of_things[same[same != ABSENT]] = np.flatnonzero(same != ABSENT)

    @classmethod
    def load(cls, paths: Sequence[str], catalog: Catalog) -> "Watchlist":
        return cls(pa.concat_tables(small_table(read_entity_tables(path), path) for path in paths), catalog)

    def find(self, names: Sequence[str]) -> np.ndarray:
        """The first watched thing that has each name or alias, or `ABSENT`."""
        aliases = KeyTable(self._keys).find(name_keys(as_texts(names).to_arrow()))
        return at(self._owners[self._bounds[:-1]], aliases, ABSENT)

    def clues(self, known: Knowledge, tokens: Tokens, found: Findings) -> Pairs:
        """Every pair of a watched mention and a thing of that name, with its clues and its score."""
        mentions = np.flatnonzero(found.mentions[:, Mention.WATCHED] != NO_ROW)
        aliases = found.mentions[mentions, Mention.WATCHED]
        which, places = spread(self._bounds[aliases], np.diff(self._bounds)[aliases])
        room = np.zeros((len(which), CLUES), np.float32), np.empty(len(which), np.float32)
        pairs, network = Pairs(mentions[which], self._owners[places], *room), known.model.watched
        scratch = new_scratch(known.words), np.empty(len(network.output), np.float32)
        weigh(Known(known.names, known.things, known.words, network), self.watched, tokens, found, pairs, *scratch)
        return pairs

    def judge(self, known: Knowledge, texts: Texts, tokens: Tokens, found: Findings) -> np.ndarray:
        """The watched row of each mention or `ABSENT`. The scores of those that have one are put in the verdicts."""
        mentions, owners, _, scores = self.clues(known, tokens, found)
        posts, verdicts = found.mentions[:, Mention.TEXT], found.verdicts
        scores[self._confirm.held(texts.to_arrow(), posts[mentions], owners)] = CONFIRMED
        chosen = best(mentions, len(posts), scores)
        rows = np.where(chosen == ABSENT, self.of_things[verdicts.things], at(owners, chosen))
        verdicts.scores[chosen != ABSENT] = scores[chosen[chosen != ABSENT]]
        watched = np.flatnonzero(rows != ABSENT)
        verdicts.scores[watched[self._exclude.held(texts.to_arrow(), posts[watched], rows[watched])]] = 0
        return rows.astype(np.int32)


def _items(lists: pa.ChunkedArray, owners: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    array = lists.combine_chunks()
    return array.flatten(), owners[to_numpy(pc.list_parent_indices(array))]


def _directory(lists: pa.ChunkedArray, owners: np.ndarray) -> Directory:
    items, holders = _items(lists, owners)
    return Directory(items.to_pylist(), holders.tolist())


def _aliases(rows: pa.Table, types: np.ndarray, owners: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    names = rows["name"].combine_chunks()
    short = stems(names, types)
    keeps_article = pc.utf8_slice_codeunits(names, 0, 4).cast(pa.string())
    short = pc.if_else(pc.match_substring_regex(keeps_article, "(?i)^the "), names, short)  # "The Office" is no office.
    parts = [(names, owners), (short, owners), _items(rows["aliases"], owners)]
    for column, sign in (("handles", "@"), ("tickers", "$")):
        items, holders = _items(rows[column], owners)
        parts.append((pc.replace_substring_regex(items, "^(.)", rf"{sign}\1"), holders))
    return pa.concat_arrays([items for items, _ in parts]), np.concatenate([holders for _, holders in parts])


def _cues(rows: pa.Table, owners: np.ndarray, size: int) -> Cues:
    parts = [(rows["description"], owners, 3), (rows["name"], owners, 2), (rows["parent"], owners, 2)]
    parts += [(*_items(rows["confirm"], owners), 3), (*_items(rows["examples"], owners), 1)]
    bags = np.vstack([topics.bags_of(texts) for texts, _, _ in parts])
    holders = np.concatenate([holders for _, holders, _ in parts])
    weights = np.concatenate([np.full(len(holders), weight) for _, holders, weight in parts])
    # A name of one word would only bring in the topics of the plain word.
    own = np.zeros(size, np.uint16)
    for texts, named in ((rows["name"], owners), _items(rows["aliases"], owners)):
        single = ~to_numpy(pc.match_substring(texts, " "))
        own[named[single]] = topics.bags_of(texts)[single, 0]
    bags[bags == own[holders, None]] = topics.NO_WORD
    return topics.choose_cues(holders, bags, weights, np.full(size, MOST_CUES))


def _same_things(
    catalog: Catalog, rows: pa.Table, types: np.ndarray, described: np.ndarray, aliases: pa.Array, owners: np.ndarray
) -> np.ndarray:
    """The catalog's thing for each watched one, among the readings of its names."""
    names, found = catalog.names, catalog.find(aliases)
    owners, found = owners[found != NO_ROW], found[found != NO_ROW]
    which, reading = spread(names.bounds[found], np.diff(names.bounds)[found])
    owner, thing = owners[which], names.things[reading]
    theirs = catalog.table.take(to_arrow(thing))
    alike = topics.cosines(described, owner, topics.topics_of(catalog.things.cues.take(thing)), np.arange(len(thing)))
    scores = np.where(
        described[owner].any(axis=1), alike, SAME_THING - NAME_BONUS + SHARE_BONUS / 2 * names.shares[reading]
    )
    titled = name_keys(theirs["name"]) == name_keys(rows["name"])[owner]
    distinctive = to_numpy(pc.match_substring(rows["name"], " "))[owner] | (
        names.sources[reading] & Source.ACCOUNT != 0
    )
    scores += NAME_BONUS * titled * np.where(distinctive, 1.5, 0.5) + SHARE_BONUS * names.shares[reading]
    scores += TYPE_BONUS * (types[owner] != UNKNOWN) * np.where(types[owner] == catalog.things.types[thing], 1, -0.5)
    agree = pc.equal(theirs["wikidata"], rows["wikidata"].take(to_arrow(owner)))
    scores += np.nan_to_num(2 * floats(agree) - 1)
    chosen = best(owner, len(rows), scores)
    return np.where(at(scores, chosen) >= SAME_THING, at(thing, chosen), ABSENT).astype(np.int32)


def _joined(cues: Cues, catalog: Catalog, same: np.ndarray) -> Cues:
    """The user's words and the catalog's, by turns."""
    known = np.flatnonzero(same != ABSENT)
    parts = []
    for part, holders in ((cues, np.arange(len(same))), (catalog.things.cues.take(same[known]), known)):
        which, place = spread(np.zeros(len(holders), np.int64), np.diff(part.bounds))
        parts.append((holders[which], part.words, place))
    owners, words, places = map(np.concatenate, zip(*parts, strict=True))
    return Cues(bounds_of(owners, len(same)), words[np.lexsort((places, owners))])
