"""Telling by an object's keys how to read it. That is worked out once for each set of keys."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from monoseme.io.columns import plain_name
from monoseme.io.field_paths import getter
from monoseme.io.posts.exports import ENVELOPES, EXPORTS, USUAL
from monoseme.io.posts.fields import COLUMN_TIME, LISTS, Export, Fields
from monoseme.io.posts.model import Outcome, Reject

MAX_NESTING = 100
_MOST_KEY_CHARS = 1 << 20  # Of all the shapes that are remembered.
_ANOTHER_KEY = ("?",)

Contents = Callable[[dict], Iterable[object] | None]


class Shape(NamedTuple):
    """Each of `choices` is taken if its key, if any, holds an object. `contents` gives None for a post of its own."""

    choices: list[tuple[str | None, Fields]]
    contents: Contents | None = None
    only: Fields | None = None  # Set if the keys alone settle it.

    def fields(self, item: dict) -> Fields:
        for key, fields in self.choices:
            if key is None or isinstance(item[key], dict):
                return fields
        raise AssertionError("the usual names fit every object")


class Shapes(dict[tuple, Shape]):
    """The shape of each tuple of keys, given the paths that the user named."""

    def __init__(self, given: Mapping[str, Sequence[str]], attachments: bool, day_first: bool | None) -> None:
        self._given, self._attachments, self._day_first, self._chars = given, attachments, day_first, 0
        self._names = _known_names() | _runs_of_keys([path for paths in given.values() for path in paths])

    def objects(self, values: Iterable[object], depth: int = 0) -> list[object]:
        """The objects that JSON values are, list or wrap, each of which may be a post."""
        if depth > MAX_NESTING:
            return [Reject("too_deep")]
        found: list[object] = []
        for value in values:
            if isinstance(value, dict):
                contents = self[tuple(value)].contents
                inner = contents and contents(value)
                found += [value] if inner is None else self.objects(inner, depth + 1)
            elif isinstance(value, list):
                found += self.objects(value, depth + 1)
            else:
                found.append(value if isinstance(value, Outcome) else Reject("no_text"))
        return found

    def __missing__(self, keys: tuple) -> Shape:
        """Objects with many optional keys have countless shapes, but differ little in the keys that matter."""
        known = tuple(key for key in keys if isinstance(key, str) and plain_name(key) in self._names)
        known += _ANOTHER_KEY * (len(known) < len(keys))
        shape = self.get(known) or self._work_out(dict.fromkeys(known).keys())
        self._chars += len(str(keys))
        if self._chars > _MOST_KEY_CHARS:
            self.clear()
            self._chars = 0
        self[keys] = self[known] = shape
        return shape

    def _work_out(self, keys: Collection[str]) -> Shape:
        choices = []
        for export in EXPORTS:
            if _fit(keys, export.marks, export.only) and not _would_miss_text(export, keys):
                holder = next((mark[:-1] for mark in export.marks.split() if mark.endswith(".")), None)
                choices.append((holder, Fields(export, keys, self._given, self._attachments, self._day_first)))
                if holder is None:
                    break
        contents = self._contents(Shape(choices), keys)
        return Shape(choices, contents, None if contents or choices[0][0] else choices[0][1])

    def _contents(self, shape: Shape, keys: Collection[str]) -> Contents | None:
        export = shape.choices[0][1].export
        for path in self._given.get("posts", ()):
            if re.split(r"[.\[]", path)[0] in keys:
                return lambda item: None if (listed := getter(path)(item)) is None else [listed]
        if (replies := export.replies) and replies in keys:
            return lambda item: [{key: item[key] for key in item if key != replies}, item[replies] or []]
        opened = next((open_ for marks, only, open_ in ENVELOPES if _fit(keys, marks, only)), None)
        lists = [key for key in LISTS if key in keys]
        if not (opened or lists) or (export.name and len(shape.choices) == 1):
            return None
        # A text's path that runs over a page's list means the text of each post, and not all of them joined.
        pages = [key for key in lists for path in self._given.get("text", ()) if re.match(rf"{key}(\[\])?\.\D", path)]

        if opened and len(shape.choices) == 1 and "text" not in shape.choices[0][1].found:
            return opened

        def contents(item: dict) -> Iterable[object] | None:
            fields = shape.fields(item)
            if (fields.export.name or fields.has_text(item)) and not any(type(item[key]) is list for key in pages):
                return None
            if opened:
                return opened(item)
            inner = [item[key] for key in lists if isinstance(item[key], dict | list)]
            is_empty_page = inner and (len(item) <= 2 or lists[0] in ("data", "statuses"))
            return inner if any(inner) or is_empty_page else None

        return contents


@cache
def _known_names() -> frozenset[str]:
    marks = [mark for marks, only, _ in ENVELOPES for mark in f"{marks} {only}".split()]
    return _runs_of_keys([*(path for export in EXPORTS for path in export.paths()), *marks, *LISTS, COLUMN_TIME])


def _runs_of_keys(paths: Iterable[str]) -> frozenset[str]:
    """Every name under which an object might hold the start of a path, or of what follows a page's part of it."""
    split = [re.split(r"(?=[.\[])", path) for path in paths]
    return frozenset(
        plain_name(run) for keys in split for start in range(len(keys)) for run in accumulate(keys[start:])
    )


def _would_miss_text(export: Export, keys: Collection[str]) -> bool:
    """A user's own object may have an export's marks by chance, and its text under a usual name beside them."""
    if export.text == USUAL.text or any(path in keys for part in export.text for path in part.split()):
        return False
    marks = export.marks.replace(".", "").split()
    return any(name in keys and name not in marks for name in USUAL.text[0].split())


def _fit(keys: Collection[str], marks: str, only: str) -> bool:
    """Whether the keys have each mark, or one of its alternatives, and nothing beyond `only` if that is given."""
    has_marks = all(any(key in keys for key in mark.rstrip(".").split("|")) for mark in marks.split())
    return has_marks and (not only or (bool(keys) and set(keys) <= set(only.split())))
