"""The bytes of a file, however it is compressed."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from typing import Any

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
_LONG_WINDOWS = {zstd.DecompressionParameter.window_log_max: 31}  # As `zstd --long=31` writes, and Reddit's dumps use.
_DICTIONARY_FRAME = b"\x5d\x2a\x4d\x18"  # With which a .warc.zst file may begin.


class DamagedFile(InputError):
    """A file that cannot be read to its end. `reason` names the counter: `cut_off_file` or `decompression_bomb`."""

    def __init__(self, message: str, reason: str = "cut_off_file") -> None:
        super().__init__(message)
        self.reason = reason


def open_stream(path: str, start: int = 0, stop: int | None = None) -> "io.BufferedReader[Decompressed]":
    """Read a range of a file's stored bytes, undoing gzip, bzip2, xz or zstd of any number of members.

    `read1` gives what lies before a damaged place, and then raises `DamagedFile`.
    """
    return io.BufferedReader(Decompressed(path, start, stop), STEP)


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


class Decompressed(io.RawIOBase):
    """`compression` is told by the file's first bytes, and not by its suffix."""

    def __init__(self, path: str, start: int, stop: int | None) -> None:
        self._path, self._start, self._given = path, start, 0
        self.stored = StoredFile(path, stop)
        magic = MAGIC.match(self.stored.read(10))
        self.compression = magic and magic.lastgroup
        self._read: Callable[[int], bytes] | None = None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def readinto(self, buffer: Any) -> int:
        if self._given > FREE_BYTES and self._given > MAX_RATIO * (self.stored.tell() - self._start):
            raise DamagedFile(f"{self._path} expands to over {MAX_RATIO} times its size", "decompression_bomb")
        try:
            self._read = self._read or self._decoder()
            data = self._read(len(buffer))
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            self.stored.check()
            raise DamagedFile(f"{self._path} is cut off or damaged ({self.compression}: {error})") from error
        buffer[: len(data)] = data
        self._given += len(data)
        return len(data)

    def _decoder(self) -> Callable[[int], bytes]:
        file: Any = self.stored
        dictionary = _zstd_dictionary(file) if self.compression == "zstd" else None
        file.seek(self._start)
        if self.compression == "zstd":
            return zstd.ZstdFile(file, options=_LONG_WINDOWS, zstd_dict=dictionary).read1
        decoders = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
        return decoders[self.compression](file).read1 if self.compression else file.read

    def close(self) -> None:
        if hasattr(self, "stored"):
            self.stored.close()
        super().close()


def _zstd_dictionary(file: StoredFile) -> Any:
    file.seek(0)
    if file.read(4) != _DICTIONARY_FRAME:
        return None
    content = file.read(min(int.from_bytes(file.read(4), "little"), FREE_BYTES))
    content = zstd.ZstdDecompressor().decompress(content, FREE_BYTES) if MAGIC.match(content) else content
    return zstd.ZstdDict(content.ljust(8), is_raw=True)  # zstd itself tells a trained one by its first bytes.
