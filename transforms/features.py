"""Joining the counts into features, and writing them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsDict, AsIter
from apache_beam.typehints import no_annotations
from apache_beam.utils.shared import Shared

from monoseme.core.arrays import to_numpy
from monoseme.lexicon import builds
from monoseme.lexicon.classifiers.auxiliary import name_searches
from monoseme.lexicon.counting import relatives
from monoseme.lexicon.counting.features import Totals, assemble
from monoseme.transforms.combiners import Top
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import SumCounters, accounted, counted, increment
from monoseme.transforms.evidence import ListNames
from monoseme.transforms.lineage import held_by, notes
from monoseme.transforms.shuffle import Shuffle, gather_sources
from monoseme.transforms.tables import as_tables, size_of

PARTITION_BYTES = 12 << 20
SOURCES = {
    "web": "CountKeywords",
    "searches": "CountSearches",
    "posts": "CountPosts",
    "listings": "ReadEntityTables",
    "stored": "ReadEvidence",
}
_PARTITION = b"partition"


class JoinFeatures(beam.PTransform):
    """Join counts into tables of features, with a row for each keyword.

    The input is the PCollection of `CountKeywords`, alone or in a tuple with any of those of `CountSearches`,
    `CountPosts` and `ReadEntityTables`, in any order.
    """

    @no_annotations
    def expand(self, inputs: beam.PCollection | Sequence[beam.PCollection] | Mapping[str, Any]) -> beam.PCollection:
        sources = _by_kind(inputs)
        web, size = sources["web"], size_of(*sources.values())
        commonest = Top(relatives.MAX_WORDS_SHARED, [("docs", "descending"), ("key", "ascending")], size)
        words = as_tables(web | "Words" >> beam.Map(relatives.word_profiles)) | "CommonWords" >> commonest
        extensions = as_tables(web | "Extend" >> beam.Map(relatives.extensions_of))
        groups = {**sources, "extensions": extensions} | Shuffle("key", size, PARTITION_BYTES, ratio=0.3)
        counters = tuple(sources.values()) | SumCounters()
        step = beam.FlatMap(_assemble, AsIter(words), AsDict(counters), Shared())
        features = as_tables(groups | "Assemble" >> costing(step, size, work=1, disk=0.4), size)
        if "searches" in sources or "stored" in sources:  # Each SER is weighed against that of this log's usual name.
            accounted(features, features | "NameSearches" >> beam.FlatMap(_name_searches))
        return features


class WriteFeatures(beam.PTransform):
    """Write each table of `JoinFeatures` under `folder/features`, and give the number of its rows."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.folder = folder

    def expand(self, features: beam.PCollection) -> beam.PCollection:
        return counted(features, "Write", costing(beam.FlatMap(_write, self.folder), notes(features).size, work=1))


def _by_kind(inputs: Any) -> dict[str, beam.PCollection]:
    pcolls = inputs.values() if isinstance(inputs, Mapping) else inputs if isinstance(inputs, Sequence) else [inputs]
    pcolls = [pcoll | ListNames() if held_by(pcoll) == "things" else pcoll for pcoll in pcolls]
    sources: dict[Any, beam.PCollection] = {held_by(pcoll): pcoll for pcoll in pcolls}
    if "web" not in sources or len(sources) < len(pcolls) or not sources.keys() <= SOURCES.keys():
        first, *others = SOURCES.values()
        raise ValueError(
            f"JoinFeatures takes a tuple of the output of {first} and at most one each of {', '.join(others)}"
        )
    return sources


def _assemble(
    group: tuple[int, Iterable[bytes]], words: Iterable[Any], counters: Mapping[str, int], shared: Shared
) -> Iterator[pa.Table]:
    partition, blobs = group
    tables = gather_sources(blobs)
    profiles = shared.acquire(lambda: relatives.WordProfiles(*words))
    if features := assemble(tables.pop("web", None), profiles, Totals.of(counters), **tables):
        yield features.replace_schema_metadata({_PARTITION: str(partition)})


def _name_searches(features: pa.Table) -> Iterable[tuple[str, int]]:
    return name_searches(features).items()


@no_annotations
def _write(features: pa.Table, folder: str) -> Iterator[Any]:
    if _PARTITION not in (features.schema.metadata or {}):
        raise ValueError("WriteFeatures takes the tables of JoinFeatures, whose schema metadata names their files")
    builds.write_features(features, folder, int(features.schema.metadata[_PARTITION]))
    yield len(features)
    yield from increment({"keywords": len(features), "newcomers": (to_numpy(features["docs"]) == 0).sum()})
