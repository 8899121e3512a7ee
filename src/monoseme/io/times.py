"""A time, however it is spelt, as milliseconds since 1970. One without a zone is taken as UTC.

It imports nothing slow. `tables.times` reads whole columns by the same rules.
"""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache, partial

from monoseme.core.errors import InputError

END_OF_TIME = 253_402_300_800_000  # The end of the year 9999.
MAX_CHARS = 80
UNITS = ((10**17, 10**9), (10**14, 10**6), (10**11, 10**3))  # From this size up, a count has so many to a second.
NUMBER = r"^-?\d+(\.\d+)?(e\+?\d\d?)?$"  # Not 1.7E+12: a spreadsheet has dropped that one's digits.
TWO_WAY_DATE = r"^(?P<first>\d\d?)(?P<mark>[/.-])(?P<second>\d\d?)[/.-](?:\d{4}|\d\d)(?:\D|$)"
_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
_TWITTER = re.compile(r"\w{3} ([A-Z][a-z]{2}) (\d\d) ([\d:]{8} [+-]\d{4}) (\d{4})")
_ZONE_HOURS = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2}
_ZONE_HOURS |= {"EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONE_HOURS |= {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-])|\(.*\)|@")  # dateutil reads GMT+1 as POSIX does, an hour behind.


class AmbiguousDate(InputError):
    """A date such as 01/02/2024, where nothing shows which number is the day."""


def parse_time(value: object, day_first: bool | None = None) -> int | None:
    """Read a date, a datetime, their text, or a count since 1970 in any unit. None if it is no whole time.

    >>> parse_time("2023-11-14T22:13:20Z") == parse_time("Tue Nov 14 22:13:20 +0000 2023") == parse_time(1.7e9)
    True
    """
    if type(value) is str and value[10:11] == "T" and value[-1] == "Z":  # Nearly every feed's form comes first.
        try:
            return (datetime.fromisoformat(value) - _EPOCH) // _MILLISECOND
        except ValueError:
            pass
    try:
        if isinstance(value, str):
            value = _from_text(value.strip(), day_first)
        if isinstance(value, datetime):
            return ((value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND
        if isinstance(value, int | float) and not isinstance(value, bool):
            time = int(value * 1000 // next((unit for size, unit in UNITS if value >= size), 1))
            return time if abs(time) < END_OF_TIME else None
        return parse_time(value.isoformat()) if isinstance(value, date) else None
    except AmbiguousDate:
        raise
    except (ValueError, ArithmeticError, KeyError):
        return None


@lru_cache(maxsize=1024)  # A busy feed has many posts in each millisecond.
def format_time(time: int) -> str:
    return (_EPOCH + time * _MILLISECOND).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _from_text(text: str, day_first: bool | None) -> datetime | float | None:
    if ":" not in text and len(text) != len("YYYYMMDD") and re.match(NUMBER, text):
        return int(text) if text.isdecimal() else float(text)
    if text[:1].isalpha() and (tweet := _TWITTER.fullmatch(text)):  # dateutil would take 100 times as long.
        text = f"{tweet[4]}-{_MONTHS.index(tweet[1]) // 3 + 1:02}-{tweet[2]}T{tweet[3].replace(' ', '')}"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelled(text, day_first) if len(text) <= MAX_CHARS else None


@lru_cache(maxsize=1 << 16)
def _spelled(text: str, day_first: bool | None) -> datetime | None:
    from dateutil import parser

    if two_way := re.match(TWO_WAY_DATE, text):
        first, second = int(two_way["first"]), int(two_way["second"])
        if day_first is None and two_way["mark"] != "." and first != second and max(first, second) <= 12:
            raise AmbiguousDate(f"the date {text.split()[0]} can be read two ways: pass --day-first or --month-first")
        if day_first is not None and (second if day_first else first) > 12:
            return None
    read = partial(
        parser.parse, _NAMED_OFFSET.sub("", text), dayfirst=bool(two_way) and day_first is not False, tzinfos=_offset
    )
    time = read(default=datetime(2000, 1, 1))
    return time if time == read(default=datetime(2000, 3, 3)) else None  # Else it lacks a month or a day.


def _offset(zone: str | None, offset: int | None) -> int:
    return offset if offset is not None else _ZONE_HOURS[zone or "UTC"] * 3600
