"""Lengths of time, as people write them in flags."""

import argparse
import logging
import re
from collections.abc import Callable

_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
_SECONDS |= {"h": 3600, "hr": 3600, "hour": 3600, "d": 86_400, "day": 86_400}
_DURATION = re.compile(rf"(\d{{1,9}}(?:\.\d+)?) ?(?:({'|'.join(_SECONDS)})s?)?")


def duration(text: str) -> float:
    """Seconds, from a number and a unit. Only 0 needs no unit, since "30" is minutes to some and seconds to others.

    >>> duration("90s"), duration("2 hours")
    (90.0, 7200.0)
    """
    if not (found := _DURATION.fullmatch(text.strip())):
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 50ms, 30s, 5m or 1h")
    if not found[2] and float(found[1]):
        raise argparse.ArgumentTypeError(f"{text} needs a unit: write {text}s for seconds or {text}m for minutes")
    return float(found[1]) * _SECONDS[found[2] or "s"]


def duration_in(unit: str, flag: str) -> Callable[[str], float]:
    """Like `duration`, for a flag whose bare number is in `unit`, such as "minutes". That reading is said."""

    def read(text: str) -> float:
        if (found := _DURATION.fullmatch(text.strip())) and not found[2] and float(found[1]):
            logging.getLogger("monoseme").warning("%s %s is taken as %s %s", flag, text, text, unit)
            return duration(found[1] + unit)
        return duration(text)

    return read
