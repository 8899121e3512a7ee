"""What changes between two lexicons, and what that does to some posts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from heapq import merge
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Strings, as_texts, floats, to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.entities.stored import read_entities
from monoseme.lexicon.layers import THING
from monoseme.lexicon.stored import Lexicon, completed
from monoseme.tagging.tagger import Tagger
from monoseme.tagging.voices import hash_texts
from monoseme.text.keywords import spelling_keys

Change = dict[str, Any]
BATCH = 10_000
THINGS = pa.schema([("name", pa.string()), ("type", pa.string()), ("wikidata", pa.string()), ("fame", pa.int32())])


class Verdict(IntEnum):
    ABSENT, REJECTED, SHIELD, BELOW_MIN_SCORE, TAGGED = range(5)


class Side:
    """One lexicon, with a row and a verdict for each of `keys`."""

    def __init__(self, lexicon: Lexicon, keys: KeyTable, min_score: float | None) -> None:
        self.lexicon, self._min_score, self._table = lexicon, min_score, completed(lexicon.table)
        self._numbers = keys.add(spelling_keys(self._table["keyword"]))

    def align(self, size: int) -> None:
        """Of keywords that are spelled alike the first counts, as in a tagger."""
        self._rows = np.full(size, ABSENT)
        self._rows[self._numbers[::-1]] = np.arange(len(self._table))[::-1]
        accepted, rejected = (to_numpy(self._table[name]) for name in ("unambiguous", "rejected"))
        enough = to_numpy(self._table["score"]) >= (self._min_score or 0)
        kinds = {Verdict.TAGGED: accepted & enough, Verdict.BELOW_MIN_SCORE: accepted, Verdict.REJECTED: rejected}
        self.verdicts = np.r_[np.select(list(kinds.values()), list(kinds), Verdict.SHIELD), Verdict.ABSENT][self._rows]

    def take(self, numbers: np.ndarray) -> pa.Table:
        rows = self._rows[numbers]
        return self._table.take(to_arrow(rows, rows != ABSENT))

    def things(self) -> pa.Table:
        """The name, type, Wikidata id and fame of each entity. Of those with one name, the highest layer's counts."""
        tables = map(read_entities, self.lexicon.entity_files, self.lexicon.entity_contents)
        things = pa.concat_tables([THINGS.empty_table(), *(t.select(THINGS.names).cast(THINGS) for t in tables)][::-1])
        things = things.filter(pc.not_equal(things["type"], "word"))
        return things.take(to_arrow(np.unique(hash_texts(as_texts(things["name"])), return_index=True)[1]))

    def tagger(self) -> Tagger:
        return Tagger(self.lexicon.without_rejected(), self._min_score)


class Differences:
    """Compares lexicons that were loaded with their rejected keywords. Memory does not grow with the posts.

    Attributes:
        posts: How many posts `count` was given.
        changed_posts: How many of them get other keywords or entities.
    """

    def __init__(self, old: Lexicon, new: Lexicon, min_score: float | None = None) -> None:
        self._keys = KeyTable()
        self.old, self.new = self._sides = Side(old, self._keys, min_score), Side(new, self._keys, min_score)
        for side in self._sides:
            side.align(len(self._keys))
        self._kinds = self._classify()
        self._effects = np.zeros((2, len(self._keys)), np.int64)  # The posts that lose each keyword, and that gain it.
        self._entities = _EntityDifferences(self.old.things(), self.new.things())
        self._taggers: list[Tagger] = []
        self.posts = self.changed_posts = 0

    def count(self, texts: Strings) -> None:
        """Add the effect on some posts."""
        self._taggers = self._taggers or [side.tagger() for side in self._sides]
        column = as_texts(texts).to_arrow()
        changed = np.zeros(len(column), np.bool_)
        tags, links = zip(*(tagger.tag_and_link(column) for tagger in self._taggers), strict=True)
        for effects, (posts, keywords) in zip(self._effects, _unshared(tags, "keyword"), strict=True):
            np.add.at(effects, self._keys.find(spelling_keys(keywords)), 1)
            changed[posts] = True
        for counts, (posts, names) in zip(self._entities.effects, _unshared(links, "name"), strict=True):
            counts.update(names.to_pylist())
            changed[posts] = True
        self.posts += len(column)
        self.changed_posts += int(changed.sum())

    def summary(self) -> dict[str, int]:
        return {kind: int(rows.sum()) for kind, rows in (self._kinds | self._entities.kinds).items()}

    @property
    def changed_share(self) -> float:
        """Of the posts, if there were any. Otherwise the keywords gained, lost and changed, over the old ones."""
        if self.posts:
            return self.changed_posts / self.posts
        changes = sum(self.summary()[kind] for kind in ("gained", "lost", "changed"))
        return changes / max(int(np.sum(self.old.verdicts == Verdict.TAGGED)), 1)

    def changes(self) -> Iterator[Change]:
        """Those that touch most posts come first. Then come keywords by their documents, and entities by their fame."""
        for change in merge(
            self._keywords(), self._entities.changes(), key=lambda c: -c["posts_gained"] - c["posts_lost"]
        ):
            yield change if self.posts else {name: value for name, value in change.items() if "posts" not in name}

    def _keywords(self) -> Iterator[Change]:
        effects = self._effects.sum(axis=0)
        kinds = {**self._kinds, "overlapped": effects > 0}
        numbers = np.flatnonzero(np.any(list(kinds.values()), axis=0))
        names = np.select([rows[numbers] for rows in kinds.values()], range(len(kinds)))
        docs = np.nan_to_num(np.fmax(*(floats(side.take(numbers)["docs"]) for side in self._sides)))
        order = np.lexsort((names, -docs, -effects[numbers]))
        for start in range(0, len(order), BATCH):
            some = order[start : start + BATCH]
            olds, news = (_described(side, numbers[some]) for side in self._sides)
            for number, name, old, new in zip(numbers[some], names[some], olds, news, strict=True):
                lost, gained = self._effects[:, number].tolist()
                keyword = next(filter(None, [side.pop("keyword", None) for side in (new, old)]), "")
                effect = {"posts_gained": gained, "posts_lost": lost}
                yield {"keyword": keyword, "change": list(kinds)[name], **effect, "old": old, "new": new}

    def _classify(self) -> dict[str, np.ndarray]:
        was, now = (side.verdicts == Verdict.TAGGED for side in self._sides)
        shielded, shields = (np.isin(side.verdicts, (Verdict.SHIELD, Verdict.BELOW_MIN_SCORE)) for side in self._sides)
        kept, changed = np.flatnonzero(was & now), np.zeros_like(was)
        old, new = (side.take(kept) for side in self._sides)
        for name in THING:
            changed[kept] |= _differs(old[name], new[name])
        return {
            "gained": now & ~was,
            "lost": was & ~now,
            "changed": changed,
            "shield gained": shields & ~shielded & ~was,
            "shield lost": shielded & ~shields & ~now,
        }


class _EntityDifferences:
    """`effects` has the posts that lose each entity, and those that gain it."""

    def __init__(self, old: pa.Table, new: pa.Table) -> None:
        self._both = old.join(new, "name", join_type="full outer", left_suffix="_old", right_suffix="_new")
        was, now = (to_numpy(self._both[f"type_{side}"].is_valid()) for side in ("old", "new"))
        differs = [_differs(self._both[f"{name}_old"], self._both[f"{name}_new"]) for name in ("type", "wikidata")]
        changed = was & now & np.any(differs, axis=0)
        self.kinds = {"entity gained": now & ~was, "entity lost": was & ~now, "entity changed": changed}
        self.effects: tuple[Counter[str], Counter[str]] = Counter(), Counter()

    def changes(self) -> Iterator[Change]:
        lost, gained = self.effects
        totals = lost + gained
        effects = pa.table([pa.array(totals, pa.string()), pa.array(totals.values(), pa.int64())], ["name", "effect"])
        kinds = to_arrow(np.select(list(self.kinds.values()), range(len(self.kinds)), ABSENT))
        table = self._both.append_column("kind", kinds).join(effects, "name", join_type="full outer")
        table = table.filter((pc.field("kind") != ABSENT) | pc.field("effect").is_valid())
        table = table.append_column("fame", pc.coalesce(table["fame_new"], table["fame_old"]))
        table = table.sort_by([("effect", "descending"), ("fame", "descending"), ("name", "ascending")])
        for row in chain.from_iterable(batch.to_pylist() for batch in table.to_batches(BATCH)):
            name, kind = row["name"], dict(enumerate(self.kinds)).get(row["kind"], "relinked")
            sides = {
                side: {fact: value for fact in ("type", "wikidata") if (value := row[f"{fact}_{side}"])}
                for side in ("old", "new")
            }
            yield {"entity": name, "change": kind, "posts_gained": gained[name], "posts_lost": lost[name], **sides}


def _differs(old: pa.ChunkedArray, new: pa.ChunkedArray) -> np.ndarray:
    return to_numpy(pc.not_equal(old.fill_null(""), new.fill_null("")))


def _unshared(sides: Sequence[pa.ListArray], field: str) -> Iterator[tuple[np.ndarray, pa.Array]]:
    """For each side, the distinct pairs of a post and a name that the other side lacks."""
    found = [(to_numpy(pc.list_parent_indices(lists)), lists.flatten().field(field)) for lists in sides]
    key = spelling_keys if field == "keyword" else lambda names: hash_texts(as_texts(names))
    pairs = [key(names) + posts.astype(np.uint64) for posts, names in found]
    for (posts, names), own, others in zip(found, pairs, pairs[::-1], strict=True):
        distinct, rows = np.unique(own, return_index=True)
        rows = rows[~np.isin(distinct, others)]
        yield posts[rows], names.take(to_arrow(rows))


def _described(side: Side, numbers: np.ndarray) -> Iterator[dict[str, Any]]:
    rows = side.take(numbers).drop_columns(["unambiguous", "rejected"]).to_pylist()
    for verdict, row in zip(side.verdicts[numbers], rows, strict=True):
        facts = {name: value for name, value in row.items() if value is not None}
        yield {"verdict": Verdict(verdict).name.lower().replace("_", " "), **facts}
