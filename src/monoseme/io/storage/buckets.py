"""Storage on Google Cloud Storage and S3, through fsspec.

What is ours is the conditional write: it names the revision that it replaces, so that it is safe to retry, and a
rival writer is an error.
"""

import gzip
import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from monoseme.core.errors import InputError, import_extra
from monoseme.io.storage import for_each

FIRST_READ, LARGEST_READ = 128 << 10, 16 << 20  # A glance at a header costs little, and reading on fetches ever more.
LARGEST_PUT = 256 << 20  # S3 gets a larger file in parts, and with no condition.
_WILDCARD = re.compile(r"\[(.)\]|[*?\[]")  # A class of one character is how `glob.escape` quotes it.
_CONFLICT = re.compile("PreconditionFailed|ConditionalRequestConflict")

Info = dict[str, Any]


class Buckets(ABC):
    """The jobs of the module `local`, for one service."""

    scheme: str
    sign_in: str
    make_bucket: str
    fs: Any

    def find(self, pattern: str) -> list[tuple[str, int]]:
        if info := self._info(pattern):
            return [(pattern, info["size"])]
        start = next((pattern[: found.start()] for found in _WILDCARD.finditer(pattern) if not found[1]), pattern)
        start = _WILDCARD.sub(r"\1", start) if _WILDCARD.search(pattern) else _folder(pattern)
        wanted = pattern.rstrip("/").split("/")
        return [(path, size) for path, size in self._listing(start).items() if _matches(path.split("/"), wanted)]

    def children(self, folder: str, prefix: str) -> list[str]:
        names = (path.removeprefix(_folder(folder)) for path in self._listing(_folder(folder) + prefix))
        return [_folder(folder) + name for name in sorted({name.partition("/")[0] for name in names})]

    def exists(self, path: str) -> bool:
        with self._plain_errors(path), suppress(FileNotFoundError):
            return bool(self.fs.info(path))
        return False

    def is_file(self, path: str) -> bool:
        return self._info(path) is not None

    def revision(self, path: str) -> str:
        return self._revision(self._file_info(path))

    def modified(self, path: str) -> float:
        with self._plain_errors(path):
            return float(self.fs.modified(path).timestamp())

    def open_file(self, path: str) -> pa.NativeFile:
        self._split(path)
        with self._plain_errors(path):
            file = self.fs.open(path, "rb", block_size=FIRST_READ, cache_type="readahead")
            if file.details["type"] != "file":
                raise FileNotFoundError(path)
        file.generation = file.details.get("generation")  # Keep to one revision, as s3fs does by itself.
        fetch = self._plain_errors(path)(file.cache.fetcher)

        def fetch_ever_more(start: int, end: int) -> bytes:
            reading_on = start == file.cache.end
            file.cache.blocksize = min(4 * file.cache.blocksize, LARGEST_READ) if reading_on else FIRST_READ
            return fetch(start, end)

        file.cache.fetcher = fetch_ever_more
        return pa.PythonFile(file, mode="r")

    @abstractmethod
    def read_bytes(self, path: str) -> bytes: ...

    @contextmanager
    def replacing(self, path: str) -> Iterator[BinaryIO]:
        info = self._info(path)
        with self._uploading(path, self._revision(info) if info else None) as file:
            yield file

    def write_if(self, path: str, content: bytes, revision: str | None) -> None:
        with self._uploading(path, revision) as file:
            file.write(content)

    def move(self, source: str, target: str) -> None:
        with self._plain_errors(source):
            self.fs.cp_file(source, target)
        self.remove_file(source)

    def remove_file(self, path: str, revision: str | None = None) -> None:
        with suppress(FileNotFoundError, FileExistsError), self._plain_errors(path):
            self._remove_if(*self._split(path), revision) if revision else self.fs.rm_file(path)

    def remove(self, path: str) -> None:
        for_each(self.remove_file, [*self._listing(_folder(path)), *[path] * self.is_file(path)])

    def check_folder(self, folder: str) -> str:
        try:
            self._listing(f"{_folder(folder)}.staging")
        except FileNotFoundError as error:
            bucket = f"{self.scheme}://{self._split(folder)[0]}"
            raise InputError(f"there is no bucket {bucket}: make it with '{self.make_bucket} {bucket}'") from error
        return folder

    @abstractmethod
    def _revision(self, info: Info) -> str: ...

    @abstractmethod
    def _put_if(self, draft: str, path: str, revision: str | None) -> None: ...

    @abstractmethod
    def _remove_if(self, bucket: str, name: str, revision: str) -> None: ...

    @contextmanager
    def _uploading(self, path: str, revision: str | None) -> Iterator[BinaryIO]:
        if not self._split(path)[1]:
            raise IsADirectoryError(f"{path} is a bucket, not a file")
        with tempfile.TemporaryDirectory() as scratch:
            with (draft := Path(scratch, "draft")).open("wb") as file:
                yield file
            try:
                with self._plain_errors(path):
                    self._put_if(str(draft), path, revision)
            except FileExistsError:
                if not self.is_file(path) or self.read_bytes(path) != draft.read_bytes():
                    raise  # If equal, an earlier try or a twin task got there first.

    def _info(self, path: str) -> Info | None:
        name = self._split(path)[1]
        with self._plain_errors(path), suppress(FileNotFoundError):
            if name and not name.endswith("/") and (info := self.fs.info(path))["type"] == "file":
                return dict(info)
        return None

    def _file_info(self, path: str) -> Info:
        if not (info := self._info(path)):
            raise FileNotFoundError(f"{path}: no such file or bucket")
        return info

    def _listing(self, start: str) -> dict[str, int]:
        """The sizes of the objects whose paths start so."""
        bucket, prefix = self._split(start)
        with self._plain_errors(start):
            found = self.fs.find(bucket, prefix=prefix, detail=True)
        sizes = {f"{self.scheme}://{name}": info["size"] for name, info in found.items()}
        return {path: size for path, size in sizes.items() if path.startswith(start)}

    def _split(self, path: str) -> tuple[str, str]:
        bucket, _, name = path.partition("://")[2].partition("/")
        if not re.fullmatch(r"[a-z0-9]([a-z0-9._-]*[a-z0-9])?", bucket):
            raise InputError(f"{path} does not start with a bucket's name, as in {self.scheme}://BUCKET/NAME")
        return bucket, name

    @contextmanager
    def _plain_errors(self, path: str) -> Iterator[None]:
        """Each library has errors of its own, and callers expect those of local files."""
        try:
            yield
        except InputError:
            raise
        except FileNotFoundError as error:
            raise FileNotFoundError(f"{path}: no such file or bucket") from error
        except Exception as error:
            cause = " ".join(f"{error} {error.__cause__ or ''}".split())
            if FileExistsError in (type(error), type(error.__cause__)) or _CONFLICT.search(cause):
                raise FileExistsError(f"{path}: another writer replaced it meanwhile, and theirs was kept") from error
            if isinstance(error, PermissionError) or getattr(error, "code", 0) == 401 or cause.startswith("Forbidden"):
                raise PermissionError(f"{path}: access denied: {self.sign_in}, or grant it access") from error
            raise OSError(f"{path}: {cause or type(error).__name__}") from error


class Gcs(Buckets):
    scheme, make_bucket = "gs", "gcloud storage buckets create"
    sign_in = "sign an account in with 'gcloud auth application-default login'"

    def __init__(self) -> None:
        connect, errors = import_extra("gcsfs.core", "gcp").GCSFileSystem, import_extra("google.auth.exceptions", "gcp")
        # An object with `Content-Encoding: gzip` must come as stored, or its size and its ranges would be wrong.
        options = {"session_kwargs": {"auto_decompress": False, "trust_env": True}, **_UNCACHED}
        try:
            self.fs = connect(token="anon" if os.environ.get("STORAGE_EMULATOR_HOST") else "google_default", **options)
        except errors.DefaultCredentialsError:
            self.fs = connect(token="anon", **options)  # Enough for public buckets.

    def read_bytes(self, path: str) -> bytes:
        with self._plain_errors(path):
            headers, content = self.fs.call("GET", self.fs.url(path))
            return gzip.decompress(content) if headers.get("Content-Encoding") == "gzip" else content

    def _revision(self, info: Info) -> str:
        return str(info["generation"])

    def _put_if(self, draft: str, path: str, revision: str | None) -> None:
        self.fs.put_file(draft, path, if_generation_match=int(revision or 0))

    def _remove_if(self, bucket: str, name: str, revision: str) -> None:
        self.fs.call("DELETE", "b/{}/o/{}", bucket, name, generation=revision, ifGenerationMatch=revision)


class S3(Buckets):
    scheme, make_bucket, sign_in = "s3", "aws s3 mb", "sign an account in with 'aws configure'"

    def __init__(self) -> None:
        connect, session = import_extra("s3fs", "s3").S3FileSystem, import_extra("botocore.session", "s3").Session()
        self.fs = connect(anon=session.get_credentials() is None, **_UNCACHED)

    def read_bytes(self, path: str) -> bytes:
        with self._plain_errors(path):
            return bytes(self.fs.cat_file(path, max_concurrency=1))  # Several requests could get several revisions.

    def _revision(self, info: Info) -> str:
        return str(info["ETag"])

    def _put_if(self, draft: str, path: str, revision: str | None) -> None:
        condition = {"IfMatch": revision} if revision else {"IfNoneMatch": "*"}
        whole = os.path.getsize(draft) < LARGEST_PUT
        self.fs.put_file(draft, path, **({"chunksize": LARGEST_PUT, **condition} if whole else {}))

    def _remove_if(self, bucket: str, name: str, revision: str) -> None:
        self.fs.call_s3("delete_object", Bucket=bucket, Key=name, IfMatch=revision)


_UNCACHED = {"use_listings_cache": False, "skip_instance_cache": True}


@cache
def connection(scheme: str, process: int) -> Buckets:
    """One for each process, as a connection does not survive a fork."""
    return Gcs() if scheme == Gcs.scheme else S3()


def _folder(path: str) -> str:
    return path.rstrip("/") + "/"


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
