"""The sample is one context a page, and depends on nothing but the pages' texts."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.core.errors import InputError
from monoseme.senses.audit import sampling
from support.audits import make_pages, take_samples, write_crawl

KEYWORDS = ["new york", "york", "é"]
WORDS = st.sampled_from(["New", "new", "York", "YORK", "yorker", "é", "日本", "is", "big,", "here."])
TEXTS = st.lists(st.lists(WORDS, min_size=1, max_size=8).map(" ".join), max_size=25)


def parts(sample):
    return [tuple(row.values()) for row in sample.select(sampling.PARTS).to_pylist()]


@given(TEXTS)
def test_a_large_sample_is_the_first_occurrence_on_each_distinct_page(texts):
    for keyword, sample in take_samples([texts], KEYWORDS, 50).items():
        matches = filter(None, (re.search(rf"\b{keyword}\b", text, re.IGNORECASE) for text in set(texts)))
        assert sorted(parts(sample)) == sorted((m.string[: m.start()], m[0], m.string[m.end() :]) for m in matches)


@given(TEXTS, st.integers(1, 5), st.integers(1, 4), st.randoms())
def test_a_small_sample_opens_a_large_one_however_the_crawl_is_split(texts, size, workers, rng):
    whole, shuffled = take_samples([texts], KEYWORDS, 50), rng.sample(texts, len(texts))
    for keyword, sample in take_samples([shuffled[i::workers] for i in range(workers)], KEYWORDS, size).items():
        assert parts(sample) == parts(whole[keyword])[:size]


def test_a_context_is_whole_words_within_reach():
    ((before, match, after),) = parts(take_samples([["żółw " * 500 + "York" + " żółw" * 500]], ["york"], 1)["york"])
    assert (set(before.split()), match, set(after.split())) == ({"żółw"}, "York", {"żółw"})
    assert all(sampling.REACH - 10 < len(side.encode()) <= sampling.REACH for side in (before, after))


def test_short_memory_changes_nothing(tmp_path, monkeypatch):
    crawl = [str(write_crawl(tmp_path / f"{i}.jsonl", make_pages()[i::3])) for i in range(3)]
    roomy = sampling.sample_contexts(crawl, ["java", "goal"], 7)
    monkeypatch.setattr(sampling, "HELD_BYTES", 1)
    assert sampling.sample_contexts(crawl, ["java", "goal"], 7) == roomy
    assert len(roomy["java"]) == 7


@pytest.mark.parametrize(("keywords", "size"), [(1, 0), (1, 2001), (200_001, 1), (10_001, 2000)])
def test_too_large_a_request_is_refused(keywords, size):
    with pytest.raises(InputError, match="takes"):
        sampling.check_size(keywords, size)
