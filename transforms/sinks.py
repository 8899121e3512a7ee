"""Writing records to Kafka, Pub/Sub and folders."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.windowed_value import WindowedValue

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.streaming.folders import Folder
from monoseme.streaming.protocols import Outgoing, Sink, Writer
from monoseme.tagging.accounts import refuse_unreadable

# Connections between bundles. A runner that finalizes late makes many DoFn instances, and each must not open its own.
_IDLE: defaultdict[Sink, list[Writer]] = defaultdict(list)


class WriteRecords(beam.PTransform):
    """Writes `Outgoing` batches. A bundle ends only when all of its records are stored."""

    def __init__(self, sink: Sink) -> None:
        super().__init__()
        self._sink = sink

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | beam.ParDo(_Write(self._sink))


class ReplaceRecords(beam.PTransform):
    """Writes a bounded input to a folder, in place of the last run's records, unless almost no post could be read."""

    def __init__(self, folder: Folder, schema: str, counters: beam.PCollection) -> None:
        super().__init__()
        self._folder, self._schema, self._counters = folder, schema, counters

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        folder, draft, schema = self._folder, self._folder.draft(), self._schema

        def publish(names: Sequence[str], counts: dict[str, int]) -> None:
            try:
                refuse_unreadable(Counter(counts))
            except InputError:
                storage.remove(draft.path)
                raise
            folder.publish(draft, schema, names)

        names = batches | WriteRecords(draft) | beam.combiners.ToList()
        return names | "Publish" >> beam.Map(publish, beam.pvalue.AsDict(self._counters))


class _Write(beam.DoFn):
    def __init__(self, sink: Sink) -> None:
        self._sink = sink

    def start_bundle(self) -> None:
        self._writer: Writer | None = None

    def process(self, outgoing: Outgoing) -> None:
        if self._writer is None:
            try:
                self._writer = _IDLE[self._sink].pop()
            except IndexError:
                self._writer = self._sink.writer()
        self._writer.write(outgoing)

    def finish_bundle(self) -> Iterator[WindowedValue]:
        if self._writer is not None:
            names = self._writer.flush()
            _IDLE[self._sink].append(self._writer)  # One that failed is never used again.
            yield from map(GlobalWindows.windowed_value, names)
