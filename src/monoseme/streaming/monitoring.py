"""What a running job shows of itself: Prometheus metrics and a health check."""

import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from monoseme.core.errors import InputError
from monoseme.streaming.protocols import now
from monoseme.tagging.reloading import Reloading

STUCK_SECONDS = 45
# A count named `FAMILY` or `FAMILY.VALUE` is a sample of its family, with the value as this label.
COUNTERS = {
    "posts.read": (None, "Posts read: the sum of those tagged, skipped and set aside as dead letters."),
    "posts.tagged": (None, "Posts that gave a record."),
    "posts.skipped": ("reason", "Sound messages that are no post to tag."),
    "posts.dead": ("reason", "Messages that could not be read, and became dead letters."),
    "posts.late": (None, "Posts that came after their trend's window was forgotten."),
    "messages.lost": (None, "Messages that the broker deleted before they were read."),
    "retractions": ("kind", "Deletes, edits and takedowns."),
    "records.written": ("schema", "Records given to an output."),
    "records.refused": ("schema", "Records too large for their topic, which became dead letters."),
    "checkpoints": (None, "Checkpoints completed."),
}
RELAY_COUNTERS = {
    "events.relayed": (None, "Events stored in the output."),
    "events.dropped": ("reason", "Events that were not passed on."),
    "reconnections": (None, "Connections to the feed that were lost or could not be made."),
}
GAUGES = {
    "lag_messages": "Messages that the broker has and the job has not read.",
    "watermark_delay_seconds": "How far the watermark is behind the present.",
    "lexicon_age_seconds": "Time since the lexicon and the files that go with it were loaded.",
    "lexicon_reload_failing": "1 while a changed file cannot be loaded, and the old one stays in use.",
    "healthy": "0 while the job is stuck.",
}


class Monitor:
    """The figures of a job in one process, and the way to stop it there.

    Attributes:
        stop: Set it, and the job ends after its next checkpoint.
        lag, watermark: As the reader last gave them.
    """

    def __init__(self, counters: Mapping[str, tuple[str | None, str]] = COUNTERS) -> None:
        self.stop = threading.Event()
        self.lag: int | None = None
        self.watermark = 0
        self.lexicon: Reloading | None = None
        self._families, self._counts = counters, Counter[str]()
        self._signs: dict[str, int] = {}
        self._lock = threading.Lock()

    @property
    def counts(self) -> Counter[str]:
        with self._lock:
            return self._counts.copy()

    def count(self, counts: Mapping[str, int]) -> None:
        with self._lock:
            self._counts.update(counts)

    def saw(self, sign: str, time: int | None = None) -> None:
        """Note a sign of life, such as "checkpoint". From now on, the job is stuck if it goes without one."""
        self._signs[sign] = time or now()

    def miss(self, sign: str) -> None:
        """Note that something is lacking. The job is stuck if it is not cleared in time."""
        self._signs.setdefault(sign, now())

    def clear(self, sign: str) -> None:
        self._signs.pop(sign, None)

    def trouble(self) -> str:
        """Why the job is stuck, or "" if it is not."""
        silences = {sign: (now() - time) // 1000 for sign, time in self._signs.copy().items()}
        return "; ".join(f"no {sign} for {seconds} s" for sign, seconds in silences.items() if seconds >= STUCK_SECONDS)

    def gauges(self) -> dict[str, float]:
        found: dict[str, float | None] = {"lag_messages": self.lag, "healthy": int(not self.trouble())}
        if self.watermark:
            found["watermark_delay_seconds"] = (now() - self.watermark) / 1000
        if self.lexicon:
            found |= {
                "lexicon_age_seconds": self.lexicon.age,
                "lexicon_reload_failing": int(bool(self.lexicon.trouble)),
            }
        return {name: value for name, value in found.items() if value is not None}

    def collect(self) -> Iterator[Any]:
        """As Prometheus's client asks of a collector."""
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily

        counts = self.counts
        for family, (label, meaning) in self._families.items():
            metric = CounterMetricFamily(
                f"monoseme_{family.replace('.', '_')}", meaning, labels=[label] if label else []
            )
            for name in sorted(counts) if label else [family]:
                if f"{name}.".startswith(f"{family}."):
                    metric.add_metric([name.removeprefix(f"{family}.")] * bool(label), counts[name])
            yield metric
        for name, value in self.gauges().items():
            yield GaugeMetricFamily(f"monoseme_{name}", GAUGES[name], value)
        if self.lexicon:
            yield InfoMetricFamily("monoseme_lexicon", "The lexicon in use.", {"version": self.lexicon.version})


@contextmanager
def serving(monitor: Monitor, host: str, port: int) -> Iterator[int]:
    """Answer `/metrics` and `/healthz` for the length of the block. Gives the port, which 0 leaves to the system."""
    from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app

    registry = CollectorRegistry()
    registry.register(monitor)
    ProcessCollector(registry=registry)
    metrics = make_wsgi_app(registry)

    def answer(request: dict[str, Any], respond: Callable[..., Any]) -> Any:
        if request["PATH_INFO"] == "/metrics":
            return metrics(request, respond)
        status, text = "404 Not Found", "see /metrics and /healthz"
        if request["PATH_INFO"] == "/healthz":
            status, text = ("503 Service Unavailable", trouble) if (trouble := monitor.trouble()) else ("200 OK", "ok")
        respond(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]

    try:
        server = make_server(host, port, answer, _Server6 if ":" in host else _Server, _Handler)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot serve metrics on {host}:{port}: {error}") from error
    threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def handle_error(self, *_: object) -> None:
        """A client that hangs up or says nothing is not the job's trouble."""


class _Server6(_Server):
    address_family = socket.AF_INET6


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: object) -> None:
        """Scrapes are not logged."""
