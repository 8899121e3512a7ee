"""How kernels are compiled, and how their machine code is kept between runs."""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils
from numba.core.runtime import rtsys
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., object])

AHEAD = 32  # How many steps before it needs a row a loop should `prefetch` it.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]  # Inside a kernel, an int is this.

_SOURCE_ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(rb"^from (monoseme[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: F) -> F:
    """Compile a function to machine code that releases the GIL, and keep the result on disk."""
    return _kept(numba.njit(nogil=True, error_model="numpy")(function))


def noalloc_kernel(function: F) -> F:
    """A `kernel` that allocates nothing. It counts no references to its arrays, which makes tight loops much faster."""
    return _kept(numba.njit(nogil=True, error_model="numpy", _nrt=False)(function))


def inline(function: F) -> F:
    """Compile a small helper, which allocates nothing, into the kernels that call it."""
    return numba.njit(error_model="numpy", forceinline=True, _nrt=False, no_cfunc_wrapper=True)(function)


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """In a kernel, start to bring a row of an array into the cache. A row past the end does no harm."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        view = context.make_array(array)(context, builder, args[0])
        stride = builder.extract_value(view.strides, 0)
        offset = builder.mul(stride, context.cast(builder, args[1], row, numba.intp))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [address, *map(cgutils.int32_t, (0, 3, 1))])  # To be read, kept close, and data.

    return numba.void(array, row), emit


class _KernelCache(caching.FunctionCache):
    """Numba's disk cache, made quick to open and safe for kernels that use other files' helpers and constants."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        stamp = _digest(Path(function.__code__.co_filename))
        name = self._impl.filename_base + (".checked" if numba.config.BOUNDSCHECK else "")
        if numba.config.CACHE_DIR:  # Filed by content, so that several installs can share the folder.
            self._cache_path = str(Path(numba.config.CACHE_DIR, "monoseme", stamp[:16]))
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, stamp)

    def load_overload(self, signature: object, context: Any) -> object:
        # Numba would first import its whole compiler, and SciPy with it. Finished code needs only the allocator.
        rtsys.initialize(context)
        with suppress(OSError):
            if compiled := self._load_overload(signature, context):
                return compiled
        _tell_of_wait()
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):  # A full disk costs the next run a compilation, no more.
            Path(self.cache_path).mkdir(parents=True, exist_ok=True)
            super().save_overload(signature, compiled)


@cache
def _tell_of_wait() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("monoseme: compiling for this machine; later runs start at once", file=sys.stderr)


def _kept(dispatcher: Any) -> Any:
    if not numba.config.DISABLE_JIT:
        with suppress(RuntimeError):  # No folder can be written to, so each process compiles for itself.
            dispatcher._cache = _KernelCache(dispatcher.py_func)
    return dispatcher


@cache
def _digest(source: Path) -> str:
    """A digest of a file and of the package's files that it imports, however indirectly."""
    files = [source]
    for file in files:
        files += [other for other in _imported_by(file) if other not in files]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@cache
def _imported_by(source: Path) -> list[Path]:
    candidates = []
    for module, names in _OWN_IMPORT.findall(source.read_bytes()):
        stem = _SOURCE_ROOT.joinpath(*module.decode().split("."))
        candidates += [stem.with_suffix(".py"), *(stem / f"{name}.py" for name in re.findall(r"\w+", names.decode()))]
    return [file for file in candidates if file.is_file()]
