"""What a streaming job reads, makes and writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from monoseme.streaming.endpoints import Topic
from monoseme.streaming.folders import Folder, default_state
from monoseme.streaming.kafka import KafkaTopic
from monoseme.streaming.layer import LayerFile
from monoseme.streaming.protocols import Sink
from monoseme.streaming.summaries import Grouping
from monoseme.tagging.records import RecordBuilder
from monoseme.tagging.sources import TaggerSource

MOST_BATCH_SIZE = 100_000


@dataclass(frozen=True)
class Pace:
    """A batch goes on when it has `size` messages or after `wait` seconds, and a bundle lasts `bundle` seconds."""

    size: int = 2000
    wait: float = 0.05
    bundle: float = 1.0
    stop_when_idle: float | None = None


@dataclass(frozen=True)
class StreamConfig:
    """One streaming job.

    Attributes:
        source: A topic, or the paths of files.
        sinks: Where each schema's records go: posts, dead letters, and any others that are wanted.
        apply_discovered: Lay the file of discovered names over the lexicon.
        lateness: For how many milliseconds after its end a window takes more posts.
        readers: Among how many a cluster shares out a topic.
        state: The folder that keeps what a restart needs, if not the usual one.
    """

    source: Topic | Sequence[str]
    sinks: Mapping[str, Sink]
    tagging: RecordBuilder = field(default_factory=RecordBuilder)
    lexicon: TaggerSource = field(default_factory=TaggerSource)
    form: str = "auto"
    groupings: Sequence[Grouping] = ()
    apply_discovered: bool = False
    lateness: int = 3_600_000
    pace: Pace = field(default_factory=Pace)
    readers: int = 1
    state: str | None = None

    @property
    def live(self) -> bool:
        return isinstance(self.source, Topic)

    @property
    def layer(self) -> str | None:
        """The file in which discovered names are kept as a lexicon."""
        return next((sink.path for sink in self.sinks.values() if isinstance(sink, LayerFile)), None)

    @property
    def tagger(self) -> TaggerSource:
        if not (self.apply_discovered and self.layer):
            return self.lexicon
        return replace(self.lexicon, lexicons=[*(self.lexicon.lexicons or ["english"]), self.layer])

    @property
    def state_folder(self) -> str:
        return self.state or default_state()

    @property
    def group_label(self) -> str:
        """Tells this job's reading of a topic from every other."""
        assert isinstance(self.source, Topic)
        return f"{self.source} (group {self.source.group})"

    @property
    def kafka_configs(self) -> list[str]:
        ends = [self.source, *self.sinks.values()]
        return sorted({end.config for end in ends if isinstance(end, KafkaTopic) and end.config})

    @property
    def inputs(self) -> list[str]:
        """The files that workers read."""
        return [*self.lexicon.paths, *(() if isinstance(self.source, Topic) else self.source), *self.kafka_configs]

    @property
    def paths(self) -> list[str]:
        """The files and folders that workers open."""
        return [*self.inputs, *(sink.path for sink in self.sinks.values() if isinstance(sink, Folder | LayerFile))]
