"""Matching posts to advertising campaigns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike, fspath
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import as_texts, to_arrow
from monoseme.core.errors import InputError
from monoseme.io.entity_tables import cell_lists
from monoseme.io.tables import Column, read_batches
from monoseme.tagging.directory import Directory, Unusable, small_table, tag_bounds, tag_keys
from monoseme.tagging.owners import AMBIGUOUS, Owners
from monoseme.tagging.records import TaggedBatch
from monoseme.tagging.tagger import Tagger

NOT_WORDS = "a negative keyword must be a run of words"
_NEGATIVE = ("negative", "neg", "exclude", "excluded", "exclusion", "block", "blocked")
COLUMNS = (
    Column("campaign", ("campaign name", "name", "campaign id", "id", "ad")),
    Column("keywords", ("keyword", "keyword text", "terms")),
    Column(
        "negatives", [word + kind for word in _NEGATIVE for kind in ("", "s", " keywords", " keyword", " terms")], False
    ),
    Column("match type", ("criterion type", "type"), required=False),
)
_COMMA = re.compile(r"\s*,(?!\d)\s*")

Pairs = tuple[np.ndarray, np.ndarray]


class Campaign(NamedTuple):
    name: str
    keywords: Sequence[str]
    negatives: Sequence[str] = ()


class Campaigns:
    """A post matches a campaign when a tag or an entity is one of its keywords, and it holds no negative keyword.

    Negative keywords need not be unambiguous: they count wherever their words stand. Campaigns of one name are one.

    >>> posts = ["new iPhone!", "my iPhone broke"]
    >>> tags = Tagger.from_keywords(["iphone"]).tag_batch(posts)
    >>> Campaigns([Campaign("cases", ["iPhone"], ["broke"])]).match(tags, posts).to_pylist()
    [['cases'], []]
    """

    def __init__(self, campaigns: Iterable[Campaign]) -> None:
        campaigns = list(campaigns)
        self._names = list(dict.fromkeys(campaign.name for campaign in campaigns))
        self._name_array = as_texts(self._names).to_arrow().cast(pa.string())
        rows = {name: row for row, name in enumerate(self._names)}
        self._keywords = Owners(*_entries((c.keywords, rows[c.name]) for c in campaigns))
        self._negatives = Directory(*_entries((c.negatives, rows[c.name]) for c in campaigns))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Campaigns":
        """Read a table with the columns `campaign`, `keywords` and, optionally, `negatives`."""
        campaigns = list(_campaigns(small_table(read_batches(fspath(path), COLUMNS), path), fspath(path)))
        if not any(campaign.keywords for campaign in campaigns):
            raise InputError(f"{path} holds no campaign keyword")
        return cls(campaigns)

    def match(self, tags: pa.ListArray, texts: Sequence[str] | pa.Array | pa.ChunkedArray) -> pa.ListArray:
        """The names of each post's campaigns, in the table's order, given the posts and their `Tagger.tag_batch`.

        This goes by the tags alone. `enrich` matches entities too.
        """
        posts, campaigns = self._find([(tags, self._keywords.find(tag_keys(tags)))], texts)
        bounds = np.zeros(len(tags) + 1, np.int32)
        np.cumsum(np.bincount(posts, minlength=len(tags)), out=bounds[1:])
        return pa.ListArray.from_arrays(to_arrow(bounds), self._name_array.take(to_arrow(campaigns)))

    def enrich(self, batch: TaggedBatch) -> None:
        """Add `campaigns` to a batch's records."""
        records, names = batch.records, self._names
        found = [(batch.tags, self._keywords.find(tag_keys(batch.tags)))]
        if (entities := batch.entities) is not None:
            found += [(entities, self._keywords.of_entities(entities, batch.tagger, key)) for key in ("name", "parent")]
        posts, campaigns = self._find(found, [record["text"] for record in records])
        for record in records:
            record["campaigns"] = []
        for post, campaign in zip(posts.tolist(), campaigns.tolist(), strict=True):
            records[post]["campaigns"].append(names[campaign])
        batch.counts["ads.matched"] += len(posts)

    def unusable(self, tagger: Tagger) -> list[Unusable]:
        """The keywords and negative keywords that never match."""
        idle = np.ones(len(self._negatives.keys), np.bool_)
        holders, found = self._negatives.occurrences(as_texts(self._negatives.keywords))
        idle[holders[self._negatives.keys[holders] == self._negatives.keys[found]]] = False
        ambiguous = self._keywords.listed(self._keywords.unmatched(tagger), self._names, AMBIGUOUS)
        return ambiguous + self._negatives.listed(idle, self._names, NOT_WORDS)

    def _find(
        self, found: list[tuple[pa.ListArray, Pairs]], texts: Sequence[str] | pa.Array | pa.ChunkedArray
    ) -> Pairs:
        """From the campaigns of tags and entities to those of posts, in order."""
        size = len(self._names)
        pairs = [
            (tag_bounds(tags).searchsorted(places, "right") - 1) * size + owners for tags, (places, owners) in found
        ]
        posts, campaigns = np.divmod(_distinct(np.concatenate(pairs)), size)
        kept = ~self._negatives.held(texts, posts, campaigns)
        return posts[kept], campaigns[kept]


def _distinct(numbers: np.ndarray) -> np.ndarray:
    """Like `np.unique`, but several times as fast on numbers that are nearly in order."""
    ordered = np.sort(numbers, kind="stable")
    return ordered[np.diff(ordered, prepend=-1) != 0]


def _entries(lists: Iterable[tuple[Sequence[str], int]]) -> tuple[list[str], list[int]]:
    entries = [(keyword, row) for keywords, row in lists for keyword in keywords]
    return [keyword for keyword, _ in entries], [row for _, row in entries]


def _campaigns(table: pa.Table, path: str) -> Iterator[Campaign]:
    """Ad platforms also mark a negative keyword with a leading minus, or in a match type column."""
    names, match_types = (table[column].to_pylist() for column in ("campaign", "match type"))
    lists = (cell_lists(table[column]) for column in ("keywords", "negatives"))
    for name, match_type, keywords, negatives in zip(names, match_types, *lists, strict=True):
        if not (name := (name or "").strip()) and (keywords or negatives):
            raise InputError(f"{path} has a row with the keyword {[*keywords, *negatives][0]!r} but no campaign")
        all_negative = "negative" in (match_type or "").lower()
        wanted = [keyword for keyword in keywords if not all_negative and not keyword.startswith("-")]
        # No match crosses a comma, and a negative that is never found would let the ad through unnoticed.
        negatives = [
            part for entry in (*negatives, *sorted(set(keywords) - set(wanted))) for part in _COMMA.split(entry)
        ]
        yield Campaign(name, wanted, list(filter(None, negatives)))
