import pickle
from functools import reduce
from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.core.arrays import as_texts
from monoseme.streaming.rising import rising, tally
from monoseme.tagging import mentions, voices
from monoseme.tagging.mentions import Mentions
from monoseme.text.tokenizer import tokenize


def sampled(texts, authors=None):
    return Mentions.of([["Nokia"]] * len(texts), texts, authors or [None] * len(texts))


def count(texts, authors=None):
    return tally(sampled(texts, authors), len(texts))["names"]["Nokia"]


def test_independent_posts_each_count(chatter):
    assert count(chatter("Nokia", 100), [f"user{i}" for i in range(100)]) == 100


def test_one_authors_posts_count_once_and_leave_no_name(chatter):
    assert count(chatter("Nokia", 50), ["ann.example"] * 40 + [f"user{i}" for i in range(10)]) == 11
    assert b"ann.example" not in sampled(["Nokia"], ["ann.example"]).to_bytes()


def test_near_copies_count_once_whoever_posts_them():
    texts = [f"Win a free Nokia phone today, just follow us and repost! #{i} https://t.example/{i}" for i in range(900)]
    assert count(texts, [f"bot{i}" for i in range(900)]) == 1


def test_a_template_counts_once_in_a_feed_without_authors(chatter):
    assert count([f"Genuine spare part for {text}" for text in chatter("Nokia", 40)]) == 1


def test_past_the_sample_the_count_is_an_estimate(chatter):
    texts = chatter("Nokia", 3000)
    assert len(sampled(texts).rows) == mentions.MOST_POSTS
    assert count(texts) == pytest.approx(3000, rel=0.2)


TEXTS = st.lists(st.sampled_from(["a", "b", "C", "c", "d", "e", "@x"]), max_size=7).map(" ".join)
POSTS = st.lists(st.tuples(st.sets(st.sampled_from("xyz")), TEXTS, st.sampled_from([None, "p", "q", "r"])), max_size=25)


@given(POSTS, st.randoms(), st.integers(1, 6))
def test_the_sample_is_the_same_however_posts_are_ordered_batched_and_stored(posts, rng, size):
    def of(some):
        return Mentions.of(*([post[i] for post in some] for i in range(3)))

    with patch.multiple(mentions, MOST_POSTS=4, MOST_ROWS=9, LEAST_BACKLOG=2):
        shuffled = rng.sample(posts, len(posts))
        parts = [pickle.loads(pickle.dumps(of(shuffled[i : i + size]))) for i in range(0, len(posts), size)]
        merged = reduce(Mentions.add, parts, Mentions())
        assert merged == of(posts)
        assert tally(merged, len(posts)) == tally(of(posts), len(posts))
        assert len(merged.rows or ()) <= 9


@given(POSTS)
def test_voices_are_the_connected_groups_of_alike_posts(posts):
    prints = voices.fingerprints(tokenize([post[1] for post in posts]), as_texts([post[2] for post in posts]))
    words = [[word for word in post[1].lower().split() if word != "@x"] for post in posts]
    firsts = list(range(len(posts)))
    for a, b in combinations(range(len(posts)), 2):
        shared, known = (prints.minhashes[a] == prints.minhashes[b]).sum(), posts[a][2] and posts[b][2]
        template = words[a][:4] == words[b][:4] and (shared >= voices.TEMPLATE or not known)
        assert (prints.words[a] == prints.words[b]) == (words[a] == words[b])
        if template or shared >= voices.NEAR_COPY or (known and posts[a][2] == posts[b][2]):
            low, high = sorted((firsts[a], firsts[b]))
            firsts = [low if first == high else first for first in firsts]
    assert voices.voices_of(prints, np.array([0, len(posts)])).tolist() == firsts


def test_a_new_story_leads_and_a_name_at_its_usual_rate_is_not_rising():
    earlier = [{"posts": 1000, "names": {"Trump": 200, "Oslo": 1}}] * 5
    found = rising({"posts": 2000, "names": {"Trump": 440, "Oslo": 12, "FTX": 9, "Bergen": 1}}, earlier, 10)
    assert found == [
        {"name": "FTX", "posts": 9, "expected": 0, "score": 9},
        {"name": "Oslo", "posts": 12, "expected": 2, "score": 5.63},
    ]
