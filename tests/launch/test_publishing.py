"""A publication is killed, repeated and raced at each of its steps, and readers get one whole build throughout."""

import json
import os
import shutil
import threading
from contextlib import contextmanager, suppress
from itertools import count

import duckdb
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage import buckets, publishing, scratch, switching
from monoseme.io.storage.kinds import BUILD
from monoseme.io.storage.publishing import Publication, Replaced
from monoseme.lexicon import builds
from support.gcs import upload
from support.jobs import ROOT

# Each build has its number in every file, and they differ in which files they have.
OLD, NEW, RIVAL = 3, 2, 1
FILES = {OLD: ["lexicon.parquet", "entities.parquet"], NEW: ["lexicon.parquet"]}
FILES[RIVAL] = FILES[OLD]


class Killed(BaseException):
    pass


@pytest.fixture
def place(request, tmp_path, monkeypatch):
    if request.param == "without links":
        monkeypatch.setattr(switching, "is_possible", lambda _: False)
    fixture = {"gs": "bucket", "s3": "s3_bucket"}.get(request.param)
    return request.getfixturevalue(fixture) if fixture else str(tmp_path)


MARKS = {"gs": pytest.mark.gcs, "s3": pytest.mark.s3}
PLACES = [pytest.param(name, marks=MARKS.get(name, ())) for name in ("atomic", "without links", "gs", "s3")]
everywhere = pytest.mark.parametrize("place", PLACES, indirect=True)


def stage(folder, number, publication=None):
    publication = publication or Publication.begin(folder, BUILD)
    table = pa.table({"keyword": [str(number)], "score": [1.0], "unambiguous": [True]})
    for part in range(number):
        builds.write_features(table, publication.staging, part)
    for name in FILES[number]:
        with storage.replacing(f"{publication.staging}/{name}") as file:
            pq.write_table(table.replace_schema_metadata({"monoseme": "test"}), file)
    builds.write_manifest(publication.staging, {}, {"keywords": number})
    return publication


def number_in(content):
    return int(pq.read_table(pa.BufferReader(content))["keyword"][0].as_py())


def through_the_manifest(folder):
    build = builds.Build.open(folder)
    number = build.manifest["keywords"]
    assert [int(part["keyword"][0].as_py()) for part in build.features()] == [number] * number
    files = publishing.read_files(folder, BUILD, FILES[OLD])
    assert {name: number_in(content) for name, content in files.items()} == dict.fromkeys(FILES[number], number)
    return number


def directly(folder):
    number = json.loads(storage.read_bytes(f"{folder}/manifest.json"))["keywords"]
    files = storage.find(f"{folder}/features/*.parquet") + storage.find(f"{folder}/*.parquet")
    assert [number_in(storage.read_bytes(file.path)) for file in files] == [number] * (number + len(FILES[number]))
    return number


def assert_tidy(folder, number):
    assert through_the_manifest(folder) == directly(folder) == number
    names = {os.path.basename(path) for prefix in ("", ".") for path in storage.children(folder, prefix)}
    assert names == {"features", "manifest.json", *FILES[number]}
    assert not any(os.path.islink(f"{folder}/{name}") for name in names)


@contextmanager
def at_step(step, folder, happen, fatal=False):
    """Call `happen` before the change to the folder that has this number. Gives a list that says whether it came."""
    steps, came, thread = count(), [], threading.current_thread()

    def watched(change):
        def call(*args, **options):
            if threading.current_thread() is thread:
                if came and fatal:
                    raise Killed  # A dead process cleans nothing up.
                if not came and next(steps) == step:
                    came.append(True)
                    happen()
            return change(*args, **options)

        return call

    changes = [(os, name) for name in ("replace", "rename", "symlink", "unlink", "rmdir")] + [(switching, "exchange")]
    if storage.is_remote(folder):
        store = buckets.connection(folder[:2], os.getpid())
        changes = [(store, "_put_if"), (store, "remove_file"), (store.fs, "cp_file")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(storage, "for_each", lambda request, paths: list(map(request, paths)))
        patch.setattr(buckets, "for_each", storage.for_each)
        for owner, name in changes:
            patch.setattr(owner, name, watched(getattr(owner, name)))
        yield came


def each_step(place):
    for step in count():
        stage(folder := f"{place}/{step}", OLD).publish()
        yield step, folder, stage(folder, NEW)


def kill():
    raise Killed


@everywhere
def test_a_kill_at_any_step_leaves_one_whole_build_and_the_next_run_tidies_up(place, monkeypatch):
    monkeypatch.setattr(scratch, "is_dead", lambda *_, **__: True)
    seen = []
    for step, folder, run in each_step(place):
        atomic = switching.is_possible(run.staging)
        with at_step(step, folder, kill, fatal=True) as came, suppress(Killed):
            run.publish()
        seen.append(through_the_manifest(folder))
        if atomic:
            assert directly(folder) == seen[-1]
        if not came:
            break
        if step % 2:  # The runner tries the step again, or the user the whole job.
            run.publish()
        else:
            stage(folder, RIVAL).publish()
        assert_tidy(folder, NEW if step % 2 else RIVAL)
    assert seen == sorted(seen, reverse=True)
    assert min(seen.count(OLD), seen.count(NEW)) >= 3


@pytest.mark.parametrize("place", PLACES[:3], indirect=True)
@pytest.mark.parametrize("other", ["twin", "rival", "successor"])
def test_another_writer_at_any_step_leaves_one_whole_build(place, other):
    winners = set()
    for step, folder, run in each_step(place):
        rival = run if other == "twin" else stage(folder, RIVAL) if other == "rival" else None
        published = []

        def publish(publication, number, published=published, folder=folder):
            publication = publication or stage(folder, number)
            try:
                publication.publish()
                published.append(number)
            except InputError as error:
                published.append(str(error))
                publication.discard()

        thread = threading.Thread(target=publish, args=(rival, NEW if other == "twin" else RIVAL))
        wait = None if storage.is_remote(folder) else 0.02  # Locally it may be waiting for the lock.
        with at_step(step, folder, lambda thread=thread, wait=wait: (thread.start(), thread.join(wait))) as came:
            publish(run, NEW)
        if not came:
            break
        thread.join()
        won, lost = ([outcome for outcome in published if isinstance(outcome, kind)] for kind in (int, str))
        assert len(won) + len(lost) == 2
        assert all("another job wrote a build" in message for message in lost)
        assert len(won) == {"twin": 2, "rival": 1}.get(other, len(won))
        assert_tidy(folder, min(won))
        winners.add(min(won))
    assert winners >= {RIVAL if other == "successor" else NEW}


@everywhere
def test_a_step_that_is_repeated_long_after_changes_nothing(place):
    (run := stage(place, OLD)).publish()
    with storage.replacing(f"{run.staging}/lexicon.parquet") as file:  # The runner repeats the step before, too.
        file.write(storage.read_bytes(f"{place}/lexicon.parquet"))
    run.publish()
    assert_tidy(place, OLD)
    stage(place, NEW).publish()
    stage(place, OLD, run).publish()
    assert_tidy(place, NEW)


@everywhere
def test_a_reader_that_is_overtaken_is_told_so(place):
    stage(place, OLD).publish()
    build = builds.Build.open(place)
    stage(place, NEW).publish()
    for read in (lambda: list(build.features()), lambda: build.read("lexicon.parquet"), lambda: build.parts("pages")):
        with pytest.raises(Replaced):
            read()


@everywhere
def test_a_folder_of_format_1_can_be_built_over_and_keeps_its_other_files(place):
    upload(ROOT / "tests/stored/v1", place)
    upload(ROOT / "tests/stored/v1/features", dead := f"{place}/.staging-{'0a' * 16}")
    assert builds.Build.open(place).files
    stage(place, NEW).publish()
    assert through_the_manifest(place) == NEW
    assert (len(storage.find(f"{place}/features")), storage.find(dead)) == (NEW, [])
    assert all(storage.exists(f"{place}/{name}") for name in ("audit.json", "senses", "svm.json"))


def test_pandas_and_duckdb_open_the_features_and_a_copy_is_a_build(tmp_path):
    stage(folder := f"{tmp_path}/out [1]", OLD).publish()
    (tmp_path / "out [1]/features/.gitignore").touch()
    stage(folder, NEW).publish()
    assert os.path.exists(f"{folder}/features/.gitignore")
    shutil.copytree(folder, copy := f"{tmp_path}/copy")
    assert len(pandas.read_parquet(f"{copy}/features")) == through_the_manifest(copy) == NEW
    assert duckdb.sql(f"select count(*) from '{copy}/features/*.parquet'").fetchall() == [(NEW,)]


def test_a_build_that_has_lost_a_part_is_refused(tmp_path):
    stage(str(tmp_path), OLD).publish()
    next((tmp_path / "features").iterdir()).unlink()
    with pytest.raises(InputError, match="features has 2 of its 3 files"):
        builds.Build.open(str(tmp_path))


def test_a_beaten_run_says_so_whatever_error_it_met(tmp_path):
    run = stage(str(tmp_path), NEW)
    stage(str(tmp_path), RIVAL).publish()
    with pytest.raises(InputError, match="another job wrote a build"), run.discarded_on_failure():
        raise InputError("No such file or directory")
    assert_tidy(str(tmp_path), RIVAL)


def test_a_users_file_that_comes_while_the_job_runs_is_kept(tmp_path):
    run = stage(str(tmp_path), NEW)
    (tmp_path / "manifest.json").write_text('{"name": "my app"}')
    with pytest.raises(InputError, match="monoseme did not write"):
        run.publish()
    run.discard()
    assert os.listdir(tmp_path) == ["manifest.json"]
