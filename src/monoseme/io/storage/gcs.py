"""Storage on Google Cloud Storage.

Every write names the generation that it replaces. That makes it safe to retry, and a rival writer an error.
"""

import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, BinaryIO

import pyarrow as pa
from google.api_core import exceptions
from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
from google.cloud.storage import Blob, Client

from monoseme.core.errors import InputError

ABSENT = 0  # The generation that stands for "no such object" in a precondition.
PARALLEL_REQUESTS = 10  # The size of the client's connection pool.
FIRST_READ, LARGEST_READ = 128 << 10, 16 << 20
COPIED = ".copied"  # Marks a staging folder whose contents are all in place.
SIGN_IN = "run 'gcloud auth application-default login', or grant this account access"


def find(pattern: str) -> list[tuple[str, int]]:
    with _plain_errors(pattern):
        if blob := _current(pattern):
            return [(pattern, blob.size)]
        wanted = pattern.rstrip("/").split("/")
        start = re.split(r"[*?\[]", pattern)[0] if re.search(r"[*?\[]", pattern) else _folder(pattern)
        return [(path, blob.size) for path, blob in _listing(start).items() if _matches(path.split("/"), wanted)]


def exists(path: str) -> bool:
    with _plain_errors(path):
        return bool(_current(path) or _listing(_folder(path), max_results=1))


def is_file(path: str) -> bool:
    with _plain_errors(path):
        return _current(path) is not None


def revision(path: str) -> str:
    with _plain_errors(path):
        blob = _blob(path)
        blob.reload()
        return str(blob.generation)


def open_file(path: str) -> pa.NativeFile:
    return pa.PythonFile(_Reader(path), mode="r")


def read_bytes(path: str) -> bytes:
    with _plain_errors(path):
        return _blob(path).download_as_bytes(raw_download=True)


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    with _plain_errors(path):
        generation = _generation(_current(path))
    with tempfile.TemporaryFile() as draft:
        yield draft
        size = draft.seek(0, io.SEEK_END)
        with _plain_errors(path):
            try:
                _blob(path).upload_from_file(draft, rewind=True, size=size, if_generation_match=generation)
            except exceptions.PreconditionFailed:
                draft.seek(0)
                if read_bytes(path) != draft.read():  # If equal, an earlier try or a twin task got there first.
                    raise


def remove(path: str) -> None:
    with _plain_errors(path):
        _each(_delete, [*_listing(_folder(path)).values(), *filter(None, [_current(path)])])


def check_folder(folder: str) -> str:
    try:
        with _plain_errors(folder):
            _listing(_folder(folder), max_results=1)
    except FileNotFoundError as error:
        bucket = f"gs://{_split(folder)[0]}"
        raise InputError(
            f"there is no bucket {bucket}: make it with 'gcloud storage buckets create {bucket}'"
        ) from error
    return folder


def publish(staging: str, folder: str, names: Iterable[str]) -> None:
    staging, folder = _folder(staging), _folder(folder)
    with _plain_errors(folder):
        staged = _listing(staging)
        if staged and staging + COPIED not in staged:
            for name in names:
                sources = {folder + path.removeprefix(staging): blob for path, blob in staged.items()}
                _replace(_within(folder + name, sources), _within(folder + name, _listing(folder + name)))
            with replacing(staging + COPIED):
                pass
        _each(_delete, [blob for path, blob in staged.items() if path != staging + COPIED])
        _delete(_blob(staging + COPIED))


class _Reader(io.RawIOBase):
    """One generation of an object. A glance at the header costs little, and reading on fetches ever larger ranges."""

    def __init__(self, path: str) -> None:
        with _plain_errors(path):
            (latest := _blob(path)).reload()
        self.path, self.size = path, latest.size
        self.blob = latest.bucket.blob(latest.name, generation=latest.generation)
        self.position, self.start, self.fetched = 0, 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def read(self, size: int = -1) -> bytes:
        stop = self.size if size < 0 else min(self.position + size, self.size)
        if stop <= self.position:
            return b""
        if self.position < self.start or stop > self.start + len(self.fetched):
            self._fetch(stop)
        data = self.fetched[self.position - self.start : stop - self.start]
        self.position = stop
        return data

    def _fetch(self, stop: int) -> None:
        kept, ahead = b"", FIRST_READ
        if self.start <= self.position <= self.start + len(self.fetched):
            kept, ahead = self.fetched[self.position - self.start :], min(2 * len(self.fetched), LARGEST_READ)
        start = self.position + len(kept)
        last = min(max(stop, start + max(ahead, FIRST_READ)), self.size) - 1
        with _plain_errors(self.path):
            more = self.blob.download_as_bytes(start=start, end=last, raw_download=True, checksum=None)
        self.start, self.fetched = self.position, kept + more


@contextmanager
def _plain_errors(path: str) -> Iterator[None]:
    try:
        yield
    except exceptions.NotFound as error:
        raise FileNotFoundError(f"{path}: no such file or bucket") from error
    except (exceptions.Unauthorized, exceptions.Forbidden, GoogleAuthError) as error:
        raise PermissionError(f"{path}: access denied: {SIGN_IN}") from error
    except exceptions.PreconditionFailed as error:
        raise FileExistsError(f"{path}: another writer replaced it meanwhile, and their version was kept") from error
    except exceptions.GoogleAPIError as error:
        raise OSError(f"{path}: {' '.join(str(error).split())}") from error


@cache
def _client() -> Client:
    try:
        return Client(project=None)
    except DefaultCredentialsError:
        return Client.create_anonymous_client()  # Enough for public buckets.


def _split(path: str) -> tuple[str, str]:
    bucket, _, name = path.removeprefix("gs://").partition("/")
    if not re.fullmatch(r"[a-z0-9]([a-z0-9._-]*[a-z0-9])?", bucket):
        raise InputError(f"{path} does not start with a bucket's name, as in gs://BUCKET/NAME")
    return bucket, name


def _folder(path: str) -> str:
    return path.rstrip("/") + "/"


def _blob(path: str) -> Blob:
    bucket, name = _split(path)
    if not name:
        raise IsADirectoryError(f"{path} is a bucket, not a file")
    return _client().bucket(bucket).blob(name)


def _current(path: str) -> Blob | None:
    bucket, name = _split(path)
    return _client().bucket(bucket).get_blob(name) if name and not name.endswith("/") else None


def _generation(blob: Blob | None) -> int:
    return blob.generation if blob else ABSENT


def _listing(start: str, max_results: int | None = None) -> dict[str, Blob]:
    """The objects whose paths start so, by path."""
    bucket, prefix = _split(start)
    blobs = _client().list_blobs(bucket, prefix=prefix, max_results=max_results)
    return {f"gs://{bucket}/{blob.name}": blob for blob in blobs}


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether a path is, or lies under, what a glob names. Names that end in a slash only stand for folders."""
    if not pattern:
        return all(part and not part.startswith(".") for part in parts)
    if not parts:
        return False
    if parts[0].startswith(".") and not pattern[0].startswith("."):
        return pattern[0] == "**" and _matches(parts, pattern[1:])
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    fits = parts[0] == pattern[0] or (parts[0] != "" and fnmatchcase(parts[0], pattern[0]))
    return fits and _matches(parts[1:], pattern[1:])


def _within(path: str, blobs: dict[str, Blob]) -> dict[str, Blob]:
    return {other: blob for other, blob in blobs.items() if other == path or other.startswith(f"{path}/")}


def _replace(sources: dict[str, Blob], earlier: dict[str, Blob]) -> None:
    """Copy each source to the path that it is filed under, then delete the earlier objects that are left over."""

    def copy(path: str) -> None:
        target, token, generation = _blob(path), None, _generation(earlier.get(path))
        while token := target.rewrite(sources[path], token, if_generation_match=generation)[0]:
            pass

    _each(copy, sources)
    _each(_delete, [blob for path, blob in earlier.items() if path not in sources])


def _delete(blob: Blob) -> None:
    with suppress(exceptions.NotFound):
        blob.delete()


def _each(request: Callable[[Any], None], items: Iterable[Any]) -> None:
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        list(pool.map(request, items))
