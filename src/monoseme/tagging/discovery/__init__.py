"""Finding names in a feed that the lexicon lacks.

posts ─► candidates ─► sampled mentions ─► evidence ─► the model's scores ─► a layer
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Strings, to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.lexicon.stored import Paths, as_paths, files_of, is_shipped, write_lexicon
from monoseme.tagging.discovery.candidates import Mark, candidates
from monoseme.tagging.discovery.evidence import evidence
from monoseme.tagging.discovery.finds import LAYER, new_names
from monoseme.tagging.discovery.known import Known
from monoseme.tagging.mentions import MOST_POSTS, Mentions, Voices, sample
from monoseme.tagging.reloading import Reloading

LEAST_VOICES = 3  # The least that a user may ask for: the model has seen nothing rarer, and two friends are no public.
IMPERSONAL_SHARE = 0.6
DIGEST_ROWS = 5000
DIGEST_MARGIN = 2  # A digest has up to this many times the posts that a name needs.
MOST_RECORDS = 1000  # In one window's record, so that any topic takes it.
RELOAD_SECONDS = 60


@dataclass(frozen=True)
class Discovery:
    """What counts as a new name.

    Attributes:
        lexicon: With `allow` and `block`, as `Lexicon.load` takes them. What they have a verdict on is not new.
        min_voices: How many independent voices must use a name.
        min_score: How likely the model must find it that the name is unambiguous.
        history: For how many windows after its own a post counts, in a stream.
    """

    schema: ClassVar[str] = "discovery.v1"
    lexicon: Paths = None
    allow: Paths = None
    block: Paths = None
    min_voices: int = 5
    min_score: float = 0.5
    history: int = 48

    def __post_init__(self) -> None:
        if not LEAST_VOICES <= self.min_voices <= MOST_POSTS:
            raise InputError(f"a name may need from {LEAST_VOICES} to {MOST_POSTS} voices, not {self.min_voices}")
        if not 0 <= self.min_score <= 1:
            raise InputError(f"the least score must lie between 0 and 1, not {self.min_score}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Discovery, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def paths(self) -> list[str]:
        """What workers must be able to read."""
        lexicons = [path for path in as_paths(self.lexicon) if not is_shipped(path)]
        return [*lexicons, *as_paths(self.allow), *as_paths(self.block)]

    @property
    def fewest_voices(self) -> int:
        """What a name needs if it cannot be a private person's, and the model is sure of it."""
        return max(LEAST_VOICES, round(IMPERSONAL_SHARE * self.min_voices))

    @staticmethod
    def gather(texts: Strings, authors: Strings) -> Mentions:
        return Mentions(candidates(texts, authors))

    def judge(self, found: pa.Table | None) -> pa.Table:
        """The layer for a table of `evidence`."""
        return new_names(found, self._known.current(), self.min_voices, self.min_score)

    def digest(self, mentions: Mentions) -> Mentions:
        """What a stream remembers of a window: some mentions of the unknown candidates most used as names."""
        if (rows := mentions.rows) is None:
            return mentions
        voices, judged = Voices.of(rows), self._known.current().has_judged(rows["name"])
        named = to_numpy(rows["marks"]) & (Mark.SMALL | Mark.HASHTAG | Mark.FOLLOWS | Mark.LEADS).value == 0
        uses, old = (np.add.reduceat(held, voices.bounds[:-1], dtype=float) for held in (named / voices.sizes, judged))
        lengths, most_posts = np.diff(voices.bounds), DIGEST_MARGIN * self.min_voices
        best = np.argsort(-uses, kind="stable")
        best = best[2 * old[best] <= lengths[best]]
        kept = np.zeros(len(lengths), np.bool_)
        kept[best[np.cumsum(np.minimum(lengths[best], most_posts)) <= DIGEST_ROWS]] = True
        rows = rows.filter(to_arrow(np.repeat(kept, lengths)))
        return Mentions(sample(rows, most_posts, DIGEST_ROWS) if rows else None)

    def find(self, samples: Iterable[Mentions]) -> pa.Table:
        """The layer for some posts, such as the digests of a window and of its history."""
        parts = [mentions.rows for mentions in samples if mentions.rows]
        rows = sample(pa.concat_tables(parts), MOST_POSTS, sum(map(len, parts))) if parts else None
        return self.judge(evidence(rows, self.fewest_voices))

    @staticmethod
    def records(layer: pa.Table) -> list[dict[str, Any]]:
        rows = layer[:MOST_RECORDS].to_pylist()
        return [{"keyword": r["keyword"], "name": r["entity"], "posts": r["docs"], "score": r["score"]} for r in rows]

    @staticmethod
    def write(layer: pa.Table, path: str, **about: str) -> None:
        write_lexicon(layer, path, {"classifier": "discovery", **about})

    def start(self, path: str) -> None:
        """Write an empty layer if there is none, so that a tagger can follow it."""
        if not storage.exists(path):
            self.write(LAYER.empty_table(), path)

    @cached_property
    def _known(self) -> Reloading[Known]:
        layers = self.lexicon, self.allow, self.block
        return Reloading(
            lambda: Known(*layers), lambda: files_of(*layers), RELOAD_SECONDS, "the known names of lexicon"
        )
