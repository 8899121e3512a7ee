"""What a Flink job opens, and what it leaves behind, on real Flink."""

import ipaddress
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from support.flink import Cluster, flink_flags, job_server_jar, loopback_only
from support.services import wait_until

pytestmark = pytest.mark.flink

# A job that runs until it is stopped. It fails once if it is told to, and says when a worker has started on it.
JOB = """
import logging, os, sys, time
import apache_beam as beam
from monoseme.pipelines.launch import launch

def work(_, folder):
    open(f"{folder}/working", "w").close()
    while not os.path.exists(f"{folder}/fail"):
        time.sleep(0.05)
    os.remove(f"{folder}/fail")
    raise ValueError("the disk is on fire")

logging.getLogger("monoseme").addHandler(logging.StreamHandler())
logging.getLogger("monoseme").setLevel(logging.INFO)
launch(lambda pipeline: pipeline | beam.Impulse() | beam.Map(work, sys.argv[1]), sys.argv[2:])
"""


@pytest.fixture(scope="module", autouse=True)
def _network():
    job_server_jar()
    with loopback_only():
        yield


@contextmanager
def started(folder, *flags):
    (scratch := folder / "tmp").mkdir(parents=True)
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-c", JOB, folder, *flags]
        launcher = psutil.Popen(command, stderr=log, env=os.environ | {"TMPDIR": str(scratch)})
    try:
        yield launcher
    finally:
        with suppress(psutil.NoSuchProcess):
            launcher.kill()


def wait_for_log(folder, launcher, text):
    def said():
        alive, log = launcher.poll() is None, (folder / "log").read_text()
        assert alive or text in log, log
        return text in log

    wait_until(said, 180, repr(text))


def running_family(folder, launcher):
    wait_for_log(folder, launcher, "is running")
    wait_until((folder / "working").exists, what="a worker")
    family = [launcher, *launcher.children(recursive=True)]
    addresses = [c.laddr.ip for process in family for c in process.net_connections() if c.status == "LISTEN"]
    assert len(addresses) >= 3
    assert [ip for ip in addresses if not ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback] == []
    return family


def assert_gone(folder, family):
    def gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    wait_until(
        lambda: all(map(gone, family)) and not list(folder.glob("tmp/monoseme*")), 40, "processes and files to go"
    )


def test_embedded_flink_listens_on_loopback_only_and_dies_with_a_killed_launcher(tmp_path):
    with started(tmp_path, *flink_flags()) as launcher:
        family = running_family(tmp_path, launcher)
        launcher.kill()
        assert_gone(tmp_path, family)


def test_a_job_on_a_cluster_tells_of_a_failed_worker_and_ends_with_its_launcher(tmp_path):
    (tmp_path / "flink").mkdir()
    with Cluster(tmp_path / "flink") as cluster:
        flags = [*cluster.flags, "--streaming", "--number_of_execution_retries=3", "--execution_retry_delay=100"]
        with started(tmp_path, *flags) as launcher:
            family = running_family(tmp_path, launcher)
            (tmp_path / "fail").touch()
            wait_for_log(tmp_path, launcher, "a worker failed, and Flink will restart the job: the disk is on fire")
            launcher.send_signal(signal.SIGTERM)
            assert_gone(tmp_path, family)
        assert [job["status"] for job in cluster.get("jobs")["jobs"]] in (["CANCELED"], ["CANCELLING"])

        detached = [sys.executable, "-c", JOB, tmp_path, *cluster.flags, "--no_wait_until_finish"]
        assert "it goes on until" in subprocess.run(detached, capture_output=True, text=True, check=True).stderr
        assert "RUNNING" in [job["status"] for job in cluster.get("jobs")["jobs"]]
