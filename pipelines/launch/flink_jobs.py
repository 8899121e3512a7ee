"""Following and cancelling a job through Flink's REST API. Beam's job server does neither."""

import logging
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import requests

from monoseme.core.errors import InputError

ENDED = ("FINISHED", "CANCELED", "FAILED")
ANSWER_SECONDS, POLL_SECONDS, CANCEL_SECONDS, SUBMIT_SECONDS = 10, 1.0, 30, 600
_CAUSE = re.compile(r"^(?:Caused by: )?[\w.]*(?:Error|Exception): (.+)$", re.MULTILINE)

_LOG = logging.getLogger(__name__)


def ask(master: str, resource: str, method: str = "GET") -> Any:
    """Any failure is an `OSError`."""
    with requests.Session() as session:
        session.trust_env = not re.match(r"https?://(localhost|127\.0\.0\.1)\b", master)  # No proxy leads there.
        reply = session.request(method, f"{master}/v1/{resource}", timeout=ANSWER_SECONDS)
    reply.raise_for_status()
    return reply.json()


class FlinkJob:
    """The next job of this name to be submitted."""

    def __init__(self, master: str, name: str, embedded: bool) -> None:
        self._master, self._name, self._embedded = master, name, embedded
        self._earlier = set() if embedded else {job["jid"] for job in ask(master, "jobs/overview")["jobs"]}
        self._running, self._last_failure = False, 0

    @contextmanager
    def followed(self, to_the_end: bool) -> Iterator[None]:
        """Say when the job runs and when its workers fail. If the block is cut short, the job is cancelled."""
        done = threading.Event()
        thread = threading.Thread(target=self._follow, args=(done,), daemon=True)
        if to_the_end:
            thread.start()
        try:
            yield
            if not to_the_end:
                self._leave()
        except BaseException:
            done.set()
            self._cancel()
            raise
        finally:
            done.set()

    def _find(self) -> dict[str, Any] | None:
        jobs = ask(self._master, "jobs/overview")["jobs"]
        return next((job for job in jobs if job["name"] == self._name and job["jid"] not in self._earlier), None)

    def _follow(self, done: threading.Event) -> None:
        while not done.wait(POLL_SECONDS):
            with suppress(OSError, KeyError):  # Flink may be starting, or have ended.
                if (job := self._find()) and job["state"] in ("RUNNING", "RESTARTING") and not done.is_set():
                    self._tell(job)

    def _tell(self, job: dict[str, Any]) -> None:
        history = ask(self._master, f"jobs/{job['jid']}/exceptions?maxExceptions=1")["exceptionHistory"]["entries"]
        if history and history[0]["timestamp"] > self._last_failure:
            if (now := self._find()) and now["state"] in ("RUNNING", "RESTARTING"):  # A failed job says why itself.
                cause = (_CAUSE.findall(history[0]["stacktrace"]) or [history[0]["exceptionName"]])[-1]
                _LOG.warning("a worker failed, and Flink will restart the job: %s", cause[:500])
            self._running, self._last_failure = False, history[0]["timestamp"]
        elif not self._running and job["state"] == "RUNNING" and job["tasks"]["running"]:
            where = "" if self._embedded else f" at {self._master}; Ctrl-C cancels it"
            _LOG.info("Flink job %s is running%s", job["jid"], where)
            self._running = True

    def _leave(self) -> None:
        deadline = time.monotonic() + SUBMIT_SECONDS
        while not (job := self._find()) or job["state"] == "INITIALIZING":
            if time.monotonic() > deadline:
                raise InputError("Flink never got the job: leave out --no_wait_until_finish to see why")
            time.sleep(POLL_SECONDS / 4)
        _LOG.info(
            "submitted Flink job %s to %s; it goes on until it ends or is cancelled there", job["jid"], self._master
        )

    def _cancel(self) -> None:
        deadline, asked = time.monotonic() + CANCEL_SECONDS, False
        try:
            while (job := self._find()) and job["state"] not in ENDED and job["state"] != "FAILING":
                if time.monotonic() > deadline:
                    raise TimeoutError(f"it is still {job['state']}")
                if not asked:
                    asked = ask(self._master, f"jobs/{job['jid']}?mode=cancel", "PATCH") is not None
                time.sleep(POLL_SECONDS / 4)
        except OSError as error:
            if not self._embedded:  # An embedded Flink ends with its job, and with us.
                _LOG.warning("the job %s may still be running at %s: %s", self._name, self._master, error)
                return
        if asked:
            _LOG.info("cancelled the Flink job")
