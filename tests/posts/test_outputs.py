"""The forms in which `tag` writes."""

import csv
import io
import json
from datetime import UTC, datetime

import jsonschema
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from monoseme.io.streams import open_stream
from monoseme.tagging import outputs
from monoseme.tagging.schemas import json_schema
from support.streams import encode, make_posts

TIME = "2020-02-03T04:05:06.000Z"


def rows_of(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with open_stream(str(path)) as file:
        text = file.read().decode()
    if ".jsonl" in path.name:
        return list(map(json.loads, text.splitlines()))
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter="\t" if ".tsv" in path.name else ","))


@pytest.fixture
def written(tag, tmp_path):
    def run(name, posts, *flags):
        (tmp_path / "posts.jsonl").write_bytes(b"\n".join(posts))
        for _ in range(2):  # The second run must know the first one's output for its own.
            tag("--input", tmp_path / "posts.jsonl", "--output", tmp_path / name, *flags)
        return rows_of(tmp_path / name)

    return run


@pytest.mark.parametrize(
    ("name", "opening"),
    [("a.PARQUET", b"PAR1"), ("a.csv", b"id,"), ("a.csv.gz", b"\x1f\x8b"), ("a.jsonl.zst", b"(\xb5"), ("a.b", b'{"id')],
)
def test_the_name_says_what_is_written(tag, tmp_path, name, opening):
    tag("Nokia", "--output", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(opening)


@pytest.mark.parametrize("arguments", [["a.xlsx"], ["a.parquet.gz"], ["a.csv", "--json"]], ids=" ".join)
def test_a_name_that_would_mislead_is_refused(tag, tmp_path, arguments):
    tag("Nokia", "--output", tmp_path / arguments[0], *arguments[1:], status=2)
    assert not (tmp_path / arguments[0]).exists()


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
@pytest.mark.parametrize("flags", [[], ["--flat"]], ids=["posts", "flat"])
def test_no_posts_give_a_table_with_no_rows(written, tmp_path, name, flags):
    assert written(name, [], *flags) == []
    assert (tmp_path / name).stat().st_size


def test_parquet_keeps_types_whichever_row_group_shows_them(written, monkeypatch):
    monkeypatch.setattr(outputs, "ROW_GROUP_BYTES", 1)
    first = {"likes": None, "share": 1, "langs": [], "mixed": 1, "user": {"a": 1}, "none": None}
    second = {"likes": 5, "share": 0.5, "langs": ["en"], "mixed": "x", "user": None, "none": None}
    posts = [encode(text="Nokia", time=TIME, **fields) for fields in (first, second)]
    rows = written("out.parquet", posts, "--keep", ",".join(first))
    assert [row["fields"] for row in rows] == [first | {"mixed": "1", "user": '{"a":1}'}, second]
    assert rows[0]["time"] == datetime(2020, 2, 3, 4, 5, 6, tzinfo=UTC)


@pytest.mark.parametrize("flags", [[], ["--flat"]], ids=["posts", "flat"])
def test_no_cell_can_become_a_formula(written, flags):
    formulas = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1+1", "\t=1", "＝1"]
    posts = [encode(id=it, text=f"{it} Nokia", thread="-100", note=it, score=-1.5) for it in formulas]
    rows = written("out.csv", posts, "--keep", "note,score", *flags)
    assert {(row["id"], row["fields.note"]) for row in rows} == {(f"'{it}", f"'{it}") for it in formulas}
    assert {(row["thread"], row["fields.score"], row.get("text", "'")[0]) for row in rows} == {("-100", "-1.5", "'")}


def test_the_flat_form_has_the_words_and_the_posts_fields(tag, tmp_path):
    (tmp_path / "posts.jsonl").write_bytes(encode(id="7", text="😀 São Paulo", time=TIME, a=1) + b'\n{"text": "no"}')
    rows = tag("--input", tmp_path / "posts.jsonl", "--flat", "--utf16", "--keep", "a")
    for row in rows:
        jsonschema.validate(row, json_schema("mention.v1") | {"additionalProperties": False})
    assert {(row["id"], row["mention"], row["start"], row["time"], row["fields"]["a"]) for row in rows} == {
        ("7", "São Paulo", 3, TIME, 1)
    }


@pytest.mark.parametrize("name", ["dead.csv", "dead.parquet"])
def test_dead_letters_follow_their_name_too(written, tmp_path, name):
    written("out.jsonl", [*make_posts(1), b"{"], "--dead-letter", tmp_path / name)
    assert [(row["id"], row["reason"]) for row in rows_of(tmp_path / name)] == [("2", "invalid_json")]


def test_the_files_of_a_folder_have_one_schema():
    def schema(likes):
        file = io.BytesIO()
        outputs.write_parquet(file, "post.v1", [encode(id="1", text="", keywords=[], fields={"likes": likes})])
        return pq.read_schema(pa.BufferReader(file.getvalue()))

    assert schema(None) == schema(5) == schema("many")
