import gzip
import json
from collections import Counter

import pyarrow as pa
import pytest

from monoseme.io.crawl import plan, read_pages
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


@pytest.mark.parametrize(("end", "unit"), [("\n", "line"), ("\n\n", "paragraph")])
@pytest.mark.parametrize("files", [1, 9, 10, 30])
def test_the_number_of_files_does_not_change_what_a_document_is(tmp_path, files, end, unit):
    texts = [f"Nokia sold {number} phones" for number in range(90)]
    for number in range(files):
        (tmp_path / f"{number}.txt").write_text(end.join(texts[number::files]))
    assert sorted(read_texts(tmp_path)[0]) == sorted(texts)
    (note,) = plan([str(tmp_path)]).notes
    assert note.endswith(f"plain text, in which each {unit} is a document (see --text-unit)")


def test_a_large_csv_whose_first_quote_comes_late_is_split_between_rows(tmp_path):
    texts = [f"Page {number} says {'so ' * 9}" for number in range(3000)]
    texts += [f"Page {number}\nx,goes on\n" for number in range(2000)]
    data = "url,text\n" + "".join(f'u,"{text}"\n' if "\n" in text else f"u,{text}\n" for text in texts)
    assert read_texts(tmp_path / "a.csv", data.encode(), piece_bytes=20_000) == (texts, {})
    assert all(next(read_pages(piece, Counter())).documents for piece in plan([str(tmp_path)], piece_bytes=20_000))


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_description_is_passed_on(tmp_path, name):
    page = {"text": "It rose.", "description": "A firm"}
    (tmp_path / name).write_bytes(
        json.dumps(page).encode() if "json" in name else parquet({k: [v] for k, v in page.items()})
    )
    (piece,) = plan([str(tmp_path)])
    ((documents, redirects),) = read_pages(piece, Counter())
    assert documents.to_pylist() == [{"url": "", "title": "", **page, "disambiguation": None, "links": None}]
    assert not redirects


def test_the_format_can_be_overridden(tmp_path):
    assert read_texts(tmp_path / "a.csv", b"url,text\nu,Nokia\n", format="text") == (["url,text", "u,Nokia"], {})


def test_a_text_unit_without_effect_is_named(tmp_path, caplog):
    read_texts(tmp_path / "a.jsonl", b'{"text": "Nokia"}', text_unit="file")
    assert "--text-unit has no effect" in caplog.text


def test_small_shards_with_different_keys_are_each_read_by_their_own(tmp_path):
    for number, key in enumerate(["text", "text", "content", "text"]):
        (tmp_path / f"{number}.jsonl").write_text(json.dumps({key: f"Page {number}"}))
    assert read_texts(tmp_path) == ([f"Page {number}" for number in range(4)], {})
