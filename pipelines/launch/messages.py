"""What the person who launched a job sees: progress, and errors without Beam's wrapping."""

import logging
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import grpc

from monoseme.core.errors import InputError

TERMINAL_SECONDS, LOG_SECONDS = 0.5, 30.0
BEAM_LOGS = ("apache_beam", "FlinkJarJobServer")
_CLEAR_LINE = "\r\x1b[K"
_STEP = re.compile(r" \[while running '.*")


@contextmanager
def plain_errors(log_level: str | None) -> Iterator[None]:
    """Show Beam's log only if a level is asked for, and raise what a user can fix as a one-line `InputError`."""
    root, report = logging.getLogger(), threading.excepthook

    def report_unless_cut_off(failure: threading.ExceptHookArgs) -> None:
        if log_level or not isinstance(failure.exc_value, grpc.RpcError):  # A failed job drops its workers' calls.
            report(failure)

    def wanted(_: logging.LogRecord) -> bool:  # Parts of Beam write straight to the root logger.
        return log_level is not None

    if log_level and log_level.upper() not in logging.getLevelNamesMapping():
        raise InputError(f"unknown log level {log_level}: use DEBUG, INFO, WARNING or ERROR")
    levels = {logger: logger.level for logger in map(logging.getLogger, BEAM_LOGS)}
    for logger in levels:
        logger.setLevel(log_level.upper() if log_level else logging.CRITICAL)
    root.addFilter(wanted)
    threading.excepthook = report_unless_cut_off
    try:
        yield
    except Exception as error:
        if cause := _plain_cause(error):
            raise InputError(cause) from error
        raise
    finally:
        root.removeFilter(wanted)
        threading.excepthook = report
        for logger, level in levels.items():
            logger.setLevel(level)


def _plain_cause(error: Exception) -> str | None:
    text = str(error)
    if isinstance(error, InputError | OSError):
        return _STEP.sub("", text) if _STEP.search(text) else None
    if isinstance(error, MemoryError):
        return "the job ran out of memory: give a lower --memory, so that fewer workers run at once"
    if text.startswith("Pipeline has validations errors"):
        return " ".join(text.splitlines()[1:])
    # An error from another process comes as the text of its traceback.
    kinds = "|".join(kind.__name__ for base in (InputError, OSError) for kind in (base, *base.__subclasses__()))
    if found := re.search(rf"\b(?:{kinds}): (.*?){_STEP.pattern}", text):
        return found[1]
    if "Record too large" in text:
        return "Flink has too little memory to sort in: raise taskmanager.memory.managed.size, or lower --parallelism"
    if found := re.fullmatch(r"Pipeline \S+ failed in state (\w+): (.*)\s*", text):  # One line, so not Python's fault.
        return f"the job ended as {found[1]}: {found[2]}"
    return None


@contextmanager
def progress(endless: bool, runner: object = None) -> Iterator[None]:
    """Show how far a job has come: on one line of a terminal, or now and then in a batch job's log."""
    terminal = sys.stderr.isatty()
    done, started, status = threading.Event(), time.monotonic(), getattr(runner, "status", lambda: None)

    def show() -> None:
        while not done.wait(TERMINAL_SECONDS if terminal else LOG_SECONDS):
            line = status() or f"running for {timedelta(seconds=int(time.monotonic() - started))}"
            if terminal:
                print(_CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
            elif not endless:
                print(line, file=sys.stderr, flush=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        if terminal:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
