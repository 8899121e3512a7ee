"""The stream's figures, both as Beam metrics for a cluster and in the `Monitor` of the process."""

from collections.abc import Mapping

from apache_beam.metrics import Metrics

from monoseme.streaming.monitoring import Monitor
from monoseme.transforms.counters import NAMESPACE


def count(monitor: Monitor, counts: Mapping[str, int]) -> None:
    monitor.count(counts := {name: amount for name, amount in counts.items() if amount})
    for name, amount in counts.items():
        Metrics.counter(NAMESPACE, name).inc(amount)


def publish_gauges(monitor: Monitor) -> None:
    for name, value in monitor.gauges().items():
        Metrics.gauge(NAMESPACE, name).set(round(value))
    if monitor.lexicon:  # Not every runner has metrics of text, so the version is in the name.
        Metrics.counter(NAMESPACE, f"lexicon.{monitor.lexicon.version}").inc()
