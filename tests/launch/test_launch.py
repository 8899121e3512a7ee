"""Local runs, flags, and the checks made before a job is submitted."""

import json
import os
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import apache_beam as beam
import pytest
from apache_beam.io.gcp import gcsio

from monoseme.core.errors import InputError
from monoseme.io.storage import buckets
from monoseme.pipelines.launch import launch, messages, waits
from support.services import free_port

DATAFLOW = ["--runner=DataflowRunner", "--project=p", "--region=us-central1", "--temp_location=gs://bucket/temp"]
FLINK = ["--runner=FlinkRunner", f"--job_server_java_launcher={sys.executable}"]


@pytest.fixture(autouse=True)
def _no_cloud(monkeypatch):
    for module, name in ((gcsio, "create_storage_client"), (buckets, "connection")):
        monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail("the launcher turned to Google Cloud"))


def run(step, flags=(), **options):
    return launch(lambda pipeline: pipeline | beam.Create(range(8)) | beam.Map(step), flags, **options)


def refusal(flags, **options):
    with pytest.raises(InputError) as caught:
        launch(lambda _: pytest.fail("the graph was built"), flags, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("flags", [[], ["--runner=DirectRunner"], ["--runner", "direct"]])
def test_a_local_run_uses_every_core_at_once_and_is_quiet(flags, tmp_path, capfd, caplog, monkeypatch):
    monkeypatch.setattr("monoseme.pipelines.launch.local.cores", lambda: 3)

    def meet(_):
        (tmp_path / f"{os.getpid()}-{threading.get_ident()}").touch()
        deadline = time.monotonic() + 30
        while len(os.listdir(tmp_path)) < 3:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    run(meet, flags)
    assert {name.partition("-")[0] for name in os.listdir(tmp_path)} == {str(os.getpid())}
    assert (capfd.readouterr().err, caplog.text) == ("", "")


def test_processes_are_used_when_asked_for_and_their_errors_are_one_line(capfd):
    def refuse(_):
        raise InputError(f"bad file in {os.getpid()}")

    with pytest.raises(InputError, match=r"^bad file in \d+$") as caught:
        run(refuse, ["--direct_num_workers=2", "--direct_running_mode=multi_processing"])
    assert str(caught.value) != f"bad file in {os.getpid()}"
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("error", [InputError("bad file"), OSError(28, "No space left on device")])
def test_what_a_user_can_fix_comes_out_as_it_was_raised(error, caplog):
    def fail(_):
        raise error

    with pytest.raises(InputError, match=f"^{re.escape(str(error))}$"):
        run(fail)
    assert not caplog.text


def test_a_failure_inside_flink_is_one_line():
    failure = "Pipeline job-1 failed in state FAILED: java.io.IOException: "
    for cause, message in (("Record too large.", "taskmanager.memory.managed.size"), ("No buffers\n", "No buffers$")):
        with pytest.raises(InputError, match=message), messages.plain_errors(None):
            raise RuntimeError(failure + cause)


def test_a_bug_keeps_its_type():
    with pytest.raises(ZeroDivisionError):
        run(lambda number: 1 // number)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--runer=FlinkRunner"], "unknown flag --runer: did you mean --runner?"),
        (["--run=FlinkRunner"], "unknown flag --run"),
        (["stray"], "unexpected argument 'stray'"),
        (["--direct_num_workers=many"], "invalid int value: 'many'"),
        (["--runner=Flank"], "unknown runner Flank"),
        (["--default_sdk_harness_log_level=LOUD"], "unknown log level LOUD"),
        (DATAFLOW[:1], "Dataflow needs --project=PROJECT --region=REGION --temp_location=gs://BUCKET/temp"),
        (DATAFLOW[:2] + DATAFLOW[3:], "Dataflow needs --region=REGION"),
        ([*DATAFLOW, "--staging_location=staging"], "cannot reach staging: use a gs:// path"),
        ([*DATAFLOW, "--temp_location=gs://bucket"], "name a folder, as in gs://BUCKET/temp"),
        ([*DATAFLOW, "--temp_location=gs://b/temp"], "name a folder, as in gs://BUCKET/temp"),
        ([*DATAFLOW, "--dry_run=True", "--setup_file=no/setup.py"], "there is no no/setup.py"),
        ([*DATAFLOW, "--dry_run=True", "--job_name=Bad_Name", "--sdk_container_image=image"], "Invalid job_name"),
        ([*FLINK, "--job_server_java_launcher=no-java"], "needs Java"),
        ([*FLINK, "--flink_job_server_jar=no.jar"], "no jar at no.jar: download beam-runners-flink-1.20-job-server"),
        ([*FLINK, f"--flink_job_server_jar={__file__}"], "is not Beam's job server"),
        ([*FLINK, "--flink_submit_uber_jar"], "opens a port to other machines"),
        ([*FLINK, "--no_wait_until_finish"], "needs a cluster"),
        ([*FLINK, "--flink_master=127.0.0.1:1"], "--environment_type=EXTERNAL"),
    ],
)
def test_a_mistake_is_reported_before_the_graph_is_built(flags, message):
    assert message in refusal(flags)


def test_dataflow_refuses_a_path_on_this_machine():
    assert "cannot reach crawl/*" in refusal(DATAFLOW, paths=["gs://b/queries", "crawl/*"])


def test_a_flink_cluster_is_asked_for_its_version(tmp_path):
    class Master(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/v1/config" else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"flink-version": version}).encode())

    port = free_port()
    flags = [*FLINK, f"--flink_master=127.0.0.1:{port}", "--environment_type=EXTERNAL", f"--jar_cache_dir={tmp_path}"]
    flags.append(f"--flink_job_server_jar=http://127.0.0.1:{port}/job-server.jar")
    assert "no Flink answers" in refusal(flags)
    with HTTPServer(("127.0.0.1", port), Master) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        version = "1.11.3"
        assert "runs Flink 1.11, but Beam" in refusal(flags)
        version = "2.0.1"
        assert re.match("cannot fetch .* download beam-runners-flink-2.0-job-server", refusal(flags))
        server.shutdown()


def test_only_a_job_on_a_cluster_is_left_running():
    assert waits([])
    assert waits(DATAFLOW)
    assert not waits([*DATAFLOW, "--streaming"])
    assert not waits([*DATAFLOW, "--template_location=gs://b/template"])
