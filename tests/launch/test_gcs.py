"""What is particular to GCS, and the commands at gs:// paths."""

import gzip
import json

import pytest

from monoseme.io import storage
from support import jobs

pytestmark = pytest.mark.gcs


def blob(client, path):
    bucket, name = path.removeprefix("gs://").split("/", 1)
    return client.bucket(bucket).blob(name)


@pytest.fixture(scope="module")
def built(monoseme, remote):
    monoseme(*jobs.command("build", remote, f"{remote}-build"))
    return f"{remote}-build"


def test_an_object_with_a_gzip_content_encoding_is_decoded_whole_and_stored_in_ranges(gcs, bucket):
    stored = blob(gcs, path := f"{bucket}/page.gz")
    stored.content_encoding = "gzip"
    stored.upload_from_string(data := gzip.compress(b"text" * 100))
    assert storage.read_bytes(path) == b"text" * 100
    with storage.open_file(path) as file:
        assert (file.size(), file.read()) == (len(data), data)


def test_listings_go_past_one_page_and_skip_folder_markers(gcs, bucket):
    for name in ["shards/", *(f"shards/{number}" for number in range(1010))]:
        blob(gcs, f"{bucket}/{name}").upload_from_string(b"")
    assert len(storage.expand([f"{bucket}/shards"])) == 1010


def test_a_bad_bucket_is_reported_with_the_fix(gcs, monoseme, remote):
    done = monoseme(*jobs.command("build", remote, "gs://not-there/out"), fails=True)
    assert "gcloud storage buckets create gs://not-there" in done.stderr


def test_build_gives_the_local_tables(built, local_outputs):
    assert jobs.outputs(built) == local_outputs("build")


@pytest.mark.parametrize("job", ["audit", "stream"])
def test_other_jobs_give_the_local_outputs(job, monoseme, remote, bucket, local_outputs):
    monoseme(*jobs.command(job, remote, f"{bucket}/out"))
    assert jobs.outputs(f"{bucket}/out") == local_outputs(job)


def test_the_commands_that_use_a_build_take_gs_paths(monoseme, remote, built, bucket):
    lexicon, tagged = f"{bucket}/lexicon.parquet", f"{bucket}/tagged.jsonl"
    monoseme("classify", built, "--output", lexicon, "--allow", f"{remote}/keywords.txt")
    monoseme("tag", "--input", f"{remote}/posts.jsonl", "--output", tagged, "--lexicon", lexicon)
    records = map(json.loads, storage.read_bytes(tagged).splitlines())
    assert "justin bieber" in {tag["keyword"] for record in records for tag in record["keywords"]}
    assert "nokia" in monoseme("explain", "nokia", built).stdout.lower()
    monoseme("report", built, "--output", f"{bucket}/report.html")
    assert b"<html" in storage.read_bytes(f"{bucket}/report.html")
