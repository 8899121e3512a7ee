"""A column of times, as milliseconds since 1970. Arrow does what it can, and `parse_time` the rest."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.io.tables.values import map_distinct, only
from monoseme.io.times import END_OF_TIME, MAX_CHARS, NUMBER, TWO_WAY_DATE, UNITS, parse_time

_SPREADSHEET_EPOCH = 25_569  # 1970, in a spreadsheet's days.
_PACKED_FORMATS = {14: "%Y%m%d%H%M%S", 12: "%y%m%d%H%M%S", 8: "%Y%m%d"}
_CLOCK = r"^(?P<date>.+?)[T :_](?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?(?P<rest>.*)$"


class TimeStyle(NamedTuple):
    """What one value cannot tell, and so is settled for a whole file."""

    day_first: bool | None = None
    packed: str | None = None  # The format of times such as 970916105432.
    in_days: bool = False  # A spreadsheet's serial dates, from 1982 to 2064.


def time_style(batches: Iterable[pa.Array], day_first: bool | None) -> TimeStyle:
    """The style of a file's times. Batches after the first are read only while day and month are in doubt."""
    for times in batches:
        if pa.types.is_temporal(times.type) or times.null_count == len(times):
            continue
        texts = _texts(times).drop_null()
        dates = pc.extract_regex(texts if day_first is None else texts[:0], TWO_WAY_DATE).drop_null()
        if not len(dates):
            in_days = _having(texts, r"^[345]\d{4}([.,]\d+)?$") == texts and len(_having(texts, r"[.,]\d{4}")) > 0
            return TimeStyle(day_first, _packed_format(texts[:100]), in_days)
        first, second = (pc.greater(dates.field(name).cast(pa.int8()), 12).true_count for name in ("first", "second"))
        if first or second:
            return TimeStyle(first > second)
    return TimeStyle(day_first)


def milliseconds(times: pa.Array, style: TimeStyle) -> pa.Array:
    """Null for a time that is missing or cannot be read."""
    if pa.types.is_timestamp(times.type) or pa.types.is_date(times.type):
        found = _instants(times)
    else:
        texts, found = _texts(times), pa.nulls(len(times), pa.int64())
        for read in (_packed, _iso, _spelled) if style.packed else (_iso, _numbers, _spelled):
            found = pc.coalesce(found, read(only(texts, found.is_null()), style))
            if found.null_count == texts.null_count:
                break
    return only(found, pc.less(pc.abs(found), END_OF_TIME))


def _texts(times: pa.Array) -> pa.Array:
    texts = pc.ascii_trim_whitespace(times.cast(pa.string()))
    return only(texts, pc.less_equal(pc.binary_length(texts), MAX_CHARS))


def _having(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pc.match_substring_regex(texts, pattern))


def _instants(times: pa.Array) -> pa.Array:
    return times.cast(pa.timestamp("ms", getattr(times.type, "tz", None)), safe=False).cast(pa.int64())


def _packed_format(texts: pa.Array) -> str | None:
    for width, packed in _PACKED_FORMATS.items():
        sample = _having(texts, rf"^\d{{{width}}}(\.0)?$")
        if len(sample) and _packed(sample, TimeStyle(packed=packed)).null_count <= len(sample) // 10:
            return packed
    return None


def _packed(texts: pa.Array, style: TimeStyle) -> pa.Array:
    return _instants(pc.strptime(pc.replace_substring(texts, ".0", ""), style.packed, "s", error_is_null=True))


def _iso(texts: pa.Array, _: TimeStyle) -> pa.Array:
    """Arrow's quick reading, which needs all the times to have a zone, or none."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            texts[:16].cast(pa.timestamp("ns", zone))  # Failing is slow, so it is best done on few.
            return _instants(texts.cast(pa.timestamp("ns", zone)))
    return pa.nulls(len(texts), pa.int64())


def _numbers(texts: pa.Array, style: TimeStyle) -> pa.Array:
    if not pc.all(pc.ascii_is_decimal(texts)).as_py():
        texts = pc.replace_substring(texts, ",", ".")
        texts = only(texts, pc.match_substring_regex(texts, NUMBER))
    numbers = texts.cast(pa.float64())
    if style.in_days:
        return _whole(pc.multiply(pc.round(pc.multiply(pc.subtract(numbers, _SPREADSHEET_EPOCH), 86_400)), 1000))
    sizes = pc.make_struct(*(pc.greater_equal(numbers, float(size)) for size, _ in UNITS))
    return _whole(pc.multiply(numbers, pc.case_when(sizes, *(1000 / unit for _, unit in UNITS), 1000.0)))


def _whole(times: pa.Array) -> pa.Array:
    times = pc.floor(pc.add(times, 0.0005))  # Half a microsecond makes up for binary fractions.
    return only(times, pc.less(pc.abs(times), END_OF_TIME)).cast(pa.int64())


def _spelled(texts: pa.Array, style: TimeStyle) -> pa.Array:
    """`parse_time` is slow on other spellings, so it sees each distinct hour once, and Arrow adds the rest."""
    date, hour, minute, second, rest = pc.extract_regex(texts, _CLOCK).flatten()
    hours = pc.binary_join_element_wise(date, " ", hour, ":00", rest, "")
    dates = only(texts, pc.invert(pc.match_substring_regex(texts, r"^[-+\d][\d.,]*([Ee].*)?$|:")))
    dates = pc.if_else(pc.match_substring_regex(texts, TWO_WAY_DATE), texts, dates)
    starts = map_distinct(pc.coalesce(hours, dates), partial(parse_time, day_first=style.day_first), pa.int64())
    seconds = pc.binary_join_element_wise("0", pc.replace_substring(second, ",", "."), "").cast(pa.float64())
    within = pc.add(pc.multiply(minute.cast(pa.int64()), 60_000), _whole(pc.multiply(seconds, 1000)))
    return pc.add(starts, within.fill_null(0))
