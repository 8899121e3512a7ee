"""Where commands write: a file that appears whole, a pipe, or standard output."""

import gzip
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from monoseme.io import storage

STANDARD = "-"


def is_pipe(path: str) -> bool:
    return path == STANDARD or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


@contextmanager
def writing(path: str) -> Iterator[Any]:
    if path == STANDARD:
        yield sys.stdout.buffer
        return
    with open(path, "wb") if is_pipe(path) else storage.replacing(path) as file:
        if path.endswith(".gz"):
            with gzip.GzipFile("", "wb", 3, file, mtime=0) as compressed:
                yield compressed
        else:
            yield file
