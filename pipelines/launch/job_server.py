"""Beam's Flink job server, listening on loopback only and ending with this process, however that ends.

Its gRPC services have no authentication, and run whatever code they are sent. Beam's `ServerFactory` works out a
loopback address for each, and then binds only the port, on every interface. No setting changes that, so the server
is started with a corrected copy of that one class: see `loopback`.
"""

import logging
import os
import re
import shlex
import signal
import socket
import tempfile
import threading
import time
from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

from apache_beam.utils.subprocess_server import pick_port

from monoseme.core.errors import InputError
from monoseme.pipelines.launch.loopback import FACTORY, bound_to_loopback

MANIFEST = "META-INF/MANIFEST.MF"
SETTINGS_FILES = ("flink-conf.yaml", "config.yaml")  # Flink 1 prefers the first, and Flink 2 knows only the second.
BIND_SETTINGS = ("rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")
# The server's shell leaves a watcher behind, which acts when its input, a pipe from this process, closes.
WATCHED = 'exec 3<&0; (read _ <&3; kill -KILL $$; sleep 0.2; rm -rf "$0"; kill -KILL 0) >&- 2>&- & exec "$@" </dev/null'

_LOG = logging.getLogger("FlinkJarJobServer")  # The name that Beam gives it.


class JobServer(NamedTuple):
    endpoint: str
    embedded_rest: str  # Where an embedded Flink will answer.
    settings: Path  # The folder of Flink's settings.


@contextmanager
def job_server(jar: str, master: str, given: Namespace, user_settings: str | None) -> Iterator[JobServer]:
    """`given` has Beam's flags for a job server, and `user_settings` is a folder of Flink's settings, if any."""
    with tempfile.TemporaryDirectory(prefix="monoseme-flink-", ignore_cleanup_errors=True) as scratch:
        port, rest = pick_port(given.job_port or None, None)
        settings = _write_settings(Path(scratch, "settings"), user_settings, rest)
        java = [given.job_server_java_launcher, f"-Djava.io.tmpdir={scratch}", *given.job_server_jvm_properties]
        java += ["-jar", _loopback_jar(Path(jar).resolve(), Path(scratch)), "--flink-master", master]
        java += ["--artifacts-dir", given.artifacts_dir or f"{scratch}/artifacts", "--job-port", port]
        java += ["--artifact-port", given.artifact_port, "--expansion-port", given.expansion_port]
        _LOG.info("starting %s", shlex.join(command := list(map(str, java))))
        watched = ["sh", "-c", WATCHED, scratch, *command]
        with Popen(watched, stdin=PIPE, stdout=PIPE, stderr=STDOUT, start_new_session=True) as server:
            last: deque[str] = deque(["it said nothing"], maxlen=1)
            reader = threading.Thread(target=_read_log, args=(server.stdout, last), daemon=True)
            reader.start()
            try:
                while not _is_listening(port):
                    if server.poll() is not None:
                        reader.join()
                        raise InputError(f"Beam's job server did not start: {last[0]}; check the jar, and Java")
                    time.sleep(0.05)
                yield JobServer(f"localhost:{port}", f"localhost:{rest}", settings)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(server.pid, signal.SIGKILL)
                reader.join()


def _loopback_jar(jar: Path, folder: Path) -> Path:
    """A small jar that starts as `jar` does, and puts the changed class before it on the class path."""
    try:
        manifest = _read(jar, MANIFEST).decode().replace("\r\n", "\n").replace("\n ", "").partition("\n\n")[0]
        fields = dict(line.partition(": ")[::2] for line in manifest.splitlines())
        jars = [jar, *(jar.parent / unquote(name) for name in fields.get("Class-Path", "").split())]
        factory = bound_to_loopback(next(filter(None, (_read(other, FACTORY) for other in jars if other.is_file()))))
    except (BadZipFile, StopIteration) as error:
        raise InputError(f"{jar} is not Beam's job server for Flink") from error
    lines = (f"{name}: {value}" for name, value in {**fields, "Class-Path": jar.as_uri()}.items())
    with ZipFile(path := folder / "loopback.jar", "w") as archive:
        archive.writestr(MANIFEST, "".join("\n ".join(re.findall(".{1,70}", line)) + "\n" for line in lines))
        archive.writestr(FACTORY, factory)
    return path


def _read(jar: Path, name: str) -> bytes:
    with ZipFile(jar) as archive:
        return archive.read(name) if name in archive.namelist() else b""


def _write_settings(folder: Path, user_settings: str | None, rest_port: int) -> Path:
    """The user's settings for Flink, and ours for where an embedded one listens, unless theirs say so."""
    folder.mkdir()
    theirs = [Path(user_settings, name) for name in SETTINGS_FILES] if user_settings else []
    source = next(filter(Path.is_file, theirs), None)
    text = source.read_text() if source else ""
    ours = {**dict.fromkeys(BIND_SETTINGS, "localhost"), "rest.bind-port": rest_port}
    added = "".join(f"{name}: {value}\n" for name, value in ours.items() if name not in text)
    for name in [source.name] if source else SETTINGS_FILES:
        (folder / name).write_text(f"{text}\n{added}")
    return folder


def _read_log(lines: Iterable[bytes], last: deque[str]) -> None:
    for line in lines:
        _LOG.info("%s", text := line.decode(errors="replace").rstrip())
        if text and not text[0].isspace():
            last.append(text)


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("localhost", port)):
        return True
    return False
