"""Reading the evidence that a build may have beside its crawl and its logs: posts, and tables of known things."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.typehints import no_annotations

from monoseme.core.arrays import regrouped
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.entity_tables import read_entity_tables
from monoseme.io.planning import FILES_CHECKED
from monoseme.io.posts.files import PostFiles
from monoseme.lexicon.counting.known_names import listings_of
from monoseme.lexicon.counting.records import documents_of
from monoseme.tagging.accounts import refuse_unreadable
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import SumCounters, counted, increment
from monoseme.transforms.lineage import holding, notes
from monoseme.transforms.tables import as_tables, size_of

_TABLE_BYTES = 8 << 20
_POSTS_WORTH_PROCESSES = 256 << 20
_COMPRESSED, _USUAL_RATIO = (".gz", ".bz2", ".xz", ".zst", ".parquet"), 4


class _ReadFiles(beam.PTransform):
    def __init__(self, patterns: str | Iterable[str]) -> None:
        super().__init__()
        files = storage.expand([patterns] if isinstance(patterns, str) else patterns)
        self.paths = [file.path for file in files]
        self.size = sum(file.size * (_USUAL_RATIO if file.path.endswith(_COMPRESSED) else 1) for file in files)


class ReadPosts(_ReadFiles):
    """Read the posts that `monoseme tag` would, as tables of `text` for `CountPosts`."""

    def __init__(self, patterns: str | Iterable[str], reader: PostFiles | None = None) -> None:
        super().__init__(patterns)
        self.reader = reader or PostFiles()
        for path in self.paths[:: -(-len(self.paths) // FILES_CHECKED)]:  # The reader says, once, how it takes them.
            next(self.reader.read(path), None)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        many = len(self.paths) > 1 and self.size > _POSTS_WORTH_PROCESSES
        read = costing(beam.FlatMap(_read_posts, self.reader), self.size, work=8, holds_gil=many)
        posts = holding("documents", as_tables(counted(begin | beam.Create(self.paths), "Read", read), self.size))
        notes(posts).guesses = {"posts": sorted(self.reader.notes)}
        posts | SumCounters() | beam.combiners.ToDict() | "Check" >> beam.Map(_refuse_unreadable)
        return posts


class ReadEntityTables(_ReadFiles):
    """Read tables of known things, as tables of `monoseme.io.entity_tables.SCHEMA`."""

    def __init__(self, patterns: str | Iterable[str]) -> None:
        super().__init__(patterns)
        for path in self.paths:  # A table with no names fails before a job is launched.
            next(read_entity_tables(path, Counter()))

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        read = costing(beam.FlatMap(_read_things), self.size, work=8)
        return holding("things", as_tables(counted(begin | beam.Create(self.paths), "Read", read), self.size))


class ListNames(beam.PTransform):
    """Turn the tables of `ReadEntityTables` into a row for each name of each thing, as evidence for `JoinFeatures`."""

    def expand(self, things: beam.PCollection) -> beam.PCollection:
        size = size_of(things)
        step = costing(beam.Map(listings_of), size, work=8, disk=1)
        return holding("listings", as_tables(things | "List" >> step, 3 * size if isinstance(size, int) else size))


@no_annotations
def _read_posts(path: str, reader: PostFiles) -> Iterator[Any]:
    counts: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    batches = ([{"text": post.without_links or post.text} for post in posts] for posts in reader.posts([path], counts))
    for table in regrouped((documents_of(batch, dropped) for batch in batches), _TABLE_BYTES):
        counts["posts.kept"] += len(table)
        yield table
    counts.update({f"posts.dropped.{reason}": count for reason, count in dropped.items()})
    yield from increment({name.replace(".dead.", ".dropped."): count for name, count in counts.items()})


def _refuse_unreadable(counters: dict[str, int]) -> None:
    names = (name.replace(".dropped.", ".skipped." if name.endswith(".empty") else ".dead.") for name in counters)
    counts = Counter(dict(zip(names, counters.values(), strict=True)))
    refuse_unreadable(counts)
    if counts["posts.skipped.language"] and not counts["posts.kept"]:
        raise InputError("all the posts are in other languages: name theirs with --language")


@no_annotations
def _read_things(path: str) -> Iterator[Any]:
    dropped: Counter[str] = Counter()
    kept = 0
    for table in read_entity_tables(path, dropped):
        kept += len(table)
        yield table
    counts = {f"things.dropped.{reason}": count for reason, count in dropped.items()}
    yield from increment({"things.read": kept + dropped.total(), "things.kept": kept, **counts})
