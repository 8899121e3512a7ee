"""Writing records to Kafka, Pub/Sub and folders."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import apache_beam as beam
import orjson
from apache_beam.pvalue import TaggedOutput
from apache_beam.transforms.window import GlobalWindows
from apache_beam.typehints import no_annotations

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.posts.model import Messages
from monoseme.streaming.folders import Folder
from monoseme.streaming.monitoring import Monitor
from monoseme.streaming.protocols import Outgoing, Sink, Writer
from monoseme.tagging.accounts import refuse_unreadable
from monoseme.tagging.records import dead_letter
from monoseme.tagging.schemas import DEAD_LETTER_SCHEMA
from monoseme.transforms.monitoring import count
from monoseme.transforms.per_process import PerProcess

_LOG = logging.getLogger(__name__)


class Written(NamedTuple):
    """The names of the files made, and `Outgoing` dead letters for the records that a topic found too large."""

    files: beam.PCollection
    refused: beam.PCollection


class WriteRecords(beam.PTransform):
    """Writes `Outgoing` batches. A bundle ends only when all of its records are stored or refused."""

    def __init__(self, sink: Sink, monitor: PerProcess[Monitor] | None = None) -> None:
        super().__init__()
        self._step = _Write(sink, monitor or PerProcess(Monitor))

    @no_annotations
    def expand(self, batches: beam.PCollection) -> Written:
        outputs = batches | "Write" >> beam.ParDo(self._step).with_outputs("refused", main="files")
        return Written(outputs.files, outputs.refused)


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

        names = (batches | WriteRecords(draft)).files | beam.combiners.ToList()
        return names | "Publish" >> beam.Map(publish, beam.pvalue.AsDict(self._counters))


class _Idle(list[Writer]):
    """Connections between bundles. A runner that finalizes late makes many DoFn instances, which must share them."""


class _Write(beam.DoFn):
    def __init__(self, sink: Sink, monitor: PerProcess[Monitor]) -> None:
        self._sink, self._monitor, self._idle = sink, monitor, PerProcess(_Idle)

    def start_bundle(self) -> None:
        self._writer: Writer | None = None

    def process(self, outgoing: Outgoing) -> None:
        if self._writer is None:
            try:
                self._writer = self._idle.get().pop()
            except IndexError:
                self._writer = self._sink.writer()
        self._schema = outgoing.schema
        self._writer.write(outgoing)
        count(self._monitor.get(), {f"records.written.{outgoing.schema}": len(outgoing.values)})

    @no_annotations
    def finish_bundle(self) -> Iterator[Any]:
        if (writer := self._writer) is None:
            return
        files, refused = writer.flush()
        while refused and self._schema == DEAD_LETTER_SCHEMA:
            writer.write(Outgoing.of(DEAD_LETTER_SCHEMA, (self._shortened(letter) for _, letter in refused)))
            refused = writer.flush().refused
        self._idle.get().append(writer)  # One that failed is never used again.
        yield from map(GlobalWindows.windowed_value, files)
        if refused:
            letters = Outgoing.of(DEAD_LETTER_SCHEMA, (self._set_aside(key, value) for key, value in refused))
            yield TaggedOutput("refused", GlobalWindows.windowed_value(letters))

    def _set_aside(self, key: str, value: bytes) -> dict[str, Any]:
        _LOG.error("%s refuses the record %r of %d bytes, so it is a dead letter", self._sink, key, len(value))
        count(self._monitor.get(), {f"records.refused.{self._schema}": 1})
        return dead_letter(Messages([value], [key]), 0, "refused_by_topic")

    def _shortened(self, stored: bytes) -> dict[str, Any]:
        """A dead letter that is itself too large keeps the first half of its data."""
        if not (data := (letter := orjson.loads(stored))["data"]):
            raise InputError(f"{self._sink} refuses even an empty dead letter: raise its max.message.bytes")
        return letter | {"truncated": True, "data": data[: len(data) // 8 * 4]}
