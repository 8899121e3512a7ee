import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from monoseme import Tagger
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.counting.features import Totals
from support import plain_features
from support.builds import by_keyword, count


@given(plain_features.corpora(), st.integers(1, 4), st.integers(1, 3))
def test_counts_equal_the_plain_reference(texts, workers, min_docs):
    expected = plain_features.features(texts, min_docs=min_docs)
    assume(expected)
    found = by_keyword(count(texts, workers=workers, min_docs=min_docs))
    assert found.keys() == expected.keys()
    for keyword, row in expected.items():
        assert {name: found[keyword][name] for name in row} == pytest.approx(row), keyword


@given(st.lists(st.text("aAbB of'&-.,#@(\n9東", max_size=40), max_size=8), st.integers(2, 4))
def test_every_column_is_the_same_for_any_split_of_any_text(texts, workers):
    texts = [*texts, "Ab of Ba"]
    assert count(texts, texts, workers, min_docs=1) == count(texts[::-1], texts[::-1], 1, min_docs=1)


@pytest.mark.parametrize(
    "name",
    ["Bank of America", "iPhone", "AT&T", "Lord of the Rings", "Xbox 360", "50 Cent", "Ban Ki-moon", "McDonald's"],
)
def test_proposes_names_with_small_words_and_odd_capitals(name):
    found = by_keyword(count([f"we like {name} a lot", f"they like {name} too"]))
    assert found[name.lower().replace("-", " ")]["alone"] == 2


def test_a_name_lends_its_capitals_to_its_parts():
    bieber = by_keyword(count(["we saw Justin Bieber", "they saw Justin Bieber", "a bieber"]))["bieber"]
    assert (bieber["docs"], bieber["capitalized"], bieber["alone"], bieber["left_extensions"]) == (3, 2, 0, 1)


def test_a_repeated_line_counts_once_and_a_menu_not_at_all():
    menu = "Home News Sport Weather Travel Culture Music Video Shop More Contact"
    found = by_keyword(count([f"Privacy Policy\n{menu} page{n} of news" for n in range(5)], min_docs=1))
    assert found["privacy policy"]["docs"] == 1
    assert (found["news"]["docs"], found["news"]["capitalized"]) == (5, 0)
    assert "sport" not in found


def test_counts_titles_and_their_qualifiers():
    titles = ["Paris", "Paris, Texas", "Paris (film)", "Paris Hilton"]
    paris = by_keyword(count([f"about Paris, part {n}" for n in range(4)], titles))["paris"]
    assert [paris[name] for name in ("titles", "titles_with_comma", "titles_with_bracket", "titles_opened")] == [1] * 4


def test_counts_the_words_beside_a_name():
    found = by_keyword(count(["born in Oslo, Norway", "we like Oslo's parks", "the Oslo of old"]))["oslo"]
    cues = ("after_in", "after_the", "before_comma_name", "before_possessive", "before_of", "after_a")
    assert [found[name] for name in cues] == [1, 1, 1, 1, 1, 0]


ODD = [
    "&",
    "AT&T",
    "C++",
    "U.S.",
    "'s",
    "O'Neal",
    "2.0",
    "#Tag",
    "東京",
    "한국",
    "İ",
    "ﬁ",
    "A",
    "b",
    "a.com",
    "x@y",
    "-",
    " ",
]


@given(st.lists(st.sampled_from(ODD) | st.text(max_size=3), max_size=12), st.sampled_from(["", " "]))
@settings(max_examples=300)
@example(["Barnes", "&"], " ")
def test_any_text_gives_keywords_that_a_tagger_knows_again(pieces, space):
    features = count([f"so {space.join(pieces)}"], min_docs=1)
    keywords = features["keyword"].to_pylist()
    tagger = Tagger.from_keywords(keywords)
    assert [[tag.keyword for tag in tagger.tag(keyword)] for keyword in keywords] == [[each] for each in keywords]
    assert Policy().verdicts(features, Totals(1)).scores.max() <= 1
