"""What users can say about their logs."""

from dataclasses import dataclass

from monoseme.core.errors import InputError

SESSION_GAP = 30 * 60
MAX_SESSION_GAP = 366 * 24 * 3600


@dataclass(frozen=True)
class QueryOptions:
    """How to read query logs. What is left as None is found in each file.

    A column is a name or, in a file without a header, a position from 1. `session_gap` is in seconds.
    """

    query_column: str | None = None
    user_column: str | None = None
    time_column: str | None = None
    count_column: str | None = None
    query_parameter: str | None = None
    day_first: bool | None = None
    session_gap: float = SESSION_GAP

    def __post_init__(self) -> None:
        check_gap(self.session_gap)

    @property
    def named_columns(self) -> dict[str, str]:
        named = {
            "query": self.query_column,
            "user": self.user_column,
            "time": self.time_column,
            "count": self.count_column,
        }
        return {role: name for role, name in named.items() if name is not None}


def check_gap(seconds: float) -> None:
    if not 1 <= seconds <= MAX_SESSION_GAP:
        raise InputError(f"the session gap must be from a second to a year, not {seconds:g} seconds")
