"""The things that a user follows, and whether a mention of one's name means it."""

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Texts, as_texts, floats, to_arrow, to_numpy
from monoseme.core.jit import kernel, noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.io.entity_tables import read_entity_tables
from monoseme.lexicon.entities import topics
from monoseme.lexicon.entities.claims import name_keys, stems
from monoseme.lexicon.entities.grouping import at, best, bounds_of, spread
from monoseme.lexicon.entities.kinds import TYPE_NAMES, Source, Type
from monoseme.lexicon.entities.topics import LENGTH, NO_WORD, Cues, Vocabulary, cosine, word_of
from monoseme.lexicon.entities.types import UNKNOWN, types_of_rows
from monoseme.tagging.directory import Directory, small_table
from monoseme.tagging.index import NO_ROW, index_keywords
from monoseme.tagging.linking.catalog import Catalog, Things, has_cues, prepared
from monoseme.tagging.linking.evidence import (
    NO_TOPIC,
    REACH,
    SIGNS,
    Reading,
    closest_beacon,
    count_cues,
    new_scratch,
    read_context,
)
from monoseme.tagging.linking.examining import Findings, Knowledge
from monoseme.tagging.linking.mentions import Mention
from monoseme.tagging.linking.model import probability
from monoseme.text.tokenizer import Tokens

MOST_CUES = 48
# A watched thing is one of the catalog's if their topics, with these bonuses, are so alike.
SAME_THING, NAME_BONUS, TYPE_BONUS, SHARE_BONUS = 0.42, 0.2, 0.12, 0.2
CONFIRMED = 0.95  # The least score of a mention whose post has a confirming word, or that can mean nothing else.


class Clue(IntEnum):
    """The evidence that a mention means a watched thing. It follows the mention's signs."""

    DESCRIPTION = SIGNS  # The cosine of the context with the user's words,
    CONTEXT = auto()  # and with those and the catalog's together.
    CLOSEST_WORD = auto()  # The highest cosine of one word there.
    CUES = auto()
    BEACON = auto()
    NAMED_NEARBY = auto()
    IN_CATALOG = auto()
    SHARE = auto()
    CHANCE = auto()
    RIVAL_SHARE = auto()  # Of the name's readings that are about something else.
    RIVAL_CONTEXT = auto()
    NAME_SCORE = auto()  # The linker's own score for the mention, if its best reading is this thing or one like it,
    RIVAL_SCORE = auto()  # or else.
    INSIDE = auto()  # Whether it lies inside a longer name,
    INSIDE_LIKENESS = auto()  # how close that one's topic is,
    INSIDE_OTHER = auto()  # and whether that is a person or a place.


CLUES = SIGNS + len(Clue)
RELATED = 0.45  # The cosine from which two things count as one subject.


class Watched(NamedTuple):
    """For each watched thing: the user's words, those with the catalog's, and its thing there or `ABSENT`."""

    described: Things
    combined: Things
    same: np.ndarray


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
        self.watched = Watched(Things.of(types, fame, cues), Things.of(types, fame, _joined(cues, catalog, same)), same)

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

    def clues(self, known: Knowledge, tokens: Tokens, found: Findings) -> tuple[np.ndarray, ...]:
        """Every pair of a watched mention and a thing of that name, with its clues and its score."""
        mentions = np.flatnonzero(found.mentions[:, Mention.WATCHED] != NO_ROW)
        aliases = found.mentions[mentions, Mention.WATCHED]
        which, places = spread(self._bounds[aliases], np.diff(self._bounds)[aliases])
        mentions, owners = mentions[which], self._owners[places]
        return mentions, owners, *_weigh(known, self.watched, tokens, found, mentions, owners)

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
        described.any(axis=1)[owner], alike, SAME_THING - NAME_BONUS + SHARE_BONUS / 2 * names.shares[reading]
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
    owners, words, places = [], [], []
    for part, holders in ((cues, np.arange(len(same))), (catalog.things.cues.take(same[known]), known)):
        which, place = spread(np.zeros(len(holders), np.int64), np.diff(part.bounds))
        owners, words, places = [*owners, holders[which]], [*words, part.words], [*places, place]
    order = np.lexsort((np.concatenate(places), np.concatenate(owners)))
    return Cues(bounds_of(np.concatenate(owners), len(same)), np.concatenate(words)[order])


@noalloc_kernel
def _closest_word(words: Vocabulary, tokens: Tokens, mention: np.ndarray, topic: np.ndarray) -> float:
    text, first, last, closest = mention[Mention.TEXT], mention[Mention.FIRST], mention[Mention.LAST], 0.0
    for t in range(max(tokens.offsets[text], first - REACH), min(tokens.offsets[text + 1], last + 1 + REACH)):
        word = word_of(words, tokens, t)
        if word != NO_WORD and not (first <= t <= last or tokens.hashes[t] == tokens.hashes[first]):
            closest = max(
                closest, cosine(topic, words.vectors[word]) * LENGTH * words.scales[word] / words.weights[word]
            )
    return closest


@noalloc_kernel
def _read_readings(
    known: Knowledge, found: Findings, m: int, same: int, topic: np.ndarray, sums: np.ndarray, clues: np.ndarray
) -> None:
    name, evidence, verdicts = found.mentions[m, Mention.NAME], found.evidence, found.verdicts
    for row in range(evidence.bounds[m], evidence.bounds[m + 1]):
        place = known.names.bounds[name] + row - evidence.bounds[m]
        thing, share = known.names.things[place], known.names.shares[place]
        score = verdicts.scores[m] if thing == verdicts.things[m] else 0
        namesake = known.names.sources[place] & Source.SURNAME.value  # Two teams of one nickname are alike, yet rivals.
        if thing == same or (
            not (namesake and same != ABSENT)
            and cosine(topic, known.things.topics[prepared(known.things, known.words, thing, sums)]) >= RELATED
        ):
            clues[Clue.SHARE] += share
            clues[Clue.CHANCE] += verdicts.chances[row]
            clues[Clue.NAME_SCORE] += score
        else:
            clues[Clue.RIVAL_SHARE] += share
            clues[Clue.RIVAL_SCORE] += score
            clues[Clue.RIVAL_CONTEXT] = max(clues[Clue.RIVAL_CONTEXT], evidence.readings[row, Reading.CONTEXT])


@noalloc_kernel
def _read_longer_name(
    known: Knowledge, found: Findings, m: int, same: int, topic: np.ndarray, sums: np.ndarray, clues: np.ndarray
) -> None:
    own = found.mentions[m]
    for other in range(m - 1, -1, -1):
        near, thing = found.mentions[other], found.verdicts.things[other]
        if near[Mention.TEXT] != own[Mention.TEXT]:
            break
        covers = near[Mention.START] <= own[Mention.START] and own[Mention.END] <= near[Mention.END]
        longer = near[Mention.END] - near[Mention.START] > own[Mention.END] - own[Mention.START]
        if covers and longer and near[Mention.WATCHED] == NO_ROW:
            clues[Clue.INSIDE] = 1
            if thing != ABSENT:
                alike = (
                    1
                    if thing == same
                    else cosine(topic, known.things.topics[prepared(known.things, known.words, thing, sums)])
                )
                clues[Clue.INSIDE_LIKENESS] = alike
                clues[Clue.INSIDE_OTHER] = (
                    thing != same
                    and found.verdicts.scores[other] >= 0.3
                    and known.things.types[thing] in (Type.PERSON.value, Type.PLACE.value)
                )


@kernel
def _weigh(
    known: Knowledge, watched: Watched, tokens: Tokens, found: Findings, mentions: np.ndarray, owners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    every, scores = np.zeros((len(mentions), CLUES), np.float32), np.empty(len(mentions), np.float32)
    words, scratch = known.words, new_scratch(known.words)
    seen, sums, context, _ = scratch
    units = np.empty(len(known.model.watched.output), np.float32)
    for pair, clues in enumerate(every):
        m, owner = mentions[pair], owners[pair]
        same = watched.same[owner]
        topic = watched.combined.topics[prepared(watched.combined, words, owner, sums)]
        clues[:SIGNS] = found.evidence.signs[m]
        stamp = read_context(words, tokens, found.mentions[m], pair, scratch)[0]
        clues[Clue.CONTEXT] = cosine(context, topic) if has_cues(watched.combined, owner) else NO_TOPIC
        described = has_cues(watched.described, owner)
        clues[Clue.DESCRIPTION] = (
            cosine(context, watched.described.topics[prepared(watched.described, words, owner, sums)])
            if described
            else clues[Clue.CONTEXT]
        )
        clues[Clue.CUES], clues[Clue.IN_CATALOG] = (
            count_cues(words, watched.combined, owner, stamp, seen),
            same != ABSENT,
        )
        clues[Clue.BEACON], _, clues[Clue.NAMED_NEARBY] = closest_beacon(
            known.names, known.things, words, tokens, found.mentions, m, same, topic, scratch
        )
        clues[Clue.CLOSEST_WORD] = _closest_word(words, tokens, found.mentions[m], topic)
        _read_readings(known, found, m, same, topic, sums, clues)
        _read_longer_name(known, found, m, same, topic, sums, clues)
        scores[pair] = 0 if clues[Clue.INSIDE_OTHER] else probability(known.model.watched, clues, units)
    return every, scores
