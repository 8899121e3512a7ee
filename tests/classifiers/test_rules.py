import math

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from monoseme.lexicon.classifiers.rules import GREETINGS, PASSED, Rules
from monoseme.lexicon.counting.features import Totals


def around(*cuts):
    return st.sampled_from([cut + step for cut in cuts for step in (-0.005, 0, 0.005)])


rows = st.fixed_dictionaries(
    {
        "keyword": st.sampled_from(["nokia", "new york", "hp", "happy birthday"]),
        "sessions": st.sampled_from([1, 2, 50]),
        "idf": around(5, 12),
        "sidf": around(5, 12, 15),
        "cfr": around(0.4, 0.9),
        "ser": around(0.35, 0.9),
        "sb": around(0.01, 0.3),
    }
)


def algorithm_1(keyword, sessions, idf, sidf, cfr, ser, sb):
    if sidf > 15 or sessions < 2:
        return "rare in sessions"
    if " " not in keyword and idf > 12 and sidf > 12:
        return "rare unigram"
    if cfr < 0.4:
        return "low caps"
    if ser < 0.35:
        return "seldom a whole query"
    if sb < 0.01:
        return "low search bias"
    if cfr + ser + sb < 1:
        return "low caps, exact and bias together"
    if len(keyword) < 3:
        return "too short"
    return "a greeting" if keyword == "happy birthday" else PASSED


@given(st.lists(rows, min_size=1, max_size=30))
def test_agrees_with_algorithm_1(rows):
    table, expected = pa.Table.from_pylist(rows), [algorithm_1(**row) for row in rows]
    assert Rules().reasons(table, Totals(1)) == expected
    assert Rules().judge(table, Totals(1)).unambiguous.tolist() == [reason == PASSED for reason in expected]
    assert {reason: count for reason, count in Rules().funnel(table).items() if count} == {
        reason: expected.count(reason) for reason in expected
    }


def test_a_keyword_that_nobody_searched_for_is_rejected():
    unknown = dict.fromkeys(("sidf", "ser", "sb"), pa.array([None], pa.float64()))
    table = pa.table({"keyword": ["nokia"], "sessions": [0], "idf": [math.e], "cfr": [1.0], **unknown})
    assert Rules().reasons(table, Totals(1)) == ["rare in sessions"]


def test_the_block_list_is_short():
    assert len(GREETINGS) < 100
