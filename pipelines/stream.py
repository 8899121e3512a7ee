"""The streaming tagger.

topic or files ─► tag ─┬─► tagged posts
                       ├─► dead letters
                       ├─► fixed windows ───► trends
                       └─► session windows ─► conversations
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import apache_beam as beam

from monoseme.io import storage
from monoseme.io.posts.files import PostFiles
from monoseme.streaming.endpoints import Topic
from monoseme.streaming.folders import Folder
from monoseme.streaming.kafka import KafkaTopic
from monoseme.streaming.protocols import Sink
from monoseme.streaming.pubsub import PubSubName
from monoseme.streaming.summaries import Grouping
from monoseme.tagging.records import RecordBuilder
from monoseme.transforms.arrivals import LexiconSource, TagArrivals
from monoseme.transforms.counters import COUNTERS
from monoseme.transforms.feeds import Pace, ReadDataflowPubSub, ReadFeed, ReadPostFiles
from monoseme.transforms.sinks import ReplaceRecords, WriteRecords
from monoseme.transforms.summaries import Summarize, SummarizeLocally


@dataclass(frozen=True)
class StreamConfig:
    """One streaming job.

    Attributes:
        source: A topic, or the paths of files.
        sinks: Where each schema's records go: posts, dead letters, and those of each grouping.
        lateness: For how many milliseconds after its end a window takes more posts.
        runner: As `launch.runner_of` names it.
        state: The folder in which a live run on the local runner keeps its open windows.
    """

    source: Topic | Sequence[str]
    sinks: Mapping[str, Sink]
    tagging: RecordBuilder = field(default_factory=RecordBuilder)
    lexicon: LexiconSource = field(default_factory=LexiconSource)
    form: str = "auto"
    groupings: Sequence[Grouping] = ()
    lateness: int = 3_600_000
    pace: Pace = field(default_factory=Pace)
    readers: int = 1
    runner: str = "direct"
    state: str = "."

    @property
    def live(self) -> bool:
        return isinstance(self.source, Topic)

    @property
    def paths(self) -> list[str]:
        """The files and folders that workers open."""
        ends = [self.source, *self.sinks.values()]
        paths = [self.lexicon.path, *(() if isinstance(self.source, Topic) else self.source)]
        paths += [end.path for end in ends if isinstance(end, Folder)]
        paths += [end.config for end in ends if isinstance(end, KafkaTopic)]
        return [path for path in paths if path]


def build(pipeline: beam.Pipeline, config: StreamConfig) -> None:
    arrivals = pipeline | "Read" >> _read(config)
    outputs = arrivals | TagArrivals(config.tagging, config.lexicon, config.form, config.groupings, config.lateness)
    for grouping in config.groupings:
        outputs[grouping.schema] |= f"Summarize {grouping.schema}" >> _summarize(config, grouping)
    counters = None if config.live else outputs[COUNTERS] | beam.CombinePerKey(sum)
    for schema, sink in config.sinks.items():
        replaces = counters is not None and isinstance(sink, Folder)
        write = ReplaceRecords(sink, schema, counters) if replaces else WriteRecords(sink)  # type: ignore[arg-type]
        _ = outputs[schema] | f"Write {schema}" >> write


def _read(config: StreamConfig) -> beam.PTransform:
    if not isinstance(config.source, Topic):
        return ReadPostFiles(config.source, PostFiles(config.form, config.tagging.parser, config.tagging.keep))
    if isinstance(config.source, PubSubName) and config.runner == "dataflow":
        return ReadDataflowPubSub(config.source)
    return ReadFeed(config.source, config.pace, config.readers)


def _summarize(config: StreamConfig, grouping: Grouping) -> beam.PTransform:
    if not config.live:
        return Summarize(grouping, lateness=None)
    if config.runner != "direct":
        return Summarize(grouping, config.lateness)
    job = f"{config.source} {config.sinks[grouping.schema]} {grouping.window(0)}"
    name = f"{grouping.schema}-{hashlib.sha256(job.encode()).hexdigest()[:16]}.sqlite"
    return SummarizeLocally(grouping, config.lateness, storage.join(config.state, name))
