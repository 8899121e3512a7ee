"""The files that a tagger and its enrichers are read from, in a form that can be sent to workers."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from monoseme.io import storage
from monoseme.lexicon.stored import files_of, is_shipped
from monoseme.tagging.records import TaggedBatch
from monoseme.tagging.reloading import Reloading
from monoseme.tagging.tagger import Tagger

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class TaggerSource:
    """The arguments of `Tagger.load`, and how often to look whether its files have changed."""

    lexicons: Sequence[str] = ()
    min_score: float | None = None
    allow: Sequence[str] = ()
    block: Sequence[str] = ()
    watch: Sequence[str] = ()
    reload_seconds: float | None = None

    @property
    def paths(self) -> list[str]:
        """What workers must be able to read."""
        return [*(path for path in self.lexicons if not is_shipped(path)), *self.allow, *self.block, *self.watch]

    def load(self) -> Tagger:
        return Tagger.load(self.lexicons, self.min_score, allow=self.allow, block=self.block, watch=self.watch)

    def open(self) -> Reloading[Tagger]:
        return Reloading(self.load, self._files, self.reload_seconds if self.paths else None, "lexicon")

    def _files(self) -> list[str]:
        return [*files_of(self.lexicons, self.allow, self.block), *self.watch]


class ReloadingEnricher:
    """An enricher that follows the file of its table, such as `Profiles`. A worker that cannot see it uses `table`."""

    def __init__(self, table: Any, load: Callable[[str], Any], path: str, seconds: float) -> None:
        self._arguments = table, load, path, seconds

    def __reduce__(self) -> tuple:
        return ReloadingEnricher, self._arguments

    def __call__(self, batch: TaggedBatch) -> None:
        self._current().enrich(batch)

    @cached_property
    def _current(self) -> Callable[[], Any]:
        table, load, path, seconds = self._arguments
        if storage.exists(path):
            return Reloading(partial(load, path), lambda: [path], seconds, f"the table {path}").current
        _LOG.warning("this worker cannot see %s, so it keeps the table as it was at the launch", path)
        return lambda: table
