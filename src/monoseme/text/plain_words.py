"""Reading the commonest kind of word, an ASCII letter and small ones after it, eight bytes at a time.

A loop over the letters would end at a place that the processor cannot foresee, and that costs more than the letters.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from monoseme.core.hashing import SEED, absorb, word_hash
from monoseme.core.jit import inline, int64
from monoseme.text.characters import LOWER_CASE, SMALL_A, SMALL_Z

WIDTH = 8
_EACH = 0x0101010101010101
_TOP_BITS, _LOW_BITS = np.uint64(0x80 * _EACH), np.uint64(0x7F * _EACH)
# Added to seven bits, these carry into the eighth from "a" on, and from past "z" on.
_FROM_A, _PAST_Z = np.uint64((0x80 - SMALL_A) * _EACH), np.uint64((0x7F - SMALL_Z) * _EACH)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(WIDTH + 1)], np.uint64)
# To absorb a zero only multiplies a hash. For each length of a word, this undoes the zeros that pad it to WIDTH.
_UNPAD = np.array(
    [int(SEED) * pow(int(word_hash("\0" * (WIDTH - count))), -1, 2**64) % 2**64 for count in range(WIDTH + 1)],
    np.uint64,
)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    start = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [at]), ir.IntType(64).as_pointer())


@intrinsic
def _load(_: Any, data: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, data, *args), align=1)

    return numba.uint64(data, numba.int64), emit


@intrinsic
def _store(_: Any, data: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, data, *args[:2]), align=1)

    return numba.void(data, numba.int64, numba.uint64), emit


@intrinsic
def _trailing_zeros(_: Any, bits: Any) -> Any:
    return numba.int64(numba.uint64), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(0))


@inline
def read_plain_word(data: np.ndarray, at: int, end: int, folded: np.ndarray, size: int) -> tuple[int, Any]:
    """Fold such letters onto `folded[:size]`, and give their end and their hash. Near an array's end it reads none."""
    if at + WIDTH > len(data) or size + WIDTH > len(folded):
        return at, SEED
    letters = _load(data, at) | np.uint64(LOWER_CASE)
    _store(folded, size, letters)
    low = letters & _LOW_BITS
    others = (letters | ~(low + _FROM_A) | (low + _PAST_Z)) & _TOP_BITS
    count = min(_trailing_zeros(others) >> 3, end - at)
    letters, state = letters & _FIRST_BYTES[np.uint64(count)], SEED
    for place in range(WIDTH):
        state = absorb(state, letters >> np.uint64(8 * place) & np.uint64(0xFF))
    state, at, size = state * _UNPAD[np.uint64(count)], at + count, size + count
    while count == WIDTH and at < end and SMALL_A <= data[np.uint64(at)] <= SMALL_Z:
        folded[np.uint64(size)] = data[np.uint64(at)]
        state, at, size = absorb(state, data[np.uint64(at)]), at + 1, size + 1
    return int64(at), state
