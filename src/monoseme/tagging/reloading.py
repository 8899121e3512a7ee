"""A tagger that follows its lexicon file."""

import logging
import threading
import time

from monoseme.io import storage
from monoseme.lexicon.stored import locate
from monoseme.tagging.tagger import Tagger

_LOG = logging.getLogger(__name__)


class ReloadingTagger:
    """Looks for a new lexicon every `seconds`, if given, and loads it on another thread so that tagging never waits."""

    def __init__(self, path: str | None, min_score: float | None = None, seconds: float | None = None) -> None:
        self._path, self._min_score, self._seconds = path, min_score, seconds if path else None
        self._revision = self._current_revision()
        self._tagger = Tagger.load(path, min_score)
        self._looked = time.monotonic()
        self._looking = threading.Lock()
        self._trouble = ""

    def current(self) -> Tagger:
        if self._seconds and time.monotonic() > self._looked + self._seconds and self._looking.acquire(blocking=False):
            threading.Thread(target=self._look, daemon=True).start()
        return self._tagger

    def _look(self) -> None:
        try:
            revision = self._current_revision()
            if revision != self._revision:
                self._load(revision)
        except Exception as error:  # Whatever is wrong with the new file, the stream goes on.
            if str(error) != self._trouble:
                _LOG.error("keeping lexicon %s: %s", self._tagger.version, error)
            self._trouble = str(error)
        finally:
            self._looked = time.monotonic()
            self._looking.release()

    def _load(self, revision: str) -> None:
        tagger = Tagger.load(self._path, self._min_score)
        if self._current_revision() == revision:  # Otherwise it is still being written.
            self._tagger, self._revision, self._trouble = tagger, revision, ""
            _LOG.info("now tagging with lexicon %s", tagger.version)

    def _current_revision(self) -> str:
        return storage.revision(locate(self._path))
