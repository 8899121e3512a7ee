"""Connecting to Pub/Sub, and what its failures mean."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from typing import Any

from monoseme.core.errors import InputError, import_extra
from monoseme.streaming.protocols import CONNECT_SECONDS, Unreachable

ACK_SECONDS = 60
CALLS = 4  # At once. Pub/Sub gives low latency only to a reader that always has several pulls waiting.
MOST_MESSAGES = 1000  # In one pull or publish. So many ack ids also fit the 512 KB of one request.
PROMPTLY: dict[str, Any] = {"retry": None, "timeout": CONNECT_SECONDS}

_LOG = logging.getLogger(__name__)


def library() -> Any:
    """The plain API. The library above it spends more on each message than all the rest of the stream does."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    return import_extra("google.pubsub_v1", "gcp")


def connect(role: str) -> Any:
    """A "Publisher" or "Subscriber". The library's own channel to the emulator cannot take a reply of over 4 MB."""
    client = getattr(library(), f"{role}Client")
    if not (emulator := os.environ.get("PUBSUB_EMULATOR_HOST")):
        return client()
    channel = import_extra("grpc", "gcp").insecure_channel(emulator, [("grpc.max_receive_message_length", -1)])
    return client(transport=client.get_transport_class("grpc")(channel=channel))


def errors() -> Any:
    return import_extra("google.api_core.exceptions", "gcp")


def passing() -> tuple[type[Exception], ...]:
    """The errors after which the same call may succeed."""
    kinds = errors()
    return kinds.ServerError, kinds.Aborted, kinds.TooManyRequests, kinds.Cancelled


def patiently(name: object) -> dict[str, Any]:
    """The options of a call that waits for a service that is away, for as long as it takes, and says so."""
    retries = import_extra("google.api_core.retry", "gcp")

    def complain(error: Any) -> None:
        _LOG.warning("waiting for %s: %s", name, error.message)

    retry = retries.Retry(retries.if_exception_type(*passing()), maximum=30, timeout=None, on_error=complain)
    return {"retry": retry, "timeout": 60}


def subscribe(client: Any, subscription: str, topic: str, **options: Any) -> None:
    """Make a subscription that never expires, as one otherwise does after 31 idle days; or check the one there is."""
    lasting = {"name": subscription, "topic": topic, "expiration_policy": {}}
    try:
        found = client.get_subscription(subscription=subscription, **options)
    except (errors().NotFound, errors().PermissionDenied):
        with suppress(errors().AlreadyExists):
            client.create_subscription(lasting | {"ack_deadline_seconds": ACK_SECONDS}, **options)
            _LOG.info("made %s, which has only what is published from now on", subscription)
        return
    by_number = topic.split("/")[1].isdecimal()  # The service names a project by its id.
    if found.topic != topic and not (by_number and found.topic.split("/")[2:] == topic.split("/")[2:]):
        raise InputError(f"{subscription} belongs to {found.topic}, not {topic}: delete it, or give another --group")
    if found.expiration_policy.ttl:
        try:
            client.update_subscription(subscription=lasting, update_mask={"paths": ["expiration_policy"]}, **PROMPTLY)
        except errors().GoogleAPIError as error:
            _LOG.warning("%s will expire if it is left idle, and cannot be changed: %s", subscription, error)


@contextmanager
def explained(name: object) -> Iterator[None]:
    """Turn Google's errors into one line."""
    kinds, auth = errors(), import_extra("google.auth.exceptions", "gcp")
    try:
        yield
    except auth.GoogleAuthError as error:
        raise Unreachable(f"{name} needs credentials: run 'gcloud auth application-default login'") from error
    except kinds.NotFound as error:
        raise InputError(f"{name} does not exist: create it or check its name") from error
    except kinds.GoogleAPIError as error:
        kind = Unreachable if isinstance(error, (*passing(), kinds.PermissionDenied)) else InputError
        raise kind(f"cannot use {name}: {' '.join(str(error).split())}") from error


def in_background(function: Callable[[Any], Any], argument: Any) -> futures.Future:
    """Unlike an executor's threads, this one does not keep the process from ending."""
    future: futures.Future = futures.Future()

    def call() -> None:
        try:
            future.set_result(function(argument))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future
