"""What changes between two lexicons, and what that does to some posts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Strings, as_texts, floats, to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.layers import THING
from monoseme.lexicon.stored import Lexicon, completed
from monoseme.tagging.tagger import Tagger
from monoseme.text.keywords import spelling_keys

Change = dict[str, Any]
BATCH = 10_000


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
        self._entity_effects: tuple[Counter[str], Counter[str]] = Counter(), Counter()
        self._taggers: list[Tagger] = []
        self.posts = self.changed_posts = 0

    def count(self, texts: Strings) -> None:
        """Add the effect on some posts."""
        self._taggers = self._taggers or [side.tagger() for side in self._sides]
        column = as_texts(texts).to_arrow()
        changed = np.zeros(len(column), np.bool_)
        for effects, (posts, keywords) in zip(self._effects, _unshared(self._found(column, "keyword")), strict=True):
            np.add.at(effects, self._keys.find(spelling_keys(keywords)), 1)
            changed[posts] = True
        self.posts += len(column)
        self.changed_posts += int(changed.sum())

    def summary(self) -> dict[str, int]:
        return {kind: int(rows.sum()) for kind, rows in self._kinds.items()}

    @property
    def changed_share(self) -> float:
        """Of the posts, if there were any. Otherwise the keywords gained, lost and changed, over the old ones."""
        if self.posts:
            return self.changed_posts / self.posts
        changes = sum(self.summary()[kind] for kind in ("gained", "lost", "changed"))
        return changes / max(int(np.sum(self.old.verdicts == Verdict.TAGGED)), 1)

    def keywords(self) -> Iterator[Change]:
        """Those that touch most posts come first, then those that most documents have."""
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
                keyword, _ = new.pop("keyword", None) or old["keyword"], old.pop("keyword", None)
                effect = {"posts_gained": gained, "posts_lost": lost} if self.posts else {}
                yield {"keyword": keyword, "change": list(kinds)[name], **effect, "old": old, "new": new}

    def _classify(self) -> dict[str, np.ndarray]:
        was, now = (side.verdicts == Verdict.TAGGED for side in self._sides)
        shielded, shields = (np.isin(side.verdicts, (Verdict.SHIELD, Verdict.BELOW_MIN_SCORE)) for side in self._sides)
        kept, changed = np.flatnonzero(was & now), np.zeros_like(was)
        old, new = (side.take(kept) for side in self._sides)
        for name in THING:
            changed[kept] |= to_numpy(pc.not_equal(old[name].fill_null(""), new[name].fill_null("")))
        return {
            "gained": now & ~was,
            "lost": was & ~now,
            "changed": changed,
            "shield gained": shields & ~shielded & ~was,
            "shield lost": shielded & ~shields & ~now,
        }

    def _found(self, texts: pa.Array, field: str) -> list[tuple[np.ndarray, pa.Array, np.ndarray]]:
        found = []
        for tagger in self._taggers:
            lists = tagger.tag_batch(texts)
            names = lists.flatten().field(field)
            found.append((to_numpy(pc.list_parent_indices(lists)), names, spelling_keys(names)))
        return found


def _unshared(found: Sequence[tuple[np.ndarray, pa.Array, np.ndarray]]) -> Iterator[tuple[np.ndarray, pa.Array]]:
    """Take each side's posts, names and their keys. Give the distinct posts and names that the other side lacks."""
    pairs = [keys + posts.astype(np.uint64) for posts, _, keys in found]
    for (posts, names, _), own, others in zip(found, pairs, pairs[::-1], strict=True):
        distinct, rows = np.unique(own, return_index=True)
        rows = rows[~np.isin(distinct, others)]
        yield posts[rows], names.take(to_arrow(rows))


def _described(side: Side, numbers: np.ndarray) -> Iterator[dict[str, Any]]:
    rows = side.take(numbers).drop_columns(["unambiguous", "rejected"]).to_pylist()
    for verdict, row in zip(side.verdicts[numbers], rows, strict=True):
        facts = {name: value for name, value in row.items() if value is not None}
        yield {"verdict": Verdict(verdict).name.lower().replace("_", " "), **facts}
