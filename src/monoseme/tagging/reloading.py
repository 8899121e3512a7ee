"""A tagger, or anything else that is read from files, that follows its files as they change."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from monoseme.io import storage

Loaded = TypeVar("Loaded")

_LOG = logging.getLogger(__name__)


class Reloading(Generic[Loaded]):
    """Looks at its files every `seconds`, if given, and loads again on another thread so that tagging never waits.

    Args:
        load: Reads the files. If it fails after the first time, what it gave before stays in use.
        files: Lists them. It is asked at every look, since a new build may bring a file that the last one lacked.
        noun: What the log calls the loaded thing.

    Attributes:
        reloads: How often a change was taken up.
        trouble: Why the latest change could not be, or "".
    """

    def __init__(
        self, load: Callable[[], Loaded], files: Callable[[], Iterable[str]], seconds: float | None, noun: str
    ) -> None:
        self._load, self._files, self._seconds, self._noun = load, files, seconds, noun
        self._revisions = self._current_revisions()
        self._loaded = load()
        self._written, self._looked = _newest(self._revisions), time.monotonic()
        self._looking = threading.Lock()
        self.reloads, self.trouble = 0, ""

    def current(self) -> Loaded:
        if self._seconds and time.monotonic() > self._looked + self._seconds and self._looking.acquire(blocking=False):
            threading.Thread(target=self._look, daemon=True).start()
        return self._loaded

    @property
    def version(self) -> str:
        """That of the loaded thing, if it has one."""
        return getattr(self._loaded, "version", "")

    @property
    def age(self) -> float:
        """Seconds since the newest of the files in use was written."""
        return time.time() - self._written

    def _look(self) -> None:
        try:
            if (revisions := self._current_revisions()) != self._revisions:
                self._reload(revisions)
            self.trouble = ""
        except Exception as error:  # Whatever is wrong with the new file, the stream goes on.
            if str(error) != self.trouble:
                _LOG.error("keeping %s: %s", self._name(), error)
            self.trouble = str(error)
        finally:
            self._looked = time.monotonic()
            self._looking.release()

    def _reload(self, revisions: dict[str, str]) -> None:
        loaded = self._load()
        if self._current_revisions() == revisions:  # Otherwise a file is still being written.
            self._loaded, self._revisions, self._written = loaded, revisions, _newest(revisions)
            self.reloads += 1
            _LOG.info("now tagging with %s", self._name())

    def _current_revisions(self) -> dict[str, str]:
        return {path: storage.revision(path) for path in self._files()}

    def _name(self) -> str:
        return f"{self._noun} {self.version}".rstrip()


def _newest(paths: Iterable[str]) -> float:
    return max(map(storage.modified, paths), default=time.time())
