"""Publishing a build or an audit."""

from collections.abc import Callable, Iterable
from typing import Any

import apache_beam as beam

from monoseme.io import storage
from monoseme.io.storage.publishing import Publication

SHARE = 100  # Files that a worker takes at a time.


class Publish(beam.PTransform):
    """Publishes a run. The input is one element, which comes when everything is staged, the manifest too.

    A bucket has no renames, so there the workers share out the moving of the new parts and the removal of the old.
    """

    def __init__(self, publication: Publication) -> None:
        super().__init__()
        self.publication = publication

    def expand(self, staged: beam.PCollection) -> beam.PCollection:
        run = self.publication
        if storage.is_remote(run.folder):
            placed = staged | "Place" >> _ForEachFile(run.staged_parts, run.place)
            committed = placed | "Commit" >> beam.Map(_call, run.commit)
            staged = committed | "RemoveOld" >> _ForEachFile(run.stale_parts, storage.remove_file)
        return staged | "Finish" >> beam.Map(_call, run.publish)


class _ForEachFile(beam.PTransform):
    """Lists files, spreads a request for each over the workers, and gives their number when all are done."""

    def __init__(self, files: Callable[[], list[str]], request: Callable[[str], None]) -> None:
        super().__init__()
        self.files, self.request = files, request

    def expand(self, ready: beam.PCollection) -> beam.PCollection:
        shares = ready | "List" >> beam.FlatMap(_shares, self.files) | beam.Reshuffle()
        return shares | "Request" >> beam.Map(_request, self.request) | "Done" >> beam.CombineGlobally(sum)


def _call(_: Any, step: Callable[[], None]) -> None:
    step()


def _shares(_: Any, files: Callable[[], list[str]]) -> Iterable[list[str]]:
    paths = files()
    return [paths[start : start + SHARE] for start in range(0, len(paths), SHARE)]


def _request(paths: list[str], request: Callable[[str], None]) -> int:
    storage.for_each(request, paths)
    return len(paths)
