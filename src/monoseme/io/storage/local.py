"""Storage on a local or mounted file system."""

import glob
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from monoseme.core.errors import InputError

exists, is_file = os.path.exists, os.path.isfile
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")  # The shell has opened these.


def find(pattern: str) -> set[tuple[str, int]]:
    matches = [pattern] if exists(pattern) else glob.glob(pattern, recursive=True)
    inside = [path for match in matches for path in glob.glob(f"{glob.escape(match)}/**", recursive=True)]
    return {(os.path.abspath(path), os.path.getsize(path)) for path in (*matches, *inside) if os.path.isfile(path)}


def revision(path: str) -> str:
    status = os.stat(path)
    return f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"


def open_file(path: str) -> pa.NativeFile:
    return pa.OSFile(path)


def read_bytes(path: str) -> bytes:
    return Path(path).read_bytes()


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    if path.startswith(_DESCRIPTORS) or (exists(path) and not is_file(path)):  # A rename would destroy a pipe.
        with open(path, "ab") as file:
            yield file
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".draft-{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            yield file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def remove(path: str) -> None:
    if os.path.isdir(path):
        shutil.rmtree(path)
    else:
        Path(path).unlink(missing_ok=True)


def check_folder(folder: str) -> str:
    path = Path(os.path.abspath(folder))
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"cannot write to {folder}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to {folder}: {nearest} is read-only")
    return str(path)


def publish(staging: str, folder: str, names: Iterable[str]) -> None:
    for name in names:
        source, target = Path(staging, name), Path(folder, name)
        if source.exists():
            if target.is_dir():
                target.rename(Path(staging, f"{name}.old"))
            source.replace(target)
        elif not target.exists():
            raise FileNotFoundError(f"{source} is missing: every worker must see the same {folder}")
    remove(staging)
