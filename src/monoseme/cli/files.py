"""Where commands write: a file that appears whole, a pipe, or standard output."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Any, BinaryIO

from monoseme.io import storage
from monoseme.io.storage.ownership import STANDARD

COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda file: import_module("gzip").GzipFile("", "wb", 3, file, mtime=0),
    ".bz2": lambda file: import_module("bz2").BZ2File(file, "wb"),
    ".xz": lambda file: import_module("lzma").LZMAFile(file, "wb", preset=1),
    ".zst": lambda file: import_module("zstandard").ZstdCompressor().stream_writer(file, closefd=False),
}


@contextmanager
def writing(path: str) -> Iterator[Any]:
    """A binary file, compressed if its name ends in one of `COMPRESSORS`."""
    if path == STANDARD:
        yield sys.stdout.buffer
        return
    storage.clear_drafts(os.path.dirname(path) or ".")
    compress = COMPRESSORS.get(os.path.splitext(path)[1].lower(), nullcontext)
    with storage.replacing(path) as file, compress(file) as compressed:
        yield compressed
