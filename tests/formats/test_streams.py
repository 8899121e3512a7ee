import bz2
import gzip
import lzma
import random
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from monoseme.core.errors import InputError
from monoseme.io.formats import Source
from monoseme.io.lines import line_blocks, split_lines, whole_records
from monoseme.io.streams import DamagedFile, open_stream, zstd
from monoseme.io.tables.json_lines import json_columns, json_objects, object_columns

CODECS = {
    "gzip": gzip.compress,
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.fixture(autouse=True, scope="module")
def _small_blocks_go_to_arrow_too():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("monoseme.io.tables.json_lines.SMALL_BYTES", 0)
        yield


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("streams") / "file"

    def save(data):
        path.write_bytes(data)
        return str(path)

    return save


@pytest.mark.parametrize("compress", [bytes, *CODECS.values()], ids=["plain", *CODECS])
def test_every_member_is_read_and_a_range_reads_only_its_own(saved, compress):
    one, two, three = map(compress, (b"one\n", b"two\n", b"three\n"))
    path = saved(one + two + three)
    with open_stream(path) as whole, open_stream(path, len(one), len(one + two)) as middle:
        assert (whole.read(), middle.read()) == (b"one\ntwo\nthree\n", b"two\n")


@pytest.mark.parametrize("codec", CODECS)
def test_a_cut_file_gives_its_whole_lines_and_is_counted(saved, codec):
    text = b"".join(b"%x\n" % random.Random(i).getrandbits(256) for i in range(8000))
    packed = CODECS[codec](text)
    path, counters = saved(packed[: len(packed) * 9 // 10]), Counter()
    found = b"".join(line_blocks(path, counters))
    assert text.startswith(found)
    assert len(found) > len(text) // 2
    assert counters == {"cut_off_file": 1}
    with pytest.raises(InputError, match="cut off"):
        list(line_blocks(path))


def test_a_decompression_bomb_is_refused_early(saved):
    with open_stream(saved(CODECS["zstd"](bytes(1 << 24)) * 1000)) as stream:
        with pytest.raises(DamagedFile, match="expands"):
            for _ in iter(stream.read1, b""):
                pass
        assert stream.tell() < 100 << 20


@given(st.text("a<>", max_size=80), st.integers(1, 8), st.integers(1, 12), st.sampled_from([">", "<>"]))
def test_blocks_hold_whole_records_however_the_bytes_arrive_and_long_ones_are_counted(text, step, block_bytes, end):
    data, counters, limit = (text + end).encode(), Counter(), 8
    records = data.split(end.encode())[:-1]
    assume(all(len(record) != limit for record in records))  # At the limit, the first byte of an end may count.
    chunks = [data[start : start + step] for start in range(0, len(data), step)]
    blocks = whole_records(chunks, "file", counters, block_bytes, end.encode(), limit)
    found = [record for block in blocks for record in block.split(end.encode())[:-1]]
    assert found == [record for record in records if len(record) < limit]
    assert counters["too_long"] == len(records) - len(found)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(saved, encoding, end):
    path = saved(end.join(["Beyoncé", "", " ", "it’s"]).encode(encoding))
    assert [line for block in line_blocks(path) for line in split_lines(block).to_pylist()] == ["Beyoncé", "it’s"]
    assert Source.open(path).splittable == (encoding not in ("utf-16", "utf-32") and end != "\r")


def test_a_stray_byte_spoils_nothing_around_it(saved):
    assert list(line_blocks(saved("Żubr caf".encode() + b"\xe9\n"))) == ["Żubr café\n".encode()]


VALUES = [
    "null",
    "1",
    "-7",
    "2.5",
    "true",
    '"x"',
    '""',
    '"é\\n"',
    '"\\udc00"',
    '"\\ud83d"',
    "[1]",
    '{"c":"y"}',
    '{"c":3}',
]
OBJECTS = st.dictionaries(st.sampled_from("abz"), st.sampled_from(VALUES)).map(
    lambda items: "{" + ",".join(f'"{key}":{value}' for key, value in items.items()) + "}"
)


@given(st.lists(OBJECTS | st.sampled_from(["", "null", "7", "[]", '{"a":', "oops"]), max_size=4))
def test_arrow_and_line_by_line_parsing_agree(lines):
    block, paths = "".join(f"{line}\n" for line in lines).encode(), [("a",), ("b", "c")]
    counters, expected_counters = Counter(), Counter()
    expected = object_columns(list(json_objects(block, expected_counters)), paths)
    assert json_columns(block, paths, counters) == expected
    assert counters == expected_counters


def test_loose_json_is_read_and_deep_nesting_is_counted():
    deep = b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    counters = Counter()
    (texts,) = json_columns(b'{"a":"cut \\ud83d"}\n{"a":"x","n":NaN}\n' + deep + b"\n", [("a",)], counters)
    assert (texts.to_pylist(), counters) == (["cut \ufffd", "x"], {"bad_json": 1})


def test_zstd_with_a_long_window(saved):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    assert list(line_blocks(saved(packer.compress(b"one\n") + packer.flush()))) == [b"one\n"]


def test_junk_after_a_large_gzip_file_costs_no_line(saved):
    text, counters = b"".join(b"%d\n" % number for number in range(200_000)), Counter()
    assert b"".join(line_blocks(saved(gzip.compress(text, 1) + b"junk"), counters)) == text
    assert counters == {"cut_off_file": 1}
