"""Tables of posts, such as CSV and Parquet."""

from collections import Counter
from collections.abc import Iterator, Sequence

from monoseme.io.posts.fields import NAMES
from monoseme.io.posts.model import Messages, Places
from monoseme.io.posts.parser import PostParser
from monoseme.io.posts.times import LATEST
from monoseme.io.queries.times import milliseconds, time_style
from monoseme.io.tables import Column, read_batches
from monoseme.io.tables.values import stated

ROWS = 2000


def read_rows(
    path: str, parser: PostParser, keep: Sequence[str], prefix: str, lost: Counter[str]
) -> Iterator[Messages]:
    """Each row as a flat object. Times are read by the column, as one alone may not show which number is the day."""
    wanted = {name: Column(name) for name in (*parser.paths.values(), *keep)}
    keys = dict(parser.paths)
    for field, names in NAMES.items():
        if field not in keys:  # A column serves once, so a usual one that is kept goes by the kept name.
            keys[field] = next((name for name in keep if name.lower() in map(str.lower, names)), names[0])
            wanted.setdefault(keys[field], Column(keys[field], names, required=field == "text"))
    columns, text, time = list(wanted.values()), keys["text"], keys["time"]
    style, number = None, 1
    for table in read_batches(path, columns, lost):
        if style is None and table[time].null_count < len(table):
            times = (rows[time].combine_chunks() for rows in read_batches(path, columns, Counter()))
            style = time_style(times, parser.day_first)
        for batch in table.to_batches(ROWS):
            rows = batch.to_pylist()
            found = milliseconds(stated(batch[time]), style).to_pylist() if style else [None] * len(rows)
            for row, when in zip(rows, found, strict=True):
                row[text] = row[text] or ""
                if when is not None and time not in keep:
                    row[time] = None
            yield Messages(
                rows, Places(prefix, number), [when if when and 0 < when < LATEST else None for when in found]
            )
            number += len(rows)
