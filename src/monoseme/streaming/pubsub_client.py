"""Connecting to Pub/Sub, and what its failures mean."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from monoseme.core.errors import InputError, import_extra
from monoseme.streaming.protocols import CONNECT_SECONDS

ACK_SECONDS = 60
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


def patiently(name: object) -> dict[str, Any]:
    """The options of a call that waits for a service that is away, for as long as it takes, and says so."""
    retries, kinds = import_extra("google.api_core.retry", "gcp"), errors()
    passing = retries.if_exception_type(kinds.ServerError, kinds.Aborted, kinds.TooManyRequests, kinds.Cancelled)

    def complain(error: Any) -> None:
        _LOG.warning("waiting for %s: %s", name, error.message)

    return {"retry": retries.Retry(passing, maximum=30, timeout=None, on_error=complain), "timeout": 60}


def subscribe(client: Any, subscription: str, topic: str) -> None:
    with suppress(errors().AlreadyExists):
        client.create_subscription(
            {"name": subscription, "topic": topic, "ack_deadline_seconds": ACK_SECONDS}, **PROMPTLY
        )


@contextmanager
def explained(name: object) -> Iterator[None]:
    """Turn Google's errors into one line."""
    kinds, auth = errors(), import_extra("google.auth.exceptions", "gcp")
    try:
        yield
    except auth.GoogleAuthError as error:
        raise InputError(f"{name} needs credentials: run 'gcloud auth application-default login'") from error
    except kinds.NotFound as error:
        raise InputError(f"{name} does not exist: create it or check its name") from error
    except kinds.GoogleAPIError as error:
        raise InputError(f"cannot use {name}: {' '.join(str(error).split())}") from error
