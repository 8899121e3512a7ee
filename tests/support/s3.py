"""SeaweedFS's S3 server on loopback. Needs micromamba the first time, unless `weed` is on the PATH."""

import json
import os
import shutil
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from monoseme.io.storage import buckets
from support.services import CACHE, fetching, free_port, wait_for_port

PORTS = [f"{server}.port{kind}" for server in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
SETTINGS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


@fetching
def fetch_server():
    folder = CACHE / "seaweedfs"
    program = Path(shutil.which("weed") or folder / "bin" / "weed")
    if not program.exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "seaweedfs>=4"], check=True)
    return program


@contextmanager
def seaweed(folder):
    """Serve s3:// to this process and those that it starts. Gives a function that makes a bucket."""
    ports, log = {name: free_port() for name in PORTS}, folder / "s3.log"
    user = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "test"}], "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    flags = [f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-volume.max=500"]
    flags += ["-master.volumeSizeLimitMB=64", "-master.electionTimeout=1s", "-volume.minFreeSpace=0"]
    flags += ["-s3", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", f"-s3.config={folder}/users.json"]
    flags += [f"-{name}={port}" for name, port in ports.items()]

    def make_bucket():
        buckets.connection("s3", os.getpid()).fs.mkdir(name := f"test-{uuid.uuid4().hex[:12]}")
        return f"s3://{name}"

    with log.open("wb") as file, pytest.MonkeyPatch.context() as patch:
        for name, value in {**SETTINGS, "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}"}.items():
            patch.setenv(name, value)
        server = subprocess.Popen([fetch_server(), "server", *flags], stdout=file, stderr=file, cwd=folder)
        try:
            wait_for_port(ports["s3.port"], server, log)
            buckets.connection.cache_clear()
            yield make_bucket
        finally:
            server.kill()
            server.wait()
