"""A folder of JSON Lines or Parquet files as the end of a stream."""

import glob
import hashlib
import os
import time
import uuid
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.streaming.protocols import Flushed, Outgoing
from monoseme.tagging.outputs import write_parquet

FILE_BYTES = 64 << 20


@dataclass(frozen=True)
class Folder:
    """Files are named `<kind>-<series>-<time>-<random><suffix>`, and each appears whole."""

    path: str
    series: str = "live"
    suffix: str = ".jsonl"

    @classmethod
    def at(cls, path: str) -> "Folder":
        if os.path.isfile(path):
            raise InputError(f"{path} is a file, and the stream writes files under a folder")
        suffix = ".parquet" if path.rstrip("/").lower().endswith(".parquet") else cls.suffix
        return cls(path if storage.is_remote(path) else os.path.abspath(path), suffix=suffix)

    def __str__(self) -> str:
        return self.path

    @property
    def name(self) -> str:
        return f"files-{zlib.crc32(self.path.encode()):08x}"

    @property
    def is_parquet(self) -> bool:
        return self.suffix == ".parquet"

    def check_writable(self) -> None:
        storage.check_folder(self.path)

    def writer(self) -> "FolderWriter":
        return FolderWriter(self)

    def draft(self) -> "Folder":
        """Where a run that ends prepares its files."""
        return Folder(storage.staging_folder(self.path), "part", self.suffix)

    def publish(self, draft: "Folder", schema: str, names: Sequence[str]) -> None:
        """Put a draft's files in place of those that earlier runs made of the same kind of record."""
        names = names or [draft.write_file(schema, [])]
        storage.publish(draft.path, self.path, names)
        own_names = f"{_kind(schema)}-{draft.series}-{'[0-9]' * 19}-*"
        for file in storage.find(storage.join(glob.escape(self.path), own_names)):
            if os.path.basename(file.path) not in names:
                storage.remove(file.path)

    def write_file(self, schema: str, lines: Sequence[bytes]) -> str:
        name = f"{_kind(schema)}-{self.series}-{time.time_ns()}-{uuid.uuid4().hex[:8]}{self.suffix}"
        with storage.replacing(storage.join(self.path, name)) as file:
            if self.is_parquet:
                write_parquet(file, schema, lines)
            else:
                file.write(b"\n".join([*lines, b""]))
            if not storage.is_remote(self.path):  # Its posts will be acked, so it must outlast a power cut.
                file.flush()
                os.fsync(file.fileno())
        return name


class FolderWriter:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._schema, self._size = folder, "", 0
        self._lines: list[bytes] = []
        self._names: list[str] = []

    def write(self, outgoing: Outgoing) -> None:
        if outgoing.schema != self._schema or self._size >= FILE_BYTES:
            self._end_file()
        self._schema = outgoing.schema
        self._lines += outgoing.values
        self._size += sum(map(len, outgoing.values))

    def flush(self) -> Flushed:
        self._end_file()
        names, self._names = self._names, []
        return Flushed(names)

    def _end_file(self) -> None:
        if self._lines:
            self._names.append(self._folder.write_file(self._schema, self._lines))
        self._lines, self._size = [], 0


def default_state() -> str:
    """Where this machine keeps what a restart needs."""
    return os.path.join(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "monoseme")


def digest(name: str) -> str:
    """What stands for a job in the name of its state."""
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _kind(schema: str) -> str:
    return schema.partition(".")[0]
