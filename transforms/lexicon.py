"""From features to a lexicon."""

from collections.abc import Mapping
from dataclasses import asdict

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsDict, AsSingleton

from monoseme.lexicon.classifiers.policy import BEST_FIRST, MAX_ENTRIES, Policy
from monoseme.lexicon.counting.features import Totals
from monoseme.transforms.combiners import Top
from monoseme.transforms.costs import costing
from monoseme.transforms.counters import SumCounters
from monoseme.transforms.lineage import holding, notes
from monoseme.transforms.tables import as_tables


class ClassifyKeywords(beam.PTransform):
    """Turn the tables of `JoinFeatures` into a PCollection of one table: `keyword`, `score` and `unambiguous`.

    `policy` holds the classifier and your own lists. By default it is the shipped classifier alone.
    """

    def __init__(self, policy: Policy | None = None) -> None:
        super().__init__()
        self.policy = policy or Policy()

    def expand(self, features: beam.PCollection) -> beam.PCollection:
        size, counters = notes(features).size, features | SumCounters()
        entries = features | "Judge" >> costing(beam.Map(_judge, self.policy, AsDict(counters)), size, work=2.5)
        best = as_tables(entries) | Top(MAX_ENTRIES, BEST_FIRST, size)
        once = features.pipeline | beam.Impulse()  # With no entries, there are still the keywords that are allowed.
        lexicon = once | "Finish" >> costing(beam.Map(_finish, AsSingleton(best, None), self.policy), size, work=0.5)
        return holding("lexicon", as_tables(lexicon), policy=asdict(self.policy))


def _judge(features: pa.Table, policy: Policy, counters: Mapping[str, int]) -> pa.Table:
    if not (totals := Totals.of(counters)).documents:
        raise ValueError("ClassifyKeywords must come after JoinFeatures in one pipeline, or it lacks the totals")
    return policy.entries(features, totals)


def _finish(_: bytes, entries: pa.Table | None, policy: Policy) -> pa.Table:
    return policy.lexicon(entries).sort_by("keyword")
