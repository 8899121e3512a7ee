"""Storage on a local or mounted file system."""

import glob
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io.storage import scratch

exists, is_file, modified, open_file = os.path.exists, os.path.isfile, os.path.getmtime, pa.OSFile
DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")  # The shell has opened these.


def find(pattern: str) -> set[tuple[str, int]]:
    return set(_files(pattern)) or {file for match in _matches(pattern) for file in _files(match)}


def children(folder: str, prefix: str) -> list[str]:
    return glob.glob(glob.escape(os.path.join(folder, prefix)) + "*")


def revision(path: str) -> str:
    status = os.stat(path)
    return f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"


def read_bytes(path: str) -> bytes:
    return Path(path).read_bytes()


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    if path.startswith(DESCRIPTORS) or (exists(path) and not is_file(path)):  # A rename would destroy a pipe.
        with open(path, "ab") as file:
            yield file
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(scratch.new_name())
    try:
        with draft.open("wb") as file:
            yield file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_if(path: str, content: bytes, revision: str | None) -> None:
    """A local writer has no rival: it holds the folder's lock."""
    with replacing(path) as file:
        file.write(content)


def move(source: str, target: str) -> None:
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    os.replace(source, target)


def remove_file(path: str, revision: str | None = None) -> None:
    Path(path).unlink(missing_ok=True)


def remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)  # A beaten run may still be writing there, or removing it too.
    else:
        remove_file(path)


def check_folder(folder: str) -> str:
    path = Path(os.path.abspath(folder))
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"cannot write to {folder}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to {folder}: {nearest} is read-only")
    return str(path)


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Hold a lock, whose file is there only meanwhile. A killed process lets go of it."""
    import fcntl

    while True:
        with open(path, "ab") as file:
            with suppress(OSError):  # Some mounted file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            if _is_at(file, path):  # Otherwise the last holder removed the file while we waited for it.
                try:
                    yield
                finally:
                    remove_file(path)
                return


def _is_at(file: BinaryIO, path: str) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), os.stat(path))
    except FileNotFoundError:
        return False


def _matches(pattern: str) -> list[str]:
    return [] if exists(pattern) else glob.glob(pattern, recursive=True)


def _files(path: str) -> Iterator[tuple[str, int]]:
    """A file, or all that are under a folder and not hidden. Each costs one `stat`."""
    try:
        status = os.stat(path)
        names = os.listdir(path) if stat.S_ISDIR(status.st_mode) else []
    except (FileNotFoundError, NotADirectoryError):
        return
    if stat.S_ISREG(status.st_mode):
        yield os.path.abspath(path), status.st_size
    for name in names:
        if not name.startswith("."):
            yield from _files(os.path.join(path, name))
