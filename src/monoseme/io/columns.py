"""Finding the columns that a caller wants among those that a file has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import pyarrow as pa

from monoseme.core.errors import InputError

# Elasticsearch wraps each record in `_source`, and Adobe numbers its variables.
_NOT_NAME = re.compile(r"^_source\.|\s*\((?:e[vV]ar|prop|[vc])\d+\)|[\W_]")
_NAMES_SHOWN = 12


@dataclass(frozen=True)
class Column:
    """A column to read. Case, spaces and punctuation in names make no difference, and earlier names win.

    Nested fields are named with dots. In a delimited file, a name of digits is a position from 1. `type` is
    `pa.string()`, in which lists and objects are JSON text; `pa.int64()`, `pa.float64()`, `pa.bool_()` or
    `pa.list_(pa.string())`; or None for values as the file stores them.
    """

    name: str
    aliases: Sequence[str] = ()
    required: bool = True
    type: pa.DataType | None = field(default_factory=pa.string)
    aliases_only: bool = False  # `name` is only what to call it in the result.

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.aliases) if self.aliases_only else (self.name, *self.aliases)


class MissingColumn(InputError):
    """A file lacks a required column."""

    def __init__(self, path: str, column: Column, header: Sequence[str]) -> None:
        wanted = " or ".join(map(repr, sorted(dict.fromkeys(column.names), key=column.name.__ne__)[:4]))
        shown = ", ".join(repr(name[:30]) for name in header[:_NAMES_SHOWN]) or "none"
        super().__init__(f"{path} has no column named {wanted} (it has {shown})")
        self.path, self.column, self.header = path, column, header

    def __reduce__(self) -> tuple:
        return MissingColumn, (self.path, self.column, self.header)


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    return _NOT_NAME.sub("", name).casefold()


def match(columns: Sequence[Column], header: Sequence[str]) -> dict[str, int]:
    """The position in the header of each column that it has. No position serves two columns."""
    free = {plain_name(name): place for place, name in reversed(list(enumerate(header)))}
    found = {}
    for column in columns:
        if (name := next((name for name in map(plain_name, column.names) if name in free), None)) is not None:
            found[column.name] = free.pop(name)
    return found


def require(path: str, columns: Sequence[Column], header: Sequence[str]) -> dict[str, int]:
    """Like `match`, but a file without every required column, or without any column, is refused."""
    found = match(columns, header)
    for column in columns:
        if column.name not in found and column.required:
            raise MissingColumn(path, column, header)
    if not found:
        raise MissingColumn(path, columns[0], header)
    return found
