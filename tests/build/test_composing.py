"""The exported transforms in a user's own pipeline."""

import csv
import json
import subprocess
import sys
from typing import NamedTuple

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from apache_beam.testing.util import assert_that, equal_to

from monoseme.core.errors import InputError
from monoseme.lexicon.builds import Build
from monoseme.pipelines.launch import launch
from monoseme.transforms import (
    ClassifyKeywords,
    CountKeywords,
    CountSearches,
    DropDuplicatePages,
    FindEntities,
    JoinFeatures,
    ReadCrawl,
    SumCounters,
    WindowIntoSessions,
    WriteBuild,
)
from support.builds import contents, write_pages

UNTOUCHED = """
import logging, threading
import apache_beam as beam, pyarrow as pa
from apache_beam.runners.portability.fn_api_runner import fn_runner

def state():
    levels = [logging.getLogger(name).level for name in ("", "apache_beam")]
    hooks = threading.excepthook, fn_runner.consolidate_monitoring_infos, [*logging.root.filters]
    return type(beam.coders.registry.get_coder(pa.Table)), levels, hooks

before, coders = state(), dict(beam.coders.registry._coders)
import monoseme.transforms as transforms, monoseme.pipelines.build
from monoseme.pipelines.launch import launch
[getattr(transforms, name) for name in transforms.__all__]
assert state() == before and dict(beam.coders.registry._coders) == coders
launch(lambda pipeline: pipeline | beam.Create(["Oslo"]) | transforms.DropDuplicatePages())
assert state() == before
"""


class Page(NamedTuple):
    text: str


def test_dictionaries_in_memory_give_what_the_command_does(example, tmp_path, caplog):
    pages = list(map(json.loads, (example / "crawl.jsonl").read_text().splitlines()))
    with open(example / "queries.csv", newline="") as log:
        queries = list(csv.DictReader(log))
    with beam.Pipeline("FnApiRunner") as pipeline:
        pages = pipeline | "Pages" >> beam.Create(pages) | DropDuplicatePages()
        web = pages | CountKeywords()
        searches = pipeline | "Queries" >> beam.Create(queries) | WindowIntoSessions() | CountSearches()
        features = (searches, web) | JoinFeatures()
        parts = {"pages": pages, "features": features, "lexicon": features | ClassifyKeywords()}
        {**parts, "entities": parts | FindEntities()} | WriteBuild(str(tmp_path))
    assert contents(tmp_path) == contents(example / "build")
    assert Build.open(str(tmp_path)).totals.name_ser > 0  # Or searches would count for nothing.
    assert not caplog.text


def test_any_kind_of_record_is_a_page_and_a_bad_one_is_counted():
    texts = [f"page {number} of Oslo" for number in range(5)]
    good = [texts[0], {"text": texts[1]}, beam.Row(text=texts[2]), Page(texts[3]), pa.table({"text": texts[4:]})]

    def graph(pipeline):
        records = pipeline | beam.Create([0]) | beam.FlatMap(lambda _: [*good, texts[0], {"text": " "}, {"body": "x"}])
        web = records | CountKeywords()
        found = web | beam.FlatMap(lambda table: table.select(["keyword", "docs"]).to_pylist())
        assert_that(found, equal_to([{"keyword": word, "docs": 5} for word in ("page", "of", "oslo")]))
        counts = {"read": 8, "kept": 5, "dropped.duplicate": 1, "dropped.empty": 1, "dropped.no_text": 1}
        expected = [("pages.counted", 5), *((f"documents.{name}", count) for name, count in counts.items())]
        assert_that(web | SumCounters(), equal_to(expected), label="Counters")

    launch(graph)


def test_records_without_text_fail_the_job():
    with pytest.raises(InputError, match="no string named 'text'"):
        launch(lambda pipeline: pipeline | beam.Create([{"body": "Oslo"}]) | CountKeywords())


def test_the_totals_follow_a_users_own_filter(tmp_path):
    crawl = write_pages(tmp_path / "crawl.jsonl", ["we like Oslo", "they like Oslo", "buy spam in Oslo"])

    def graph(pipeline):
        pages = pipeline | ReadCrawl(str(crawl))
        clean = pages | beam.Map(lambda table: table.filter(~pc.match_substring(pc.field("text"), "spam")))
        rows = clean | CountKeywords() | JoinFeatures() | beam.FlatMap(lambda table: table.to_pylist())
        assert_that(rows | beam.Map(lambda row: (row["keyword"], row["idf"])), equal_to([("like", 0), ("oslo", 0)]))

    launch(graph)


def test_a_join_of_the_wrong_things_says_what_it_takes():
    with pytest.raises(ValueError, match="the output of CountKeywords"):
        beam.Pipeline("FnApiRunner") | beam.Create([1]) | JoinFeatures()


def test_nothing_global_changes_in_a_users_process():
    subprocess.run([sys.executable, "-c", UNTOUCHED], check=True)
