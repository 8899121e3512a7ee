"""Text as people write it: symbols, punctuation inside names, markup, links and other languages."""

import re
from string import capwords

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from monoseme import Tagger
from monoseme.lexicon.stored import Lexicon
from monoseme.text.keywords import spelling_keys, unmatchable
from monoseme.text.languages import are_english

PIECES = [
    "a",
    "Net",
    "US",
    "U.S",
    "é",
    "42",
    "東京",
    "l'",
    "'s",
    "'ll",
    "com",
    "shop",
    "r/",
    "St",
    "🎉",
    "&amp;",
    " ",
    " ",
]
entries = st.lists(st.sampled_from([*PIECES, *"$#@.+!?,:/-_*&'()\"%"]), min_size=1, max_size=6).map("".join)


@pytest.fixture(scope="module")
def shipped():
    return Tagger.load()


def found(tagger, text):
    assert [tag._asdict() for tag in tagger.tag(text)] == tagger.tag_batch([text]).to_pylist()[0]
    return [text[tag.start : tag.end] for tag in tagger.tag(text)]


def learned(*keywords):
    rows = [{"keyword": keyword, "score": 0.9, "unambiguous": True, "docs": 9} for keyword in keywords]
    return Tagger(Lexicon(pa.Table.from_pylist(rows), "test"))


@given(entries | st.text(max_size=8))
@example("'s morgens")
@example("& Other Stories")
@settings(max_examples=1500)
def test_a_keyword_written_as_given_between_spaces_is_tagged_or_else_named(entry):
    for before in ("", "see ", "look, "):
        tags = [tag for tag in Tagger.from_keywords([entry]).tag(f"{before}{entry} now") if tag.end > len(before)]
        assert bool(tags) != bool(unmatchable([entry]))


def test_every_shipped_keyword_is_tagged_as_stored_and_with_capitals(shipped):
    table = shipped.lexicon.table
    keywords = table.filter(table["unambiguous"])["keyword"].to_pylist()
    for texts in (keywords, [capwords(keyword) if keyword.isascii() else keyword for keyword in keywords]):
        assert shipped.tag_batch(texts).flatten().field("keyword").to_pylist() == keywords


def test_entries_with_no_word_are_named():
    assert unmatchable(["!!!", "Nike", "🎉", "@Nike", "$KO", "t.co/x"]) == ["!!!", "🎉"]


@pytest.mark.parametrize(
    ("keyword", "text", "expected"),
    [
        ("Disney+", "Disney, #disney, disney+ and (Disney+)", ["disney+", "Disney+"]),
        ("Notepad++", "notepad or Notepad++!", ["Notepad++"]),
        ("Apple TV+", "Apple TV #AppleTV Apple TV+", ["Apple TV+"]),
        (".NET", "the net, wait...net, NET, in .net", [".net"]),
        ("Microsoft .NET", "Microsoft net income, Microsoft .NET", ["Microsoft .NET"]),
        ("U.S.", "with us, JOIN US NOW, the U.S. and the US too", ["U.S.", "US"]),
        ("U.S. Army", "the US army", ["US army"]),
        ("$KO", "what a KO, #KO, buy $ko", ["$ko"]),
        ("KO", "$KO", []),
        ("@Nike", "Nike @nike @NikeRunning me@nike.com", ["@nike"]),
        ("#MeToo", "metoo #metoo", ["#metoo"]),
        ("Jeopardy!", "in jeopardy. Jeopardy is near. Watch it on Jeopardy, jeopardy!", ["Jeopardy", "jeopardy!"]),
        ("E!", "vitamin E on E!", ["E!"]),
        ("S Club 7", "'S Club 7'", ["S Club 7"]),
        ("*NSYNC", "*NSYNC and NSYNC", ["*NSYNC", "NSYNC"]),
        ("P!nk", "P!nk", ["P!nk"]),
        ("Earth, Wind & Fire", "Earth, Wind & Fire; earth wind & fire. Earth. Wind & Fire", None),
        ("r/nokia", "nokia on /r/Nokia", ["r/Nokia"]),
        ("Character.AI", "character.ai", ["character.ai"]),
    ],
)
def test_a_listed_keyword_needs_the_symbols_that_tell_it_from_a_plain_word(keyword, text, expected):
    expected = ["Earth, Wind & Fire", "earth wind & fire"] if expected is None else expected
    assert found(Tagger.from_keywords([keyword]), text) == expected


def test_keywords_that_differ_only_in_symbols_are_told_apart():
    keywords = ["Disney", "Disney+", "$DIS", "dis", "@disney"]
    assert [tag.keyword for tag in Tagger.from_keywords(keywords).tag(" ".join(keywords))] == keywords
    assert len(set(spelling_keys(keywords))) == len(keywords)
    assert len(set(spelling_keys(["Panic! at the Disco", "panic at the disco"]))) == 1


@pytest.mark.parametrize(
    "name",
    [
        "Panic! at the Disco",
        "Tyler, the Creator",
        "Yahoo! Finance",
        "Star Trek: Voyager",
        "Dunkin' Donuts",
        "Ed Begley, Jr",
        'Paul "Bear" Bryant',
        "Dallas/Fort Worth",
        "Beverly Hills, 90210",
    ],
)
def test_a_learned_name_holds_its_punctuation_where_it_is_written_as_a_name(name):
    tagger = learned(" ".join(re.findall(r"\w+", name.lower())))
    assert found(tagger, f"I saw {name} today") == [name]
    assert found(tagger, f"I saw {name.lower()} today") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask Lionel. Messi left", []),
        ("Lionel 🎉 Messi", []),
        ("Ringo, George, Michael", []),
        ("in Houston, Texas", ["Houston", "Texas"]),
        ("Walled Lake, Michigan", []),
    ],
)
def test_a_learned_name_joins_no_sentences_and_no_items_of_a_list(text, expected):
    tagger = learned("lionel messi", "george michael", "houston", "texas", "houston texas", "lake michigan")
    assert found(tagger, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "1️⃣{}",
        "{}2️⃣",
        "ℹ️{}",
        "Ⓜ️{}",
        "_{}_",
        "__{}__",
        "~~**{}**~~",
        "`{}`",
        "[{}](https://example.com)",
        "{}'ll do it",
        "{}’d be mad",
        "{}'ve",
        "avec l'{}",
        "L’{} est là",
        "dell&#39;{}",
        "it ended.{} won",
        "ดู{}กัน",
        "الـ{}",
    ],
)
@pytest.mark.parametrize("name", ["Nokia", "Justin Bieber"])
def test_emoji_markdown_and_clitics_hide_no_name(text, name):
    assert found(Tagger.from_keywords([name.lower()]), text.format(name)) == [name]


def test_markdown_inside_a_name_and_apostrophes_that_are_no_clitics():
    tagger = Tagger.from_keywords(["justin bieber", "angelo", "neal", "l'oreal", "oreal"])
    assert found(tagger, "**Justin** _Bieber_, D'Angelo, O'Neal. L'Oréal") == ["Justin** _Bieber", "L'Oréal"]


@pytest.mark.parametrize(
    "text",
    [
        "share.google/nokia",
        "foo.blog/nokia",
        "nokia.shop",
        "my-nokia.xyz",
        "a.nokia.social",
        "u/nokia",
        ":nokia:",
        "$NOKIA",
    ],
)
def test_links_handles_and_emoji_codes_give_no_tag(text):
    assert found(Tagger.from_keywords(["nokia", "google"]), f"see {text} now") == []


def test_a_missing_space_after_a_full_stop_makes_no_link():
    assert found(Tagger.from_keywords(["nokia"]), "my nokia.it broke. Nokia.Today 1.NOKIA") == [
        "nokia",
        "Nokia",
        "NOKIA",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("über alles", []),
        ("Über cool", []),
        ("eu não sei", []),
        ("EU VOU MORRER", []),
        ("maganda ba ung nasa kaliwa", []),
        ("eu amo a Netflix", ["Netflix"]),
        ("Ich liebe netflix", ["netflix"]),
        ("Beyonce, or beyoncé", ["Beyonce", "beyoncé"]),
        ("uber is leaving the eu", ["uber", "eu"]),
        ("Uber, EU", ["Uber", "EU"]),
    ],
)
def test_words_of_other_languages_are_not_taken_for_english_names(text, expected):
    tagger = learned("uber", "eu", "nasa", "netflix", "beyonce", "bank of america")
    assert found(tagger, text) == expected


def test_a_word_listed_with_and_without_its_accent_matches_both_ways():
    assert [tag.keyword for tag in Tagger.from_keywords(["Uber", "über"]).tag("über uber")] == ["über", "Uber"]


def test_the_shipped_lexicon_is_known_to_be_english(shipped):
    assert are_english(shipped.lexicon.table["keyword"])
    assert found(shipped, "über alles") == found(shipped, "eu não sei") == []


def test_lexicons_of_other_languages_tag_their_own_posts():
    text = "eu não sei se o joão vai ao flamengo com saudade"
    assert found(Tagger.from_keywords(["saudade", "joao", "não"]), text) == ["não", "joão", "saudade"]
    assert found(learned("flamengo", "joao", "rio de janeiro"), text) == ["joão", "flamengo"]
