"""Links the names in texts to entities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Texts, as_texts, in_chunks, to_arrow, to_numpy
from monoseme.core.jit import inline, kernel
from monoseme.core.key_table import ABSENT
from monoseme.lexicon.entities.claims import name_keys
from monoseme.lexicon.entities.grouping import at
from monoseme.lexicon.entities.kinds import Source, Type
from monoseme.lexicon.stored import Lexicon
from monoseme.tagging.index import LEARNED, NO_ROW, Index, index_keywords
from monoseme.tagging.linking import model
from monoseme.tagging.linking.catalog import THING, Catalog
from monoseme.tagging.linking.examining import Findings, Knowledge, examine
from monoseme.tagging.linking.mentions import TITLE, Form, Mention, kind_of, language
from monoseme.tagging.matching import count_units
from monoseme.text.tokenizer import Tokens, tokenize

LEAST_SCORE, LEAST_KEYWORD_SCORE, LEAST_WATCHED_SCORE = 0.5, 0.25, 0.5
USUAL_SHARE = 0.5
WAYS = ("keyword", "context", "hashtag", "cashtag", "handle")
KEYWORD, CONTEXT = range(2)
OWN_NAME = (Source.TITLE | Source.STEM | Source.SHARED).value
WAY_OF_FORM = np.array([CONTEXT, CONTEXT, 2, 2, 3, 4])
ENTITY = pa.struct(
    [
        *((name, pa.string()) for name in THING),
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("score", pa.float64()),
        ("by", pa.string()),
        ("watched", pa.bool_()),
        ("parent", pa.string()),
    ]
)
TEXT, START, END, ITS_THING, ITS_KEYWORD, ITS_WATCHED, WAY, PERMILLE, MENTION = range(9)  # The columns of a link.
COLUMNS = MENTION + 1


class Entity(NamedTuple):
    """A thing that `text[start:end]` names. `name` is the key to group by."""

    name: str
    type: str
    wikidata: str | None
    url: str | None
    start: int
    end: int
    score: float
    by: str
    watched: bool | None = None
    parent: str | None = None


class Linker:
    """Args:
    keywords: The tagger's index of the lexicon.
    watch: The paths of watchlists, or their rows as a table.
    """

    def __init__(
        self, lexicon: Lexicon, keywords: Index, watch: Sequence[str] | pa.Table = (), catalog: Catalog | None = None
    ) -> None:
        self.catalog = catalog or Catalog.of(lexicon)
        self.watchlist, watched = None, index_keywords(as_texts([]), np.zeros(0, np.bool_))
        if len(watch):
            from monoseme.tagging.linking.watchlist import Watchlist  # It brings the readers of tables.

            self.watchlist = (
                Watchlist(watch, self.catalog) if isinstance(watch, pa.Table) else Watchlist.load(watch, self.catalog)
            )
            watched = self.watchlist.index
        names, things, words = self.catalog.names, self.catalog.things, self.catalog.vocabulary
        self.known = Knowledge(keywords, names, things, watched, words, language(), model.load())
        self._lexicon, self._scores = lexicon.table, np.array(to_numpy(lexicon.table["score"]))
        named = "entity" in lexicon.table.column_names
        self._named = (
            np.array(to_numpy(lexicon.table["entity"].is_valid())) if named else np.zeros(len(self._scores), np.bool_)
        )
        self._words = as_texts([*WAYS, "other"]).to_arrow().cast(pa.string())

    def link(self, texts: Texts, utf16: bool) -> pa.ListArray:
        return self.entities([(len(c.bounds) - 1, self.links(c, tokenize(c), utf16)) for c in in_chunks(texts)])

    def link_one(self, text: str, utf16: bool) -> list[Entity]:
        return [Entity(**entity) for entity in self.link(as_texts([text]), utf16).values.to_pylist()]

    def examine(self, texts: Texts, tokens: Tokens) -> tuple[Findings, np.ndarray]:
        """Every mention with its verdict, and its row of the watchlist or `ABSENT`."""
        found = examine(self.known, texts, tokens)
        if self.watchlist:
            return found, self.watchlist.judge(self.known, texts, tokens, found)
        return found, np.full(len(found.mentions), ABSENT, np.int32)

    def links(self, texts: Texts, tokens: Tokens, utf16: bool) -> np.ndarray:
        """The mentions that are sure enough to be said, in order, for `entities`."""
        return _choose(self.known, self._scores, self._named, texts, tokens, *self.examine(texts, tokens), utf16)

    def entities(self, chunks: Sequence[tuple[int, np.ndarray]]) -> pa.ListArray:
        """A list of `ENTITY` for each text, from each chunk's number of texts and its `links`."""
        counts = [np.zeros(1, np.int64), *(np.bincount(links[:, TEXT], minlength=size) for size, links in chunks)]
        links = np.concatenate([np.empty((0, COLUMNS), np.int32), *(links for _, links in chunks)]).T
        things = self.catalog.table.take(to_arrow(links[ITS_THING], links[ITS_THING] != ABSENT))
        columns = {name: things[name].combine_chunks().cast(pa.string()) for name in THING}
        columns |= {"watched": pa.nulls(len(things), pa.bool_()), "parent": pa.nulls(len(things), pa.string())}
        if (unknown := (links[ITS_THING] == ABSENT) & (links[ITS_WATCHED] == ABSENT)).any():
            _fill_in(columns, unknown, self._of_keywords(links[ITS_KEYWORD][unknown]))
        if self.watchlist and (watched := links[ITS_WATCHED] != ABSENT).any():
            _fill_in(columns, watched, self.watchlist.table.take(to_arrow(links[ITS_WATCHED][watched])))
            columns["watched"] = to_arrow(watched, watched)
        columns |= {
            "start": to_arrow(links[START]),
            "end": to_arrow(links[END]),
            "score": to_arrow(links[PERMILLE] / 1000),
        }
        columns["by"] = self._words.take(to_arrow(links[WAY]))
        entities = pa.StructArray.from_arrays([columns[field.name] for field in ENTITY], fields=list(ENTITY))
        return pa.ListArray.from_arrays(to_arrow(np.concatenate(counts).cumsum(dtype=np.int32)), entities)

    def meanings(self, names: Sequence[str]) -> list[str | None]:
        """The entity that each name stands for by itself: a watched thing, or else its usual reading if it has one."""
        known, rows = self.catalog.names, self.catalog.find(names)
        firsts = at(known.bounds[:-1], rows, ABSENT)
        usual = (rows != NO_ROW) & (firsts < known.bounds[rows + 1]) & ~at(known.blocked, rows)
        firsts[~usual] = ABSENT
        things = np.where(at(known.shares, firsts) >= USUAL_SHARE, at(known.things, firsts), ABSENT)
        found = self.catalog.table["name"].take(to_arrow(things, things != ABSENT))
        if self.watchlist:
            rows = self.watchlist.find(names)
            rows = np.where(rows == ABSENT, self.watchlist.of_things[things], rows)
            found = pc.coalesce(self.watchlist.table["name"].take(to_arrow(rows, rows != ABSENT)), found)
        return found.to_pylist()

    def name_keys(self) -> np.ndarray:
        """The key of every name and parent that an entity can have, but for keywords that are things of their own."""
        things = self.catalog.table["name"].filter(to_arrow(self.catalog.things.types != Type.WORD))
        watched = [self.watchlist.table[column] for column in ("name", "parent")] if self.watchlist else []
        return np.concatenate([name_keys(names.drop_null()) for names in (things, *watched)])

    def _of_keywords(self, rows: np.ndarray) -> pa.Table:
        """A keyword that no catalog has is a thing of its own, named as its lexicon says or as it is listed."""
        entries, absent = self._lexicon.take(to_arrow(rows)), pa.nulls(len(rows), pa.string())
        given = {
            name: entries[name] if name in entries.column_names else absent for name in ("entity", "type", "wikidata")
        }
        keywords = entries["keyword"]
        titled = pc.replace_substring_regex(pc.utf8_title(keywords), r"'S\b", "'s")
        spelled = pc.if_else(pc.utf8_is_lower(keywords), titled, keywords)
        names, types = pc.coalesce(given["entity"], spelled), pc.coalesce(given["type"], self._words[len(WAYS)])
        return pa.table({"name": names, "type": types, "wikidata": given["wikidata"]})


def _fill_in(columns: dict[str, pa.Array], chosen: np.ndarray, rows: pa.Table) -> None:
    for name in rows.column_names:
        columns[name] = pc.replace_with_mask(columns[name], to_arrow(chosen), rows[name].combine_chunks())


@inline
def _yields_to_watched(mentions: np.ndarray, scores: np.ndarray, watched: np.ndarray, m: int) -> bool:
    """A watched name has the last word on its own span, and is not said twice where a longer name means it too."""
    own = mentions[m]
    for other in range(m + 1, len(mentions)):
        near = mentions[other]
        if near[Mention.TEXT] != own[Mention.TEXT]:
            break
        if (
            near[Mention.WATCHED] != NO_ROW
            and near[Mention.START] == own[Mention.START]
            and near[Mention.END] == own[Mention.END]
        ):
            return scores[other] >= LEAST_WATCHED_SCORE or watched[m] != ABSENT
    return False


@kernel
def _choose(
    known: Knowledge,
    keyword_scores: np.ndarray,
    named: np.ndarray,
    texts: Texts,
    tokens: Tokens,
    found: Findings,
    watched: np.ndarray,
    utf16: bool,
) -> np.ndarray:
    mentions, scores = found.mentions, found.verdicts.scores
    links, count, opening, said_until = np.empty((len(mentions), COLUMNS), np.int32), 0, 0, 0
    for m, mention in enumerate(mentions):
        text, start, end, keyword = (
            mention[Mention.TEXT],
            mention[Mention.START],
            mention[Mention.END],
            mention[Mention.KEYWORD],
        )
        thing, score, form, row = found.verdicts.things[m], scores[m], mention[Mention.FORM], watched[m]
        if not m or text != mentions[m - 1, Mention.TEXT]:
            opening, said_until = count, 0
        if mention[Mention.WATCHED] != NO_ROW:
            said = score >= LEAST_WATCHED_SCORE
            for link in links[opening:count]:
                said &= not (link[ITS_WATCHED] == row and link[START] < end and start < link[END])
        elif start < said_until or (len(known.watched.shown) and _yields_to_watched(mentions, scores, watched, m)):
            continue
        elif mention[Mention.NAME] != NO_ROW and known.names.blocked[mention[Mention.NAME]]:
            said, said_until = False, end
        else:
            said = score >= (LEAST_SCORE if keyword == NO_ROW or form == Form.PART else LEAST_KEYWORD_SCORE)
            if keyword != NO_ROW and known.keywords.shown[keyword] and row == ABSENT:
                listed = not known.keywords.traits[keyword] & LEARNED
                if named[keyword] or thing == ABSENT or (listed and not said):
                    said, thing, score = True, ABSENT, keyword_scores[keyword]
            if said and thing != ABSENT and known.things.types[thing] == Type.PERSON and form == Form.WORDS:
                start = _after_rank(known, tokens, found, m)
            said_until = end if said else said_until
        if said:
            place = count  # A watched name may lie before those said so far.
            while place > opening and links[place - 1, START] > start:
                links[place], place = links[place - 1], place - 1
            way = KEYWORD if keyword != NO_ROW and form <= Form.SHIELDED else WAY_OF_FORM[form]
            link = links[place]
            link[TEXT], link[START], link[END], link[MENTION], link[PERMILLE] = (
                text,
                start,
                end,
                m,
                np.rint(score * 1000),
            )
            link[ITS_THING], link[ITS_KEYWORD], link[ITS_WATCHED], link[WAY] = thing, keyword, row, way
            count += 1
    text, byte, units = -1, 0, 0
    for link in links[:count]:
        if link[TEXT] != text:
            text, byte, units = link[TEXT], 0, 0
        base = texts.bounds[text]
        byte, units = link[START], units + count_units(texts.data, base + byte, base + link[START], utf16)
        link[START], link[END] = units, units + count_units(texts.data, base + byte, base + link[END], utf16)
    return links[:count].copy()


@inline
def _after_rank(known: Knowledge, tokens: Tokens, found: Findings, m: int) -> int:
    """Where a person's name starts: "President Obama" is tagged as Obama, but "Lady Gaga" is her name."""
    mention, first = found.mentions[m], found.mentions[m, Mention.FIRST]
    for row in range(known.names.bounds[mention[Mention.NAME]], known.names.bounds[mention[Mention.NAME] + 1]):
        if known.names.things[row] == found.verdicts.things[m] and known.names.sources[row] & OWN_NAME:
            return mention[Mention.START]
    while first < mention[Mention.LAST] and kind_of(known.language, tokens, first) & TITLE:
        first += 1
    return mention[Mention.START] if first == mention[Mention.FIRST] else tokens.starts[first]
