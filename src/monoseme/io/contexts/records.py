"""A context as a file gives it."""

from typing import NamedTuple


class Record(NamedTuple):
    """`start` and `end` are the head word's span in code points, and `label` is its sense where that is known."""

    id: str
    text: str
    start: int | None = None
    end: int | None = None
    label: str | None = None
