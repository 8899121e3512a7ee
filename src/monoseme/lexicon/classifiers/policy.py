"""A classifier together with the user's own lists: all that turns features into a lexicon."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Strings, floats, to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.classifiers.catalogue import RULES, TRAINED, load_trained, model_digest
from monoseme.lexicon.classifiers.rules import Rules, Thresholds
from monoseme.lexicon.classifiers.shields import holds_keyword, is_name
from monoseme.lexicon.classifiers.verdicts import Classifier, Verdicts
from monoseme.lexicon.counting.features import Totals
from monoseme.lexicon.stored import Lexicon, completed
from monoseme.text.keywords import spelling_keys

MAX_ENTRIES = 10_000_000  # Every tagger holds the whole lexicon, so past this the rarest entries are left out.
BEST_FIRST = [("docs", "descending"), ("keyword", "ascending")]
SCORE_DIGITS = 3
# The commonest rejected keywords are stored too, so that a lexicon with less support cannot bring them in.
LEAST_REJECTED_DOCS, MAX_REJECTED = 3, 250_000


@dataclass(frozen=True)
class Policy:
    classifier: str = "learned"
    thresholds: Thresholds = field(default_factory=Thresholds)
    block: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    digest: str | None = None  # Of a model at a path, as it was when the policy was made.

    def __post_init__(self) -> None:
        if self.paths and not self.digest:
            object.__setattr__(self, "digest", model_digest(self.classifier))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Policy":
        """The policy that a manifest records."""
        lists = {name: tuple(stored[name]) for name in ("block", "allow")}
        return cls(**{**stored, **lists, "thresholds": Thresholds(**stored["thresholds"])})

    def with_lists(self, block: tuple[str, ...], allow: tuple[str, ...]) -> "Policy":
        """Add to the lists. A keyword that is allowed now is no longer blocked by the earlier list."""
        still_blocked = compress(self.block, ~spelled_as(self.block, allow)) if self.block and allow else self.block
        return replace(self, block=(*still_blocked, *block), allow=(*self.allow, *allow))

    @property
    def paths(self) -> list[str]:
        """The files that workers open."""
        return [] if self.classifier in (RULES, *TRAINED) else [self.classifier]

    @property
    def judge(self) -> Classifier:
        """Each process reads the model itself. In a job's graph it would take seconds to pack and unpack."""
        return Rules(self.thresholds) if self.classifier == RULES else load_trained(self.classifier, self.digest)

    def verdicts(self, features: pa.Table, totals: Totals) -> Verdicts:
        scores, unambiguous = self.judge.judge(features, totals)
        for entries, verdict in ((self.allow, True), (self.block, False)):
            if entries:
                rows = spelled_as(features["keyword"], entries)
                scores, unambiguous = np.where(rows, verdict, scores), np.where(rows, verdict, unambiguous)
        return Verdicts(scores.round(SCORE_DIGITS), unambiguous)

    def reasons(self, features: pa.Table, totals: Totals) -> list[str]:
        reasons = np.array(self.judge.reasons(features, totals), object)
        reasons[spelled_as(features["keyword"], self.allow)] = "on the allow list"
        reasons[spelled_as(features["keyword"], self.block)] = "on the block list"
        return reasons.tolist()

    def entries(self, features: pa.Table, totals: Totals) -> pa.Table:
        """The rows of some features that may go into the lexicon: keywords, possible shields, and common rejects."""
        scores, unambiguous = self.verdicts(features, totals)
        rejected = ~unambiguous & ~is_name(features, scores)
        columns = {
            "score": scores,
            "unambiguous": unambiguous,
            "docs": to_numpy(features["docs"]),
            "rejected": rejected,
        }
        table = pa.table({"keyword": features["keyword"], **{name: to_arrow(c) for name, c in columns.items()}})
        return table.filter(to_arrow(~rejected | (columns["docs"] >= LEAST_REJECTED_DOCS)))

    def lexicon(self, entries: pa.Table | None) -> pa.Table:
        """Finish a lexicon from all the `entries`. Allowed keywords that the crawl lacks are added."""
        allowed = completed(Lexicon.of(dict.fromkeys(" ".join(entry.lower().split()) for entry in self.allow)).table)
        table = allowed[:0] if entries is None else completed(entries)
        if self.allow or self.block:  # A verdict of the user's does not rest on documents.
            ruled = spelled_as(table["keyword"], (*self.allow, *self.block))
            known = spelled_as(allowed["keyword"], table["keyword"]) | spelled_as(allowed["keyword"], self.block)
            table = _with(table, "docs", to_arrow(to_numpy(table["docs"].fill_null(0)), ~ruled))
            table = pa.concat_tables([table, allowed.filter(to_arrow(~known))])
        accepted, rejected = to_numpy(table["unambiguous"]), to_numpy(table["rejected"]).copy()
        names = ~accepted & ~rejected
        keywords, shields = (table["keyword"].filter(to_arrow(rows)) for rows in (accepted, names))
        rejected[names] = ~holds_keyword(shields, keywords)  # A name with no keyword inside has nothing to shield.
        table = _with(table, "rejected", to_arrow(rejected))
        common = table.filter(to_arrow(rejected & ~(floats(table["docs"]) < LEAST_REJECTED_DOCS)))
        return pa.concat_tables([table.filter(to_arrow(~rejected)), common.sort_by(BEST_FIRST)[:MAX_REJECTED]])


def spelled_as(keywords: Strings, entries: Strings) -> np.ndarray:
    """Whether each keyword is one of the entries. As for a tagger, "Disney+" and "$KO" are not the plain words."""
    return KeyTable(spelling_keys(entries)).find(spelling_keys(keywords)) != ABSENT


def best_entries(parts: Iterable[pa.Table]) -> pa.Table | None:
    """The `entries` of a whole build. No more than twice `MAX_ENTRIES` are held at a time."""
    held: list[pa.Table] = []
    for part in parts:
        held.append(part)
        if sum(map(len, held)) > 2 * MAX_ENTRIES:
            held = [_best(held)]
    return _best(held) if held else None


def _best(parts: list[pa.Table]) -> pa.Table:
    entries = pa.concat_tables(parts)
    return entries.sort_by(BEST_FIRST)[:MAX_ENTRIES] if len(entries) > MAX_ENTRIES else entries


def _with(table: pa.Table, name: str, column: pa.Array) -> pa.Table:
    return table.set_column(table.schema.get_field_index(name), name, column)
