"""The array helpers and kernels, against plain versions."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.lexicon.entities import topics
from monoseme.lexicon.entities.grouping import best, pairs, ranks
from monoseme.lexicon.entities.kinds import Type
from monoseme.lexicon.entities.types import UNKNOWN, types_of

SMALL = st.lists(st.integers(0, 4), max_size=12)
BAGS = st.lists(st.lists(st.integers(2000, 2030), max_size=topics.BAG, unique=True), min_size=1, max_size=6)


def as_bags(lists):
    return np.array([words + [topics.NO_WORD] * (topics.BAG - len(words)) for words in lists], np.uint16)


@given(SMALL, SMALL)
def test_pairs(left, right):
    found = zip(*(places.tolist() for places in pairs(np.array(left), np.array(right))), strict=True)
    assert list(found) == [(i, j) for i, a in enumerate(left) for j, b in enumerate(right) if a == b]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=12))
def test_ranks_and_best(rows):
    groups, scores = np.array(rows, np.int64).reshape(-1, 2).T
    ordered = [sorted((i for i in range(len(rows)) if groups[i] == g), key=lambda i: -scores[i]) for g in range(4)]
    assert ranks(groups, scores).tolist() == [ordered[group].index(i) for i, group in enumerate(groups)]
    assert best(groups, 4, scores).tolist() == [members[0] if members else -1 for members in ordered]


@given(BAGS)
def test_cosines_are_those_of_weighted_sums(lists):
    words = topics.vocabulary()
    weights = [
        [words.scales[w] * topics.CUE_DECAY / (topics.CUE_DECAY + i) for i, w in enumerate(bag)] for bag in lists
    ]
    sums = np.array([np.array(row) @ words.vectors[bag] for row, bag in zip(weights, lists, strict=True)])
    units = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)
    found, rows = topics.topics_of(topics.as_cues(as_bags(lists))), np.arange(len(lists))
    assert topics.cosines(found, rows, found, rows[::-1]) == pytest.approx(np.vecdot(units, units[::-1]), abs=0.03)


@given(BAGS, st.integers(0, 8))
def test_cues_are_the_words_that_weigh_most(lists, most):
    weights, scores = topics.vocabulary().weights, Counter()
    for bag in lists:
        scores.update({word: weights[word] * topics.BAG / (topics.BAG + place) for place, word in enumerate(bag)})
    cues = topics.choose_cues(np.zeros(len(lists), np.int64), as_bags(lists), np.ones(len(lists)), np.array([most]))
    expected = [score for _, score in scores.most_common(most)]
    assert [scores[word] for word in cues.words.tolist()] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("phrase", "kind"),
    [
        ("American film director known for his films", Type.PERSON),
        ("video game developer based in a city", Type.ORGANIZATION),
        ("one of the largest cities in the country", Type.PLACE),
        ("Apple's web browser", Type.PRODUCT),
        ("annual music festival", Type.EVENT),
        ("something else", UNKNOWN),
    ],
)
def test_the_head_noun_gives_the_type(phrase, kind):
    assert types_of([phrase])[0] == kind
