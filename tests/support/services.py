"""What the tests' own servers have in common."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "monoseme")
PORTS_EACH = 200
FIRST_PORT = 12_000 + os.getpid() % 100 * PORTS_EACH  # Below the range from which Linux chooses.
PORTS = cycle(range(FIRST_PORT, FIRST_PORT + PORTS_EACH))


def fetching(function):
    """Let one process at a time run a function that fills the cache."""
    return FileLock(CACHE / f"{function.__module__}.lock")(function)


@fetching
def maven_jars(name, pom):
    """A folder of the jars that a Maven project depends on, fetched once."""
    if not (CACHE / name).exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            Path(scratch, "pom.xml").write_text(pom)
            fetch = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
            subprocess.run(fetch, cwd=scratch, check=True)
            Path(scratch, "jars").rename(CACHE / name)
    return CACHE / name


def free_port():
    """One of this process's own. Any connection might take one that the system chose, before its server starts."""
    for port in islice(PORTS, PORTS_EACH):
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("no port is free")


def wait_until(condition, seconds=90, what="the condition"):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return value


def wait_for_port(port, process, log):
    def listening():
        assert process.poll() is None, log.read_text()[-3000:]
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listening, what=f"port {port}")
