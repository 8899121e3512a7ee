"""What keeps a job's work and memory in step with a crawl of billions of pages, tried with the limits turned down."""

from collections import defaultdict

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.testing.util import assert_that, equal_to

from monoseme import cli
from monoseme.core import bloom
from monoseme.lexicon.builds import Build
from monoseme.lexicon.counting import counter, survey
from monoseme.pipelines.build import BuildConfig, build
from monoseme.pipelines.launch import launch
from monoseme.pipelines.launch.local import buffers
from monoseme.transforms import bloom_filters, combiners, features, keywords, pages, sessions, shuffle
from support import jobs
from support.builds import contents


def hashes(count, seed=0):
    return pa.table({"key": np.random.default_rng(seed).integers(0, 2**64, count, np.uint64)})


def grouped(pairs):
    groups = defaultdict(list)
    for key, blob in pairs:
        groups[key].append(blob)
    return groups


def test_among_millions_of_partitions_a_table_makes_few_blobs_and_each_row_reaches_its_own():
    table, partitions = hashes(5000), 2_500_000
    near = grouped(output.value for output in shuffle._scatter(table, "key", "", partitions - 1, 1))
    assert len(near) <= shuffle.MOST_BLOBS
    there = grouped(pair for blobs in near.values() for pair in shuffle._forward(blobs))
    found = [(key, place) for place, blobs in there.items() for key in shuffle.gather(blobs)["key"].to_pylist()]
    assert sorted(found) == sorted((key, (key >> 32) * partitions >> 32) for key in table["key"].to_pylist())


def test_a_build_at_every_limit_gives_the_tables_of_beams_own_runner_in_memory(inputs, tmp_path, monkeypatch):
    (copy := tmp_path / "copy.jsonl.gz").write_bytes((inputs / "crawl/part-0.jsonl.gz").read_bytes())
    crawl, logs, posts = f"{inputs}/crawl/*.jsonl.gz", f"{inputs}/queries.csv", f"{inputs}/posts.jsonl"
    with beam.Pipeline("FnApiRunner") as pipeline:
        build(pipeline, BuildConfig(f"{tmp_path}/plain", (crawl, str(copy)), queries=(logs,), posts=(posts,)))

    for module in (pages, keywords, features, sessions):
        monkeypatch.setattr(module, "PARTITION_BYTES", 4000)
    limits = {"MOST_BLOBS": (shuffle, 2), "STEP_BYTES": (shuffle, 100), "FANOUT_BYTES": (combiners, 2000)}
    limits |= {"MAX_ROWS": (counter, 50), "MOST_SIGHTINGS": (survey, 10), "RUN_BYTES": (buffers, 5000)}
    for name, (module, limit) in {**limits, "SLICE_WORDS": (bloom_filters, 8)}.items():
        monkeypatch.setattr(module, name, limit)
    more = ["--crawl", str(copy), "--posts", posts, "--direct_num_workers=3"]
    assert cli.main([*jobs.command("build", inputs, tmp_path / "bounded"), *more]) == 0

    assert contents(tmp_path / "bounded") == contents(tmp_path / "plain")
    bounded = Build.open(f"{tmp_path}/bounded")
    assert len(bounded.files) > 4
    assert bounded.manifest["counters"]["documents.dropped.duplicate"] == 150


def test_a_bloom_filter_is_built_in_slices_that_make_the_whole(monkeypatch):
    monkeypatch.setattr(bloom_filters, "SLICE_WORDS", 256)
    tables = [hashes(10, 1), hashes(10_000, 2)]
    bloom.add(expected := bloom.empty(10_010), pa.concat_tables(tables)["key"].to_numpy())

    def graph(pipeline):
        slices = (pipeline | beam.Create(tables),) | bloom_filters.BuildBloomFilter() | beam.combiners.ToList()
        found = slices | beam.Map(lambda slices: (len(slices), bloom_filters.whole(slices).tobytes()))
        assert_that(found, equal_to([(16, expected.tobytes())]))

    launch(graph)
