"""One contract for local folders and for buckets."""

import os
import random
import stat
import subprocess
import sys
import threading
import time

import pytest

from monoseme.core.errors import InputError
from monoseme.io import storage
from support import jobs
from support.gcs import upload

TREE = ["a.txt", "b.gz", "c[1].gz", ".hidden", "sub/d.gz", "sub/deep/e.gz", "sub/.staging-1/f.gz", "subway.gz"]


@pytest.fixture(params=[pytest.param("bucket", marks=pytest.mark.gcs), pytest.param("s3_bucket", marks=pytest.mark.s3)])
def object_store(request):
    return request.getfixturevalue(request.param)


def write(path, data=b"x"):
    with storage.replacing(path) as file:
        file.write(data)


def contents(folder):
    return {file.path.removeprefix(f"{folder}/"): storage.read_bytes(file.path) for file in storage.find(folder)}


def test_paths_folders_and_globs_name_the_same_files(root):
    for name in TREE:
        write(f"{root}/{name}")
    expected = {
        "a.txt": ["a.txt"],
        "c[1].gz": ["c[1].gz"],
        ".hidden": [".hidden"],
        "sub": ["sub/d.gz", "sub/deep/e.gz"],
        "sub/": ["sub/d.gz", "sub/deep/e.gz"],
        "sub/.staging-1": ["sub/.staging-1/f.gz"],
        "*.gz": ["b.gz", "c[1].gz", "subway.gz"],
        "[ab].*": ["a.txt", "b.gz"],
        "*/?.gz": ["sub/d.gz"],
        "s*b": ["sub/d.gz", "sub/deep/e.gz"],
        "**/?.gz": ["b.gz", "sub/d.gz", "sub/deep/e.gz"],
        "": ["a.txt", "b.gz", "c[1].gz", "sub/d.gz", "sub/deep/e.gz", "subway.gz"],
        "su": [],
    }
    for pattern, names in expected.items():
        assert storage.find(f"{root}/{pattern}") == [(f"{root}/{name}", 1) for name in names], pattern
    assert storage.expand([f"{root}/b.gz", f"{root}/b.*"]) == [(f"{root}/b.gz", 1)]
    with pytest.raises(InputError, match=r"no file matches .*\.csv"):
        storage.expand([f"{root}/a.txt", f"{root}/*.csv"])


def test_exists_and_remove_take_files_and_folders(root):
    for name in TREE:
        write(f"{root}/{name}")
    assert [storage.exists(f"{root}/{name}") for name in ("a.txt", "sub", "su")] == [True, True, False]
    for name in ("sub", "a.txt", "never-there"):
        storage.remove(f"{root}/{name}")
        assert not storage.find(f"{root}/{name}")
    assert storage.exists(f"{root}/subway.gz")


@pytest.mark.parametrize("reader", [storage.read_bytes, storage.open_file, storage.revision])
def test_a_missing_file_is_named(root, reader):
    with pytest.raises(FileNotFoundError, match="missing"):
        reader(f"{root}/missing")


@pytest.mark.parametrize("size", [0, 10, 9_000_000])
def test_any_range_can_be_read(root, size):
    rng = random.Random(size)
    write(f"{root}/file", data := rng.randbytes(size))
    with storage.open_file(f"{root}/file") as file:
        assert file.size() == size
        assert b"".join(iter(lambda: file.read(70_001), b"")) == data
        for _ in range(30):
            start, length = rng.randint(0, size), rng.choice([0, 1, 1000, 200_000])
            file.seek(start)
            assert file.read(length) == data[start : start + length]


def test_a_failed_write_leaves_the_last_good_file(root):
    write(path := f"{root}/file", b"good")
    before = storage.revision(path)
    with pytest.raises(ZeroDivisionError), storage.replacing(path) as file:
        file.write(b"half" * (1 // file.write(b"")))
    assert (contents(root), storage.revision(path)) == ({"file": b"good"}, before)
    write(path, b"next")
    assert storage.revision(path) != before


def test_a_reader_never_sees_half_of_a_file_that_is_being_replaced(root):
    versions = [bytes([number]) * (200_000 + number) for number in range(25)]
    write(path := f"{root}/lexicon", versions[0])
    writer = threading.Thread(target=lambda: [write(path, data) for data in versions])
    writer.start()
    while writer.is_alive():
        assert storage.read_bytes(path) in versions
    assert storage.read_bytes(path) == versions[-1]


def test_staged_files_are_moved_into_place_also_when_the_step_is_repeated(root):
    write(f"{root}/out/other", b"old")
    write(f"{(staging := storage.staging_folder(f'{root}/out'))}/records", b"new")
    assert contents(f"{root}/out") == {"other": b"old"}
    for _ in range(2):
        storage.publish(staging, f"{root}/out", ["records"])
        assert contents(f"{root}/out") == {"other": b"old", "records": b"new"}
        assert not storage.find(staging)


def test_a_file_says_when_it_was_written(root):
    write(f"{root}/file")
    assert storage.modified(f"{root}/file") == pytest.approx(time.time(), abs=60)


def test_the_drafts_of_dead_processes_are_cleared(tmp_path):
    killed = "import os, sys; from monoseme.io import storage; os.mkdir(storage.staging_folder(sys.argv[1]))"
    subprocess.run([sys.executable, "-c", killed, tmp_path], check=True)
    (tmp_path / ".draft-of-a-user").touch()
    os.mkdir(alive := storage.staging_folder(str(tmp_path)))
    storage.clear_drafts(str(tmp_path))
    assert set(os.listdir(tmp_path)) == {".draft-of-a-user", os.path.basename(alive)}


@pytest.mark.parametrize("existed", [False, True])
def test_a_rival_writer_in_a_bucket_is_an_error_and_keeps_its_file(object_store, existed):
    path = f"{object_store}/lexicon.parquet"
    if existed:
        write(path, b"first")
    with pytest.raises(FileExistsError, match="another writer"), storage.replacing(path):
        write(path, b"rival")
    assert storage.read_bytes(path) == b"rival"


def test_a_twin_task_that_wrote_the_same_bytes_is_no_error(object_store):
    with storage.replacing(path := f"{object_store}/part") as file:
        file.write(b"same")
        write(path, b"same")
    assert storage.read_bytes(path) == b"same"


def test_an_open_object_never_mixes_two_revisions(object_store):
    write(path := f"{object_store}/file", b"a" * 5_000_000)
    with storage.open_file(path) as file:
        assert file.read(10) == b"a" * 10
        write(path, b"b" * 5_000_000)
        with pytest.raises(OSError, match="file"):
            file.read()


def test_a_missing_bucket_is_reported_with_the_fix(object_store):
    with pytest.raises(InputError, match=r"there is no bucket .*not-there: make it with"):
        storage.check_folder(f"{object_store[:5]}not-there/out")
    with pytest.raises(InputError, match="bucket's name"):
        storage.expand([f"{object_store[:5]}*/crawl"])


def test_replacing_keeps_links_permissions_and_pipes(tmp_path):
    real, link, pipe = tmp_path / "real", tmp_path / "link", tmp_path / "pipe"
    real.touch(0o600)
    link.symlink_to(real)
    write(str(link), b"new")
    assert (link.is_symlink(), real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (True, b"new", 0o600)
    os.mkfifo(pipe)
    threading.Thread(target=write, args=(str(pipe), b"through")).start()
    assert (pipe.read_bytes(), pipe.is_fifo()) == (b"through", True)


def test_an_output_folder_that_cannot_be_made_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is not a folder"):
        storage.staging_folder(f"{tmp_path}/file/out")


def test_other_kinds_of_url_are_refused():
    with pytest.raises(InputError, match="hdfs:// paths are not supported"):
        storage.exists("hdfs://server/file")


def test_local_paths_load_no_cloud_library():
    check = "import sys; from monoseme.io import storage; storage.exists('.'); print('fsspec' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "False\n"


@pytest.mark.s3
def test_a_build_on_s3_gives_the_local_tables_and_tags(monoseme, inputs, s3_bucket, local_outputs):
    monoseme(*jobs.command("build", upload(inputs, f"{s3_bucket}/inputs"), built := f"{s3_bucket}/build"))
    assert jobs.outputs(built) == local_outputs("build")
    for _ in range(2):
        monoseme(
            "tag", "--input", f"{s3_bucket}/inputs/posts.jsonl", "--lexicon", built, "--output", f"{built}/t.jsonl"
        )
    assert storage.read_bytes(f"{built}/t.jsonl").count(b"\n") == 200
    assert "did not write" in monoseme("tag", "a", "--output", f"{s3_bucket}/inputs/posts.jsonl", fails=True).stderr
