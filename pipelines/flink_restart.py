"""Starting a stream on Flink where it stopped.

Input is acked when a checkpoint holds it, open windows and all. So a job that starts without the last checkpoint would
lose those windows. Checkpoints are therefore retained, in a folder for each group, and the newest is resumed.
"""

import glob
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import requests
from apache_beam.runners.portability.flink_runner import MAGIC_HOST_NAMES, FlinkRunner

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.pipelines.launch.flags import parse
from monoseme.streaming.config import StreamConfig
from monoseme.streaming.folders import digest
from monoseme.streaming.protocols import CONNECT_SECONDS

RETAINING = ("--externalized_checkpoints_enabled", "--retain_externalized_checkpoints_on_cancellation")
_FOLDER_SETTINGS = ("execution.checkpointing.dir", "state.checkpoints.dir")
_ENDED = ("FINISHED", "CANCELED", "FAILED")

_LOG = logging.getLogger(__name__)


@contextmanager
def resuming(config: StreamConfig, flags: Sequence[str]) -> Iterator[list[str]]:
    """The flags with which to launch the job inside the block. The user's own flags win."""
    name, master = f"monoseme-{digest(config.group_label)}", parse(flags).flink_master
    embedded = master in MAGIC_HOST_NAMES
    if not embedded:
        _refuse_second(config, master, parse(flags).job_name or name)
    if not config.groupings or any(flag.startswith("--state_backend") for flag in flags):
        yield [f"--job_name={name}", *flags]  # The group's offsets are all that the job needs, or the user sees to it.
        return
    base = config.state or (config.state_folder if embedded else _checkpoint_folder(master))
    folder = storage.join(storage.check_folder(base), name)
    added = [f"--job_name={name}", *RETAINING, "--state_backend=filesystem"]
    added.append(f"--state_backend_storage_path={_uri(folder)}")
    if not any(flag.startswith("--savepoint_path") for flag in flags) and (last := _last_checkpoint(folder)):
        _LOG.info("going on from the checkpoint %s; to start afresh, remove %s", last, folder)
        added.append(f"--savepoint_path={_uri(last)}")
    yield [*added, *flags]


def _refuse_second(config: StreamConfig, master: str, name: str) -> None:
    for job in _ask(master, "jobs/overview")["jobs"]:
        if job["name"] == name and job["state"] not in _ENDED:
            raise InputError(
                f"Flink job {job['jid']} is reading {config.group_label}: cancel it, or give this one another --group"
            )


def _checkpoint_folder(master: str) -> str:
    settings = {setting["key"]: setting["value"] for setting in _ask(master, "jobmanager/config")}
    if not (folder := next(filter(None, map(settings.get, _FOLDER_SETTINGS)), None)):
        raise InputError(
            f"{master} has no {_FOLDER_SETTINGS[0]}, so a restart would lose the open windows: "
            "set it, or give --state a folder that both the cluster and this machine can reach"
        )
    return re.sub("^file:/+", "/", folder)


def _last_checkpoint(folder: str) -> str | None:
    """A resumed job numbers its checkpoints on from the one that it took up. Those of earlier jobs are removed."""
    found = [os.path.dirname(file.path) for file in storage.find(f"{glob.escape(folder)}/*/chk-*/_metadata")]
    last = max(found, key=lambda path: int(path.rpartition("-")[2]), default=None)
    for job in set(map(os.path.dirname, found)) - {os.path.dirname(last or "")}:
        storage.remove(job)
    return last


def _uri(path: str) -> str:
    return path if storage.is_remote(path) else f"file://{path}"


def _ask(master: str, resource: str) -> Any:
    try:
        reply = requests.get(f"{FlinkRunner.add_http_scheme(master)}/v1/{resource}", timeout=CONNECT_SECONDS)
        reply.raise_for_status()
        return reply.json()
    except requests.RequestException as error:
        raise InputError(f"no Flink answers at {master}: give --flink_master its REST address, HOST:8081") from error
