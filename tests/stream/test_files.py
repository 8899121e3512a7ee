"""`monoseme stream` on files, and what it refuses."""

import json
import pickle

import pyarrow.parquet as pq
import pytest

from monoseme.cli import main, parse
from monoseme.cli.stream import stream_config
from support.streams import changed, conforms, encode, jetstream, make_posts, read_folder, takedown, write_lexicon


@pytest.fixture
def args(tmp_path):
    ends = ["--input", tmp_path / "posts.jsonl", "--output", tmp_path / "out", "--dead-letter", tmp_path / "dead"]
    return ["stream", *map(str, ends), "--lexicon", str(write_lexicon(tmp_path))]


def test_files_give_the_records_of_tag_in_order_with_trends_and_conversations(args, monoseme, tmp_path):
    dated = [
        encode(id="a", text="Nokia", time="2020-01-01T10:00:05Z"),
        encode(text="Nokia", time=1577872830, thread="a"),
    ]
    (tmp_path / "posts.jsonl").write_bytes(b"\n".join([*make_posts(5000), b"{broken", *dated]))
    log = monoseme(*args, "--trends", tmp_path / "out", "--conversations", tmp_path / "threads").stderr
    tagged = monoseme("tag", *args[1:3], *args[-2:]).stdout

    assert "5,003 posts: 5,002 tagged, 0 skipped, 1 dead letters (invalid_json 1); 5,000 posts have no time" in log
    assert read_folder(tmp_path / "out", "post-*") == list(map(json.loads, tagged.splitlines()))
    assert [letter["id"] for letter in read_folder(tmp_path / "dead")] == ["5001"]
    trends = sorted(read_folder(tmp_path / "out", "trend-*"), key=lambda trend: trend["start"])
    assert [trend["posts"] for trend in trends] == [2, 5000]
    (thread,) = [record for record in read_folder(tmp_path / "threads") if record["thread"] == "a"]
    assert conforms(thread, "conversation.v1")
    assert thread["keywords"] == trends[0]["keywords"] == [{"keyword": "nokia", "posts": 2}]


def test_a_second_run_replaces_the_first_unless_it_can_read_nothing(args, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/mine.txt").write_text("kept")
    for lines, status, ids in (([*make_posts(3), b"{"], 0, "012"), (make_posts(1, 7), 0, "7"), ([b"{}"], 2, "7")):
        (tmp_path / "posts.jsonl").write_bytes(b"\n".join(lines))
        assert main(args) == status
        assert [record["id"] for record in read_folder(tmp_path / "out")] == list(ids)
    assert read_folder(tmp_path / "dead") == []
    assert (tmp_path / "out/mine.txt").exists()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([], "no file matches"),
        (["--input", "kafka://127.0.0.1:9"], "kafka://HOST:PORT/TOPIC"),
        (["--input", "kafka://user:hunter2@127.0.0.1:9/posts"], "--kafka-config"),
        (["--input", "kafka://127.0.0.1:9/posts?sasl.password=hunter2"], "--kafka-config"),
        (["--input", "amqp://user:hunter2@127.0.0.1/posts"], "amqp:// is not known"),
        (["--output", "pubsub://project/subscriptions/name"], "only a topic"),
        (["--input", "kafka://127.0.0.1:9/a", "--output", "kafka://127.0.0.1:9/a"], "both read and written"),
        (["--input", "kafka://127.0.0.1:9/a", "--runner=BundleBasedDirectRunner"], "--runner"),
        (["--window", "0"], "--window must be more than 0"),
        (["--conversation-gap", "30"], "30s for seconds or 30m"),
        (["--input", "kafka://127.0.0.1:9/a", "--kafka-config", "absent"], "no file of Kafka's settings"),
        (["--input", "kafka://127.0.0.1:9/a", "--apply-discovered"], "needs --discover FILE.parquet"),
        (["--input", "kafka://127.0.0.1:9/a", "--output", "a.parquet", "--trends", "a.parquet"], "several schemas"),
        (["--lateness", "soon"], "not a duration"),
    ],
)
def test_bad_options_are_refused_before_anything_connects(args, capsys, more, message):
    assert main(changed(args, *more)) == 2
    error = capsys.readouterr().err
    assert message in error
    assert "hunter2" not in error


def test_secrets_stay_out_of_the_job_graph(args, tmp_path):
    (tmp_path / "client.properties").write_text("sasl.password=hunter2")
    more = ["--input", "kafka://127.0.0.1:9/posts", "--kafka-config", str(tmp_path / "client.properties")]
    everything_the_graph_is_built_from = pickle.dumps(stream_config(parse(changed(args, *more))))
    assert b"client.properties" in everything_the_graph_is_built_from
    assert b"hunter2" not in everything_the_graph_is_built_from


def test_deletes_edits_and_takedowns_are_retractions_and_an_edit_is_tagged_again(args, tmp_path):
    events = [
        jetstream("create", "a", 0, "Nokia"),
        jetstream("update", "a", 1, "Microsoft"),
        jetstream("delete", "b", 2),
    ]
    (tmp_path / "posts.jsonl").write_bytes(b"\n".join([*events, takedown("did:plc:z", 3)]))
    assert main(changed(args, "--retractions", tmp_path / "gone", "--trends", tmp_path / "trends")) == 0
    gone, tagged = read_folder(tmp_path / "gone"), read_folder(tmp_path / "out")
    assert all(conforms(record, "retraction.v1") for record in gone)
    posts = "at://did:plc:a/app.bsky.feed.post"
    expected = [("edit", f"{posts}/a"), ("delete", f"{posts}/b"), ("takedown", "at://did:plc:z/")]
    assert [(record["kind"], record["id"]) for record in gone] == expected
    assert [record["keywords"][0]["keyword"] for record in tagged] == ["nokia", "microsoft"]
    assert tagged[1]["edited"] == gone[0]["time"]
    assert [trend["posts"] for trend in read_folder(tmp_path / "trends")] == [1]


def test_folders_that_are_named_so_are_parquet_and_options_may_come_from_a_file(args, tmp_path, capsys):
    lines = [encode(id=str(n), text=f"Nokia {n}", time=1_700_000_000 + n, author=f"someone-{n}") for n in range(5)]
    (tmp_path / "posts.jsonl").write_bytes(b"\n".join([*lines, b"{"]))
    names = "output", "dead_letter", "trends", "conversations", "retractions"
    options = {name: str(tmp_path / f"{name}.parquet") for name in names} | {"window": "1h", "top": 3, "readers": 2}
    (tmp_path / "job.toml").write_text("\n".join(f"{name} = {json.dumps(value)}" for name, value in options.items()))
    for _ in range(2):
        assert main([*args[:3], *args[-2:], "--config", str(tmp_path / "job.toml"), "--window", "1d"]) == 0
    tables = {name: pq.read_table(tmp_path / f"{name}.parquet") for name in names}
    assert [len(table) for table in tables.values()] == [5, 1, 1, 5, 0]
    (trend,) = tables["trends"].to_pylist()
    assert (trend["keywords"], trend["id"][11:16]) == ([{"keyword": "nokia", "posts": 5}], "00:00")
    assert "someone" not in str([table.to_pylist() for table in tables.values()])
    assert "--readers has no effect on files" in capsys.readouterr().err


def test_a_folder_is_not_written_over_its_own_input(args, tmp_path, capsys):
    (tmp_path / "posts.jsonl").write_bytes(make_posts(1)[0])
    assert main(args) == 0
    before = read_folder(tmp_path / "out")
    assert main(changed(args, "--input", tmp_path / "out/*.jsonl")) == 2
    assert "over an input" in capsys.readouterr().err
    assert read_folder(tmp_path / "out") == before
