"""Files, wherever they are: every path that the product reads or writes passes through here.

A path is local, `gs://BUCKET/NAME` or `s3://BUCKET/NAME`. The modules `local` and `buckets` do the same jobs. Failures
are `OSError`s, as they are for local files.
"""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io.storage import local, scratch

PARALLEL_REQUESTS = 16
_URL = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)


class File(NamedTuple):
    path: str
    size: int


def is_remote(path: str) -> bool:
    return path.startswith(("gs://", "s3://"))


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


def children(folder: str, prefix: str) -> list[str]:
    """The files and subfolders, hidden or not, whose names start so."""
    return _store(folder).children(folder, prefix)


def exists(path: str) -> bool:
    """Whether there is a file or folder of this name."""
    return _store(path).exists(path)


def is_file(path: str) -> bool:
    return _store(path).is_file(path)


def revision(path: str) -> str:
    """A token that changes whenever the file is replaced."""
    return _store(path).revision(path)


def modified(path: str) -> float:
    """When a file was last written, in Unix seconds."""
    return _store(path).modified(path)


def open_file(path: str) -> pa.NativeFile:
    """Open a file for seekable reading of its bytes as stored."""
    return _store(path).open_file(path)


def read_bytes(path: str) -> bytes:
    """One whole revision of a file, even one that is being replaced."""
    return _store(path).read_bytes(path)


def replacing(path: str) -> AbstractContextManager[BinaryIO]:
    """Write a file that appears whole when the block ends, or not at all."""
    return _store(path).replacing(path)


def write_if(path: str, content: bytes, revision: str | None) -> None:
    """Replace this revision of a file, or with None make a new one. Anything else there is a `FileExistsError`."""
    _store(path).write_if(path, content, revision)


def move(source: str, target: str) -> None:
    """Move a file within its disk or service. It is no error if that has been done already."""
    try:
        _store(source).move(source, target)
    except FileNotFoundError:
        if not is_file(target):
            raise


def remove_file(path: str, revision: str | None = None) -> None:
    """Delete a file, if it is there and is still of this revision."""
    _store(path).remove_file(path, revision)


def remove(path: str) -> None:
    """Delete a file, or a folder with all that is in it, if it is there."""
    _store(path).remove(path)


def check_folder(folder: str) -> str:
    """The full path of a folder that is there or could be made. A missing bucket or a read-only disk is an error."""
    return _store(folder).check_folder(folder)


def clear_drafts(folder: str) -> None:
    """Remove the unfinished files and staging folders that dead processes have left in a folder."""
    for path in children(folder, scratch.PREFIX):
        if scratch.is_dead(os.path.basename(path), local=not is_remote(folder)):
            remove(path)


def staging_folder(folder: str) -> str:
    """A fresh, hidden place in which to prepare what `publish` will move into `folder`."""
    clear_drafts(folder := check_folder(folder))
    return join(folder, scratch.new_name())


def publish(staging: str, folder: str, names: Iterable[str]) -> None:
    """Move the named files from `staging` into `folder`, one by one. A runner may repeat the call."""
    for name in names:
        move(join(staging, name), join(folder, name))
    remove(staging)


def for_each(request: Callable[[str], None], paths: Iterable[str]) -> None:
    """Make a request for each file, several at a time."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        list(pool.map(request, paths))


def _store(path: str) -> Any:
    if is_remote(path):
        from monoseme.io.storage import buckets

        return buckets.connection(path[:2], os.getpid())
    if url := _URL.match(path):
        raise InputError(f"{url[0]} paths are not supported: give a local path, or a gs:// or s3:// one")
    return local
