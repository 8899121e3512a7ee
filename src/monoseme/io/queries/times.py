"""Moved to `monoseme.io.tables.times`."""

from monoseme.io.tables.times import TimeStyle, milliseconds, time_style
from monoseme.io.times import AmbiguousDate

__all__ = ["AmbiguousDate", "TimeStyle", "milliseconds", "time_style"]
