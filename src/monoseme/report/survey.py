"""What the page needs from the feature table, gathered a file at a time so that a build of any size will do."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from monoseme.core.arrays import Strings, floats, to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.classifiers.rules import Rules
from monoseme.report.metrics import BINS, metrics
from monoseme.text.tokenizer import keyword_keys

EXTREMES = 5
ENDS = {"lowest": "ascending", "highest": "descending"}
COMMONEST = [("docs", "descending"), ("occurrences", "descending"), ("keyword", "ascending")]


@dataclass
class Survey:
    """What one pass found.

    Attributes:
        sizes: By group. The groups are "all", "accepted", "rejected", "audited" and each label.
        histograms: By metric and group.
        extremes: By metric and end. Of keywords that tie, the commonest are kept.
        funnel: How many keywords each filter of Algorithm 1 is the first to reject, and how many pass.
        shortlists: The features of the commonest keywords of each kind.
    """

    sizes: Counter[str] = field(default_factory=Counter)
    histograms: dict[tuple[str, str], np.ndarray] = field(
        default_factory=lambda: defaultdict(lambda: np.zeros(BINS, np.int64))
    )
    extremes: dict[tuple[str, str], pa.Table] = field(default_factory=dict)
    funnel: Counter[str] = field(default_factory=Counter)
    shortlists: dict[str, pa.Table] = field(default_factory=dict)

    def rows(self, most: int) -> pa.Table:
        """The noted keywords, and then accepted and rejected ones in equal numbers while both last."""
        noted, accepted, rejected = (self.shortlists[kind] for kind in ("noted", "accepted", "rejected"))
        room = most - len(noted)
        accepted = accepted[: max(room - len(rejected), (room + 1) // 2)]
        return pa.concat_tables([noted, accepted, rejected[: room - len(accepted)]]).sort_by(COMMONEST).combine_chunks()


def survey(build: Build, policy: Policy, lexicon: pa.Table, labels: pa.Table, audited: Strings, rows: int) -> Survey:
    """A keyword is accepted if the lexicon tags it. Those with a label or an audit are noted, for the table."""
    found, rules = Survey(), Rules(policy.thresholds)
    sets = {
        "accepted": lexicon["keyword"].filter(lexicon["unambiguous"]),
        "unambiguous": labels["keyword"].filter(labels["unambiguous"]),
        "ambiguous": labels["keyword"].filter(pc.invert(labels["unambiguous"])),
        "audited": audited,
    }
    tables = {name: KeyTable(keyword_keys(keywords)) for name, keywords in sets.items()}
    for features in tqdm(build.features(), "Reading", len(build.files), leave=False, delay=2, disable=None):
        keys = keyword_keys(features["keyword"])
        groups = {name: table.find(keys) != ABSENT for name, table in tables.items()}
        groups |= {"rejected": ~groups["accepted"], "all": np.ones(len(keys), np.bool_)}
        found.sizes.update({name: int(members.sum()) for name, members in groups.items()})
        found.funnel.update(rules.funnel(features))
        features = features.append_column("score", to_arrow(policy.verdicts(features, build.totals).scores))
        for name in ("accepted", "unambiguous", "ambiguous"):
            features = features.append_column(f"is_{name}", to_arrow(groups[name]))
        for metric in metrics(build.totals):
            values = floats(features[metric.column])
            for name, members in groups.items():
                found.histograms[metric.column, name] += metric.histogram(values[members])
            known = features.select(["keyword", "docs", "occurrences", metric.column]).drop_null()
            for end, way in ENDS.items():
                _keep_first(found.extremes, (metric.column, end), known, EXTREMES, [(metric.column, way), *COMMONEST])
        noted = groups["unambiguous"] | groups["ambiguous"] | groups["audited"]
        kinds = {"noted": noted, "accepted": groups["accepted"] & ~noted, "rejected": groups["rejected"] & ~noted}
        for kind, members in kinds.items():
            if len(held := found.shortlists.get(kind, ())) == rows:
                members &= to_numpy(features["docs"]) >= held["docs"][-1].as_py()
            _keep_first(found.shortlists, kind, features.filter(to_arrow(members)), rows, COMMONEST)
    return found


def _keep_first(held: dict, key: object, new: pa.Table, count: int, order: list[tuple[str, str]]) -> None:
    table = pa.concat_tables([held.get(key, new[:0]), new])
    held[key] = table.take(pc.select_k_unstable(table, count, order)) if len(table) else table
