"""What users can say about their logs."""

from dataclasses import dataclass

from monoseme.core.errors import InputError

QUERY_FORMATS = ("table", "list")
SESSION_GAP = 30 * 60
MAX_SESSION_GAP = 366 * 24 * 3600


@dataclass(frozen=True)
class QueryOptions:
    """How to read query logs. What is left as None is found in each file.

    A column is a name or, in a delimited file, a position from 1. `query_pattern` is a regular expression whose named
    groups are the columns of a line. `session_gap` is in seconds.
    """

    query_column: str | None = None
    user_column: str | None = None
    time_column: str | None = None
    count_column: str | None = None
    query_parameter: str | None = None
    day_first: bool | None = None
    session_gap: float = SESSION_GAP
    query_format: str | None = None
    query_pattern: str | None = None

    def __post_init__(self) -> None:
        check_gap(self.session_gap)
        if self.query_format not in (None, *QUERY_FORMATS):
            raise InputError(f"the query format must be {' or '.join(QUERY_FORMATS)}, not {self.query_format!r}")
        if sum(map(bool, (self.named_columns, self.query_pattern, self.query_format == "list"))) > 1:
            raise InputError("give only one of --query-pattern, --query-format list, and the flags that name columns")
        if self.query_pattern:
            _check_pattern(self.query_pattern)

    @property
    def named_columns(self) -> dict[str, str]:
        named = {
            "query": self.query_column,
            "user": self.user_column,
            "time": self.time_column,
            "count": self.count_column,
        }
        return {role: name for role, name in named.items() if name is not None}


def _check_pattern(pattern: str) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        groups = {field.name for field in pc.extract_regex(pa.array([""]), pattern).type}
    except pa.ArrowInvalid as error:
        raise InputError(f"--query-pattern: {error}") from None
    if not groups & {"query", "url"} or groups - {"query", "url", "user", "time", "count"}:
        raise InputError(
            "--query-pattern needs a group (?P<query>...) or (?P<url>...), and may have user, time and count"
        )


def check_gap(seconds: float) -> None:
    if not 1 <= seconds <= MAX_SESSION_GAP:
        raise InputError(f"the session gap must be from a second to a year, not {seconds:g} seconds")
