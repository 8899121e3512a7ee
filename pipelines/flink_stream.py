"""Starting a stream on Flink where it stopped, and reporting on it while it runs.

Input is acked when a checkpoint holds it, open windows and all. So a job that starts without the last checkpoint would
lose those windows. Checkpoints are therefore retained, in a folder for each group, and the newest is resumed.
"""

import glob
import logging
import os
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import requests
from apache_beam.runners.portability.flink_runner import MAGIC_HOST_NAMES, FlinkRunner
from apache_beam.runners.runner import PipelineResult, PipelineState

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.pipelines.launch.flags import parse
from monoseme.streaming.config import StreamConfig
from monoseme.streaming.folders import digest
from monoseme.streaming.protocols import CONNECT_SECONDS, Unreachable

WATCH_SECONDS = 3
RETAINING = ("--externalized_checkpoints_enabled", "--retain_externalized_checkpoints_on_cancellation")
_FOLDER_SETTINGS = ("execution.checkpointing.dir", "state.checkpoints.dir")
_ENDED = ("FINISHED", "CANCELED", "FAILED")

_LOG = logging.getLogger(__name__)


def run(config: StreamConfig, flags: Sequence[str], launch: Callable[[Sequence[str]], PipelineResult]) -> None:
    """Launch the job with the flags that resume it. The user's own flags win."""
    given, group = parse(flags), f"monoseme-{digest(config.group_label)}"
    name = given.job_name or group
    cluster = None if given.flink_master in MAGIC_HOST_NAMES else _Cluster(given.flink_master, name)
    if cluster and (job := cluster.last_job()) and job["state"] not in _ENDED:
        raise InputError(f"Flink job {job['jid']} is reading {config.group_label}: cancel it, or give another --group")
    added, folder = [f"--job_name={name}"], None
    # Without windows, the group's offsets are all that a job needs. A user who names a backend sees to the rest.
    if config.groupings and not any(flag.startswith("--state_backend") for flag in flags):
        base = config.state or (cluster.checkpoint_folder() if cluster else config.state_folder)
        folder = storage.join(storage.check_folder(base), group)
        added += [*RETAINING, "--state_backend=filesystem", f"--state_backend_storage_path={_uri(folder)}"]
        if cluster:
            cluster.note_finish(folder)
        if not any(flag.startswith("--savepoint_path") for flag in flags) and (last := _last_checkpoint(folder)):
            _LOG.info("going on from %s; to start afresh, remove %s", last, folder)
            added.append(f"--savepoint_path={last}")
    with ExitStack() as stack:
        if cluster:
            stack.callback((ended := threading.Event()).set)
            threading.Thread(target=cluster.watch, args=(ended,), daemon=True).start()
        finished = launch([*added, *flags]).state == PipelineState.DONE
    if folder and finished:
        cluster.note_finish(folder) if cluster else storage.remove(folder)


@dataclass(frozen=True)
class _Cluster:
    """What Flink's REST interface tells of the jobs of one name."""

    master: str
    name: str

    def last_job(self) -> dict[str, Any] | None:
        jobs = [job for job in self._ask("jobs/overview")["jobs"] if job["name"] == self.name]
        return max(jobs, key=lambda job: job["start-time"], default=None)

    def checkpoint_folder(self) -> str:
        settings = {setting["key"]: setting["value"] for setting in self._ask("jobmanager/config")}
        if not (folder := next(filter(None, map(settings.get, _FOLDER_SETTINGS)), None)):
            raise InputError(
                f"{self.master} has no {_FOLDER_SETTINGS[0]}, so a restart would lose the open windows: "
                "set it, or give --state a folder that both the cluster and this machine can reach"
            )
        return re.sub("^file:/+", "/", folder)

    def note_finish(self, folder: str) -> None:
        """A job that finishes retains no checkpoint. It has flushed its windows, or `flink stop` has saved them."""
        if (job := self.last_job()) and job["state"] == "FINISHED":
            if savepoint := self._ask(f"jobs/{job['jid']}/checkpoints")["latest"]["savepoint"]:
                with storage.replacing(storage.join(folder, job["jid"], f"savepoint-{savepoint['id']}")) as note:
                    note.write(savepoint["external_path"].encode())
            else:
                storage.remove(folder)

    def watch(self, ended: threading.Event) -> None:
        """Log the job's state as it changes, and each failure that Flink restarts it for."""
        state, reported = "", 0
        while not ended.wait(WATCH_SECONDS):
            with suppress(Unreachable):
                if not (job := self.last_job()) or job["state"] in _ENDED:
                    continue
                if job["state"] != state:
                    _LOG.info("Flink job %s is %s; Ctrl-C stops it", job["jid"], (state := job["state"]).lower())
                for failure in reversed(self._ask(f"jobs/{job['jid']}/exceptions")["exceptionHistory"]["entries"]):
                    if failure["timestamp"] > reported:
                        reported = failure["timestamp"]
                        _LOG.error("a worker failed, and Flink restarts the job: %s", _cause(failure["stacktrace"]))

    def _ask(self, resource: str) -> Any:
        try:
            reply = requests.get(f"{FlinkRunner.add_http_scheme(self.master)}/v1/{resource}", timeout=CONNECT_SECONDS)
            reply.raise_for_status()
            return reply.json()
        except requests.RequestException as error:
            advice = "give --flink_master its REST address, HOST:8081"
            raise Unreachable(f"no Flink answers at {self.master}: {advice}") from error


def _last_checkpoint(folder: str) -> str | None:
    """A resumed job numbers its checkpoints on from the one that it took up. Those of earlier jobs are removed."""
    jobs = f"{glob.escape(folder)}/*"
    found = [os.path.dirname(file.path) for file in storage.find(f"{jobs}/chk-*/_metadata")]
    found += [file.path for file in storage.find(f"{jobs}/savepoint-*")]
    if not (last := max(found, key=lambda path: int(path.rpartition("-")[2]), default=None)):
        return None
    for job in set(map(os.path.dirname, found)) - {os.path.dirname(last)}:
        storage.remove(job)
    return storage.read_bytes(last).decode() if storage.is_file(last) else _uri(last)


def _uri(path: str) -> str:
    return path if storage.is_remote(path) else f"file://{path}"


def _cause(trace: str) -> str:
    """The last line of a Java or Python trace that is not a frame."""
    return next((line for line in reversed(trace.splitlines()) if line[:1].strip()), trace).removeprefix("Caused by: ")
