"""Moved to `monoseme.io.queries.logs`."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa

from monoseme.io.planning import Piece
from monoseme.io.queries import logs
from monoseme.io.queries.logs import PIECE_BYTES, plan

__all__ = ["PIECE_BYTES", "Piece", "plan", "read_piece"]


def read_piece(piece: Piece, *rest: Counter[str]) -> Iterator[pa.Table]:
    return logs.read_piece(piece, rest[-1])
