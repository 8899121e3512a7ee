import bz2
import gzip
import io
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

import apache_beam as beam
import pyarrow as pa
import pytest
from apache_beam.testing.util import assert_that, equal_to
from hypothesis import given, settings
from hypothesis import strategies as st

from monoseme.core.errors import InputError
from monoseme.io import planning, storage
from monoseme.io.crawl import plan, read_documents
from monoseme.transforms import ReadCrawl, SumCounters
from support.crawl_files import COMPRESSORS, WRITERS, parquet, read, read_texts

WORDS = st.sampled_from(["Zoë", "Nokia", "東京", "AT&T", "the", "WARC/1.0", "😀", "x" * 90])
TEXTS = st.lists(st.lists(WORDS, max_size=6).map(lambda words: " ".join(["So", *words])), min_size=1, max_size=25)
MANY = [f"Page {number} is about Nokia and {number * 7919}" for number in range(300)]


@pytest.mark.parametrize("suffix", WRITERS)
@settings(max_examples=25)
@given(texts=TEXTS, codec=st.sampled_from(list(COMPRESSORS)), by_record=st.booleans(), size=st.integers(1, 2000))
def test_any_compression_and_piece_size_gives_each_document_once(suffix, texts, codec, by_record, size):
    records, compress = WRITERS[suffix](texts), COMPRESSORS[codec]
    data = b"".join(map(compress, records)) if by_record else compress(b"".join(records))
    with tempfile.TemporaryDirectory() as folder:
        assert read_texts(Path(folder, f"crawl{suffix}{codec}"), data, piece_bytes=size) == (texts, {})


@pytest.mark.parametrize("suffix", WRITERS)
@settings(max_examples=40)
@given(codec=st.sampled_from(list(COMPRESSORS)), place=st.integers(0), junk=st.binary(max_size=30), cut=st.booleans())
def test_damage_anywhere_is_counted_or_refused_but_never_a_crash(suffix, codec, place, junk, cut):
    data = b"".join(map(COMPRESSORS[codec], WRITERS[suffix](MANY[:5])))
    place %= len(data)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"crawl{suffix}{codec}")
        path.write_bytes(data[:place] + junk + (b"" if cut else data[place + len(junk) :]))
        try:
            plan([str(path)])
        except InputError:
            return
        read(path)  # Which checks the tables and that the counter adds up.


@pytest.mark.parametrize(
    ("suffix", "compress"), [*((suffix, bytes) for suffix in WRITERS), (".warc", gzip.compress), (".xml", bz2.compress)]
)
def test_a_large_file_is_split(tmp_path, suffix, compress):
    path = tmp_path / f"crawl{suffix}"
    assert read_texts(path, b"".join(map(compress, WRITERS[suffix](MANY))), piece_bytes=1500) == (MANY, {})
    assert len(plan([str(path)], piece_bytes=1500)) >= 4


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.jsonl.zst", "a.warc", "a.warc.gz", "a.parquet"])
def test_a_read_that_fails_once_is_an_error_to_retry_and_not_damage_to_pass_over(tmp_path, monkeypatch, name):
    path = tmp_path / name
    records = WRITERS[".warc" if "warc" in name else ".jsonl"](MANY[:5])
    data = b"".join(map(COMPRESSORS.get(path.suffix, bytes), records))
    path.write_bytes(parquet({"text": MANY}) if "parquet" in name else data)
    (piece,) = plan([str(path)])

    class Flaky(io.FileIO):
        def read(self, size=-1):
            if next(reads) == failing:
                raise ConnectionResetError("the network failed")
            return super().read(size)

    monkeypatch.setattr(storage, "open_file", lambda path: pa.PythonFile(Flaky(path), "r"))
    reads, failing = count(), None
    list(read_documents(piece, Counter()))
    for failing in range(next(reads)):  # noqa: B007
        reads = count()
        with pytest.raises(ConnectionResetError):
            list(read_documents(piece, Counter()))


def test_parquet_is_split_by_row_group(tmp_path):
    path = tmp_path / "crawl.parquet"
    assert read_texts(path, parquet({"text": MANY}, row_group_size=30), piece_bytes=1500) == (MANY, {})
    assert len(plan([str(path)], piece_bytes=1500)) == 10


def test_small_shards_share_a_piece_and_a_table(tmp_path):
    for number, record in enumerate(WRITERS[".jsonl"](MANY)):
        (tmp_path / f"{number:03}.jsonl.gz").write_bytes(gzip.compress(record))
    (tmp_path / "_SUCCESS").touch()
    (piece,) = plan([str(tmp_path)])
    (table,) = read_documents(piece, Counter())
    assert table["text"].to_pylist() == MANY


def test_the_size_of_the_text_is_estimated(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b"".join(WRITERS[".jsonl"](MANY)))
    assert 1 <= plan([str(tmp_path)]).text_bytes / sum(map(len, MANY)) <= 2


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl", b'{"url": "x", "words": "y"}\n', "no column named 'text'.*it has 'url', 'words'"),
        ("a.parquet", parquet({"words": ["y"]}), "no column named 'text'"),
        ("a.csv", b"url,words\nx,y\n", "no column named 'text'"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "a.png is not text"),
        ("a.xml", b'<?xml version="1.0"?>\n<rss/>', "a.xml is XML, but not a MediaWiki dump"),
    ],
)
def test_an_unreadable_file_is_refused_before_any_work(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        plan([str(tmp_path)])


@pytest.mark.parametrize(("suffix", "expected"), [(".warc", True), (".warc.wet", False), (".jsonl", False)])
def test_only_much_html_calls_for_processes(tmp_path, monkeypatch, suffix, expected):
    (tmp_path / f"a{suffix}").write_bytes(b"".join(WRITERS[suffix](MANY)))
    assert not plan([str(tmp_path)]).holds_gil
    monkeypatch.setattr("monoseme.io.planning.TEXT_WORTH_PROCESSES", 100)
    assert plan([str(tmp_path)]).holds_gil == expected


def test_a_pattern_that_matches_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="no file matches"):
        ReadCrawl([f"{tmp_path}/*.warc"])


def test_an_unreadable_file_that_was_not_checked_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "FILES_CHECKED", 1)
    (tmp_path / "a.jsonl").write_text('{"text": "Nokia"}')
    (tmp_path / "b.jsonl").write_text('{"words": "Nokia"}')
    assert read_texts(tmp_path) == (["Nokia"], {"unreadable_file": 1})


def test_the_transform_reads_mixed_formats_and_accounts_for_every_record(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Nokia"}\n{"text": " "}\n{"text": \n')
    (tmp_path / "b.warc").write_bytes(b"".join(WRITERS[".warc"](["Messi"])))
    counts = {"read": 4, "kept": 2, "dropped.empty": 1, "dropped.bad_json": 1}
    with beam.Pipeline(runner="FnApiRunner") as pipeline:
        tables = pipeline | ReadCrawl(str(tmp_path))
        assert_that(tables | beam.FlatMap(lambda table: table["text"].to_pylist()), equal_to(["Nokia", "Messi"]))
        expected = [(f"documents.{name}", count) for name, count in counts.items()]
        assert_that(tables | SumCounters(), equal_to(expected), label="Counters")
