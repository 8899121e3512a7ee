"""Lists of keywords: one a line, or the `keyword` column of a table."""

from monoseme.core.errors import InputError
from monoseme.io.formats import Source
from monoseme.io.tables import Column, MissingColumn, read_table
from monoseme.io.tables.delimited import usual_delimiter

COLUMN = Column("keyword", aliases=("keywords",))


def read_keywords(path: str, may_be_empty: bool = False) -> list[str]:
    """Blank lines and comments, which begin with `#` and a space, are left out."""
    source = Source.open(path)
    try:
        entries = read_table(source, [COLUMN])["keyword"].drop_null().to_pylist()
    except MissingColumn:
        entries = [line for block in source.blocks() for line in block.decode().splitlines()]
        is_table = source.format == "csv" and usual_delimiter(entries, least_share=1) and len(entries) > 1
        if source.format not in ("text", "csv") or is_table or any("\t" in entry.strip() for entry in entries):
            raise
    keywords = [keyword for entry in entries if (keyword := entry.strip()) and not keyword.startswith("# ")]
    if not keywords and not may_be_empty:
        raise InputError(f"{path} holds no keyword")
    return keywords
