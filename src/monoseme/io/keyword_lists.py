"""Lists of keywords: one a line, or the `keyword` column of a table."""

from monoseme.core.errors import InputError
from monoseme.io.lines import line_blocks
from monoseme.io.tables import Column, MissingColumn, file_kind, read_batches

COLUMN = Column("keyword", aliases=("keywords",))


def read_keywords(path: str) -> list[str]:
    try:
        entries = [entry for rows in read_batches(path, [COLUMN]) for entry in rows["keyword"].drop_null().to_pylist()]
    except MissingColumn:
        entries = [line for block in line_blocks(path) for line in block.decode().splitlines()]
        if file_kind(path) != "text" or any("\t" in entry.strip() for entry in entries):
            raise
    if not (keywords := [keyword for entry in entries if (keyword := entry.strip())]):
        raise InputError(f"{path} holds no keyword")
    return keywords
