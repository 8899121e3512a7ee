"""Where the machine code of kernels is kept between runs.

A file is named for all that its code depends on, is put in place by a rename, and opens with a checksum. So installs
can share a folder, processes can compile at once, and a damaged file is merely compiled again.
"""

import hashlib
import os
import re
import shutil
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import numba

PACKAGE = Path(__file__).parents[1]
SHIPPED = PACKAGE / "compiled"  # Filled when the package is built, with code that any processor of its family runs.
ANY_MODEL = ("generic", "")

_OWN_IMPORT = re.compile(rb"^from (monoseme[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_BYTES = 4
_used: set[Path] = set()


class KernelCache:
    """The files of one kernel: one for each signature and processor."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        # Read now, while the files still hold the code that was imported.
        self._source = _digest(Path(function.__code__.co_filename)), function.__code__.co_firstlineno

    def read(self, signature: str, processor: tuple[str, str, str]) -> bytes | None:
        name, portable = self._file_name(signature, processor), self._file_name(signature, (processor[0], *ANY_MODEL))
        for path in (*(folder / name for folder in _folders()), SHIPPED / "monoseme" / portable):
            with suppress(OSError):
                content = path.read_bytes()
                if (code := content[_CHECKSUM_BYTES:]) and content.startswith(_checksum(code)):
                    _used.add(path)
                    return code
        _tell_of_wait()
        return None

    def write(self, signature: str, processor: tuple[str, str, str], code: bytes) -> None:
        """Write to the first folder that takes the file. If none does, the next process compiles for itself."""
        for folder in _folders():
            draft = folder / f"{uuid.uuid4().hex}.tmp"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(_checksum(code) + code)
                draft.replace(folder / self._file_name(signature, processor))
                return
            except OSError:
                with suppress(OSError):
                    draft.unlink()

    def _file_name(self, signature: str, processor: tuple[str, str, str]) -> str:
        compiler = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        settings = bool(numba.config.BOUNDSCHECK), int(numba.config.OPT)
        key = repr((self._source, signature, processor, compiler, settings))
        return f"{self._name}.{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"


def ship() -> None:
    """Put in the package the files that this process has loaded. It must have run with NUMBA_CPU_NAME=generic."""
    (SHIPPED / "monoseme").mkdir(parents=True)
    for path in _used:
        shutil.copyfile(path, SHIPPED / "monoseme" / path.name)


def _folders() -> Iterator[Path]:
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "monoseme")
        return
    yield PACKAGE / "__pycache__"
    if (home := Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))).is_absolute():
        yield home / "monoseme"


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code).to_bytes(_CHECKSUM_BYTES)


@cache
def _tell_of_wait() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("monoseme: compiling for this machine; later runs start at once", file=sys.stderr)


@cache
def _digest(source: Path) -> str:
    """A digest of a file and of the package's files that it imports, however indirectly."""
    files = [source]
    for file in files:
        files += [other for other in _read(file)[1] if other not in files]
    return hashlib.sha256(b"".join(_read(file)[0] for file in files)).hexdigest()


@cache
def _read(source: Path) -> tuple[bytes, list[Path]]:
    """A file's own digest, and the package's files that it imports."""
    content, candidates = source.read_bytes(), []
    for module, names in _OWN_IMPORT.findall(content):
        stem = PACKAGE.joinpath(*module.decode().split(".")[1:])
        candidates += [stem / f"{name}.py" for name in re.findall(r"\w+", names.decode())] if stem.is_dir() else []
        candidates += [stem.with_suffix(".py")]
    return hashlib.sha256(content).digest(), [file for file in candidates if file.is_file()]
