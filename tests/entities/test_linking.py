"""Linking with the shipped entities."""

import json
import pickle
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme import Tagger
from monoseme.cli import main
from support.streams import conforms


def named(tagger, text):
    return [(entity.name, text[entity.start : entity.end], entity.by) for entity in tagger.link(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("President Obama spoke", [("Barack Obama", "Obama", "keyword")]),
        ("Shares of Apple rose after the chip launch", [("Apple Inc.", "Apple", "context")]),
        ("baked an apple into a pie", []),
        ("I think Trump is going to lose", [("Donald Trump", "Trump", "context")]),
        ("so glad to be on #TeamNetflix", [("Netflix", "Netflix", "hashtag")]),
        ("buying more $MSFT today", [("Microsoft", "MSFT", "cashtag")]),
        ("thanks @Starbucks and @jane_doe_77", [("Starbucks", "@Starbucks", "handle")]),
        ("see https://example.com/Netflix", []),
    ],
)
def test_ways_of_naming(shipped, text, expected):
    assert [(name, span.lstrip("$"), by) for name, span, by in named(shipped, text)] == expected


def test_the_words_around_a_name_settle_it(shipped):
    posts = "the spacecraft will orbit Mercury, the planet nearest the sun", "Queen singer Mercury had a great voice"
    planet, singer = ([e.name for e in shipped.link(post) if post[e.start : e.end] == "Mercury"] for post in posts)
    assert planet == ["Mercury (planet)"]
    assert singer in (["Freddie Mercury"], [])


def test_a_listed_keyword_is_a_thing_of_its_own():
    tagger = Tagger.from_keywords(["Zorblax", "acme labs"])
    assert named(tagger, "zorblax buys Acme Labs") == [
        ("Zorblax", "zorblax", "keyword"),
        ("Acme Labs", "Acme Labs", "keyword"),
    ]


def test_a_blocked_name_is_not_linked(tmp_path):
    (tmp_path / "block.txt").write_text("netflix\napple\n")
    tagger = Tagger.load(block=tmp_path / "block.txt")
    assert named(tagger, "Netflix on #TeamNetflix, and shares of Apple, unlike Microsoft") == [
        ("Microsoft", "Microsoft", "keyword")
    ]


PIECES = [
    "Obama",
    "President",
    "Apple",
    "apple",
    "iPhone",
    "#TeamNetflix",
    "$AAPL",
    "@nike",
    "😀",
    "é",
    ".",
    "New York",
    "'s",
]
POSTS = st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=10).map(" ".join), max_size=6)


@given(POSTS)
def test_a_post_is_linked_the_same_in_any_batch_and_in_either_unit(shipped, posts):
    tags, entities = shipped.tag_and_link(posts)
    assert tags == shipped.tag_batch(posts)
    for post, found, wide in zip(posts, entities.to_pylist(), shipped.link_batch(posts, True).to_pylist(), strict=True):
        assert found == [entity._asdict() for entity in shipped.link(post)]
        assert all(a["end"] <= b["start"] for a, b in pairwise(found))
        units = post.encode("utf-16-le")
        spans = [units[2 * entity["start"] : 2 * entity["end"]].decode("utf-16-le") for entity in wide]
        assert spans == [post[entity["start"] : entity["end"]] for entity in found]


WATCHLIST = """name,aliases,description,confirm,exclude,parent,handles
Target,,American chain of discount stores,redcard,archery,,
NBA,,basketball league,,,,
Zorblax,ZBX,maker of delivery drones,,,Acme Holdings,@zorblax_hq
New York Giants,Giants,NFL football team,,,,
San Francisco Giants,Giants,Major League Baseball team,,,,
Orlando Magic,Magic,NBA basketball team,,,,
"""


@pytest.fixture(scope="module")
def watchlist(tmp_path_factory):
    path = tmp_path_factory.mktemp("watch") / "brands.csv"
    path.write_text(WATCHLIST)
    return path


@pytest.fixture(scope="module")
def watcher(watchlist):
    return Tagger.load(watch=watchlist)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("went shopping at Target and Walmart for groceries", ["Target"]),
        ("they missed the inflation target again", []),
        ("my target redcard came", ["Target"]),
        ("went shopping at Target for archery gear", []),
        ("Who wins the NBA Finals?", ["NBA"]),
        ("zorblax is hiring, says @zorblax_hq #GoZorblax", ["Zorblax"] * 3),
        ("the Giants quarterback threw a touchdown", ["New York Giants"]),
        ("the Giants pitcher struck out the Dodgers in the ninth inning", ["San Francisco Giants"]),
        ("Magic Johnson praised the Lakers", []),
        ("the San Francisco Giants won", ["San Francisco Giants"]),
        ("lol nba", ["NBA"]),
    ],
)
def test_watched_names(watcher, text, expected):
    assert [entity.name for entity in watcher.link(text) if entity.watched] == expected


def test_a_watched_thing_has_its_parent_and_travels(watcher):
    (entity,) = pickle.loads(pickle.dumps(watcher)).link("ZBX drones")
    assert (entity.name, entity.type, entity.parent) == ("Zorblax", "organization", "Acme Holdings")


def test_profiles_and_campaigns_match_through_entities(monoseme, watchlist, tmp_path):
    (tmp_path / "ads.csv").write_text("campaign,keywords,negatives\nmac,apple,broke\ngroup,Acme Holdings,\n")
    (tmp_path / "pages.csv").write_text("name,url\nApple,https://apple.test/\n")
    posts = "Shares of Apple rose after the chip launch", "an apple pie", "Apple's new iPhone broke", "Zorblax drones"
    options = "--campaigns", tmp_path / "ads.csv", "--profiles", tmp_path / "pages.csv", "--watch", watchlist, "--html"
    done = monoseme("tag", *posts, *options)
    records = list(map(json.loads, done.stdout.splitlines()))
    assert [record["campaigns"] for record in records] == [["mac"], [], [], ["group"]]
    assert '<a href="https://apple.test/">Apple</a>' in records[0]["html"]
    assert all(conforms(record, "post.v1") for record in records)
    assert "not matched" not in done.stderr


def evaluated(capsys, path, posts, *options):
    path.write_text("".join(json.dumps(post) + "\n" for post in posts))
    assert main(["evaluate", str(path), "--json", *map(str, options)]) == 0
    return json.loads(capsys.readouterr().out)


def test_evaluate_scores_links(capsys, tmp_path):
    def post(text, title):
        return {"text": text, "mentions": [{"start": 0, "end": 7, "title": title, "type": "organization"}]}

    posts = [
        post("Netflix rose", "Netflix"),
        post("Netflix fell", "Old Name"),
        post("Netflix", None),
        post("nothing", "X"),
    ]
    result = evaluated(capsys, tmp_path / "gold.jsonl", posts)
    assert (result["tp"], result["fp"], result["fn"]) == (1, 1, 2)
    (tmp_path / "redirects.csv").write_text("name,aliases\nNetflix,old name\n")
    assert evaluated(capsys, tmp_path / "gold.jsonl", posts, "--redirects", tmp_path / "redirects.csv")["tp"] == 2


def test_evaluate_scores_a_watchlist(capsys, watchlist, tmp_path):
    labels = [("Zorblax drones", True), ("Zorblax, my cat", False), ("nothing", True), ("nothing", False)]
    posts = [{"text": text, "name": "Zorblax", "about_it": about_it} for text, about_it in labels]
    result = evaluated(capsys, tmp_path / "gold.jsonl", posts, "--watch", watchlist)
    assert [result[name] for name in ("tp", "fp", "fn", "tn")] == [1, 1, 1, 1]
    assert main(["evaluate", str(tmp_path / "gold.jsonl")]) == 2
    assert "--watch" in capsys.readouterr().err


def test_explain_shows_readings_and_a_posts_verdict(capsys):
    assert main(["explain", "apple", "--post", "Apple and Microsoft make laptops"]) == 0
    said = capsys.readouterr().out
    assert "Not a name in" in said
    assert '"Apple" means Apple Inc.' in said
    assert 'and "Microsoft" by +' in said
