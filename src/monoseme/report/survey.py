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
from monoseme.lexicon.explaining import StoredVerdicts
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
        """The noted keywords, accepted and rejected ones in equal numbers while both last, and the extremes."""
        noted, accepted, rejected = (self.shortlists[kind] for kind in ("noted", "accepted", "rejected"))
        room = max(most - len(noted), 0)
        accepted = accepted[: max(room - len(rejected), (room + 1) // 2)]
        parts = [noted, accepted, rejected[: room - len(accepted)], *self.extremes.values()]
        rows = pa.concat_tables(parts).sort_by(COMMONEST).combine_chunks()
        return rows.take(to_arrow(np.sort(np.unique(keyword_keys(rows["keyword"]), return_index=True)[1])))


def survey(
    build: Build, policy: Policy, stored: StoredVerdicts, labels: pa.Table, audited: Strings, quoted: Strings, rows: int
) -> Survey:
    """A keyword is accepted if the lexicon tags it. Those that are labelled, audited or quoted are noted."""
    found, rules = Survey(), Rules(policy.thresholds)
    sets = {
        "unambiguous": labels["keyword"].filter(labels["unambiguous"]),
        "ambiguous": labels["keyword"].filter(pc.invert(labels["unambiguous"])),
        "audited": audited,
        "quoted": quoted,
    }
    tables = {name: KeyTable(keyword_keys(keywords)) for name, keywords in sets.items()}
    for features in tqdm(build.features(), "Reading", len(build.files), leave=False, delay=2, disable=None):
        keys = keyword_keys(features["keyword"])
        groups = {name: table.find(keys) != ABSENT for name, table in tables.items()}
        accepted = stored.accepts(features["keyword"])
        groups |= {"accepted": accepted, "rejected": ~accepted, "all": np.ones(len(keys), np.bool_)}
        found.sizes.update({name: int(members.sum()) for name, members in groups.items()})
        found.funnel.update(rules.funnel(features))
        features = features.append_column("score", to_arrow(policy.verdicts(features, build.totals).scores))
        for name in ("quoted", "unambiguous", "ambiguous"):
            features = features.append_column(f"is_{name}", to_arrow(groups[name]))
        for metric in metrics(build.totals):
            values = floats(features[metric.column])
            for name, members in groups.items():
                found.histograms[metric.column, name] += metric.histogram(values[members])
            for end, way in ENDS.items():
                order = [(metric.column, way), *COMMONEST]
                first = _first(features, EXTREMES, order)
                _keep_first(
                    found.extremes,
                    (metric.column, end),
                    first.filter(pc.is_valid(first[metric.column])),
                    EXTREMES,
                    order,
                )
        noted = groups["unambiguous"] | groups["ambiguous"] | groups["audited"] | groups["quoted"]
        for kind, members in {"noted": noted, "accepted": accepted & ~noted, "rejected": ~accepted & ~noted}.items():
            if kind != "noted" and len(held := found.shortlists.get(kind, ())) == rows:
                members &= to_numpy(features["docs"]) >= held["docs"][-1].as_py()
            order = [("is_quoted", "descending"), *COMMONEST] if kind == "noted" else COMMONEST
            most = rows + len(tables["quoted"]) * (kind == "noted")
            _keep_first(found.shortlists, kind, features.filter(to_arrow(members)), most, order)
    return found


def _keep_first(held: dict, key: object, new: pa.Table, count: int, order: list[tuple[str, str]]) -> None:
    held[key] = _first(pa.concat_tables([held.get(key, new[:0]), new]), count, order)


def _first(table: pa.Table, count: int, order: list[tuple[str, str]]) -> pa.Table:
    return table.take(pc.select_k_unstable(table, count, order)) if len(table) else table
