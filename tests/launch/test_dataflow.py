"""Dataflow without Google: launches that stage their job in a bucket, and runs of what they staged."""

import json
import os
import runpy
import sys

import pytest
from apache_beam.internal.gcp import auth
from apache_beam.portability.api import beam_runner_api_pb2 as model
from apache_beam.runners.pipeline_utils import validate_pipeline_graph

from monoseme import cli
from monoseme.io import storage
from support import jobs
from support.installs import Environment, clean_copy
from support.services import free_port

pytestmark = pytest.mark.dataflow

IMAGE = "us-docker.pkg.dev/project/images/monoseme:1"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return clean_copy(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("environment"))


@pytest.fixture
def flags(bucket, monkeypatch):
    """What Dataflow's launcher adds to a template's parameters. With `--template_location`, no job is sent."""
    monkeypatch.setattr(auth._Credentials, "_credentials_init", True)  # Or Beam spends 30 s looking for credentials.
    given = {"runner": "DataflowRunner", "project": "project", "region": "us-central1", "job_name": "test"}
    given |= {f"{name}_location": f"{bucket}/{name}" for name in ("temp", "staging", "template")}
    given |= {"labels": '{"goog-dataflow-provided-template-type": "flex"}', "service_account_email": "a@example.com"}
    given |= {"dataflow_endpoint": f"http://localhost:{free_port()}"}
    return [f"--{name}={value}" for name, value in given.items()]


@pytest.fixture
def launch_template(flags, monkeypatch):
    def launch(command, *parameters):
        monkeypatch.setenv("MONOSEME_COMMAND", command)
        monkeypatch.setenv("MONOSEME_IMAGE", IMAGE)
        monkeypatch.setattr(sys, "argv", ["main.py", *parameters, *flags])
        with pytest.raises(SystemExit, match=r"^0$"):
            runpy.run_path(str(jobs.ROOT / "templates/dataflow/main.py"), run_name="__main__")

    return launch


def staged(bucket, name):
    (file,) = storage.find(f"{bucket}/staging/**/{name}")
    return file.path


def download(path, folder):
    (copy := folder / os.path.basename(path)).write_bytes(storage.read_bytes(path))
    return copy


def staged_graph(bucket):
    graph = model.Pipeline.FromString(storage.read_bytes(staged(bucket, "pipeline.pb")))
    validate_pipeline_graph(graph)
    return graph


def job_description(bucket):
    return json.loads(storage.read_bytes(f"{bucket}/template"))


# Our runner takes the stages in order. FnApiRunner schedules them by watermark, and can leave some of these unrun.
WORKER = """
import sys
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability import python_urns
from apache_beam.portability.api import beam_runner_api_pb2 as model
from monoseme.pipelines.launch import local

graph = model.Pipeline.FromString(open(sys.argv[1], "rb").read())
for container in graph.components.environments.values():
    container.urn, container.payload = python_urns.EMBEDDED_PYTHON, b""
    del container.dependencies[:]
local.pipeline([]).runner.run_via_runner_api(graph, PipelineOptions([])).wait_until_finish()
"""


def test_the_staged_graphs_run_on_workers_that_have_only_the_staged_sdist(
    flags, remote, bucket, source, environment, local_outputs, tmp_path
):
    for number, job in enumerate(["build", "audit", "stream"]):
        storage.remove(f"{bucket}/staging")
        assert cli.main([*jobs.command(job, remote, f"{bucket}/{job}"), *flags, f"--setup_file={source}/setup.py"]) == 0
        assert not storage.exists(f"{bucket}/{job}")
        if not number:
            environment.install(download(staged(bucket, "workflow.tar.gz"), tmp_path))
        (graph := tmp_path / "graph").write_bytes(staged_graph(bucket).SerializeToString())
        environment.run("python", "-c", WORKER, graph)
        assert jobs.outputs(f"{bucket}/{job}") == local_outputs(job)
    assert list((environment.folder / "kernels").rglob("*.kernel"))


@pytest.mark.parametrize("job", ["build", "audit", "stream"])
def test_a_template_launches_with_its_own_image_and_stages_no_package(job, launch_template, remote, bucket):
    words = jobs.command(job, remote, f"{bucket}/out")[1:]
    names = [f"--{flag[2:].replace('-', '_')}" for flag in words[::2]]
    launch_template(job, *map("{}={}".format, names, words[1::2]))
    assert IMAGE in json.dumps(job_description(bucket)["environment"])
    assert not any(container.dependencies for container in staged_graph(bucket).components.environments.values())


@pytest.mark.parametrize("topic", ["pubsub://project/topics/{}", "kafka://localhost:9092/{}"])
def test_a_live_template_is_a_streaming_job(topic, launch_template, bucket):
    ends = ("input", "output", "dead_letter", "trends", "conversations")
    launch_template("stream", *(f"--{end}={topic.format(end)}" for end in ends))
    components = staged_graph(bucket).components
    urns = {step.spec.urn for step in components.transforms.values()}
    assert job_description(bucket)["type"] == "JOB_TYPE_STREAMING"
    assert ("beam:transform:pubsub_read:v1" in urns) == topic.startswith("pubsub")
    assert model.IsBounded.UNBOUNDED in {each.is_bounded for each in components.pcollections.values()}


def test_a_missing_bucket_is_reported_before_anything_is_staged(flags, remote, bucket, capsys):
    assert cli.main([*jobs.command("build", remote, f"{bucket}/out"), *flags, "--temp_location=gs://absent/t"]) == 2
    assert "gcloud storage buckets create gs://absent" in capsys.readouterr().err
    assert not storage.find(bucket)


@pytest.mark.parametrize("kind", ["git", "staged wheel"])
def test_the_installed_package_builds_and_tags_in_another_folder(
    kind, flags, remote, bucket, inputs, source, environment, local_outputs, tmp_path
):
    if kind == "staged wheel":  # What workers get when neither an image nor a setup file is named.
        assert cli.main([*jobs.command("build", remote, f"{bucket}/out"), *flags]) == 0
        download(staged(bucket, "monoseme-*.whl"), tmp_path)
    environment.install(f"git+{source.as_uri()}" if kind == "git" else next(tmp_path.glob("*.whl")))
    command = ["python", "-m", "monoseme"] if kind == "staged wheel" else ["monoseme"]

    assert {path.name.partition("-")[0] for path in environment.site.iterdir()} == {"monoseme", "borrowed.pth"}
    data = {path.relative_to(source / "src") for path in (source / "src/monoseme").rglob("*") if path.is_file()}
    assert [path for path in data if not (environment.site / path).exists()] == []
    environment.run(*command, *jobs.command("build", inputs, tmp_path / "out"))
    assert jobs.outputs(tmp_path / "out") == local_outputs("build")
    for lexicon in ([], ["--lexicon", inputs / "keywords.txt"]):
        tagged = json.loads(environment.run(*command, "tag", "I saw Justin Bieber", *lexicon))
        assert [tag["keyword"] for tag in tagged["keywords"]] == ["justin bieber"]
