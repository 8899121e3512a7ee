"""Text files as blocks of whole lines in UTF-8, in bounded memory."""

import codecs
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io.streams import STEP, DamagedFile, open_stream

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 16 << 20
WIDE_MARK = re.compile(rb"(?P<utf_32>\xff\xfe\0\0|\0\0\xfe\xff)|(?P<utf_16>\xff\xfe|\xfe\xff)")
STRAY_BYTES = re.compile("[\udc80-\udcff]+")  # What is not UTF-8, as Python's "surrogateescape" keeps it.


class Span(NamedTuple):
    """A range of a file's stored bytes. By default, all."""

    start: int = 0
    stop: int | None = None


WHOLE = Span()


def set_aside(counters: Counter[str] | None, reason: str, problem: str, count: int = 1) -> None:
    """Count bad records under a reason. A caller who keeps no counter is told the problem, so that none vanishes."""
    if counters is None:
        raise InputError(problem)
    counters[reason] += count


def line_blocks(
    path: str,
    counters: Counter[str] | None = None,
    span: Span = WHOLE,
    block_bytes: int = BLOCK_BYTES,
    end: bytes = b"\n",
) -> Iterator[bytes]:
    """Blocks of about `block_bytes` that hold whole lines, or whole records that close with another `end`."""
    with open_stream(path, *span) as stream:
        chunks: Iterator[bytes] = iter(lambda: stream.read1(4 * STEP), b"")
        yield from map(
            as_utf8, whole_records(chunks if span.start else as_lines(chunks), path, counters, block_bytes, end)
        )


def whole_records(
    chunks: Iterable[bytes],
    name: str,
    counters: Counter[str] | None,
    block_bytes: int = BLOCK_BYTES,
    end: bytes = b"\n",
    limit: int = MAX_LINE_BYTES,
) -> Iterator[bytes]:
    """Gather chunks into blocks. A record past the limit is set aside, and so is the rest of a damaged file."""
    block, whole, skipping = bytearray(), 0, False  # block[:whole] is whole records.
    try:
        for chunk in chunks:
            block += chunk
            first = block.find(end, max(len(block) - len(chunk) - len(end) + 1, whole))
            if not skipping and (len(block) if first < 0 else first) - whole > limit:
                reason = "line_too_long" if end == b"\n" else "too_long"
                set_aside(counters, reason, f"{name} has a line or record of over {limit:,} bytes")
                skipping = True
            if skipping:  # The last few bytes may be the start of its end.
                del block[whole : max(len(block) - len(end) + 1, whole) if first < 0 else first + len(end)]
                skipping = first < 0
            if first >= 0 and (last := block.rfind(end, whole)) >= 0:
                whole = last + len(end)
            if whole >= block_bytes:
                yield bytes(memoryview(block)[:whole])
                block, whole = block[whole:], 0
    except DamagedFile as damage:
        set_aside(counters, damage.reason, str(damage))
        skipping = True
    if rest := bytes(block[:whole] if skipping else block):
        yield rest if rest.endswith((b"\n", end)) else rest + b"\n"


def as_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The same text with its byte-order mark obeyed, and old Mac line ends made line feeds."""
    first = next(chunks, b"")
    wide = WIDE_MARK.match(first)
    decode = wide and codecs.getincrementaldecoder(str(wide.lastgroup))("replace").decode
    returns = ends_lines_with_cr(first)
    for chunk in chain([first], chunks):
        chunk = decode(chunk).encode() if decode else chunk
        yield chunk.replace(b"\r", b"\n") if returns else chunk


def ends_lines_with_cr(head: bytes) -> bool:
    return b"\n" not in head and b"\r" in head[:-1]


def as_utf8(block: bytes) -> bytes:
    """Valid UTF-8 passes untouched. A stray byte is read as Windows-1252, and spoils nothing around it."""
    block = block.removeprefix(codecs.BOM_UTF8)
    try:
        block.decode() if len(block) < STEP else one_string(block).validate(full=True)
    except ValueError:
        return STRAY_BYTES.sub(_as_windows_1252, block.decode(errors="surrogateescape")).encode()
    return block


def split_lines(block: bytes) -> pa.Array:
    """The lines of a block that are not blank, without their ends."""
    import pyarrow.compute as pc  # Slow to import, and most readers of lines do without it.

    lines = pc.ascii_rtrim(pc.split_pattern(one_string(block), "\n").values, "\r")
    return lines.filter(pc.binary_length(pc.ascii_trim_whitespace(lines)).cast(pa.bool_()))


def _as_windows_1252(strays: re.Match[str]) -> str:
    return strays[0].encode(errors="surrogateescape").decode("cp1252", "replace")


def one_string(block: bytes) -> pa.Array:
    """Unlike `pa.array`, this neither copies the block nor imports pandas."""
    return pa.StringArray.from_buffers(1, pa.py_buffer(array("i", (0, len(block)))), pa.py_buffer(block))
