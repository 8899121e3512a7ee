"""Times, however a log spells them, as milliseconds since 1970. One without a zone is taken as UTC."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from monoseme.core.errors import InputError
from monoseme.io.tables.values import map_distinct, only

SECOND, MINUTE, DAY = 1000, 60_000, 86_400_000
_LATEST = 253_402_300_800_000  # The end of the year 9999.
_SPREADSHEET_EPOCH = 25_569  # 1970, in a spreadsheet's days.
_MAX_CHARS = 80
_EPOCH_UNITS = ((1e17, 1e-6), (1e14, 1e-3), (1e11, 1.0))  # From this size up, a number is ns, µs or ms.
_PACKED_FORMATS = {14: "%Y%m%d%H%M%S", 12: "%y%m%d%H%M%S", 8: "%Y%m%d"}
_ZONE_HOURS = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2}
_ZONE_HOURS |= {"EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONE_HOURS |= {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}

_NUMBER = r"^-?\d+(\.\d+)?(e\+?\d\d?)?$"  # Not 1.7E+12: a spreadsheet has dropped that one's digits.
_CLOCK = r"^(?P<date>.+?)[T :_](?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?(?P<rest>.*)$"
_TWO_WAY_DATE = r"^(?P<first>\d\d?)(?P<mark>[/.-])(?P<second>\d\d?)[/.-](?:\d{4}|\d\d)(?:\D|$)"
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-])|\(.*\)")  # dateutil reads GMT+1 as POSIX does, an hour behind.


class TimeStyle(NamedTuple):
    """What one value cannot tell, and so is settled for a whole file."""

    day_first: bool | None = None
    packed: str | None = None  # The format of times such as 970916105432.
    in_days: bool = False


class AmbiguousDate(InputError):
    """A date such as 01/02/2024, in a file that does not show which number is the day."""


def time_style(batches: Iterable[pa.Array], day_first: bool | None) -> TimeStyle:
    """The style of a file's times. Batches after the first are read only while day and month are in doubt."""
    for times in batches:
        if pa.types.is_temporal(times.type) or times.null_count == len(times):
            continue
        texts = _texts(times).drop_null()
        dates = pc.extract_regex(texts, _TWO_WAY_DATE).drop_null() if day_first is None else []
        if not len(dates):
            return TimeStyle(day_first, _packed_format(texts), _in_days(texts))
        days = {
            name: pc.sum(pc.greater(pc.struct_field(dates, name).cast(pa.int8()), 12)).as_py()
            for name in ("first", "second")
        }
        if any(days.values()):
            return TimeStyle(days["first"] > days["second"])
    return TimeStyle(day_first)


def milliseconds(times: pa.Array, style: TimeStyle) -> pa.Array:
    """Null for a time that is missing or cannot be read."""
    if pa.types.is_timestamp(times.type) or pa.types.is_date(times.type):
        found = _instants(times)
    else:
        texts = _texts(times)
        found = pa.nulls(len(texts), pa.int64())
        for read in (_packed, _iso, _numbers, _spelled):
            found = pc.coalesce(found, read(only(texts, found.is_null()), style))
            if found.null_count == texts.null_count:
                break
    return only(found, pc.less(pc.abs(found), _LATEST))


def _texts(times: pa.Array) -> pa.Array:
    texts = pc.ascii_trim_whitespace(times.cast(pa.string()))
    return only(texts, pc.less_equal(pc.binary_length(texts), _MAX_CHARS))


def _instants(times: pa.Array) -> pa.Array:
    return times.cast(pa.timestamp("ms", getattr(times.type, "tz", None)), safe=False).cast(pa.int64())


def _packed_format(texts: pa.Array) -> str | None:
    for width, packed in _PACKED_FORMATS.items():
        sample = texts[:100].filter(pc.match_substring_regex(texts[:100], rf"^\d{{{width}}}(\.0)?$"))
        if len(sample) and _packed(sample, TimeStyle(packed=packed)).null_count <= len(sample) // 10:
            return packed
    return None


def _in_days(texts: pa.Array) -> bool:
    """Whether the times are a spreadsheet's serial dates, from 1982 to 2064."""
    fits = pc.all(pc.match_substring_regex(texts, r"^[345]\d{4}([.,]\d+)?$")).as_py()
    return bool(fits and pc.any(pc.match_substring_regex(texts, r"[.,]\d{4}")).as_py())


def _packed(texts: pa.Array, style: TimeStyle) -> pa.Array:
    if not style.packed:
        return pa.nulls(len(texts), pa.int64())
    texts = pc.replace_substring(texts, ".0", "")
    return _instants(pc.strptime(texts, style.packed, "s", error_is_null=True))


def _iso(texts: pa.Array, _: TimeStyle) -> pa.Array:
    """Arrow's quick reading, which needs all the times to have a zone, or none."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            texts[:16].cast(pa.timestamp("ns", zone))  # Failing is slow, so it is best done on few.
            return _instants(texts.cast(pa.timestamp("ns", zone)))
    return pa.nulls(len(texts), pa.int64())


def _numbers(texts: pa.Array, style: TimeStyle) -> pa.Array:
    if style.packed:
        return pa.nulls(len(texts), pa.int64())
    if not pc.all(pc.ascii_is_decimal(texts)).as_py():
        texts = pc.replace_substring(texts, ",", ".")
        texts = only(texts, pc.match_substring_regex(texts, _NUMBER))
    numbers = texts.cast(pa.float64())
    if style.in_days:
        return _whole(
            pc.multiply(pc.round(pc.multiply(pc.subtract(numbers, _SPREADSHEET_EPOCH), DAY / SECOND)), SECOND)
        )
    sizes = pc.make_struct(*(pc.greater_equal(numbers, size) for size, _ in _EPOCH_UNITS))
    return _whole(pc.multiply(numbers, pc.case_when(sizes, *(unit for _, unit in _EPOCH_UNITS), float(SECOND))))


def _whole(times: pa.Array) -> pa.Array:
    times = pc.floor(pc.add(times, 0.0005))  # Half a microsecond makes up for binary fractions.
    return only(times, pc.less(pc.abs(times), _LATEST)).cast(pa.int64())


def _spelled(texts: pa.Array, style: TimeStyle) -> pa.Array:
    """Any other spelling. dateutil is slow, so it sees each distinct hour once, and Arrow adds the rest."""
    parts = pc.extract_regex(texts, _CLOCK)
    date, hour, minute, second, rest = parts.flatten()
    hours = pc.binary_join_element_wise(date, " ", hour, ":00", rest, "")
    dates = only(texts, pc.invert(pc.match_substring_regex(texts, r"^[-+\d][\d.,]*(E.*)?$|:")))
    dates = pc.if_else(pc.match_substring_regex(texts, _TWO_WAY_DATE), texts, dates)
    starts = map_distinct(pc.coalesce(hours, dates), partial(_parse, day_first=style.day_first), pa.int64())
    seconds = pc.binary_join_element_wise("0", pc.replace_substring(second, ",", "."), "").cast(pa.float64())
    within = pc.add(pc.multiply(minute.cast(pa.int64()), MINUTE), _whole(pc.multiply(seconds, SECOND)))
    return pc.add(starts, within.fill_null(0))


@lru_cache(maxsize=1 << 16)
def _parse(text: str, day_first: bool | None) -> int | None:
    two_way = re.match(_TWO_WAY_DATE, text)
    if two_way:
        first, second = int(two_way["first"]), int(two_way["second"])
        if day_first is None and two_way["mark"] != "." and first != second and max(first, second) <= 12:
            raise AmbiguousDate(f"the date {text.split()[0]} can be read two ways: pass --day-first or --month-first")
        if day_first is not None and (second if day_first else first) > 12:
            return None
    read = partial(
        parser.parse, _NAMED_OFFSET.sub("", text), dayfirst=bool(two_way) and day_first is not False, tzinfos=_offset
    )
    try:
        time = read(default=datetime(2000, 1, 1))
        if time != read(default=datetime(2000, 3, 3)):  # It lacks a month or a day.
            return None
        return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * SECOND)
    except (ValueError, ArithmeticError, KeyError):
        return None


def _offset(zone: str | None, offset: int | None) -> int:
    return offset if offset is not None else _ZONE_HOURS[zone or "UTC"] * 3600
