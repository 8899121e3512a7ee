"""Parts of a file that workers can read apart."""

from typing import NamedTuple


class Span(NamedTuple):
    """The records that begin in a range of bytes or, in Parquet, of row groups. By default, all."""

    start: int = 0
    stop: int | None = None


def byte_spans(size: int, span_bytes: int) -> list[Span]:
    return [Span(start, start + span_bytes) for start in range(0, size, span_bytes)]
