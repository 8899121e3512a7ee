"""Corrects the one call by which Beam's Java servers come to listen on every interface.

In `ServerFactory`, `NettyServerBuilder.forPort(address.getPort())` becomes `NettyServerBuilder.forAddress(address)`.
The class file is changed directly, since a user may have no Java compiler. Its format is in chapter 4 of the Java
Virtual Machine Specification.
"""

import re
import struct

from monoseme.core.errors import InputError

FACTORY = "org/apache/beam/sdk/fn/server/ServerFactory$InetSocketAddressServerFactory.class"

_POOL_START = 10
_TEXT, _METHOD, _NAME_AND_TYPE, _WIDE = 1, 10, 12, (5, 6)
_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}
_TWO_CALLS = re.compile(rb"\xb6(..)\xb8(..)", re.DOTALL)  # invokevirtual, then invokestatic
_ONE_CALL = b"\x00\x00\x00\xb8"  # nop, nop, nop, invokestatic


def bound_to_loopback(factory: bytes) -> bytes:
    """The corrected class. One that no longer has the call is left as it is, and one of another shape is refused."""
    pool, end = _constants(factory)
    if b"forPort" not in pool.values():
        return factory

    def method(index: bytes) -> tuple[int, bytes, bytes]:
        owner, signature = struct.unpack(">HH", pool[int.from_bytes(index)])
        name, types = struct.unpack(">HH", pool[signature])
        return owner, pool[name], pool[types]

    for calls in _TWO_CALLS.finditer(factory, end):
        try:
            (_, first, _), (builder, second, types) = method(calls[1]), method(calls[2])
        except (KeyError, struct.error):  # These bytes were no calls.
            continue
        if (first, second) == (b"getPort", b"forPort"):
            new = int.from_bytes(factory[_POOL_START - 2 : _POOL_START])
            added = _text(b"forAddress") + _text(types.replace(b"(I)", b"(Ljava/net/SocketAddress;)"))
            added += struct.pack(">BHHBHH", _NAME_AND_TYPE, new, new + 1, _METHOD, builder, new + 2)
            head = factory[: _POOL_START - 2] + (new + 4).to_bytes(2) + factory[_POOL_START:end] + added
            return head + factory[end : calls.start()] + _ONE_CALL + (new + 3).to_bytes(2) + factory[calls.end() :]
    raise InputError(
        "this job server would listen on every interface: use that of Beam 2.79, "
        "or start it yourself behind a firewall and pass --job_endpoint"
    )


def _constants(data: bytes) -> tuple[dict[int, bytes], int]:
    """The constant pool by index, and where it ends."""
    pool, index, at = {}, 1, _POOL_START
    while index < int.from_bytes(data[_POOL_START - 2 : _POOL_START]):
        tag = data[at]
        start, size = (at + 3, int.from_bytes(data[at + 1 : at + 3])) if tag == _TEXT else (at + 1, _SIZES[tag])
        pool[index], at = data[start : start + size], start + size
        index += 2 if tag in _WIDE else 1
    return pool, at


def _text(text: bytes) -> bytes:
    return struct.pack(">BH", _TEXT, len(text)) + text
