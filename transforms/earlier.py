"""Reading what an earlier build counted, to count on from there."""

from collections.abc import Callable, Sequence

import apache_beam as beam
import pyarrow as pa

from monoseme.lexicon.builds import Build, read_features
from monoseme.lexicon.counting import earlier
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import accounted
from monoseme.transforms.lineage import holding, notes
from monoseme.transforms.tables import as_tables

TEXT_PER_KEYWORD = 200  # Partitions are sized by bytes of text, of which a crawl has about so many for each keyword.


class ReadCounts(beam.PTransform):
    """The crawl counts of an earlier build, as `CountKeywords` gave them."""

    def __init__(self, build: Build | str) -> None:
        super().__init__()
        self.build = earlier.open_earlier(build) if isinstance(build, str) else build

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        size = self.build.manifest["keywords"] * TEXT_PER_KEYWORD
        counts = _read(begin, [file.path for file in self.build.files], size, earlier.read_counts)
        counts = _with_history(counts, self.build, ["crawl"])
        return holding("web", counts, min_docs=self.build.manifest["options"]["min_docs"])


class ReadEvidence(beam.PTransform):
    """What an earlier build counted in some of "queries", "posts" and "entities", for `JoinFeatures`."""

    def __init__(self, build: Build | str, sources: Sequence[str]) -> None:
        super().__init__()
        self.build, self.sources = earlier.open_earlier(build) if isinstance(build, str) else build, sources

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        size = self.build.manifest.get("newcomers", 0) * TEXT_PER_KEYWORD
        evidence = _read(begin, [file.path for file in self.build.files], size, earlier.read_evidence, self.sources)
        return holding("stored", _with_history(evidence, self.build, self.sources))


class ReadPageDigests(beam.PTransform):
    """The digests of the pages that an earlier build counted, for `DropDuplicatePages`."""

    def __init__(self, build: Build | str) -> None:
        super().__init__()
        self.files = (earlier.open_earlier(build) if isinstance(build, str) else build).parts(earlier.PAGES)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        paths, size = [file.path for file in self.files], sum(file.size for file in self.files)
        return _read(begin, paths, size, read_features)


def _read(
    begin: beam.pvalue.PBegin, paths: list[str], size: int, read: Callable[..., pa.Table], *args: object
) -> beam.PCollection:
    return as_tables(begin | beam.Create(paths) | "Read" >> costing(beam.Map(read, *args), size, work=2), size)


def _with_history(pcoll: beam.PCollection, build: Build, sources: Sequence[str]) -> beam.PCollection:
    notes(pcoll).guesses = {name: lines for name, lines in build.manifest.get("inputs", {}).items() if name in sources}
    counters = earlier.counters_of(build, sources)
    return accounted(pcoll, pcoll.pipeline | "Counters" >> beam.Create(counters.items(), reshuffle=False))
