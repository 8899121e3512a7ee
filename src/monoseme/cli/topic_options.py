"""What `stream` and `relay` share: options about topics, their log and metrics, and stopping cleanly."""

import argparse
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from monoseme.cli import BAD_INPUT, config_file
from monoseme.cli.arguments import given
from monoseme.core.errors import InputError
from monoseme.streaming.monitoring import Monitor, serving

REPORT_SECONDS = 30
_LOG = logging.getLogger("monoseme")


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("operating")
    config_file.configure(group)
    group.add_argument("--kafka-config", metavar="FILE", help="librdkafka's settings, such as TLS and SASL: name=value")
    group.add_argument(
        "--state", metavar="FOLDER", help="where to keep what a restart needs (default: ~/.local/state/monoseme)"
    )
    group.add_argument("--metrics-port", type=int, metavar="N", help="serve /metrics for Prometheus, and /healthz")
    group.add_argument(
        "--metrics-host", default="127.0.0.1", metavar="ADDRESS", help="where to serve them (default: %(default)s)"
    )
    group.add_argument(
        "--log-format", choices=("text", "json"), help="how to log (default: text with times, or for files without)"
    )


@contextmanager
def logged(form: str | None) -> Iterator[None]:
    """Give each line of the log its time and level, as text or as JSON. With None, the log stays as it is."""
    earlier = {handler: handler.formatter for handler in _LOG.handlers} if form else {}
    for handler in earlier:
        handler.setFormatter(_formatter(form))
    try:
        yield
    except (InputError, OSError) as error:
        if form != "json":
            raise
        _LOG.error("%s", error)
        raise SystemExit(BAD_INPUT) from error
    finally:
        for handler, formatter in earlier.items():
            handler.setFormatter(formatter)


@contextmanager
def operated(args: argparse.Namespace, monitor: Monitor, account: Callable[[], str], live: bool) -> Iterator[None]:
    """Serve the metrics of a job in this process, log its account now and then and at a good end, and let it stop."""
    with ExitStack() as stack:
        if args.metrics_port is not None:
            port = stack.enter_context(serving(monitor, args.metrics_host, args.metrics_port))
            _LOG.info("serving /metrics and /healthz at http://%s:%d", args.metrics_host, port)
        elif given(args, "metrics_host"):
            _LOG.warning("--metrics-host has no effect without --metrics-port")
        if live:  # A job that ends shows its progress as every other does.
            stack.enter_context(_stopping(monitor.stop))
            stack.callback((ended := threading.Event()).set)
            threading.Thread(target=_report, args=(monitor, account, ended), daemon=True).start()
        yield
    _LOG.info("%s", account())


def _formatter(form: str | None) -> logging.Formatter:
    formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    if form == "json":
        from pythonjsonlogger.json import JsonFormatter

        names = {"asctime": "time", "levelname": "severity"}
        formatter = JsonFormatter("%(asctime)s %(levelname)s %(message)s", rename_fields=names)
    formatter.converter = time.gmtime
    formatter.default_time_format, formatter.default_msec_format = "%Y-%m-%dT%H:%M:%S", "%s.%03dZ"
    return formatter


def _report(monitor: Monitor, account: Callable[[], str], ended: threading.Event) -> None:
    while not ended.wait(REPORT_SECONDS):
        _LOG.info("so far %s%s", account(), f"; {monitor.lag:,} messages behind" if monitor.lag else "")
        if trouble := monitor.trouble():
            _LOG.error("the job is stuck: %s", trouble)


@contextmanager
def _stopping(stop: threading.Event) -> Iterator[None]:
    """Set `stop` at Ctrl-C or SIGTERM. A second signal ends the process at once, which loses nothing either."""

    def ask(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)
        _LOG.info("stopping at the next checkpoint; a second signal stops at once")

    earlier = {number: signal.signal(number, ask) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, action in earlier.items():
            signal.signal(number, action)
