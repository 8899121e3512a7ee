"""Real Flink and Beam's job server, without Docker. Needs Java 17, and Maven the first time."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen
from zipfile import ZipFile

import yaml

from support.services import fetching, free_port, maven_jars, wait_for_port, wait_until

BEAM, FLINK = "2.77.0", "1.20"
TEMPLATES = Path(__file__).parents[2] / "templates/flink"
# Not every Maven mirror has the ready-made job server, so it is put together from its parts.
POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>monoseme</groupId><artifactId>job-server</artifactId><version>1</version>
<dependencies>
<dependency><groupId>org.apache.beam</groupId><artifactId>beam-runners-flink-{FLINK}</artifactId>
<version>{BEAM}</version></dependency>
<dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>2.0.17</version></dependency>
</dependencies></project>"""
QUICK_START = ["-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
OPENS = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("lang", "util", "nio", "net", "time")]
# What Flink's start-up scripts would work out for the TaskManager of templates/flink, with a smaller heap.
MEMORY = {"framework.heap.size": 128, "framework.off-heap.size": 128, "task.heap.size": 512, "task.off-heap.size": 0}
MEMORY |= {"managed.size": 1372, "network.min": 343, "network.max": 343, "jvm-metaspace.size": 256}
MEMORY |= {"jvm-overhead.min": 192, "jvm-overhead.max": 192}
CLONE_NEWNET = 0x40000000


@fetching
def job_server_jar():
    """A jar that starts the job server, and has Flink on its class path."""
    jars = maven_jars(f"beam-{BEAM}-flink-{FLINK}", POM)
    if not (server := jars / "job-server.jar").exists():
        names = "".join(f"  {jar.name}\n" for jar in sorted(jars.iterdir()))
        main = "org.apache.beam.runners.flink.FlinkJobServerDriver"
        with ZipFile(server, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", f"Main-Class: {main}\nClass-Path: \n{names}")
    return server


def flink_flags(quick_start=True):
    """Flags for a run on Flink embedded in the job server."""
    jvm = [f"--job_server_jvm_property={flag}" for flag in (*OPENS, *(QUICK_START if quick_start else ()))]
    return ["--runner=FlinkRunner", f"--flink_job_server_jar={job_server_jar()}", "--parallelism=2", *jvm]


@contextmanager
def loopback_only():
    """Give this thread, and what it starts, a network with only a loopback interface.

    The cluster's own servers listen on every interface, and no setting changes that.
    """
    libc = ctypes.CDLL(None)
    home = os.open("/proc/thread-self/ns/net", os.O_RDONLY) if sys.platform == "linux" and os.geteuid() == 0 else None
    if home is None or libc.unshare(CLONE_NEWNET):
        warnings.warn("a private network takes root on Linux, so Beam's ports are open to other hosts", stacklevel=1)
        yield
        return
    try:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        yield
    finally:
        libc.setns(home, CLONE_NEWNET)
        os.close(home)


class Cluster:
    """A JobManager, a TaskManager and a pool of Python workers, each a process, set up as in templates/flink."""

    def __init__(self, folder):
        self.folder, self.processes = Path(folder), {}
        self.rest, self.pool = free_port(), free_port()
        self.flags = [*flink_flags(), f"--flink_master=127.0.0.1:{self.rest}", f"--files_to_stage={job_server_jar()}"]
        self.flags += ["--environment_type=EXTERNAL", f"--environment_config=localhost:{self.pool}"]

    def __enter__(self):
        settings = yaml.safe_load((TEMPLATES / "cluster.yaml").read_text())["spec"]["flinkConfiguration"]
        settings = {name: value.replace("gs://BUCKET", self.folder.as_uri()) for name, value in settings.items()}
        settings |= {"high-availability.type": "NONE", "io.tmp.dirs": str(self.folder), "taskmanager.cpu.cores": 2}
        settings |= {"rest.port": self.rest, "jobmanager.rpc.port": free_port(), "heartbeat.interval": "1s"}
        hosts = ("jobmanager.rpc.address", "jobmanager.bind-host", "rest.address", "rest.bind-address")
        settings |= dict.fromkeys((*hosts, "taskmanager.host", "taskmanager.bind-host"), "127.0.0.1")
        settings |= {f"taskmanager.memory.{name}": f"{size}m" for name, size in MEMORY.items()}
        (self.folder / "config.yaml").write_text(yaml.safe_dump(settings))
        try:
            self._java("jobmanager", "entrypoint.StandaloneSessionClusterEntrypoint")
            self.start_worker()
            wait_for_port(self.rest, self.processes["jobmanager"], self.folder / "jobmanager.log")
            wait_until(self._has_worker, what="a TaskManager")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self._kill(name)

    def start_worker(self):
        pool = "apache_beam.runners.worker.worker_pool_main"
        path = f"PATH={Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # The pool runs `python`.
        self._start("pool", ["env", path, sys.executable, "-m", pool, f"--service_port={self.pool}"])
        self._java("taskmanager", "taskexecutor.TaskManagerRunner")
        wait_for_port(self.pool, self.processes["pool"], self.folder / "pool.log")

    def kill_worker(self):
        """End the TaskManager and its Python workers without warning, as the loss of their machine would."""
        self._kill("pool")
        self._kill("taskmanager")

    def get(self, resource):
        with urlopen(f"http://127.0.0.1:{self.rest}/v1/{resource}", timeout=60) as reply:
            return json.load(reply)

    def checkpoints(self):
        """How many checkpoints the only job has completed, and how many times it was restored from one."""
        jobs = [job for job in self.get("jobs")["jobs"] if job["status"] in ("RUNNING", "RESTARTING")]
        return self.get(f"jobs/{jobs[0]['id']}/checkpoints")["counts"] if jobs else {"completed": 0, "restored": 0}

    def _has_worker(self):
        with suppress(HTTPError):  # It answers 503 until a leader is elected.
            return self.get("taskmanagers")["taskmanagers"]

    def _java(self, name, main):
        main = f"org.apache.flink.runtime.{main}"
        self._start(name, ["java", *OPENS, *QUICK_START, "-cp", job_server_jar(), main, "--configDir", self.folder])

    def _start(self, name, command):
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)

    def _kill(self, name):
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
