"""A post's time, in milliseconds since 1970."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_TWITTER = "%a %b %d %H:%M:%S %z %Y"
LATEST = 4e12  # The year 2096.
_MOST_SECONDS = 4e9


def parse_time(value: object) -> int | None:
    """Read ISO 8601, Twitter's form, or a count since 1970 in any unit from seconds to nanoseconds. UTC is assumed."""
    try:
        if isinstance(value, str):
            value = _from_text(value.strip())
        if isinstance(value, datetime):
            time = (value.replace(tzinfo=value.tzinfo or UTC) - _EPOCH) // _MILLISECOND
        elif isinstance(value, int | float):
            time = next(int(value * 1000 // unit) for unit in (1, 10**3, 10**6, 10**9) if value < _MOST_SECONDS * unit)
        else:
            return None
    except (ValueError, OverflowError, StopIteration):
        return None
    return time if 0 <= time < LATEST else None


@lru_cache(maxsize=1024)  # A busy feed has many posts in each millisecond.
def format_time(time: int) -> str:
    return (_EPOCH + time * _MILLISECOND).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _from_text(text: str) -> datetime | int | float:
    if text[:1].isalpha():
        return datetime.strptime(text, _TWITTER)
    if len(text) > len("YYYYMMDD") and text.replace(".", "").isdigit():
        return int(text) if text.isdigit() else float(text)
    return datetime.fromisoformat(text)
