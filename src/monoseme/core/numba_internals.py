"""Every use of Numba's private parts. With a release outside `TESTED`, kernels do without them.

Numba's public disk cache does not notice a change in the helpers that a kernel calls, can be corrupted by two
processes that compile at once, is tied to one processor model, and imports the whole compiler and SciPy to load.
"""

import logging
import pickle
from contextlib import suppress
from typing import Any, Protocol

import numba

TESTED = (0, 62), (0, 68)  # The first and the last. pyproject.toml has the same bounds.
SUPPORTED = TESTED[0] <= numba.version_info.short <= TESTED[1]
NO_REFERENCE_COUNTS = {"_nrt": False} if SUPPORTED else {}

_LOG = logging.getLogger(__name__)


class CodeStore(Protocol):
    """Where one kernel's machine code is kept. A processor is LLVM's triple, model and features."""

    def read(self, signature: str, processor: tuple[str, str, str]) -> bytes | None: ...

    def write(self, signature: str, processor: tuple[str, str, str], code: bytes) -> None: ...


def keep_in(store: CodeStore, dispatcher: Any) -> None:
    """Have a compiled function look in a store before it compiles, and write there afterwards."""
    if SUPPORTED:
        dispatcher._cache = _Cache(store)
    else:
        with suppress(RuntimeError):  # No folder can be written to.
            dispatcher.enable_caching()


class _Cache:
    """What a dispatcher asks of its cache. Whatever goes wrong here costs a compilation, no more."""

    cache_path = None

    def __init__(self, store: CodeStore) -> None:
        self._store = store

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            from numba.core.compiler import CompileResult
            from numba.core.runtime import rtsys

            if code := self._store.read(_spelled(signature), context.codegen().magic_tuple()):
                rtsys.initialize(context)  # Finished code needs the allocator, and nothing else of the compiler.
                return CompileResult._rebuild(context, *pickle.loads(code))
        except Exception:
            _LOG.debug("a kernel could not be loaded", exc_info=True)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            from numba.core.serialize import dumps

            if not compiled.library.has_dynamic_globals:  # Such code holds this process's addresses.
                self._store.write(_spelled(signature), compiled.codegen.magic_tuple(), dumps(compiled._reduce()))
        except Exception:
            _LOG.debug("a kernel could not be kept", exc_info=True)

    def flush(self) -> None:
        pass


def _spelled(signature: Any) -> str:
    return ", ".join(map(str, getattr(signature, "args", signature)))
