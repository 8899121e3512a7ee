"""What keeps a job's work and memory in step with a crawl of billions of pages, tried with the limits turned down."""

import pickle
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest

from monoseme import cli
from monoseme.core import bloom
from monoseme.transforms import keywords, pages, queries, shuffle
from monoseme.transforms.combiners import BuildBloomFilter
from support import jobs


def hashes(count, seed=0):
    return pa.table({"key": np.random.default_rng(seed).integers(0, 2**64, count, np.uint64)})


def grouped(pairs):
    groups = defaultdict(list)
    for key, blob in pairs:
        groups[key].append(blob)
    return groups


def test_among_millions_of_partitions_a_table_makes_few_blobs_and_each_row_gets_home():
    table, partitions = hashes(5000), 2_500_000
    near = grouped(shuffle.scatter(table, "key", partitions))
    assert len(near) <= shuffle.MOST_BLOBS
    homes = grouped(pair for blobs in near.values() for pair in shuffle._forward(blobs))
    found = [(key, home) for home, blobs in homes.items() for key in shuffle.gather(blobs)["key"].to_pylist()]
    assert sorted(found) == sorted((key, (key >> 32) % partitions) for key in table["key"].to_pylist())
    with pytest.raises(ValueError, match="Route must follow scatter"):
        shuffle.gather(near.popitem()[1])


def test_a_build_in_two_hops_and_small_steps_gives_the_same_tables(inputs, tmp_path, monkeypatch):
    def build(name):
        copies = ["--crawl", str(tmp_path / "copy.jsonl.gz"), "--posts", str(inputs / "posts.jsonl")]
        assert cli.main([*jobs.command("build", inputs, tmp_path / name), *copies]) == 0
        return jobs.outputs(tmp_path / name)

    (tmp_path / "copy.jsonl.gz").write_bytes((inputs / "crawl/part-0.jsonl.gz").read_bytes())
    for module, name in ((pages, "PARTITION_BYTES"), (keywords, "PARTITION_BYTES"), (queries, "PIECE_BYTES")):
        monkeypatch.setattr(module, name, 2000 if module is queries else 6000)
    direct = build("direct")
    monkeypatch.setattr(shuffle, "MOST_BLOBS", 2)
    monkeypatch.setattr(shuffle, "STEP_BYTES", 100)
    assert build("routed") == direct
    assert len(direct) > 6
    assert direct["manifest.json"]["counters"]["documents.dropped.duplicate"] == 150


def test_a_bundle_sends_the_smaller_of_its_keys_and_a_bloom_filter():
    combiner, tables = BuildBloomFilter(100_000), [hashes(10, 1), hashes(100_000, 2)]
    few, many = (combiner.compact(combiner.add_input(combiner.create_accumulator(), table)) for table in tables)
    assert len(pickle.dumps(few)) < 1000 < len(pickle.dumps(many)) < tables[1].nbytes / 2
    bloom.add(expected := bloom.empty(100_000), pa.concat_tables(tables)["key"].to_numpy())
    assert np.array_equal(combiner.extract_output(combiner.merge_accumulators([few, many])), expected)
