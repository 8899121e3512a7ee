from datetime import UTC, datetime, timedelta, timezone

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.io.tables.times import milliseconds, time_style

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EAST, WEST = timezone(timedelta(hours=5, minutes=30)), timezone(timedelta(hours=-5), "EST")
MIXABLE = [
    lambda t: t.isoformat(),
    lambda t: f"{t:%Y-%m-%d %H:%M:%S}",
    lambda t: f"{t:%Y-%m-%dT%H:%M:%S}.000Z",
    lambda t: f"{t:%Y-%m-%d %H:%M:%S},000 UTC",
    lambda t: t.astimezone(EAST).isoformat(),
    lambda t: f"{t.astimezone(WEST):%d/%b/%Y:%H:%M:%S %z}",
    lambda t: f"{t.astimezone(WEST):%a, %d %b %Y %H:%M:%S %Z}",
    lambda t: f"{t.astimezone(EAST):%a %b %d %Y %H:%M:%S GMT%z} (India Standard Time)",
    lambda t: f"{t:%a %b %d %H:%M:%S +0000 %Y}",
    lambda t: f"{t:%B %d, %Y %I:%M:%S %p}",
    lambda t: f"{t:%Y/%m/%d %H:%M:%S}",
    lambda t: f"{t:%Y%m%dT%H%M%SZ}",
    lambda t: f"{t:%d.%m.%Y %H:%M:%S}",
    lambda t: f"{t.timestamp()}",
    *(lambda t, zeros=zeros: f"{t.timestamp():.0f}{'0' * zeros}" for zeros in (0, 3, 6, 9)),
]
PER_FILE = [
    lambda t: f"{t:%y%m%d%H%M%S}",
    lambda t: f"{t:%Y%m%d%H%M%S}",
    lambda t: f"{t.month}/{t.day}/{t:%y %I:%M:%S %p}",
    lambda t: f"{t:%d-%m-%Y %H:%M:%S}",
    lambda t: f"{t.timestamp() / 86400 + 25569:.8f}",
]
TIMES = st.integers(1_010_000_000, 2_000_000_000).map(lambda seconds: EPOCH + timedelta(seconds=seconds))


def read(texts):
    times = pa.array(texts, pa.string())
    return milliseconds(times, time_style([times], None)).to_pylist()


@given(st.lists(st.tuples(TIMES, st.sampled_from(MIXABLE))))
def test_spellings_and_zones_can_be_mixed(rows):
    assert read([spell(time) for time, spell in rows]) == [time.timestamp() * 1000 for time, _ in rows]


@pytest.mark.parametrize("spell", MIXABLE + PER_FILE)
def test_each_spelling(spell):
    times = [datetime(1997, 9, 16, 0, 5, 9, tzinfo=UTC), datetime(2024, 2, 3, 23, 59, 59, tzinfo=UTC)]
    assert read(list(map(spell, times))) == [time.timestamp() * 1000 for time in times]


def test_fractions_are_kept_to_the_millisecond():
    assert read(["1700000000.123", "2023-11-14T22:13:20.123999Z", "14 Nov 2023 22:13:20.123"]) == [1700000000123] * 3


@pytest.mark.parametrize(
    "text", ["soon", "12:30:00", "Monday", "2024-13-45 10:00", "2024-01-02 10:00 XYZ", "9" * 30, "-"]
)
def test_what_is_not_a_whole_time_is_null(text):
    assert read([text, "2024-01-02"]) == [None, 1704153600000]


@given(st.lists(st.lists(st.sampled_from([*"0123456789:-+TZe., ", "2024", "12:30", "Jan", "PM", "٣"])).map("".join)))
def test_any_text_gives_a_time_or_null(texts):
    times = pa.array(texts, pa.string())
    assert len(milliseconds(times, time_style([times], True))) == len(texts)
