"""Posts as their sites and tools export them."""

import json
from collections import Counter

import pytest
import zstandard

from monoseme.io.posts.files import PostFiles

TIME, SECONDS = "2024-01-01T10:00:00.000Z", 1704103200
TWEET = {"id_str": "1", "full_text": "Nokia", "created_at": "Mon Jan 01 10:00:00 +0000 2024"}
COMMENT = {"id": "1", "body": "Nokia", "created_utc": float(SECONDS), "link_id": "t3_z"}
RECORD = {"text": "Nokia", "createdAt": TIME}
NOTE = {"id": "1", "type": "Note", "content": "<p>Nokia</p>"}
MESSAGE = {"id": 1, "type": "message", "date": "2024-01-01T10:00:00", "text": ["No", {"type": "bold", "text": "kia"}]}
SNIPPET = {"textOriginal": "Nokia", "publishedAt": TIME}
ONE_POST = {
    "snscrape": {"_type": "snscrape.modules.twitter.Tweet", "id": 1, "date": TIME, "rawContent": "Nokia"},
    "twitter web": {"rest_id": "1", "legacy": TWEET},
    "twitter archive": [{"tweet": TWEET}],
    "long tweets": [{"noteTweet": {"noteTweetId": "1", "createdAt": TIME, "core": {"text": "Nokia"}}}],
    "reddit comment": COMMENT,
    "reddit listing": {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": COMMENT | {"replies": ""}}]}},
    "bluesky feed": {"feed": [{"post": {"uri": "1", "record": RECORD}, "reply": {"root": {"record": RECORD}}}]},
    "bluesky search": {"posts": [{"uri": "1", "record": RECORD}], "cursor": "x"},
    "bluesky records": {"records": [{"uri": "1", "value": RECORD}]},
    "outbox": {
        "orderedItems": [
            {"id": "0", "type": "Announce", "published": TIME, "object": "https://m.example/2"},
            {"id": "1/activity", "type": "Create", "published": TIME, "object": NOTE},
        ]
    },
    "old telegram": {"id": 5, "messages": [MESSAGE | {"type": "service", "text": ""}, MESSAGE]},
    "telegram": {"messages": [MESSAGE | {"date": "2024-01-01T12:00:00", "date_unixtime": str(SECONDS)}]},
    "discord": {"guild": {}, "messages": [{"id": "1", "timestamp": TIME, "content": "Nokia", "author": {"id": "9"}}]},
    "matrix": {"messages": [{"event_id": "1", "origin_server_ts": SECONDS * 1000, "content": {"body": "Nokia"}}]},
    "nostr": {"id": "1", "pubkey": "k", "kind": 1, "created_at": SECONDS, "content": "Nokia"},
    "youtube": {"items": [{"kind": "commentThread", "id": "1", "snippet": {"topLevelComment": {"snippet": SNIPPET}}}]},
    "hacker news": {"id": 1, "by": "a", "type": "comment", "time": SECONDS, "text": "<i>Nokia</i>"},
    "facebook": {"data": [{"id": "1", "message": "Nokia", "created_time": "2024-01-01T10:00:00+0000"}]},
    "elasticsearch": {"took": 1, "hits": {"hits": [{"_id": "x", "_source": TWEET}]}},
    "mongodb": {"_id": {"$oid": "1"}, "text": "Nokia", "date": {"$date": {"$numberLong": str(SECONDS * 1000)}}},
}


def read(tag, path, *flags):
    return [(it["id"], it["text"], it.get("time"), it.get("thread")) for it in tag("--input", path, *flags)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ONE_POST)
def test_json_exports(tmp_path, name, indent):
    (tmp_path / "posts").write_text(json.dumps(ONE_POST[name], indent=indent))
    counts = Counter()
    posts = [post for batch in PostFiles().posts([str(tmp_path / "posts")], counts) for post in batch]
    assert [(post.id, post.text, post.time) for post in posts] == [("1", "Nokia", SECONDS * 1000)]
    assert counts["posts.read"] == 1 + counts["posts.skipped.not_a_post"]


def test_a_twitter_archive_is_a_script(tag, tmp_path):
    (tmp_path / "tweets.js").write_text(f"window.YTD.tweets.part0 = {json.dumps([{'tweet': TWEET}] * 2500, indent=2)}")
    assert read(tag, tmp_path / "tweets.js") == [("1", "Nokia", TIME, None)] * 2500
    assert tag.log.count("as one JSON document: tweets") == 1


def test_a_reddit_dump_has_a_long_window_and_its_threads_begin_with_a_submission(tag, tmp_path):
    submission = {"id": "z", "title": "Down", "selftext": "Sony too", "created_utc": SECONDS}
    parent = COMMENT | {"replies": {"data": {"children": [{"data": COMMENT | {"id": "2"}}]}}}
    packer = zstandard.ZstdCompressor(compression_params=zstandard.ZstdCompressionParameters(window_log=31))
    with packer.stream_writer((tmp_path / "RC.zst").open("wb")) as file:
        file.write("\n".join(map(json.dumps, [submission, parent])).encode())
    expected = [("z", "Down\n\nSony too"), ("1", "Nokia"), ("2", "Nokia")]
    assert read(tag, tmp_path / "RC.zst") == [(*post, TIME, "t3_z") for post in expected]


def test_messages_of_different_telegram_chats_have_different_ids(tag, tmp_path):
    chats = [{"id": number, "messages": [MESSAGE]} for number in (7, 8)]
    (tmp_path / "result.json").write_text(json.dumps({"about": "", "chats": {"list": chats}}, indent=1))
    assert [post[0] for post in read(tag, tmp_path / "result.json")] == ["7/1", "8/1"]


def test_slack_threads_and_metas_escaped_bytes(tag, tmp_path):
    slack = {"type": "message", "ts": f"{SECONDS}.000200", "thread_ts": "5.0", "text": "Nokia"}
    messenger = {"sender_name": "a", "timestamp_ms": SECONDS * 1000, "content": "São".encode().decode("latin-1")}
    (tmp_path / "posts.jsonl").write_text(f"{json.dumps(slack)}\n{json.dumps(messenger)}\n")
    assert read(tag, tmp_path / "posts.jsonl") == [(slack["ts"], "Nokia", TIME, "5.0"), ("2", "São", TIME, None)]


@pytest.mark.parametrize(
    ("name", "content", "flags", "expected"),
    [
        ("twarc.csv", "id,text\n1,Now:\\nNokia\n2,C:\\new\n", [], [("1", "Now:\nNokia"), ("2", "C:\\new")]),
        ("radian6.csv", "url,snippet\nhttps://a.example/1,Nokia\n", [], [("https://a.example/1", "Nokia")]),
        ("links.csv", "url,text\nhttps://a.example/1,Nokia\n", [], [("1", "Nokia")]),
        ("pandas.csv", "id,text,lang\n7.0,Nokia,ｅｎ\n,Sony,\n", [], [("7", "Nokia"), ("2", "Sony")]),
        ("excel.csv", "id,text\n1.38E+18,Nokia\n1.38E+18,Sony\n", [], [("1", "Nokia"), ("2", "Sony")]),
        ("uri.csv", "uri,text\nat://a/1,Nokia\n", [], [("at://a/1", "Nokia")]),
        ("reddit.csv", "id,title,selftext\nz,Nokia,\ny,Down,Sony\n", [], [("z", "Nokia"), ("y", "Down\n\nSony")]),
        ("bare.tsv", "101\tNokia\n102\tNow Sony\n", ["--text-field", 2], [("1", "Nokia"), ("2", "Now Sony")]),
        ("bare", '7,x,"Nokia, hi"\n8,x,b\n', ["--text-field", 3, "--id-field", 1], [("7", "Nokia, hi"), ("8", "b")]),
        ("two.csv", "Head,Said\nNokia,Sony\n", ["--text-field", "said,head"], [("1", "Sony\n\nNokia")]),
        (
            "flat.csv",
            "key.id,record.text\n4,Nokia\n",
            ["--text-field", "record.text", "--id-field", "key.id"],
            [("4", "Nokia")],
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_tables(tag, tmp_path, name, content, flags, expected):
    (tmp_path / name).write_text(content)
    assert [post[:2] for post in read(tag, tmp_path / name, *flags)] == expected


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("bare.tsv", "101\tNokia\n102\tNow Sony\n", ["--text-field", 2]),
        ("said.csv", "id,said\n1,Nokia\n", ["--text-field", "said"]),
        ("odd.json", json.dumps({"all": [{"text": "Nokia"}]}, indent=2), ["--posts-field", "all"]),
        ("page.txt", "<html> is a tag\n", ["--format", "text"]),
    ],
    ids=["no header", "column", "list", "html"],
)
def test_a_refusal_gives_advice_that_works(tag, tmp_path, name, content, advice):
    (tmp_path / name).write_text(content)
    assert tag("--input", tmp_path / name, status=2) == []
    assert advice[0] in tag.log
    assert tag("--input", tmp_path / name, *advice)


def test_files_that_are_read_alike_are_described_once(tag, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.jsonl").write_text('{"body": "Nokia", "key": 1}\n')
    tag("--input", tmp_path / "*.jsonl")
    assert tag.log.count("as JSON Lines: posts with the text in 'body'") == 1


@pytest.mark.parametrize(
    "content",
    [
        "Date,Time,Text\n2024-01-01,10:00,Nokia\n",
        "Date,Time,Text\n2024-01-01 10:00:00.0,10:00:00,Nokia\n",
        f"cid,record.createdAt,record.text\nx,{TIME},Nokia\n",
    ],
    ids=["apart", "twice", "flattened"],
)
def test_a_tables_time(tag, tmp_path, content):
    (tmp_path / "posts.csv").write_text(content)
    assert read(tag, tmp_path / "posts.csv") == [("1", "Nokia", TIME, None)]
