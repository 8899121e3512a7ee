"""What a local job may use of this machine: memory, cores and disk."""

import ctypes
import gc
import os
import re
import resource
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from monoseme.core.errors import InputError

BASE_BYTES = 700e6  # The libraries, and what all workers share.
THREAD_BYTES, PROCESS_BYTES = 800e6, 1000e6  # The most that a worker holds, whatever the size of the input.
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ON_DISK = "/var/tmp"


@dataclass(frozen=True)
class Resources:
    threads: int
    processes: int  # In place of the threads, for a stage that holds the GIL.
    scratch: str
    always_processes: bool = False

    @classmethod
    def of(cls, memory: float | None, scratch: str | None, workers: int, cores: int, processes: bool) -> "Resources":
        """Unless so many `workers` are asked for, there are as many as the cores and the memory have room for."""
        if memory is not None and memory < (least := BASE_BYTES + THREAD_BYTES * max(workers, 1)):
            raise InputError(
                f"--memory must be at least {format_size(least)}" + (workers > 1) * f" for {workers} workers"
            )
        if scratch and not (os.path.isdir(scratch) and os.access(scratch, os.W_OK)):
            raise InputError(f"--scratch-dir {scratch} is not a folder that can be written to")
        spare = (memory or machine_memory() / 2) - BASE_BYTES
        threads, apart = (workers or max(1, min(cores, int(spare // each))) for each in (THREAD_BYTES, PROCESS_BYTES))
        return cls(threads, apart, scratch or default_scratch(), processes)

    def check_disk(self, needed: float) -> None:
        if needed > (free := shutil.disk_usage(self.scratch).free):
            raise InputError(
                f"this job needs about {format_size(needed)} of scratch space, and {self.scratch} has "
                f"{format_size(free)} free: make room, or name a larger disk with --scratch-dir"
            )


def machine_memory() -> int:
    """The least of the machine's memory, a container's limit and this process's own."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limit for limit in limits if limit > 0)


def default_scratch() -> str:
    """The folder for temporary files, unless its files are kept in memory, as those of /tmp often are."""
    folder = tempfile.gettempdir()
    return _ON_DISK if _is_in_memory(folder) and os.access(_ON_DISK, os.W_OK) and "TMPDIR" not in os.environ else folder


@contextmanager
def quick_collections() -> Iterator[None]:
    """Keep the collector off the objects that exist already, so that `release_memory` takes next to no time."""
    were_frozen = gc.get_freeze_count()
    gc.freeze()
    try:
        yield
    finally:
        if not were_frozen:
            gc.unfreeze()


def release_memory() -> None:
    """Hand back what the allocators keep for reuse. One stage's leftovers would add to the next one's peak."""
    gc.collect()  # A stage's steps refer to one another, and hold its side inputs.
    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def parse_size(text: str) -> float:
    if not (size := re.fullmatch(r"(\d+(?:\.\d+)?) ?([MGT])(i?)B?", text, re.IGNORECASE)):
        raise InputError(f"--memory takes a size with its unit, such as 2.5GB, not {text!r}")
    return float(size[1]) * (1024 if size[3] else 1000) ** ("MGT".index(size[2].upper()) + 2)


def format_size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _is_in_memory(folder: str) -> bool:
    with suppress(OSError):
        mounts = [line.split()[1:3] for line in Path("/proc/mounts").read_text().splitlines()]
        above = [(len(place), kind) for place, kind in mounts if Path(folder).is_relative_to(place)]
        return max(above, default=(0, ""))[1] == "tmpfs"
    return False
