"""Counts of records by reason, both as Beam counters and as data that a manifest can hold."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import apache_beam as beam
from apache_beam.metrics import Metrics

NAMESPACE = "monoseme"
COUNTERS = "counters"
SO_FAR: Counter[str] = Counter()  # What this process has counted, for showing progress.


class WithCounters(NamedTuple):
    """A transform's output, with `(name, count)` pairs that account for its input."""

    records: beam.PCollection
    counters: beam.PCollection


def increment(counts: Mapping[str, int]) -> Iterator[beam.pvalue.TaggedOutput]:
    """Add to the Beam counters, and yield the same counts for the `COUNTERS` output."""
    for name, count in counts.items():
        if count:
            Metrics.counter(NAMESPACE, name).inc(int(count))
            SO_FAR[name] += int(count)
            yield beam.pvalue.TaggedOutput(COUNTERS, (name, int(count)))


def with_counters(pcoll: beam.PCollection, label: str, step: beam.ParDo) -> WithCounters:
    """Apply a step that yields from `increment`.

    Mark its function, and an `expand` that returns `WithCounters`, `@no_annotations`: Beam cannot read those hints.
    """
    outputs = pcoll | label >> step.with_outputs(COUNTERS, main="records")
    return WithCounters(outputs.records, outputs[COUNTERS])


def merged(parts: Sequence[beam.PCollection], label: str) -> beam.PCollection:
    """The sum of each name's counts. Flink flattens only PCollections that have one coder, so each gets the type."""
    for part in parts:
        part.element_type = beam.typehints.Tuple[str, int]
    return parts | label >> beam.Flatten() | f"Sum{label}" >> beam.CombinePerKey(sum)
