import gzip
import json
import shutil
import subprocess
import sys

import duckdb
import pandas as pd
import pytest

from monoseme import Tagger
from monoseme.lexicon.counting.features import LEADING
from support.builds import stored_features

KILLED_WHILE_WRITING = """
import os, sys
from monoseme.cli import main
from monoseme.lexicon import builds as store
store.write_manifest = lambda *_: os._exit(9)
main(sys.argv[1:])
"""


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".staging" not in str(path)}


def test_the_example_tags_names_and_not_words(example):
    text = "Unfortunately Jack London ate an apple in London, and Ford watched #Netflix"
    assert [tag.keyword for tag in Tagger.load(example / "build").tag(text)] == ["jack london", "london", "netflix"]


def test_pandas_and_duckdb_open_the_features(example):
    frame = pd.read_parquet(example / "build" / "features")
    assert list(frame.columns[:11]) == ["keyword", *LEADING]
    query = f"select count(*), max(cfr) filter (keyword = 'microsoft') from '{example}/build/features/*.parquet'"
    assert duckdb.sql(query).fetchall() == [(len(frame), 1)]
    assert list(pd.read_parquet(example / "build" / "lexicon.parquet")) == ["keyword", "score", "unambiguous"]


def test_nothing_that_only_the_log_holds_is_stored(example):
    assert "pictures" in (example / "queries.csv").read_text()
    assert not [keyword for keyword in stored_features(example / "build") if "pictures" in keyword or "u1" in keyword]


def test_logs_join_stored_counts_as_they_would_the_crawl(monoseme, example, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    monoseme("build", "--crawl", example / "crawl.jsonl", "--output", first)
    assert stored_features(first)["microsoft"]["ser"] is None
    monoseme("build", "--counts", first, "--queries", example / "queries.csv", "--output", second)
    assert stored_features(second) == stored_features(example / "build")
    assert Tagger.load(second).version == Tagger.load(example / "build").version


def test_bad_records_are_counted_and_posts_add_evidence(monoseme, example, tmp_path):
    lines = (example / "crawl.jsonl").read_bytes().splitlines(keepends=True)
    (tmp_path / "a.jsonl").write_bytes(b"".join([*lines[:100], b'{"text": \n', *lines[100:200]]))
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(b"".join(lines[200:]))[:-20_000])
    (tmp_path / "posts.txt").write_text("i love my nokia\nnew #Nokia today\n")
    crawl, out = tmp_path / "*.jsonl*", tmp_path / "out"
    monoseme("build", "--crawl", crawl, "--posts", tmp_path / "posts.txt", "--output", out)
    manifest = json.loads((out / "manifest.json").read_text())
    dropped = [count for name, count in manifest["counters"].items() if name.startswith("documents.dropped.")]
    assert len(dropped) >= 2
    assert manifest["counters"]["documents.read"] == manifest["documents"] + sum(dropped)
    assert 1000 < manifest["documents"] < len(lines)
    assert [stored_features(out)["nokia"][name] for name in ("post_docs", "post_hashtags")] == [2, 1]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (None, [], "no file matches"),
        ('{"words": "no body"}\n', [], "no column named"),
        ('{"text": "Oslo"}\n' + '{"text": \n' * 30, [], "almost no documents"),
        ('{"text": "Oslo"}\n', [], "lower --min-docs"),
        ('{"text": "Oslo"}\n', ["--classifier", "forest"], "no classifier 'forest'"),
        ('{"text": "Oslo"}\n', ["--min-cfr", "0.5"], "goes with --classifier rules"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing(monoseme, tmp_path, content, flags, message):
    if content:
        (tmp_path / "crawl.jsonl").write_text(content)
    done = monoseme("build", "--crawl", tmp_path / "*.jsonl", "--output", tmp_path / "out", *flags, fails=True)
    assert message in done.stderr.splitlines()[-1]
    assert not list(tmp_path.glob("out/*"))


def test_a_killed_build_leaves_the_earlier_one_whole(example, tmp_path):
    shutil.copytree(example / "build", tmp_path, dirs_exist_ok=True)
    before = files(tmp_path)
    arguments = ["build", "--crawl", example / "crawl.jsonl", "--output", tmp_path]
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, *arguments]).returncode == 9
    assert list(tmp_path.glob(".staging*/lexicon.parquet"))
    assert files(tmp_path) == before
