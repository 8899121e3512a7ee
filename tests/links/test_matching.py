import doctest
from html import unescape
from html.parser import HTMLParser

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme import Tagger
from monoseme.tagging import campaigns, profiles
from monoseme.tagging.campaigns import NOT_WORDS, Campaign, Campaigns
from monoseme.tagging.owners import AMBIGUOUS
from monoseme.tagging.profiles import NO_URL, SHARED, Profile, Profiles, render_html

LEXICON = ["nokia", "sony", "sony music", "justin bieber", "at&t"]
WORDS = st.sampled_from(["nokia", "sony", "music", "apple", "free", "ship"])
KEYWORDS = st.lists(st.lists(WORDS, min_size=1, max_size=3).map(" ".join), max_size=3)
POSTS = st.lists(st.lists(WORDS, max_size=8).map(" ".join), min_size=1, max_size=8)


@pytest.fixture(scope="module")
def tagger():
    return Tagger.from_keywords(LEXICON)


@pytest.mark.parametrize("module", [profiles, campaigns])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0


@given(table=st.lists(st.builds(Campaign, st.sampled_from("ABCD"), KEYWORDS, KEYWORDS), max_size=6), posts=POSTS)
def test_campaigns_equal_a_plain_reference(tagger, table, posts):
    def matches(name, post):
        rows = [row for row in table if row.name == name]
        wanted = any(tag.keyword in row.keywords for row in rows for tag in tagger.tag(post))
        return wanted and not any(f" {negative} " in f" {post} " for row in rows for negative in row.negatives)

    names = dict.fromkeys(row.name for row in table)
    expected = [[name for name in names if matches(name, post)] for post in posts]
    tags = tagger.tag_batch(posts)
    assert Campaigns(table).match(tags, posts).to_pylist() == expected
    assert Campaigns(table).match(tags[1:], pa.array(posts)[1:]).to_pylist() == expected[1:]


@given(
    table=st.lists(st.builds(Profile, WORDS, st.sampled_from(["http://a", "https://b", "ftp://c"]), KEYWORDS)),
    posts=POSTS,
)
def test_links_equal_a_plain_reference(tagger, table, posts):
    def profile(keyword):
        urls = {row.url for row in table if keyword in (row.name, *row.aliases)}
        if len(urls) != 1 or not (url := urls.pop()).startswith("http"):
            return None
        return {"name": next(row.name for row in table if row.url == url), "url": url}

    tags = tagger.tag_batch(posts)
    expected = [[{**tag, "profile": profile(tag["keyword"])} for tag in post] for post in tags.to_pylist()]
    assert Profiles(table).link(tags).to_pylist() == expected
    assert Profiles(table).link(tags[1:]).to_pylist() == expected[1:]


@pytest.mark.parametrize(
    ("post", "matches"),
    [
        ("NOKIA rules", True),
        ("#Nokia #FreeShip", False),
        ("Nokia: FRÉE-ship", False),
        ("Nokia is free, ship it", True),
        ("Nokia carefree ship", True),
    ],
)
def test_negatives_are_spelled_as_freely_as_keywords(tagger, post, matches):
    table = Campaigns([Campaign("phones", ["Nókia"], ["free ship"])])
    assert table.match(tagger.tag_batch([post]), [post]).to_pylist() == [["phones"] * matches]


def test_negatives_stop_the_right_posts_in_a_large_batch(tagger):
    posts = [f"Nokia {'broke' if number % 7 else 'works'} {'so ' * 30}" for number in range(5000)]
    matched = Campaigns([Campaign("phones", ["nokia"], ["broke"])]).match(tagger.tag_batch(posts), posts)
    assert matched.to_pylist() == [["phones"] * ("works" in post) for post in posts]


def test_each_name_that_cannot_be_linked_is_told_with_its_reason(tagger):
    table = [
        Profile("Apple", "https://a.test", ["Nokia phones", "AT&T", "Sony"]),
        Profile("Sony Music", "https://s.test", ["SONY"]),
        Profile("Justin Bieber", "javascript:alert(1)"),
    ]
    assert Profiles(table).unusable(tagger) == [
        ("Apple", "Apple", AMBIGUOUS),
        ("Nokia phones", "Apple", AMBIGUOUS),
        ("Sony", "Apple", SHARED),
        ("SONY", "Sony Music", SHARED),
        ("Justin Bieber", "Justin Bieber", NO_URL),
    ]


def test_unknown_handles_and_emoji_are_each_told_and_never_match(tagger):
    table = Profiles([Profile("Sony", "https://s.test", ["@nokia"]), Profile("AT&T", "https://a.test", ["@att"])])
    assert table.unusable(tagger) == [("@nokia", "Sony", AMBIGUOUS), ("@att", "AT&T", AMBIGUOUS)]
    assert table.link(tagger.tag_batch(["Nokia"]))[0][0]["profile"].as_py() is None
    ads = Campaigns([Campaign("phones", ["nokia", "apple"], ["@sony", "@att", "😡", "free"])])
    assert [(keyword, reason) for keyword, _, reason in ads.unusable(tagger)] == [
        ("apple", AMBIGUOUS),
        ("😡", NOT_WORDS),
    ]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.elements = "", []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, attributes))

    def handle_data(self, data):
        self.text += data


HOSTILE = st.lists(st.sampled_from(["<script>", '"', "'", "&", "&lt;", "😀", ">", " x="])).map("".join)


@given(before=HOSTILE, after=HOSTILE, path=HOSTILE, utf16=st.booleans())
def test_html_holds_the_text_and_one_link_whatever_the_post_and_url(tagger, before, after, path, utf16):
    text, url = f"{before}. AT&T. {after}", f"https://att.test/{path}"
    (tags,) = Profiles([Profile("AT&T", url)]).link(tagger.tag_batch([text], utf16)).to_pylist()
    html = render_html(text, tags, utf16)
    assert (Page(html).text, Page(html).elements) == (unescape(text), [("a", [("href", url)])])
    assert '">AT&amp;T</a>' in html


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", " javascript://https://a", "data:,x", "//a.test", "http://", ""]
)
def test_only_web_urls_become_links(url):
    assert render_html("Nokia", [{"start": 0, "end": 5, "profile": {"name": "Nokia", "url": url}}]) == "Nokia"
