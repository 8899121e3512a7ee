"""Starting a stream on Flink where it stopped.

Input is acked when a checkpoint holds it, open windows and all. So a job that starts without the last checkpoint would
lose those windows. Checkpoints are therefore retained, in a folder for each group, and the newest is resumed.
"""

import glob
import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from apache_beam.runners.portability.flink_runner import MAGIC_HOST_NAMES, FlinkRunner

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.pipelines.launch.flags import parse, runner_option
from monoseme.pipelines.launch.flink_jobs import ENDED, ask
from monoseme.streaming.config import StreamConfig
from monoseme.streaming.folders import digest

RETAINING = ("--externalized_checkpoints_enabled", "--retain_externalized_checkpoints_on_cancellation")
_FOLDER_SETTINGS = ("execution.checkpointing.dir", "state.checkpoints.dir")

_LOG = logging.getLogger(__name__)


def run(config: StreamConfig, flags: Sequence[str], launch: Callable[[Sequence[str]], object]) -> None:
    """Launch the job with the flags that resume it. The user's own flags win."""
    given, group = parse(flags), f"monoseme-{digest(config.group_label)}"
    name = given.job_name or group
    cluster = None if given.flink_master in MAGIC_HOST_NAMES else _Cluster(given.flink_master, name)
    if cluster and (job := cluster.last_job()) and job["state"] not in ENDED:
        raise InputError(f"Flink job {job['jid']} is reading {config.group_label}: cancel it, or give another --group")
    added, folder = [f"--job_name={name}"], None
    # Without windows, the group's offsets are all that a job needs. A user who names a backend sees to the rest.
    if config.groupings and not runner_option(flags, "state_backend"):
        base = config.state or (cluster.checkpoint_folder() if cluster else config.state_folder)
        folder = storage.join(storage.check_folder(base), group)
        added += [*RETAINING, "--state_backend=filesystem", f"--state_backend_storage_path={_uri(folder)}"]
        if cluster:
            cluster.note_savepoint(folder)
        if not runner_option(flags, "savepoint_path") and (last := _last_checkpoint(folder)):
            _LOG.info("going on from %s; to start afresh, remove %s", last, folder)
            added.append(f"--savepoint_path={last}")
    launch([*added, *flags])
    if cluster and folder:
        cluster.note_savepoint(folder)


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

    def note_savepoint(self, folder: str) -> None:
        """A job that `flink stop` ends retains no checkpoint. Its savepoint is elsewhere, so its path is noted."""
        finished = (job := self.last_job()) and job["state"] == "FINISHED"
        if job and finished and (savepoint := self._ask(f"jobs/{job['jid']}/checkpoints")["latest"]["savepoint"]):
            with storage.replacing(storage.join(folder, job["jid"], f"savepoint-{savepoint['id']}")) as note:
                note.write(savepoint["external_path"].encode())

    def _ask(self, resource: str) -> Any:
        try:
            return ask(FlinkRunner.add_http_scheme(self.master), resource)
        except OSError as error:
            advice = "give --flink_master its REST address, HOST:8081"
            raise InputError(f"no Flink answers at {self.master}: {advice}") from error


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
