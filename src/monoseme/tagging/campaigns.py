"""Matching posts to advertising campaigns."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike, fspath
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Strings, Texts, as_texts, in_chunks, to_arrow
from monoseme.core.errors import InputError
from monoseme.core.jit import noalloc_kernel
from monoseme.io.tables import Column
from monoseme.tagging.directory import (
    AMBIGUOUS,
    Directory,
    Unusable,
    cell_lists,
    read_rows,
    spread,
    tag_bounds,
    tag_keys,
)
from monoseme.tagging.matching import NO_ROW, Index, index_keywords, longest
from monoseme.tagging.records import TaggedBatch
from monoseme.tagging.tagger import Tagger
from monoseme.text.tokenizer import Tokens, tokenize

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


class Campaign(NamedTuple):
    name: str
    keywords: Sequence[str]
    negatives: Sequence[str] = ()


class Campaigns:
    """A post matches a campaign when it is tagged with one of its keywords and holds none of its negative keywords.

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
        self._keywords = _directory((c.keywords, rows[c.name]) for c in campaigns)
        self._negatives = _directory((c.negatives, rows[c.name]) for c in campaigns)
        self._has_negatives = np.bincount(self._negatives.owners, minlength=len(rows)) > 0
        negatives = as_texts(self._negatives.keywords)
        self._index = index_keywords(negatives, np.ones(len(self._negatives.keys), np.bool_))
        self._most_at_a_word = len(np.unique(np.diff(tokenize(negatives).offsets))) + 1  # Each length, or a hashtag.

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Campaigns":
        """Read a table with the columns `campaign`, `keywords` and, optionally, `negatives`."""
        campaigns = list(_campaigns(read_rows(fspath(path), COLUMNS), fspath(path)))
        if not any(campaign.keywords for campaign in campaigns):
            raise InputError(f"{path} holds no campaign keyword")
        return cls(campaigns)

    def match(self, tags: pa.ListArray, texts: Sequence[str] | pa.Array | pa.ChunkedArray) -> pa.ListArray:
        """The names of each post's campaigns, in the table's order, given the posts and their `Tagger.tag_batch`."""
        if isinstance(texts, pa.Array | pa.ChunkedArray):
            posts, campaigns = self._find(tags, lambda chosen: pc.take(texts, to_arrow(chosen)))
        else:
            posts, campaigns = self._find(tags, lambda chosen: [texts[post] for post in chosen.tolist()])
        bounds = np.zeros(len(tags) + 1, np.int32)
        np.cumsum(np.bincount(posts, minlength=len(tags)), out=bounds[1:])
        return pa.ListArray.from_arrays(to_arrow(bounds), self._name_array.take(to_arrow(campaigns)))

    def enrich(self, batch: TaggedBatch) -> None:
        """Add `campaigns` to a batch's records."""
        records, names = batch.records, self._names
        posts, campaigns = self._find(batch.tags, lambda chosen: [records[post]["text"] for post in chosen.tolist()])
        for record in records:
            record["campaigns"] = []
        for post, campaign in zip(posts.tolist(), campaigns.tolist(), strict=True):
            records[post]["campaigns"].append(names[campaign])
        batch.counts["ads.matched"] += len(posts)

    def unusable(self, tagger: Tagger) -> list[Unusable]:
        """The keywords and negative keywords that never match."""
        idle = np.ones(len(self._negatives.keys), np.bool_)
        holders, found = self._negatives_in(as_texts(self._negatives.keywords))
        idle[holders[self._negatives.keys[holders] == self._negatives.keys[found]]] = False
        ambiguous = self._keywords.listed(self._keywords.untagged(tagger), self._names, AMBIGUOUS)
        return ambiguous + self._negatives.listed(idle, self._names, NOT_WORDS)

    def _find(self, tags: pa.ListArray, texts_of: Callable[[np.ndarray], Strings]) -> tuple[np.ndarray, np.ndarray]:
        """The matches as posts and campaigns, in order. Only posts that a negative could stop are read again."""
        places, campaigns = self._keywords.find(tag_keys(tags))
        posts = tag_bounds(tags).searchsorted(places, "right") - 1
        posts, campaigns = np.divmod(_distinct(posts * len(self._names) + campaigns), len(self._names))
        at_risk = _distinct(posts[self._has_negatives[campaigns]])
        if not len(at_risk):
            return posts, campaigns
        holders, negatives = self._negatives_in(as_texts(texts_of(at_risk)))
        firsts, ends = posts.searchsorted(at_risk[holders]), posts.searchsorted(at_risk[holders], "right")
        which, pairs = spread(firsts, ends - firsts)
        stopped = pairs[self._negatives.owns(campaigns[pairs], self._negatives.keys[negatives[which]])]
        return np.delete(posts, stopped), np.delete(campaigns, stopped)

    def _negatives_in(self, texts: Texts) -> np.ndarray:
        found, done = [np.empty((0, 2), np.int64)], 0
        for chunk in in_chunks(texts):
            tokens = tokenize(chunk)
            room = np.empty((len(tokens.hashes) * self._most_at_a_word, 2), np.int64)
            found.append(room[: _occurrences(self._index, tokens, room)] + np.array([done, 0]))
            done += len(chunk.bounds) - 1
        return np.concatenate(found).T


@noalloc_kernel
def _occurrences(index: Index, tokens: Tokens, found: np.ndarray) -> int:
    """List the text and the keyword's row for every occurrence, also those that overlap."""
    total = 0
    for text in range(len(tokens.offsets) - 1):
        for first in range(tokens.offsets[text], tokens.offsets[text + 1]):
            end = tokens.offsets[text + 1]
            while end > first:
                row, end = longest(index, tokens, first, end)
                if row != NO_ROW:
                    found[total, 0], found[total, 1] = text, row
                    total += 1
    return total


def _distinct(numbers: np.ndarray) -> np.ndarray:
    """Like `np.unique`, but several times as fast on numbers that are nearly in order."""
    ordered = np.sort(numbers, kind="stable")
    return ordered[np.diff(ordered, prepend=-1) != 0]


def _directory(lists: Iterable[tuple[Sequence[str], int]]) -> Directory:
    entries = [(keyword, row) for keywords, row in lists for keyword in keywords]
    return Directory([keyword for keyword, _ in entries], [row for _, row in entries])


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
