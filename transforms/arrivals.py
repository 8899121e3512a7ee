"""Tagging the stream's batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import TaggedOutput
from apache_beam.typehints import no_annotations
from apache_beam.utils.shared import Shared

from monoseme.streaming.protocols import Outgoing, now
from monoseme.streaming.summaries import Grouping, outgoing, shares
from monoseme.tagging.records import DEAD_LETTER_SCHEMA, POST_SCHEMA, RecordBuilder, collect_rarely
from monoseme.tagging.reloading import ReloadingTagger
from monoseme.transforms.counters import COUNTERS, increment
from monoseme.transforms.feeds import Arrival
from monoseme.transforms.summaries import Shares


@dataclass(frozen=True)
class LexiconSource:
    path: str | None = None
    min_score: float | None = None
    reload_seconds: float | None = None


class TagArrivals(beam.PTransform):
    """Gives outputs by schema: `Outgoing` posts and dead letters, and `Shares` for each grouping; and `COUNTERS`."""

    def __init__(
        self, tagging: RecordBuilder, lexicon: LexiconSource, form: str, groupings: Sequence[Grouping], lateness: int
    ) -> None:
        super().__init__()
        self._step = _TagArrivals(tagging, lexicon, form, groupings, lateness)
        self._tags = [DEAD_LETTER_SCHEMA, COUNTERS, *(grouping.schema for grouping in groupings)]

    @no_annotations
    def expand(self, arrivals: beam.PCollection) -> dict[str, beam.PCollection]:
        outputs = arrivals | beam.ParDo(self._step).with_outputs(*self._tags, main=POST_SCHEMA)
        return {tag: outputs[tag] for tag in (POST_SCHEMA, *self._tags)}


class _Tag(beam.DoFn):
    """Holds one tagger for all the threads of a worker."""

    def __init__(self, tagging: RecordBuilder, lexicon: LexiconSource) -> None:
        self._tagging, self._lexicon, self._shared = tagging, lexicon, Shared()

    def setup(self) -> None:
        lexicon = self._lexicon
        self._tagger = self._shared.acquire(
            partial(ReloadingTagger, lexicon.path, lexicon.min_score, lexicon.reload_seconds)
        )


class _TagArrivals(_Tag):
    def __init__(
        self, tagging: RecordBuilder, lexicon: LexiconSource, form: str, groupings: Sequence[Grouping], lateness: int
    ) -> None:
        super().__init__(tagging, lexicon)
        self._form, self._groupings, self._lateness, self._launched = form, groupings, lateness, now()

    def setup(self) -> None:
        super().setup()
        collect_rarely()

    def process(self, arrival: Arrival) -> Iterator[Any]:
        messages = arrival.messages if self._form == "auto" else replace(arrival.messages, form=self._form)
        batch = self._tagging.tag(messages, self._tagger.current())
        if batch.records:
            yield Outgoing(POST_SCHEMA, [record["id"] for record in batch.records], batch.lines)
        if batch.dead_letters:
            letters = outgoing(DEAD_LETTER_SCHEMA, (letter for _, letter in batch.dead_letters))
            yield TaggedOutput(DEAD_LETTER_SCHEMA, letters)
        for grouping in self._groupings:
            found = shares(grouping, batch, arrival.clock, self._lateness, self._launched)
            yield TaggedOutput(grouping.schema, Shares(found, arrival.clock, arrival.ends))
        yield from increment(batch.counts)
