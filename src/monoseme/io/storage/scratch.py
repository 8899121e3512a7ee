"""Names for unfinished files and folders, which show later whether the process that made them is dead."""

import os
import re
import time
import zlib

PREFIX = ".draft-"
LONGEST_JOB = 7 * 24 * 3600
_NAME = re.compile(re.escape(PREFIX) + r"(?P<machine>[0-9a-f]{8})-(?P<process>\d+)-(?P<time>\d+)-[0-9a-f]{8}")


def new_name() -> str:
    return f"{PREFIX}{_machine()}-{os.getpid()}-{int(time.time())}-{os.urandom(4).hex()}"


def is_dead(name: str, local: bool) -> bool:
    """In a bucket only age tells, since a cluster's job outlives the process that launched it."""
    if not (made := _NAME.fullmatch(name)):
        return False
    if local and made["machine"] == _machine() and os.path.isdir("/proc/self"):
        return not os.path.isdir(f"/proc/{made['process']}")
    return int(made["time"]) + LONGEST_JOB < time.time()


def _machine() -> str:
    """Containers may share a name, but not their numbers for processes."""
    try:
        processes = os.readlink("/proc/self/ns/pid")
    except OSError:
        processes = ""
    return f"{zlib.crc32(f'{os.uname().nodename} {processes}'.encode()):08x}"
