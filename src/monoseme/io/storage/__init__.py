"""Files, wherever they are: every path that the product reads or writes passes through here.

A path is local or `gs://BUCKET/NAME`. The modules `local` and `gcs` do the same jobs, one for each kind. Failures are
`OSError`s, as they are for local files.
"""

import re
import uuid
from collections.abc import Iterable
from contextlib import AbstractContextManager
from types import ModuleType
from typing import BinaryIO, NamedTuple

import pyarrow as pa

from monoseme.core.errors import InputError, import_extra
from monoseme.io.storage import local

_URL = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)


class File(NamedTuple):
    path: str
    size: int


def is_remote(path: str) -> bool:
    return path.startswith("gs://")


def join(folder: str, *names: str) -> str:
    return "/".join((folder.rstrip("/"), *names))


def find(pattern: str) -> list[File]:
    """The files, sorted, that a path, folder or glob names. Wildcards and folders leave out hidden files."""
    return sorted(File(*file) for file in _store(pattern).find(pattern))


def expand(patterns: Iterable[str]) -> list[File]:
    """The files that paths, folders and globs name, each once and sorted. A pattern that names none is an error."""
    files: set[File] = set()
    for pattern in patterns:
        if not (found := find(pattern)):
            raise InputError(f"no file matches {pattern}")
        files.update(found)
    return sorted(files)


def exists(path: str) -> bool:
    """Whether there is a file or folder of this name."""
    return _store(path).exists(path)


def is_file(path: str) -> bool:
    return _store(path).is_file(path)


def revision(path: str) -> str:
    """A token that changes whenever the file is replaced."""
    return _store(path).revision(path)


def open_file(path: str) -> pa.NativeFile:
    """Open a file for seekable reading of its bytes as stored."""
    return _store(path).open_file(path)


def read_bytes(path: str) -> bytes:
    """One whole revision of a file, even one that is being replaced."""
    return _store(path).read_bytes(path)


def replacing(path: str) -> AbstractContextManager[BinaryIO]:
    """Write a file that appears whole when the block ends, or not at all."""
    return _store(path).replacing(path)


def remove(path: str) -> None:
    """Delete a file, or a folder with all that is in it, if it is there."""
    _store(path).remove(path)


def check_folder(folder: str) -> str:
    """The full path of a folder that is there or could be made. A missing bucket or a read-only disk is an error."""
    return _store(folder).check_folder(folder)


def staging_folder(folder: str) -> str:
    """A fresh place in which to prepare what `publish` will move into `folder`."""
    return join(check_folder(folder), f".staging-{uuid.uuid4().hex}")


def publish(staging: str, folder: str, names: Iterable[str]) -> None:
    """Move the named files and subfolders from `staging` into `folder`, in order, in place of the earlier ones.

    A runner may repeat the call: it then finishes whatever is left to do.
    """
    _store(folder).publish(staging, folder, names)


def _store(path: str) -> ModuleType:
    if is_remote(path):
        return import_extra("monoseme.io.storage.gcs", "gcp")
    if url := _URL.match(path):
        raise InputError(f"{url[0]} paths are not supported: give a local path or a gs:// one")
    return local
