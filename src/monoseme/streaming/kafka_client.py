"""Connecting to Kafka. Secrets are read here, on the worker, and so are never part of a job graph."""

import logging
import os
import re
import time
from collections.abc import Mapping
from typing import Any

from monoseme.core.errors import InputError, import_extra
from monoseme.io import storage
from monoseme.streaming.protocols import CONNECT_SECONDS

COMPLAIN_SECONDS = 10

_LOG = logging.getLogger(__name__)


def read_properties(path: str) -> dict[str, str]:
    """The `name=value` lines of a file, with `${NAME}` taken from the environment."""

    def variable(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise InputError(f"{path} needs the environment variable {found[1]}")
        return os.environ[found[1]]

    settings = {}
    for number, line in enumerate(storage.read_bytes(path).decode("utf-8-sig", "replace").splitlines(), 1):
        if line.strip() and not line.lstrip().startswith(("#", "!")):
            if not (setting := re.fullmatch(r"\s*([\w.]+)\s*=(.*)", line)):
                raise InputError(f"line {number} of {path} is not name=value")
            settings[setting[1]] = re.sub(r"\$\{(\w+)\}", variable, setting[2].strip())
    return settings


class Connection:
    """A librdkafka client for one topic. It reconnects by itself, and says so while it cannot."""

    def __init__(self, role: str, topic: str, label: str, settings: Mapping[str, Any]) -> None:
        self.library = import_extra("confluent_kafka", "kafka")
        self.topic, self.label = topic, label
        self._trouble, self._quiet_until = "", float("inf")
        try:
            self.client = getattr(self.library, role)({"log_level": 0, **settings, "error_cb": self._note})
        except (self.library.KafkaException, ValueError) as error:
            raise InputError(f"Kafka's settings for {label} are wrong: {reason(error)}") from None

    def partitions(self) -> list[int]:
        """The topic's partitions. Raises `InputError` if the broker or the topic is not there."""
        deadline = time.monotonic() + CONNECT_SECONDS
        while True:
            try:
                topic = self.client.list_topics(self.topic, timeout=2).topics[self.topic]
            except self.library.KafkaException as error:
                self.client.poll(0)
                if time.monotonic() > deadline or "authentication" in self._trouble.lower():
                    raise InputError(f"cannot reach {self.label}: {self._trouble or reason(error)}") from None
                continue
            if not topic.error:
                self._quiet_until = 0
                return sorted(topic.partitions)
            if time.monotonic() > deadline - CONNECT_SECONDS + 3:  # A topic that was just made takes a moment.
                raise InputError(f"cannot use {self.label}: {topic.error.str()}; create the topic or check its name")
            time.sleep(0.2)

    def complain(self, trouble: str) -> None:
        if time.monotonic() > self._quiet_until:
            _LOG.warning("waiting for %s: %s", self.label, trouble)
            self._quiet_until = time.monotonic() + COMPLAIN_SECONDS

    def _note(self, error: Any) -> None:
        if error.fatal():
            raise InputError(f"{self.label} failed: {error.str()}")
        if error.code() != self.library.KafkaError._ALL_BROKERS_DOWN:  # It follows the error that names the cause.
            self._trouble = error.str()
            self.complain(self._trouble)


def reason(error: Exception) -> str:
    cause = error.args[0]
    return cause if isinstance(cause, str) else cause.str()
