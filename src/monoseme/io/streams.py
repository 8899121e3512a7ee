"""The bytes of a file, however it is compressed."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from isal import igzip, isal_zlib

from monoseme.core.errors import InputError
from monoseme.io import storage

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RATIO = 500  # Text shrinks by a factor of 3 to 50, and gzip can reach 1,030.
FREE_BYTES = 64 << 20  # So much may come of any file, whatever the ratio.
STEP = 1 << 16
MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
_DAMAGE: Any = (EOFError, OSError, zlib.error, isal_zlib.error, lzma.LZMAError, zstd.ZstdError)
_LONG_WINDOWS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # As in Reddit's dumps.
_DICTIONARY_FRAME = b"\x5d\x2a\x4d\x18"  # With which a .warc.zst file may begin.


class DamagedFile(InputError):
    """A file that cannot be read to its end. `reason` names the counter: `cut_off_file` or `decompression_bomb`."""

    def __init__(self, message: str, reason: str = "cut_off_file") -> None:
        super().__init__(message)
        self.reason = reason


def compression(start: bytes) -> str | None:
    """The name of a file's compression, by its first bytes and not its suffix."""
    return (magic := MAGIC.match(start)) and magic.lastgroup


def read_start(path: str, size: int, line_limit: int) -> tuple[bytes, bool, str | None, int]:
    """A file's first `size` bytes and the rest of that line, whether that is all, its compression and stored size."""
    with storage.open_file(path) as file:
        stored = file.size()
        codec = compression(start := file.read(min(size, stored)))
    with suppress(*_DAMAGE):  # Setting up a stream would take most of the time of a tiny shard.
        if (
            stored < size
            and codec in (None, "gzip")
            and len(whole := igzip.decompress(start) if codec else start) < size
        ):
            return whole, True, codec, stored
    start = b""
    with open_stream(path) as stream:
        try:
            while len(start) < size and (chunk := stream.read1()):
                start += chunk
            return start + stream.readline(line_limit), len(start) < size, codec, stored
        except DamagedFile:
            if not start:
                raise
            return start, False, codec, stored


def open_stream(path: str, start: int = 0, stop: int | None = None) -> io.BufferedReader:
    """Read a range of a file's stored bytes, undoing gzip, bzip2, xz or zstd of any number of members.

    `read1` gives what lies before a damaged place, and then raises `DamagedFile`.
    """
    return io.BufferedReader(_Decompressed(StoredFile(path, stop), start), STEP)


class StoredFile(io.RawIOBase):
    """A file's stored bytes up to `stop`, for a parser.

    Parsers report both bad bytes and a failed disk or network as `OSError`. Only the first may be counted and passed
    over, so a caller who catches one calls `check`.
    """

    def __init__(self, path: str, stop: int | None = None) -> None:
        self.path, self._file = path, storage.open_file(path)
        self._failure: OSError | None = None
        self.stop = self._file.size() if stop is None else stop

    def check(self) -> None:
        """Raise the error of a read that failed, if one did."""
        if self._failure:
            raise self._failure

    def read(self, size: int = -1) -> bytes:
        left = max(self.stop - self._file.tell(), 0)
        try:
            return self._file.read(left if size < 0 else min(size, left)) if left else b""
        except OSError as error:
            self._failure = error
            raise

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    seekable = readable

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


class _Decompressed(io.RawIOBase):
    def __init__(self, stored: StoredFile, start: int) -> None:
        self._stored, self._start, self._given = stored, start, 0
        self._read: Callable[[int], bytes] | None = None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def readinto(self, buffer: Any) -> int:
        file = self._stored
        if self._given > FREE_BYTES and self._given > MAX_RATIO * (file.tell() - self._start):
            raise DamagedFile(f"{file.path} expands to over {MAX_RATIO} times its size", "decompression_bomb")
        try:
            self._read = self._read or self._decoder(file)
            data = self._read(len(buffer))
        except _DAMAGE as error:
            file.check()
            raise DamagedFile(f"{file.path} is cut off or damaged ({error})") from error
        buffer[: len(data)] = data
        self._given += len(data)
        return len(data)

    def _decoder(self, file: Any) -> Callable[[int], bytes]:
        file.seek(0)
        codec = compression(magic := file.read(10))
        dictionary = _zstd_dictionary(file, magic) if magic.startswith(_DICTIONARY_FRAME) else None
        file.seek(self._start)
        if codec == "zstd":
            return zstd.ZstdFile(file, options=_LONG_WINDOWS, zstd_dict=dictionary).read1
        if codec == "gzip":
            return self._gunzip(file)
        return {"bzip2": bz2, "xz": lzma}[codec].open(file).read1 if codec else file.read

    def _gunzip(self, file: Any) -> Callable[[int], bytes]:
        """ISA-L is twice as fast as zlib, but drops the read that meets damage, so zlib goes over that part again."""
        quick = igzip.open(file)

        def read(size: int) -> bytes:
            with suppress(*_DAMAGE):
                return quick.read1(size)
            file.check()
            file.seek(self._start)
            careful = gzip.GzipFile(fileobj=file, mode="rb")
            self._read = careful.read1
            careful.seek(self._given)
            return careful.read1(size)

        return read

    def close(self) -> None:
        self._stored.close()
        super().close()


def _zstd_dictionary(file: StoredFile, frame: bytes) -> Any:
    file.seek(8)
    content = file.read(min(int.from_bytes(frame[4:8], "little"), FREE_BYTES))
    content = zstd.ZstdDecompressor().decompress(content, FREE_BYTES) if compression(content) else content
    return zstd.ZstdDict(content.ljust(8), is_raw=True)  # zstd itself tells a trained one by its first bytes.
