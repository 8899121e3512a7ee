"""fake-gcs-server on loopback. Needs Go the first time, unless the program is on the PATH."""

import os
import shutil
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from monoseme.io import storage
from monoseme.io.storage import buckets
from support.services import CACHE, fetching, free_port, wait_for_port

VERSION = "v1.56.1"


@fetching
def fetch_server():
    folder = CACHE / f"fake-gcs-server-{VERSION}"
    program = Path(shutil.which("fake-gcs-server") or folder / "fake-gcs-server")
    if not program.exists():
        module = f"github.com/fsouza/fake-gcs-server@{VERSION}"
        subprocess.run(["go", "install", module], env=os.environ | {"GOBIN": str(folder)}, check=True)
    return program


@contextmanager
def fake_gcs(folder):
    """Serve gs:// to this process and those that it starts. Gives a client."""
    from google.cloud.storage import Client

    port, log = free_port(), folder / "gcs.log"
    flags = ["-scheme=http", "-backend=memory", "-host=127.0.0.1", f"-port={port}", "-log-level=error"]
    flags += [f"-external-url=http://127.0.0.1:{port}", f"-public-host=127.0.0.1:{port}"]
    with log.open("wb") as file, pytest.MonkeyPatch.context() as patch:
        server = subprocess.Popen([fetch_server(), *flags], stdout=file, stderr=file)
        try:
            wait_for_port(port, server, log)
            patch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{port}")
            buckets.connection.cache_clear()
            yield Client(project=None)
        finally:
            server.kill()
            server.wait()


def new_bucket(client):
    return f"gs://{client.create_bucket(f'test-{uuid.uuid4().hex[:12]}', project='test').name}"


def upload(folder, place):
    for file in storage.expand([str(folder)]):
        with storage.replacing(file.path.replace(str(folder), place, 1)) as copy:
            copy.write(storage.read_bytes(file.path))
    return place
