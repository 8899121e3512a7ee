"""The shipped lexicon, on keywords that had no label in training, so that only what the model generalises counts."""

import pytest

from monoseme import Tagger
from monoseme.text.tokenizer import listed
from support.builds import ROOT

NAMES = {
    "people": "Ingmar Bergman|Akira Kurosawa|Greta Thunberg|Marie Curie|Usain Bolt|Jacinda Ardern|Zinedine Zidane",
    "places": "Ouagadougou|Tegucigalpa|Antananarivo|Samarkand|Lake Titicaca|Mount Kilimanjaro|Angkor Wat",
    "others": "Volvo Cars|Borussia Dortmund|Hollow Knight|Stardew Valley|Simon Fraser University|Kraftwerk",
}
NO_NAMES = {
    "sizes": "2TB|32GB RAM|1080p|75 Hz|8 GB",
    "set phrases": "Best Wishes|Happy Retirement|Free Shipping|Terms of Service|Last Chance|Limited Edition|Good Vibes",
    "common nouns": "Vice Chancellor|Senior Engineer|Annual Report|Lasagna|Kombucha|Ukulele|Photosynthesis",
    "peoples": "Slovenian|Peruvian|Latvians|Lutherans",
    "shared names": "Nakamura|Kowalski|Fitzgerald|Gonzalez|Bartholomew|Mercury|Delta|St Mary's Church",
}


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load()


def test_no_keyword_here_has_a_label():
    lines = (ROOT / "lexicon" / "model-labelled-keywords.tsv").read_text("utf-8").splitlines()
    keywords = "|".join([*NAMES.values(), *NO_NAMES.values()]).split("|")
    assert not listed(keywords, [line.partition("\t")[0] for line in lines]).any()


@pytest.mark.parametrize("kind", [*NAMES, *NO_NAMES])
def test_at_most_one_keyword_of_a_kind_is_misjudged(tagger, kind):
    keywords = (NAMES | NO_NAMES)[kind].split("|")
    whole = [keyword for keyword in keywords if any(tag.end - tag.start == len(keyword) for tag in tagger.tag(keyword))]
    assert len(set(whole) ^ set(keywords if kind in NAMES else [])) <= 1


def test_a_rank_and_a_date_are_not_tagged(tagger):
    assert [tag.keyword for tag in tagger.tag("Senator Amy Klobuchar, on Sunday 9 November")] == ["amy klobuchar"]
