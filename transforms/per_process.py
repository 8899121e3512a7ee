"""One object for all the DoFns of a job in a process."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from apache_beam.utils.shared import Shared

Value = TypeVar("Value")


class PerProcess(Generic[Value]):
    """Beam's `Shared`, with its constructor. The value is never pickled, and lives as long as a handle that got it.

    A launcher that gives a `value`, or calls `get`, shares it with the DoFns of a local run. Other processes `make`
    their own.
    """

    def __init__(self, make: Callable[[], Value] | None, value: Value | None = None) -> None:
        self._make, self._shared = make or _absent, Shared()
        self._value: Value | None = None if value is None else self._shared.acquire(lambda: value)

    def get(self) -> Value:
        if self._value is None:
            self._value = self._shared.acquire(self._make)
        return self._value

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_value": None}


def _absent() -> Any:
    raise RuntimeError("this step must run in the process that launched the job")
