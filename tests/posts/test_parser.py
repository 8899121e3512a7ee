"""Each feed's messages, and messages that are no posts."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme import Tagger
from monoseme.io.posts.fields import NAMES
from monoseme.io.posts.jetstream import V2
from monoseme.io.posts.model import Messages, Post
from monoseme.io.posts.parser import PostParser
from monoseme.io.posts.times import format_time, parse_time
from monoseme.tagging.accounts import total
from monoseme.tagging.records import RecordBuilder
from support.streams import BAD, KEYWORDS, conforms

TIME = "2020-02-03T04:05:06.000Z"
TAGGER = Tagger.from_keywords(KEYWORDS)


def parse(message, form="auto", **options):
    """Each post as (id, text, time, thread), and anything else as its kind and reason."""
    outcomes = PostParser(**options).parse(
        message if isinstance(message, bytes) else json.dumps(message).encode(), form
    )
    return [
        (it.id, it.text, it.time and format_time(it.time), it.thread) if isinstance(it, Post) else repr(it)
        for it in outcomes
    ]


def jetstream(operation="create", collection="app.bsky.feed.post", **record):
    commit = {"operation": operation, "collection": collection, "rkey": "k", "record": record}
    return {"did": "did:plc:a", "time_us": 1580702706000000, "kind": "commit", "commit": commit}


def jetstream_v2(kind="commit", **more):
    payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "seq": 1, "did": "did:plc:a", "time": TIME}
    return {"$type": "message", "payload": payload | more}


def toot(content, **more):
    return {"id": "5", "created_at": TIME, "content": content, "account": {}, "spoiler_text": ""} | more


LONG = {"text": "Nok…", "extended_tweet": {"full_text": "Nokia"}}
RETWEET = {"id": "1", "text": "RT @a: Nok…", "referenced_tweets": [{"type": "retweeted", "id": "9"}]}
URI = "at://did:plc:a/app.bsky.feed.post/k"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"id": 7, "text": "Nokia"}, ("7", "Nokia", None, None)),
        ({"ID": 7.0, "Text": ""}, ("7", "", None, None)),
        (b"[Video] Nokia\r\n", (None, "[Video] Nokia", None, None)),
        (b'\xef\xbb\xbf{"id": "1", "text": "Nokia"}', ("1", "Nokia", None, None)),
        (rb'{"id": "1", "text": "\ud83d\ude00 \\ud83d \ud83d"}', ("1", "😀 \\ud83d \ufffd", None, None)),
        (
            LONG | {"id_str": "1", "created_at": "Mon Feb 03 04:05:06 +0000 2020", "in_reply_to_status_id_str": "0"},
            ("1", "Nokia", TIME, "0"),
        ),
        ({"id": 1, "text": "RT @a: Nok…", "retweeted_status": LONG}, ("1", "RT @a: Nokia", None, None)),
        (
            {"data": {"id": "1", "text": "Nok…", "note_tweet": {"text": "Nokia"}, "conversation_id": "0"}},
            ("1", "Nokia", None, "0"),
        ),
        (
            {"data": [RETWEET], "includes": {"tweets": [{"id": "9", "text": "Nokia"}]}},
            ("1", "RT @a: Nokia", None, None),
        ),
        ({"data": RETWEET}, ("1", "RT @a: Nok…", None, None)),
        (toot("<p>Lionel</p><p>Messi <b>N</b>okia<br>AT&amp;T</p>"), ("5", "Lionel\n\nMessi Nokia\nAT&T", TIME, None)),
        (toot("", reblog=toot("<p>Nokia</p>", spoiler_text="Phones")), ("5", "Phones\n\nNokia", TIME, None)),
        ({"event": "update", "payload": json.dumps(toot("Hi", in_reply_to_id="4"))}, ("5", "Hi", TIME, "4")),
        (jetstream(text="Hi", langs=["pt", "en-GB"], reply={"root": {"uri": "at://r"}}), (URI, "Hi", TIME, "at://r")),
        (jetstream(text="Hi", createdAt="0001-01-01T00:00:00Z"), (URI, "Hi", TIME, None)),
        (jetstream_v2(**jetstream(text="Hi")["commit"]), (URI, "Hi", TIME, None)),
        (jetstream_v2(**jetstream("delete")["commit"]), "Skip('delete')"),
        (jetstream_v2("identity"), "Skip('not_a_post')"),
        ({"statuses": [{"id": 1, "full_text": "Hi"}], "search_metadata": {}}, ("1", "Hi", None, None)),
        ({"body": "Hi", "data": {}, "event": "post", "payload": 1, "lang": "eng"}, (None, "Hi", None, None)),
        ({"content": "a <b> c", "account": "me"}, (None, "a <b> c", None, None)),
        ({"said": "Hi", "meta": {}, "event": "post"}, "Reject('no_text')"),
        ({"text": "#Nokia", "lang": "qht"}, (None, "#Nokia", None, None)),
        (jetstream(text="Olá", langs=["pt"]), "Skip('language')"),
        (jetstream("delete"), "Skip('delete')"),
        (jetstream("update", text="Hi"), "Skip('edit')"),
        (jetstream(collection="app.bsky.feed.like"), "Skip('not_a_post')"),
        ({"event": "delete", "payload": "5"}, "Skip('delete')"),
        ({"limit": {"track": 12}}, "Skip('not_a_post')"),
        ({"meta": {"result_count": 0}}, "Skip('not_a_post')"),
        (b" ", "Skip('empty')"),
        (b"null", "Reject('no_text')"),
        ({"id": "x" * 300, "text": "Hi"}, "Reject('bad_id')"),
        (toot("<div>" * 20_000), "Reject('too_large')"),
        *((message, f"Reject('{reason}')") for message, reason in BAD.items()),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_messages(message, expected):
    assert parse(message) == [expected]


def test_a_page_gives_an_outcome_for_each_post():
    page = {"data": [{"id": "1", "text": "a"}, {"id": "2", "text": "b", "lang": "fr"}, 3]}
    assert parse(page) == [("1", "a", None, None), "Skip('language')", "Reject('no_text')"]
    assert len(parse(page, languages=("any",))[1]) == 4


def test_a_form_that_is_given_is_not_second_guessed():
    assert parse(b'{"text": "Hi"}', "text") == [(None, '{"text": "Hi"}', None, None)]
    assert parse(b"Hi", "json") == ["Reject('invalid_json')"]


def test_field_paths_read_other_json_and_override_a_known_feed():
    paths = {"text": "data.parts.0", "id": "key", "time": "at.ms"}
    assert parse({"data": {"parts": ["Hi"]}, "key": 3, "at.ms": 1580702706000}, paths=paths) == [
        ("3", "Hi", TIME, None)
    ]
    assert parse(toot("<p>Hi</p>", uri="u"), paths={"id": "uri"}) == [("u", "Hi", TIME, None)]


@pytest.mark.parametrize(
    "value",
    [TIME, "2020-02-03 04:05:06", "2020-02-03T05:05:06+01:00", "1580702706", 1580702706.0, 1580702706 * 10**9],
)
def test_times(value):
    assert format_time(parse_time(value)) == TIME


@given(st.integers(10**11, 39 * 10**11))
def test_a_time_survives_being_written_and_read(time):
    assert parse_time(format_time(time)) == parse_time(time) == time


KEYS = [name for names in NAMES.values() for name in names]
KEYS += "data includes tweets did time_us commit record event payload account reblog retweeted_status".split()  # noqa: SIM905
KEYS += [
    "referenced_tweets",
    "extended_tweet",
    "note_tweet",
    "type",
    "$type",
    "collection",
    "operation",
    "spoiler_text",
]
WORDS = st.sampled_from(["update", "create", "retweeted", "app.bsky.feed.post", V2, "Nokia", "<p>", "1e999", "²" * 9])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=8),
)
OBJECTS = st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=12)


@given(st.lists(OBJECTS | OBJECTS.map(lambda value: json.dumps(value).encode()) | st.binary(), max_size=6))
def test_no_message_raises_or_goes_uncounted(messages):
    batch = RecordBuilder(keep=["data"]).tag(Messages(messages, list("abcdef")), TAGGER)
    assert batch.counts["posts.read"] >= len(messages)
    assert bool(batch.dead_letters) == bool(total(batch.counts, "posts.dead"))
    assert len(batch.lines) == len(batch.posts) == batch.counts["posts.tagged"]
    assert all(conforms(json.loads(line), "post.v1") for line in batch.lines)


def test_a_record_that_no_topic_would_take_is_a_dead_letter():
    deep = b'{"text": "Hi", "extra": ' + b"[" * 500 + b"]" * 500 + b"}"
    wide = json.dumps({"text": "Hi", "extra": "x" * 10**6}).encode()
    batch = RecordBuilder(keep=["extra"]).tag(Messages([deep, b"Nokia", wide], "abc"), TAGGER)
    assert [record["id"] for record in batch.records] == ["b"]
    letters = [(letter["reason"], letter["size"], letter["truncated"]) for _, letter in batch.dead_letters]
    assert letters == [("unwritable", len(deep), False), ("too_large", len(wide), True)]
