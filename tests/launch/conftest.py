from functools import cache

import pytest

from support import jobs
from support.gcs import fake_gcs, new_bucket, upload
from support.s3 import seaweed


@pytest.fixture(scope="module")
def gcs(tmp_path_factory):
    with fake_gcs(tmp_path_factory.mktemp("gcs")) as client:
        yield client


@pytest.fixture
def bucket(gcs):
    return new_bucket(gcs)


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("s3")) as make_bucket:
        yield make_bucket


@pytest.fixture
def s3_bucket(s3):
    return s3()


@pytest.fixture(params=["local", pytest.param("gs", marks=pytest.mark.gcs), pytest.param("s3", marks=pytest.mark.s3)])
def root(request, tmp_path):
    """An empty folder of each kind."""
    fixture = {"gs": "bucket", "s3": "s3_bucket"}.get(request.param)
    return request.getfixturevalue(fixture) if fixture else str(tmp_path)


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    return jobs.write_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(scope="module")
def remote(gcs, inputs):
    return upload(inputs, f"{new_bucket(gcs)}/inputs")


@pytest.fixture(scope="session")
def local_outputs(monoseme, inputs, tmp_path_factory):
    """What a job writes when it runs locally on local files."""

    @cache
    def run(job):
        folder = tmp_path_factory.mktemp(job)
        monoseme(*jobs.command(job, inputs, folder))
        return jobs.outputs(folder)

    return run
