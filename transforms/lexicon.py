"""From features to a lexicon."""

from collections.abc import Mapping

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsDict

from monoseme.lexicon.classifiers.auxiliary import name_searches
from monoseme.lexicon.classifiers.policy import BEST_FIRST, MAX_ENTRIES, Policy
from monoseme.lexicon.counting.features import Totals
from monoseme.transforms.combiners import KeepTop
from monoseme.transforms.counters import merged


class CountNameSearches(beam.PTransform):
    """Add to the counters how often this log's users search for a name by itself, against which each SER is weighed."""

    def __init__(self, counters: beam.PCollection) -> None:
        super().__init__()
        self.counters = counters

    def expand(self, features: beam.PCollection) -> beam.PCollection:
        parts = features | beam.Values() | "Count" >> beam.FlatMap(lambda table: name_searches(table).items())
        return merged([self.counters, parts], "Counters")


class ClassifyKeywords(beam.PTransform):
    """Turn the partitions of `JoinFeatures` into a PCollection of one lexicon table."""

    def __init__(self, policy: Policy, counters: beam.PCollection) -> None:
        super().__init__()
        self.policy, self.counters = policy, counters

    def expand(self, features: beam.PCollection) -> beam.PCollection:
        return (
            features
            | beam.Values()
            | "Judge" >> beam.Map(_judge, self.policy, AsDict(self.counters))
            | "Gather" >> beam.CombineGlobally(KeepTop(MAX_ENTRIES, BEST_FIRST))
            | "Finish" >> beam.Map(self.policy.lexicon)
        )


def _judge(features: pa.Table, policy: Policy, counters: Mapping[str, int]) -> pa.Table:
    return policy.entries(features, Totals.of(counters))
