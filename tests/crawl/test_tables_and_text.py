import gzip
import json

import pyarrow as pa
import pytest

from monoseme.io.crawl.records import MAX_DOCUMENT_BYTES
from support.crawl_files import WRITERS, parquet, read, read_texts

PAGE = {"url": "https://example.com/", "title": "Nokia", "text": "It rose.\nIt fell."}
WRAPPED = "The concert in the old town was opened, to some surprise, by Justin\nBieber, who sang."


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("c4.json", json.dumps(PAGE).encode()),
        ("dolma", json.dumps({"text": PAGE["text"], "metadata": {"url": PAGE["url"], "title": "Nokia"}}).encode()),
        ("array.json", json.dumps([PAGE], indent=2).encode()),
        ("a.csv", b'Link;Headline;Content\nhttps://example.com/;Nokia;"It rose.\nIt fell."\n'),
        ("part-0", parquet({name: pa.array([value], pa.large_string()) for name, value in PAGE.items()})),
        ("a.parquet", parquet({name: pa.array([value]).dictionary_encode() for name, value in PAGE.items()})),
    ],
    ids=["c4", "dolma", "array", "csv", "parquet", "dictionary"],
)
def test_tables_give_the_same_document(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert read(tmp_path) == ([PAGE], {})


def test_bad_lines_are_counted_and_the_rest_read(tmp_path):
    long = json.dumps({"text": "x" * MAX_DOCUMENT_BYTES})
    lines = ['{"text": "First"}', '{"text": null}', '{"url": "u"}', "[1]", '{"text": "cut', long, '{"text": "Last"}']
    dropped = {"empty": 2, "bad_json": 2, "line_too_long": 1}
    assert read_texts(tmp_path / "a.jsonl", "\n".join(lines).encode()) == (["First", "Last"], dropped)


def test_a_cut_off_shard_gives_what_it_holds(tmp_path):
    texts = [f"Page {number * 7919}" for number in range(2000)]
    data = gzip.compress(b"".join(WRITERS[".jsonl"](texts)))
    kept, dropped = read_texts(tmp_path / "a.jsonl.gz", data[: len(data) // 2])
    assert (kept, dropped) == (texts[: max(len(kept), 800)], {"cut_off_file": 1})


def test_odd_parquet_shards(tmp_path):
    (tmp_path / "0.parquet").write_bytes(parquet({"text": pa.array([], pa.string())}))
    (tmp_path / "1.parquet").write_bytes(parquet({"text": ["Lost"]})[:-9])
    (tmp_path / "2.parquet").write_bytes(parquet({"text": [b"Zo\xc3\xab \xff", None, b"x" * (MAX_DOCUMENT_BYTES + 1)]}))
    assert read_texts(tmp_path) == (["Zoë \ufffd"], {"cut_off_file": 1, "empty": 1, "too_long": 1})


def test_one_long_parquet_value_in_every_row_is_not_expanded(tmp_path):
    texts = pa.DictionaryArray.from_arrays([0] * 5000, ["Nokia " * 100_000])
    data = parquet({"text": texts}, store_schema=False)
    assert read_texts(tmp_path / "a.parquet", data) == ([], {"decompression_bomb": 5000})


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("One\nTwo\n\n", None, ["One", "Two"]),
        ("One\nmore\n\n \nTwo\n", None, ["One\nmore", "Two"]),
        ("One\r\nmore\r\n\r\nTwo\r\n", None, ["One\nmore", "Two"]),
        ("One\n" * 60 + "\nTwo", None, ["One"] * 60 + ["Two"]),
        ("One\n\nTwo\nmore", "line", ["One", "Two", "more"]),
        ("One\n\nTwo\n", "file", ["One\n\nTwo"]),
        (f"Heading\n{WRAPPED}", "paragraph", ["Heading\n" + WRAPPED.replace("\n", " ")]),
        (f"{WRAPPED}\n{'Long. ' * 20}End", "paragraph", [f"{WRAPPED}\n{'Long. ' * 20}End"]),
    ],
)
def test_what_a_document_is_in_plain_text(tmp_path, text, unit, expected):
    assert read_texts(tmp_path / "a.txt", text.encode(), text_unit=unit) == (expected, {})


def test_each_of_many_small_text_files_is_a_document(tmp_path):
    for number in range(10):
        (tmp_path / f"{number}.txt").write_text(f"Zoë\n\nPart {number}", encoding="utf-16" if number % 2 else "utf-8")
    assert read_texts(tmp_path) == ([f"Zoë\n\nPart {number}" for number in range(10)], {})
