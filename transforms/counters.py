"""Counts of records by reason, both as Beam counters and as data that a manifest can hold."""

from collections.abc import Iterable, Iterator, Mapping

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.typehints import Tuple, no_annotations

from monoseme.transforms.lineage import notes, upstream

NAMESPACE = "monoseme"
COUNTERS = "counters"


def increment(counts: Mapping[str, int]) -> Iterator[beam.pvalue.TaggedOutput]:
    """Add to the Beam counters, and yield the same counts for the `COUNTERS` output."""
    for name, count in counts.items():
        if count:
            Metrics.counter(NAMESPACE, name).inc(int(count))
            yield beam.pvalue.TaggedOutput(COUNTERS, (name, int(count)))


def counted(pcoll: beam.PCollection, label: str, step: beam.ParDo) -> beam.PCollection:
    """Apply a step that yields from `increment`. Mark its function `@no_annotations`: Beam cannot read them."""
    outputs = pcoll | label >> step.with_outputs(COUNTERS, main="records")
    return accounted(outputs.records, outputs[COUNTERS])


def accounted(pcoll: beam.PCollection, counters: beam.PCollection) -> beam.PCollection:
    """Have `SumCounters` find some `(name, count)` pairs behind a PCollection."""
    counters.element_type = Tuple[str, int]  # Flink flattens only PCollections that have one coder.
    notes(pcoll).counters = counters
    return pcoll


class SumCounters(beam.PTransform):
    """The `(name, count)` sums of all that was counted on the way to one or more PCollections, such as bad records."""

    @no_annotations
    def expand(self, pcolls: beam.PCollection | Iterable[beam.PCollection]) -> beam.PCollection:
        pcolls = [pcolls] if isinstance(pcolls, beam.PCollection) else list(pcolls)
        parts = [note.counters for note in upstream(*pcolls) if note.counters is not None]
        flat = parts | beam.Flatten(pipeline=pcolls[0].pipeline)
        flat.element_type = Tuple[str, int]
        return flat | "Sum" >> beam.CombinePerKey(sum)
