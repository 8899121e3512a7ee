"""Links the names in texts to entities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Texts, as_texts, in_chunks, to_arrow, to_numpy
from monoseme.core.key_table import ABSENT
from monoseme.lexicon.entities.claims import name_keys
from monoseme.lexicon.entities.grouping import at
from monoseme.lexicon.entities.kinds import Type
from monoseme.lexicon.stored import Lexicon
from monoseme.tagging.index import LEARNED, NO_ROW, Index, index_keywords
from monoseme.tagging.linking import model
from monoseme.tagging.linking.catalog import THING, Catalog
from monoseme.tagging.linking.choosing import COLUMNS, WAYS, Judged, Keywords, Link, choose
from monoseme.tagging.linking.examining import Findings, Knowledge, examine, language
from monoseme.tagging.linking.knowledge import BLOCKED
from monoseme.text.tokenizer import Tokens, tokenize

USUAL_SHARE = 0.5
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
        self._lexicon = table = lexicon.table
        scores, listed = np.array(to_numpy(table["score"])), keywords.traits & LEARNED == 0
        named = to_numpy(table["entity"].is_valid()) if "entity" in table.column_names else np.zeros(len(table))
        self._keywords = Keywords(scores, listed, named.astype(np.bool_))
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
        (mentions, _, verdicts), watched = self.examine(texts, tokens)
        judged = Judged(mentions, verdicts.things, watched, verdicts.scores, verdicts.starts)
        links = np.empty((len(mentions), COLUMNS), np.int32)
        return links[: choose(self._keywords, texts, judged, self.watchlist is not None, utf16, links)]

    def entities(self, chunks: Sequence[tuple[int, np.ndarray]]) -> pa.ListArray:
        """A list of `ENTITY` for each text, from each chunk's number of texts and its `links`."""
        counts = [np.zeros(1, np.int64), *(np.bincount(links[:, Link.TEXT], minlength=size) for size, links in chunks)]
        links = np.concatenate([np.empty((0, COLUMNS), np.int32), *(links for _, links in chunks)]).T
        things = self.catalog.table.take(to_arrow(links[Link.THING], links[Link.THING] != ABSENT))
        columns = {name: things[name].combine_chunks().cast(pa.string()) for name in THING}
        columns |= {"watched": pa.nulls(len(things), pa.bool_()), "parent": pa.nulls(len(things), pa.string())}
        if (unknown := (links[Link.THING] == ABSENT) & (links[Link.WATCHED] == ABSENT)).any():
            _fill_in(columns, unknown, self._of_keywords(links[Link.KEYWORD][unknown]))
        if self.watchlist and (watched := links[Link.WATCHED] != ABSENT).any():
            _fill_in(columns, watched, self.watchlist.table.take(to_arrow(links[Link.WATCHED][watched])))
            columns["watched"] = to_arrow(watched, watched)
        columns |= {
            "start": to_arrow(links[Link.START]),
            "end": to_arrow(links[Link.END]),
            "score": to_arrow(links[Link.PERMILLE] / 1000),
        }
        columns["by"] = self._words.take(to_arrow(links[Link.WAY]))
        entities = pa.StructArray.from_arrays([columns[field.name] for field in ENTITY], fields=list(ENTITY))
        return pa.ListArray.from_arrays(to_arrow(np.concatenate(counts).cumsum(dtype=np.int32)), entities)

    def meanings(self, names: Sequence[str]) -> list[str | None]:
        """The entity that each name stands for by itself: a watched thing, or else its usual reading if it has one."""
        known, rows = self.catalog.names, self.catalog.find(names)
        firsts = at(known.bounds[:-1], rows, ABSENT)
        usual = (rows != NO_ROW) & (firsts < known.bounds[rows + 1]) & (at(known.gates, rows) != BLOCKED)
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
