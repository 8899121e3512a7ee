"""`monoseme tag`."""

import gzip
import json
import os
import pty
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from monoseme.cli.tag import highlight
from monoseme.lexicon.stored import Lexicon
from monoseme.lexicon.stored import write_lexicon as write_parquet_lexicon
from support.streams import conforms, make_posts, reasons

POSTS = [{"id": "7", "text": "RT Justin Bieber!"}, {"id": "08", "text": 'Olá, "São Paulo"; nothing'}]
LINES = "".join(json.dumps(post) + "\n" for post in POSTS)
CSV = 'id,text\n7,RT Justin Bieber!\n08,"Olá, ""São Paulo""; nothing"\n'


def test_a_text_gives_the_documented_record_without_beam_or_pandas(monoseme, tmp_path):
    write_parquet_lexicon(Lexicon.of(["justin bieber"]).table, lexicon := str(tmp_path / "lexicon.parquet"), {})
    done = monoseme("tag", "--lexicon", lexicon, "RT Justin Bieber!", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    record = json.loads(done.stdout)
    assert conforms(record, "post.v1")
    assert [(it["name"], it["start"], it["end"], it["by"]) for it in record.pop("entities")] == [
        ("Justin Bieber", 3, 16, "keyword")
    ]
    assert record == {
        "id": "1",
        "text": "RT Justin Bieber!",
        "lexicon": record["lexicon"],
        "keywords": [{"keyword": "justin bieber", "start": 3, "end": 16, "score": 1.0}],
    }
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pyarrow" in imported
    assert not imported & {"apache_beam", "pandas"}


def test_offsets_count_code_points_or_utf16_units(tag):
    assert [tag("😀 Nokia", *flag)[0]["keywords"][0]["start"] for flag in ([], ["--utf16"])] == [2, 3]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("posts.jsonl", LINES.encode()),
        ("posts", ("\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-8-sig")),
        ("posts.txt", LINES.encode("utf-16")),
        ("posts.jsonl.gz", gzip.compress(LINES[:20].encode()) + gzip.compress(LINES[20:].encode())),
        ("posts.json", json.dumps(POSTS).encode()),
        ("posts.json", json.dumps({"data": POSTS}, indent=2).encode()),
        ("posts.csv", CSV.encode()),
        ("posts.txt", CSV.encode("utf-8-sig")),
        ("posts.CSV", ("My export\n\n" + CSV.replace("id,text", "Tweet ID,Full Text")).encode("cp1252")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them(tag, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    records = tag("--input", tmp_path / name)
    assert [{"id": record["id"], "text": record["text"]} for record in records] == POSTS
    assert [len(record["keywords"]) for record in records] == [1, 1]


@pytest.mark.parametrize(
    "content", [CSV.encode(), gzip.compress(LINES.encode()), LINES.encode("utf-16")], ids=["csv", "gzip", "utf-16"]
)
def test_standard_input_takes_what_a_file_may_hold(tag, tmp_path, monkeypatch, content):
    (tmp_path / "piped").write_bytes(content)
    with (tmp_path / "piped").open() as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        assert [{"id": record["id"], "text": record["text"]} for record in tag()] == POSTS


@pytest.mark.parametrize("line", ["Post, please", "text", "PAR1 is a receptor", "one,two"])
def test_plain_lines_are_not_taken_for_a_table(tag, tmp_path, line):
    (tmp_path / "posts.txt").write_text(f"{line}\nNokia\n")
    assert [record["text"] for record in tag("--input", tmp_path / "posts.txt")] == [line, "Nokia"]


def test_a_file_that_is_not_text_is_refused(tag, tmp_path):
    (tmp_path / "posts").write_bytes(bytes(range(8)) * 100)
    tag("--input", tmp_path / "posts", status=2)
    assert "is not text" in tag.log


def test_day_and_month_are_told_apart_by_the_column_or_by_a_flag(tag, tmp_path):
    def days(dates, *flags, **status):
        (tmp_path / "posts.csv").write_text("text;Date\n" + "".join(f"Nokia;{date}\n" for date in dates))
        return [record.get("time", "")[:10] for record in tag("--input", tmp_path / "posts.csv", *flags, **status)]

    assert days(["01/02/2024 10:00", "13/02/2024 10:00", "soon"]) == ["2024-02-01", "2024-02-13", ""]
    assert "1 times could not be read" in tag.log
    assert days(["01/02/2024"], "--month-first", "--keep", "Date") == ["2024-01-02"]
    days(["01/02/2024"], status=2)
    assert "--day-first" in tag.log


def test_columns_can_be_named_and_kept(tag, tmp_path):
    table = {"Said": ["Nokia", None], "id": [4, 5], "user": ["a", "b"], "lang": ["en", "en"]}
    pq.write_table(pa.table(table), tmp_path / "posts.parquet")
    records = tag("--input", tmp_path / "posts.parquet", "--text-field", "Said", "--keep", "user,lang")
    assert [(record["id"], record["text"], record["fields"]) for record in records] == [
        ("4", "Nokia", {"user": "a", "lang": "en"}),
        ("5", "", {"user": "b", "lang": "en"}),
    ]


def test_plain_lines_are_numbered_and_named_by_file_if_there_are_several(tag, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.log").write_text("Nokia\n\n{sic} 42\n")
    assert [(it["id"], it["text"]) for it in tag("--input", tmp_path / "a.log")] == [("1", "Nokia"), ("3", "{sic} 42")]
    assert tag("--input", tmp_path / "*.log")[-1]["id"] == f"{tmp_path / 'b.log'}:3"


def test_bad_lines_and_a_cut_are_counted_and_kept_and_the_rest_is_tagged(tag, tmp_path):
    whole = gzip.compress(b"\n".join([b'": "the head is cut"}', *make_posts(9000)]))
    (tmp_path / "posts.gz").write_bytes(whole[:-2000])
    tag("--input", tmp_path / "posts.gz", "--output", tmp_path / "out.gz", "--dead-letter", tmp_path / "dead")
    ids = [json.loads(line)["id"] for line in gzip.decompress((tmp_path / "out.gz").read_bytes()).splitlines()]
    assert len(ids) > 8000
    assert ids == list(map(str, range(len(ids))))
    letters = list(map(json.loads, (tmp_path / "dead").read_text().splitlines()))
    assert reasons(letters) == {b'": "the head is cut"}': "invalid_json", b"": "cut_off_file"}
    assert "2 dead letters (cut_off_file 1, invalid_json 1)" in tag.log


def test_a_run_that_reads_nothing_fails_and_leaves_the_earlier_output(tag, tmp_path):
    (tmp_path / "posts.jsonl").write_text('{"said": "Nokia"}\n')
    tag("earlier", "--output", tmp_path / "out")
    tag("--input", tmp_path / "posts.jsonl", "--output", tmp_path / "out", status=2)
    assert "--text-field" in tag.log
    assert json.loads((tmp_path / "out").read_text())["text"] == "earlier"


def test_standard_input_is_answered_line_by_line(command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "monoseme", *command], **pipes) as process:
        for text in ("Nokia", "Microsoft"):
            print(text, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["keywords"][0]["keyword"] == text.lower()
        assert json.loads(process.communicate("no line end")[0])["id"] == "3"


@pytest.mark.parametrize("second", ["Nokia", "Hello, Nokia"])
def test_a_pipe_of_prose_is_not_taken_for_a_table(tag, monkeypatch, second):
    ours, theirs = os.pipe()
    os.write(theirs, f"Nice post,Message\n{second}\n".encode())
    os.close(theirs)
    with open(ours) as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        assert [record["text"] for record in tag()] == ["Nice post,Message", second]
    assert "reading standard input as plain text" in tag.log


def test_parquet_lists_stay_lists(tag, tmp_path):
    table = {"text": ["a", "b", "c"], "langs": [[], ["ja"], ["ja", "en"]], "user": [{"followers": 5}] * 3}
    pq.write_table(pa.table(table), tmp_path / "posts.parquet")
    records = tag("--input", tmp_path / "posts.parquet", "--keep", "langs,user.followers")
    assert [(record["text"], *record["fields"].values()) for record in records] == [
        ("a", [], 5),
        ("c", ["ja", "en"], 5),
    ]


@pytest.mark.parametrize("field", ["id", "time", "thread", "language", "author", "posts"])
@pytest.mark.parametrize(
    ("name", "content"),
    [("posts.jsonl", LINES), ("posts.csv", CSV), ("posts.json", json.dumps(POSTS))],
    ids=["lines", "csv", "document"],
)
def test_a_field_that_no_post_has_is_an_error(tag, tmp_path, field, name, content):
    (tmp_path / name).write_text(content)
    tag("--input", tmp_path / name, f"--{field}-field", "nowhere", "--output", tmp_path / "out", status=2)
    assert "'nowhere'" in tag.log
    assert not (tmp_path / "out").exists()


def test_a_field_that_only_a_late_post_has_is_no_error(tag, tmp_path):
    (tmp_path / "posts.jsonl").write_text(LINES * 1500 + '{"text": "Hi", "reply": {"to": 7}}\n')
    assert tag("--input", tmp_path / "posts.jsonl", "--thread-field", "reply.to", "--keep", "lost")[-1]["thread"] == "7"
    assert "no post has 'lost', which --keep names" in tag.log


@pytest.mark.parametrize(
    "flags", [["--language", "english"], ["--language", ""], ["--format", "json"], ["--flat", "--html"]], ids=" ".join
)
def test_an_option_that_could_have_no_effect_is_an_error(tag, flags):
    assert tag("Nokia", *flags, status=2) == []


def test_lexicons_and_lists_lie_over_one_another(tag, tmp_path):
    for name, keyword in {"more": "Sony", "allow": "Acme", "block": "Nokia"}.items():
        (tmp_path / name).write_text(f"{keyword}\n")
    flags = ["--lexicon", tmp_path / "more", "--allow", tmp_path / "allow", "--block", tmp_path / "block"]
    found = tag("Nokia, Microsoft, Sony and Acme", *flags)[0]["keywords"]
    assert [it["keyword"].lower() for it in found] == ["microsoft", "sony", "acme"]


def test_a_terminal_gets_highlights_and_no_control_characters(command):
    ours, theirs = pty.openpty()
    environment = os.environ | {"NO_COLOR": ""}
    subprocess.run([sys.executable, "-m", "monoseme", *command, "\x1b[2J😀 Nokia"], stdout=theirs, env=environment)
    assert os.read(ours, 1000).decode() == " [2J😀 \x1b[1;36mNokia\x1b[0m\r\n"


def test_highlights_follow_utf16_offsets(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert highlight({"text": "😀 Nokia!", "keywords": [{"start": 3, "end": 8}]}, utf16=True) == "😀 [Nokia]!"


def test_a_highlight_names_an_entity_that_the_post_calls_otherwise(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    entities = [{"name": "Barack\x1bObama", "start": 0, "end": 5}, {"name": "Nokia", "start": 6, "end": 11}]
    record = {"text": "Obama NOKIA", "keywords": [{"start": 0, "end": 5}], "entities": entities}
    assert highlight(record) == "[Obama] (Barack Obama) [NOKIA]"
