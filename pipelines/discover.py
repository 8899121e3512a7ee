"""Discovery: files of posts in; a layer of the names that the lexicon lacks out."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsDict

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.posts.files import PostFiles
from monoseme.io.storage.ownership import Output, check_outputs
from monoseme.lexicon.stored import Lexicon
from monoseme.tagging.accounts import refuse_unreadable
from monoseme.tagging.discovery import Discovery
from monoseme.tagging.discovery.finds import KIND
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import SumCounters, counted, increment
from monoseme.transforms.discovery import DiscoverNames


@dataclass(frozen=True)
class DiscoverConfig:
    """`inputs` are the paths, folders or globs of posts, and `output` is the layer's Parquet file."""

    inputs: Sequence[str]
    output: str
    discovery: Discovery = field(default_factory=Discovery)
    reader: PostFiles = field(default_factory=PostFiles)

    @property
    def paths(self) -> list[str]:
        """The files and folders that workers open."""
        return [*self.inputs, self.output, *self.discovery.paths]


def discover(pipeline: beam.Pipeline, config: DiscoverConfig) -> None:
    discovery = config.discovery
    if not config.output.lower().endswith(".parquet"):
        raise InputError(f"the layer is a Parquet file, so its name must end in .parquet, unlike {config.output}")
    check_outputs([Output(config.output, KIND)], [*config.inputs, *discovery.paths])
    Lexicon.load(discovery.lexicon, discovery.allow, discovery.block)  # A bad one must fail before the posts are read.

    files = storage.expand(config.inputs)
    read = costing(beam.FlatMap(_read, config.reader), sum(file.size for file in files), work=8)
    posts = counted(pipeline | "Files" >> beam.Create([file.path for file in files]), "Read", read)
    layer = posts | DiscoverNames(discovery)
    layer | "Write" >> beam.Map(_write, AsDict(posts | SumCounters()), config.output)


@beam.typehints.no_annotations
def _read(path: str, reader: PostFiles) -> Iterator[Any]:
    counts: Counter[str] = Counter()
    for posts in reader.posts([path], counts):
        counts["posts.kept"] += len(posts)
        counts["posts.with_author"] += sum(post.author is not None for post in posts)
        yield posts
        yield from increment(counts)
        counts.clear()
    yield from increment(counts)


def _write(layer: pa.Table, counters: Mapping[str, int], path: str) -> None:
    counts = Counter(dict(counters))
    refuse_unreadable(counts)
    if not counts["posts.kept"]:
        raise InputError("the input has no post to learn from; --language any keeps all languages")
    Discovery.write(layer, path, counters=json.dumps(counts, sort_keys=True))
