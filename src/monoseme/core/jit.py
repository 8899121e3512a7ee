"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from monoseme.core.kernel_cache import KernelCache
from monoseme.core.numba_internals import NO_REFERENCE_COUNTS, keep_in

F = TypeVar("F", bound=Callable[..., object])

AHEAD = 32  # How many steps before it needs a row a loop should `prefetch` it.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]  # Inside a kernel, an int is this.


def kernel(function: F) -> F:
    """Compile a function to machine code that releases the GIL, and keep the result on disk."""
    return _kept(function, nogil=True)


def noalloc_kernel(function: F) -> F:
    """A `kernel` that allocates nothing. It counts no references to its arrays, which makes tight loops much faster."""
    return _kept(function, nogil=True, **NO_REFERENCE_COUNTS)


def brief_kernel(function: F) -> F:
    """A `kernel` that holds the GIL, for work that takes less time than to release it. No two calls overlap."""
    return _kept(function)


def inline(function: F) -> F:
    """Compile a small helper, which allocates nothing, into the kernels that call it."""
    return _compiled(function, forceinline=True, **NO_REFERENCE_COUNTS)


def helper(function: F) -> F:
    """An `inline` that Python cannot call. The code to unpack large arguments would take longest to compile."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True, **NO_REFERENCE_COUNTS)


def subroutine(function: F) -> F:
    """A `helper` that stays a function of its own."""
    return _compiled(function, no_cpython_wrapper=True, **NO_REFERENCE_COUNTS)


def bound(function: Any, *examples: object) -> Callable[..., Any]:
    """A kernel for arguments of exactly these types. It skips the look at their types, which can take microseconds."""
    return function if numba.config.DISABLE_JIT else function.compile(tuple(map(numba.typeof, examples)))


def _compiled(function: Callable[..., object], **options: bool) -> Any:
    return numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)


def _kept(function: Callable[..., object], **options: bool) -> Any:
    dispatcher = _compiled(function, **options)
    if not numba.config.DISABLE_JIT:
        keep_in(KernelCache(function), dispatcher)
    return dispatcher


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """In a kernel, start to bring a row of an array into the cache. A row past the end does no harm."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        pointer, option = ir.IntType(8).as_pointer(), ir.IntType(32)
        view = context.make_array(array)(context, builder, args[0])
        stride = builder.extract_value(view.strides, 0)
        offset = builder.mul(stride, context.cast(builder, args[1], row, numba.intp))
        address = builder.gep(builder.bitcast(view.data, pointer), [offset])
        kind = ir.FunctionType(ir.VoidType(), [pointer, option, option, option])
        call = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(call, [address, *map(option, (0, 3, 1))])  # To be read, kept close, and data.

    return numba.void(array, row), emit
