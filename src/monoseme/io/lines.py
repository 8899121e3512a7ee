"""Text files as blocks of whole lines in UTF-8, in bounded memory."""

import codecs
from array import array
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.streams import DamagedFile, compression, open_stream

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 16 << 20
_STEP = 1 << 18
_STRAY_BYTES = "monoseme.windows-1252"
_WIDE_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def set_aside(counters: Counter[str] | None, reason: str, problem: str, count: int = 1) -> None:
    """Count bad records under a reason. A caller who keeps no counter is told the problem, so that none vanishes."""
    if counters is None:
        raise InputError(problem)
    counters[reason] += count


def splittable(path: str) -> bool:
    """Whether `line_blocks` can read the file in byte ranges."""
    with storage.open_file(path) as file:
        head = file.read(_STEP)
    return compression(path) is None and _wide_encoding(head) is None and not _ends_lines_with_cr(head)


def line_blocks(
    path: str,
    counters: Counter[str] | None = None,
    start: int = 0,
    stop: int | None = None,
    block_bytes: int = BLOCK_BYTES,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> Iterator[bytes]:
    """Blocks of about `block_bytes` that end in a line feed. A `splittable` file gives the lines that begin in a range.

    Longer lines than the limit are set aside as `line_too_long`, and the rest of a damaged file by its reason.
    """
    for block in _whole_lines(path, counters, start, stop, block_bytes, max_line_bytes):
        if block:
            yield _as_utf8(block.removeprefix(codecs.BOM_UTF8))


def split_lines(block: bytes) -> pa.Array:
    """The lines of a block that are not blank, without their ends."""
    import pyarrow.compute as pc  # Slow to import, and most readers of lines do without it.

    lines = pc.ascii_rtrim(pc.split_pattern(_one_string(block), "\n").values, "\r")
    return lines.filter(pc.binary_length(pc.ascii_trim_whitespace(lines)).cast(pa.bool_()))


def _whole_lines(
    path: str, counters: Counter[str] | None, start: int, stop: int | None, block_bytes: int, max_line_bytes: int
) -> Iterator[bytes]:
    # Reading from one byte early makes the first line feed mark the first line that begins in the range.
    position, skipping = max(start - 1, 0), start > 0
    block, whole = bytearray(), 0  # block[:whole] is whole lines.
    try:
        for chunk in _chunks(path, position, min(_STEP, block_bytes, max_line_bytes)):
            last = -1 if stop is None else chunk.find(b"\n", max(stop - 1 - position, 0))
            position += len(chunk)
            if last >= 0:
                chunk = chunk[: last + 1]
            first_end = chunk.find(b"\n") + 1
            if len(block) - whole + (first_end - 1 if first_end else len(chunk)) > max_line_bytes and not skipping:
                set_aside(counters, "line_too_long", f"{path} has a line of over {max_line_bytes:,} bytes")
                del block[whole:]
                skipping = True
            if skipping:
                chunk, skipping = chunk[first_end or len(chunk) :], not first_end
            block += chunk
            whole = block.rfind(b"\n", len(block) - len(chunk)) + 1 or whole
            if last >= 0:
                break
            if whole >= block_bytes:
                yield bytes(memoryview(block)[:whole])
                block, whole = block[whole:], 0
    except DamagedFile as damage:
        set_aside(counters, damage.reason, str(damage))
        del block[whole:]
    yield bytes(block) + b"\n" * (len(block) > whole)


def _chunks(path: str, start: int, size: int) -> Iterator[bytes]:
    """The file's bytes, with its byte-order mark obeyed and old Mac line ends made line feeds."""
    with open_stream(path, start) as stream:
        head = b"" if start else stream.peek()
        chunks: Iterator[bytes] = iter(lambda: stream.read1(size), b"")
        if encoding := _wide_encoding(head):
            chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
        if _ends_lines_with_cr(head):
            chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
        yield from chunks


def _wide_encoding(head: bytes) -> str | None:
    return next((encoding for mark, encoding in _WIDE_ENCODINGS.items() if head.startswith(mark)), None)


def _ends_lines_with_cr(head: bytes) -> bool:
    return b"\r" in head[:-1] and b"\n" not in head


def _as_utf8(block: bytes) -> bytes:
    """Valid UTF-8 passes untouched. A stray byte is read as Windows-1252, and spoils nothing around it."""
    try:
        _one_string(block).validate(full=True)
    except pa.ArrowInvalid:
        return block.decode(errors=_STRAY_BYTES).encode()
    return block


def _one_string(block: bytes) -> pa.Array:
    """Unlike `pa.array`, this neither copies the block nor imports pandas."""
    return pa.StringArray.from_buffers(1, pa.py_buffer(array("i", (0, len(block)))), pa.py_buffer(block))


def _read_stray_bytes(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _read_stray_bytes)
