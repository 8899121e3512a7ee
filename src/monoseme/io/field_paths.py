"""Paths to values inside JSON objects, such as `user.name`, `media.0.url` or `poll.options.title`.

A path with brackets is JMESPath (https://jmespath.org), which also filters: `facets[?type=='link'].uri`. JMESPath takes
5 µs a search, as long as parsing a whole tweet, so keys alone are looked up directly, and it is called only for an
object that has the keys before the first bracket.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from monoseme.core.errors import InputError

_KEYS = re.compile(r"[\w.]*(?=\[[^|&]*$)")


def at(value: Any, *keys: str) -> Any:
    """What lies under the keys, or None. In a list, digits are a place, and other keys are sought in each item."""
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif not isinstance(value, list):
            return None
        elif key.isdecimal():
            value = value[int(key)] if int(key) < len(value) else None
        elif key != "*":
            found = [item[key] for item in value if isinstance(item, dict) and item.get(key) is not None]
            value = [one for part in found for one in (part if isinstance(part, list) else [part])] or None
    return value


@lru_cache(maxsize=1024)
def getter(path: str) -> Callable[[dict], Any]:
    """A function from an object to its value at the path, or None. A key that is spelt like the whole path wins.

    >>> getter("poll.options[].title")({"poll": {"options": [{"title": "Nokia"}, {"title": "Sony"}]}})
    ['Nokia', 'Sony']
    """
    if "[" in path:
        return _over_lists(path)
    keys = path.split(".")
    if len(keys) == 1:
        return lambda item: item.get(path)
    return lambda item: at(item, *keys) if keys[0] in item and path not in item else item.get(path)


def _over_lists(path: str) -> Callable[[dict], Any]:
    import jmespath

    try:
        search = jmespath.compile(path).search
    except jmespath.exceptions.JMESPathError as error:
        if re.search(r"\w \[", path):  # A column's name, such as "Date [UTC+1]".
            return lambda item: item.get(path)
        raise InputError(f"{path!r} is not a field path such as user.name or poll.options[].title") from error
    keys = found[0].split(".") if (found := _KEYS.match(path)) and found[0] else []
    return lambda item: item[path] if path in item else search(item) if at(item, *keys) else None
