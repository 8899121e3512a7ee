"""The bytes of a file, however it is compressed."""

import bz2
import gzip
import io
import re
import zlib
from collections.abc import Callable
from lzma import LZMAError, LZMAFile
from typing import Any

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io import storage

MAX_RATIO = 500  # Text shrinks by a factor of 3 to 50, and gzip can reach 1,030.
FREE_BYTES = 64 << 20  # So much may come of any file, whatever the ratio.
_STEP = 1 << 16  # Arrow's decoder loses the read that meets a cut, so reads are kept short.

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
_DECODERS: dict[str, Callable[[Any], Callable[[int], bytes]]] = {
    "gzip": lambda file: gzip.GzipFile(fileobj=file, mode="rb").read1,
    "bzip2": lambda file: bz2.BZ2File(file).read1,
    "xz": lambda file: LZMAFile(file).read1,  # noqa: SIM115
    "zstd": lambda file: pa.CompressedInputStream(file, "zstd").read,
}


class DamagedFile(InputError):
    """A file that cannot be read to its end. `reason` names the counter: `cut_off_file` or `decompression_bomb`."""

    def __init__(self, message: str, reason: str = "cut_off_file") -> None:
        super().__init__(message)
        self.reason = reason


def compression(path: str) -> str | None:
    """The name of the file's compression, by its first bytes and not its suffix."""
    with StoredFile(path) as file:
        return _compression(file)


def open_stream(path: str, start: int = 0, stop: int | None = None) -> io.BufferedReader:
    """Read a range of a file's stored bytes, undoing gzip, bzip2, xz or zstd of any number of members.

    `read1` gives everything up to a damaged place before it raises `DamagedFile`.
    """
    return io.BufferedReader(_Decompressed(path, start, stop), _STEP)


class StoredFile(io.RawIOBase):
    """A file's stored bytes up to `stop`, for a parser.

    Parsers report both bad bytes and a failed disk or network as `OSError`. Only the first may be counted and passed
    over, so a caller who catches one calls `check`.
    """

    def __init__(self, path: str, stop: int | None = None) -> None:
        self._file = storage.open_file(path)
        self._failure: OSError | None = None
        self.stop = self._file.size() if stop is None else stop

    def check(self) -> None:
        """Raise the error of a read that failed, if one did."""
        if self._failure:
            raise self._failure

    def read(self, size: int = -1) -> bytes:
        left = max(self.stop - self._file.tell(), 0)
        try:
            return self._file.read(left if size < 0 else min(size, left))
        except OSError as error:
            self._failure = error
            raise

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


def _compression(file: StoredFile) -> str | None:
    magic = _MAGIC.match(file.read(10))
    return magic and magic.lastgroup


class _Decompressed(io.RawIOBase):
    def __init__(self, path: str, start: int, stop: int | None) -> None:
        self._path, self._start, self._given = path, start, 0
        self._file = StoredFile(path, stop)
        self._codec = _compression(self._file)
        self._file.seek(start)
        self._decode = _DECODERS[self._codec](self._file) if self._codec else None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def readinto(self, buffer: Any) -> int:
        data = self._decompress(self._decode, len(buffer)) if self._decode else self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._given += len(data)
        return len(data)

    def _decompress(self, decode: Callable[[int], bytes], size: int) -> bytes:
        if self._given > FREE_BYTES and self._given > MAX_RATIO * (self._file.tell() - self._start):
            raise DamagedFile(f"{self._path} expands to over {MAX_RATIO} times its size", "decompression_bomb")
        try:
            return decode(min(size, _STEP))
        except (EOFError, OSError, zlib.error, LZMAError) as error:
            self._file.check()
            raise DamagedFile(f"{self._path} is cut off or damaged ({self._codec}: {error})") from error

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()
