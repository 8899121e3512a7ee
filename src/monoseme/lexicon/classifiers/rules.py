"""Algorithm 1 of Reis, Goldstein and Quintão (2012): a chain of filters, each of which names a way to be ambiguous."""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import floats, to_numpy
from monoseme.lexicon.classifiers.verdicts import Verdicts
from monoseme.lexicon.counting.features import Totals
from monoseme.lexicon.counting.relatives import is_single_word
from monoseme.text.tokenizer import listed

_GREETINGS = """hello, hi, hey, howdy, goodbye, bye, welcome, thanks, thank you, please, sorry, cheers, congratulations,
    congrats, good morning, good afternoon, good evening, good night, goodnight, good luck, good day, well done,
    best wishes, get well soon, take care, see you, how are you, i love you, bon appetit, bon voyage, happy birthday,
    happy anniversary, happy new year, happy holidays, happy easter, happy halloween, happy thanksgiving,
    happy valentine's day, happy mother's day, happy father's day, merry christmas, season's greetings, indeed"""
GREETINGS = _GREETINGS.split(",")


def _threshold(default: float, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True)
class Thresholds:
    """The paper's values, and a least number of sessions for logs too small for its cut on SIDF to bite."""

    min_sessions: int = _threshold(2, "fewest sessions that hold the keyword")
    max_sidf: float = _threshold(15, "highest SIDF")
    max_unigram_idf: float = _threshold(12, "a single word is rare above this IDF...")
    max_unigram_sidf: float = _threshold(12, "...if it is also above this SIDF")
    min_cfr: float = _threshold(0.4, "lowest share of capitalised occurrences")
    min_ser: float = _threshold(0.35, "lowest share of sessions in which it is a whole query")
    min_sb: float = _threshold(0.01, "lowest search bias")
    min_sum: float = _threshold(1, "lowest CFR + SER + search bias")
    min_characters: int = _threshold(3, "fewest characters")


class Filter(NamedTuple):
    reason: str
    rejects: Callable[[SimpleNamespace, Thresholds], np.ndarray]


FILTERS = (
    Filter("rare in sessions", lambda f, t: (f.sidf > t.max_sidf) | (f.sessions < max(t.min_sessions, 1))),
    Filter("rare unigram", lambda f, t: f.unigram & (f.idf > t.max_unigram_idf) & (f.sidf > t.max_unigram_sidf)),
    Filter("low caps", lambda f, t: np.nan_to_num(f.cfr) < t.min_cfr),
    Filter("seldom a whole query", lambda f, t: f.ser < t.min_ser),
    Filter("low search bias", lambda f, t: f.sb < t.min_sb),
    Filter("low caps, exact and bias together", lambda f, t: f.cfr + f.ser + f.sb < t.min_sum),
    Filter("too short", lambda f, t: f.characters < t.min_characters),
    Filter("a greeting", lambda f, _: f.blocked),
)
PASSED = "passes every filter"


@dataclass(frozen=True)
class Rules:
    thresholds: Thresholds = field(default_factory=Thresholds)

    def judge(self, features: pa.Table, totals: Totals) -> Verdicts:
        passed = self._first_failures(features) == len(FILTERS)
        return Verdicts(passed.astype(np.float64), passed)

    def reasons(self, features: pa.Table, totals: Totals) -> list[str]:
        names = [*(rule.reason for rule in FILTERS), PASSED]
        return [names[place] for place in self._first_failures(features)]

    def funnel(self, features: pa.Table) -> dict[str, int]:
        """How many keywords each filter is the first to reject, and how many pass."""
        counts = np.bincount(self._first_failures(features), minlength=len(FILTERS) + 1).tolist()
        return dict(zip([*(rule.reason for rule in FILTERS), PASSED], counts, strict=True))

    def _first_failures(self, features: pa.Table) -> np.ndarray:
        keywords = features["keyword"]
        metrics = SimpleNamespace(
            **{name: floats(features[name]) for name in ("sessions", "idf", "cfr", "sidf", "ser", "sb")},
            unigram=to_numpy(is_single_word(keywords)),
            characters=to_numpy(pc.utf8_length(keywords)),
            blocked=listed(keywords, GREETINGS),
        )
        rejected = [rule.rejects(metrics, self.thresholds) for rule in FILTERS]
        return np.argmax([*rejected, np.ones(len(features), np.bool_)], axis=0)
