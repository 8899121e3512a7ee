"""Each feed's messages, and messages that are no posts."""

import json
import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from resiliparse.extract.html2text import extract_plain_text

from monoseme import Tagger
from monoseme.io.posts.bulky import SLIMMERS
from monoseme.io.posts.exports import ENVELOPES, EXPORTS
from monoseme.io.posts.fields import LISTS, as_time, html_text
from monoseme.io.posts.jetstream import V2
from monoseme.io.posts.model import Messages, Post, Retraction
from monoseme.io.posts.parser import PostParser, total
from monoseme.io.times import format_time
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
        (jetstream_v2("identity"), "Skip('not_a_post')"),
        ({"statuses": [{"id": 1, "full_text": "Hi"}], "search_metadata": {}}, ("1", "Hi", None, None)),
        ({"body": "Hi", "data": {}, "event": "post", "payload": 1, "lang": "eng"}, (None, "Hi", None, None)),
        ({"content": "a <b> c", "account": "me"}, (None, "a <b> c", None, None)),
        ({"said": "Hi", "meta": {}, "event": "post"}, "Reject('no_text')"),
        ({"text": "#Nokia", "lang": "qht"}, (None, "#Nokia", None, None)),
        (jetstream(text="Olá", langs=["pt"]), "Skip('language')"),
        ({"text": "Olá", "langs": "['pt']"}, "Skip('language')"),
        ({"id": 1, "type": "service", "date": TIME, "text": "Hi"}, ("1", "Hi", TIME, None)),
        ({"type": "note", "object": "a", "published": TIME, "body": "Hi"}, (None, "Hi", TIME, None)),
        ({"did": "a", "time_us": 1, "text": "Hi"}, (None, "Hi", None, None)),
        ({"text": "Hi", "langs": []}, (None, "Hi", None, None)),
        ({"text": "Hi", "uri": URI}, (URI, "Hi", None, None)),
        ({"title": "Hi", "comments": [], "score": 1}, "Reject('no_text')"),
        ({"data": [], "meta": {}}, "Skip('empty')"),
        (jetstream(collection="app.bsky.feed.like"), "Skip('not_a_post')"),
        ({"limit": {"track": 12}}, "Skip('not_a_post')"),
        ({"meta": {"result_count": 0}}, "Skip('not_a_post')"),
        (b" ", "Skip('empty')"),
        (b"null", "Reject('no_text')"),
        ({"id": "x" * 300, "text": "Hi"}, "Reject('bad_id')"),
        (toot("<a " * 50_000), "Reject('too_large')"),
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
    [
        TIME,
        "2020-02-03 04:05:06",
        "2020-02-03T05:05:06+01:00",
        "1580702706",
        1580702706.0,
        1580702706 * 10**9,
        {"$date": TIME},
    ],
)
def test_times(value):
    assert format_time(as_time(value)) == TIME


MS = 1580702706000
TWEET = {"id": "3", "text": "Hi", "created_at": TIME}
ACCOUNT = {"did": "did:plc:a", "time_us": MS * 1000, "kind": "account"}


@pytest.mark.parametrize(
    ("message", "expected", "outcome"),
    [
        (jetstream("delete"), [("delete", URI, MS)], "skipped.delete"),
        (jetstream_v2(**jetstream("delete")["commit"]), [("delete", URI, MS)], "skipped.delete"),
        (jetstream("delete", "app.bsky.feed.like"), [], "skipped.not_a_post"),
        (jetstream("update", text="Hi"), [("edit", URI, MS)], "tagged"),
        (jetstream("update", text="Olá", langs=["pt"]), [("edit", URI, MS)], "skipped.language"),
        (
            ACCOUNT | {"account": {"active": False, "status": "takendown"}},
            [("takedown", "at://did:plc:a/", MS, "did:plc:a")],
            "skipped.takedown",
        ),
        (
            jetstream_v2("account", account={"active": False, "status": "deleted"}),
            [("takedown", "at://did:plc:a/", MS, "did:plc:a")],
            "skipped.takedown",
        ),
        (ACCOUNT | {"account": {"active": False, "status": "throttled"}}, [], "skipped.not_a_post"),
        (ACCOUNT | {"account": {"active": True}}, [], "skipped.not_a_post"),
        ({"event": "delete", "payload": "5"}, [("delete", "5")], "skipped.delete"),
        ({"event": "status.update", "payload": json.dumps(toot("Hi", edited_at=TIME))}, [("edit", "5", MS)], "tagged"),
        (toot("Hi", edited_at=TIME), [], "tagged"),
        ({"delete": {"status": {"id_str": "1"}, "timestamp_ms": str(MS)}}, [("delete", "1", MS)], "skipped.delete"),
        ({"data": {"delete": {"tweet": {"id": "1"}, "event_at": TIME}}}, [("delete", "1", MS)], "skipped.delete"),
        ({"user_suspend": {"id": 9, "timestamp_ms": str(MS)}}, [("takedown", None, MS, "9")], "skipped.takedown"),
        ({"data": {"user_delete": {"user": {"id": "9"}}}}, [("takedown", None, None, "9")], "skipped.takedown"),
        ({"tweet_edit": {"id": 2, "edit_tweet_ids": [1, 2]}}, [("edit", "1")], "skipped.edit"),
        (TWEET | {"edit_history_tweet_ids": list("1234")}, [("edit", "1", MS), ("edit", "2", MS)], "tagged"),
        (TWEET | {"edit_history_tweet_ids": ["3"]}, [], "tagged"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_deletes_edits_and_takedowns(message, expected, outcome):
    batch = RecordBuilder().tag(Messages([json.dumps(message).encode()], "a"), TAGGER)
    assert batch.retractions == [Retraction(*values) for values in expected]
    assert +batch.counts == {"posts.read": 1, f"posts.{outcome}": 1}
    assert [record.get("edited") for record in batch.records] == [TIME if expected else None] * (outcome == "tagged")


@pytest.mark.parametrize(
    ("message", "paths"),
    [
        (toot("Hi", account={"id": "secret"}), {}),
        (TWEET | {"id_str": "3", "user": {"id_str": "secret"}}, {}),
        ({"data": TWEET | {"author_id": "secret"}}, {}),
        (TWEET | {"by": {"name": "secret"}}, {"author": "by.name"}),
    ],
)
def test_the_author_is_known_and_reaches_no_record(message, paths):
    batch = RecordBuilder(PostParser(paths)).tag(Messages([message], "a"), TAGGER)
    assert batch.posts[0].author == "secret"
    assert b"secret" not in batch.lines[0]


def test_polls_pictures_and_cards_are_read_on_request():
    status = toot("<p>Which?</p>", poll={"options": [{"title": "Nokia"}, {"title": "a <b>"}]})
    status["media_attachments"] = [{"description": None}, {"description": "A logo"}]
    event = jetstream(text="Look", embed={"media": {"external": {"title": "Nokia"}}})
    assert [parse(it)[0][1] for it in (status, event)] == ["Which?", "Look"]
    whole = ["Which?\n\nNokia\n\na <b>\n\nA logo", "Look\n\nNokia"]
    assert [parse(it, attachments=True)[0][1] for it in (status, event)] == whole
    for options in ("poll.options.title", "poll.options[].title"):
        paths = {"text": ["content", options, "media_attachments.description"]}
        assert parse(status, paths=paths) == [("5", whole[0], TIME, None)]
    paths = {"text": ["commit.record.text", "commit.record.embed.media.external.title"]}
    assert parse(event, paths=paths) == [(URI, whole[1], TIME, None)]


def test_a_path_into_a_page_means_each_of_its_posts():
    page = {"data": [{"id": 1, "said": "a"}, {"id": 2, "said": "b"}]}
    expected = [("1", "a", None, None), ("2", "b", None, None)]
    assert parse(page, paths={"text": "data.said"}) == parse(page, paths={"text": "said"}) == expected
    assert parse({"all": {"rows": page["data"]}}, paths={"text": "said", "posts": "all.rows"}) == expected


@pytest.mark.parametrize("utf16", [False, True])
def test_what_a_facet_marks_as_an_address_is_not_tagged(utf16):
    text = "😀 é nokia.intranet then Microsoft news"

    def link(words):
        start = text.encode().index(words.encode())
        index = {"byteStart": start, "byteEnd": start + len(words)}
        return {"index": index, "features": [{"$type": "app.bsky.richtext.facet#link"}]}

    events = [jetstream(text=text, facets=[link("nokia.intranet"), link("Microsoft news")]), jetstream(text=text)]
    marked, plain = RecordBuilder(utf16=utf16).tag(Messages(events, "ab"), TAGGER).records
    assert [tag["keyword"] for tag in plain["keywords"]] == ["nokia", "microsoft"]
    assert (marked["text"], marked["keywords"]) == (text, plain["keywords"][1:])


BULK = {"entities": {"urls": ["x" * 1000]}, "created_at": TIME, "lang": "en"}
V1 = BULK | {"id": 1, "id_str": "1", "text": "RT @a: N…", "user": {"id_str": "9", "name": "a"}}
V2_TWEET = BULK | RETWEET | {"conversation_id": "0", "author_id": "9", "edit_history_tweet_ids": ["0", "1"]}
STATUS = toot("", reblog=toot("<p>Nokia</p>", language="en"), account={"id": "9", "bio": "a"}, edited_at=TIME) | BULK


@pytest.mark.parametrize(
    ("message", "is_slimmed"),
    [
        (V1 | {"retweeted_status": LONG, "in_reply_to_status_id_str": "0"}, True),
        ({"statuses": [V1 | {"edit_history": {"edit_tweet_ids": ["0", "1"]}}, V1 | {"lang": "fr"}]}, True),
        ({"data": V2_TWEET, "includes": {"tweets": [{"id": "9", "note_tweet": {"text": "Nokia"}}]}}, True),
        (STATUS, True),
        ({"event": "status.update", "payload": json.dumps(STATUS)}, True),
        (V1 | {"user": 1.5}, False),
        (BULK | {"Text": "Nokia", "ID": 1}, False),
        ({"data": [V1, {"Body": "Nokia"}]}, False),
    ],
    ids=range(8),
)
def test_parsing_a_part_of_a_large_object_gives_what_the_whole_does(message, is_slimmed):
    data = json.dumps(message).encode()
    assert any(slim(data) for slim in SLIMMERS) == is_slimmed
    part, whole = (PostParser().parse_batch(Messages([value], "a")) for value in (data, message))
    assert part == whole
    assert part.posts


INLINE = st.recursive(
    st.sampled_from(["Nokia", "AT&amp;T", " x ", "&lt;b&gt;", "&#39;", "é", "<br>", "<br />"]),
    lambda inner: (
        st.lists(inner).map("".join)
        | st.tuples(st.sampled_from(["<span>{}</span>", '<b title="a > b">{}</b>']), inner).map(
            lambda it: str.format(*it)
        )
    ),
)


@given(st.lists(INLINE, max_size=3))
def test_a_status_has_the_words_that_an_html_parser_finds(paragraphs):
    markup = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    assert html_text(markup).split() == extract_plain_text(markup).split()


def test_objects_that_differ_only_in_unread_keys_are_worked_out_once():
    parser = PostParser()
    assert parser.fields(["text", "a"]) is parser.fields(["b", "text", "c"]) is not parser.fields(["text", "ID"])


def test_a_parser_that_has_been_used_can_be_sent_to_workers():
    parser = PostParser({"id": "a.b"})
    parser.parse(b'{"text": "Hi", "a": {"b": 1}}')
    assert pickle.loads(pickle.dumps(parser)) == parser


PATHS = [path for export in EXPORTS for path in export.paths()] + [marks for marks, *_ in ENVELOPES]
KEYS = sorted({*re.split(r"[ .|]", " ".join(PATHS)), *LISTS, "collection", "operation", "facets", "list", "active"})
WORDS = st.sampled_from(["update", "create", "retweeted", "app.bsky.feed.post", V2, "Nokia", "<p>", "1e999", "²" * 9])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=8),
)
MARKS = [export.marks or export.only.partition(" ")[0] for export in EXPORTS] + [it[0] for it in ENVELOPES]
OBJECTS = st.builds(
    dict.__or__,
    st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=4),
    st.sampled_from(MARKS).flatmap(
        lambda marks: st.fixed_dictionaries(dict.fromkeys(re.split(r"[ .|]+", marks), VALUES))
    ),
)


@given(st.lists(OBJECTS | OBJECTS.map(lambda value: json.dumps(value).encode()) | st.binary(), max_size=6))
def test_no_message_raises_or_goes_uncounted(messages):
    batch = RecordBuilder(PostParser(keep=["data"], attachments=True)).tag(Messages(messages, list("abcdef")), TAGGER)
    assert batch.counts["posts.read"] >= len(messages)
    assert bool(batch.dead_letters) == bool(total(batch.counts, "posts.dead"))
    assert len(batch.lines) == len(batch.posts) == batch.counts["posts.tagged"]
    assert all(conforms(json.loads(line), "post.v1") for line in batch.lines)


def test_a_record_that_no_topic_would_take_is_a_dead_letter():
    deep = b'{"text": "Hi", "extra": ' + b"[" * 500 + b"]" * 500 + b"}"
    wide = json.dumps({"text": "Hi", "extra": "x" * 10**6}).encode()
    batch = RecordBuilder(PostParser(keep=["extra"])).tag(Messages([deep, b"Nokia", wide], "abc"), TAGGER)
    assert [record["id"] for record in batch.records] == ["b"]
    letters = [(letter["reason"], letter["size"], letter["truncated"]) for _, letter in batch.dead_letters]
    assert letters == [("unwritable", len(deep), False), ("too_large", len(wide), True)]
