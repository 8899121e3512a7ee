"""Workers in processes of their own, for stages that hold the GIL. Each talks to the runner over a pipe, not a port."""

import logging
import logging.handlers
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from monoseme.core.errors import InputError
from monoseme.pipelines.launch.local.engine import Host, process_bundle

_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"


class WorkerProcess:
    def __init__(self) -> None:
        self._pipe, theirs = multiprocessing.Pipe()
        with theirs:
            command = [sys.executable, "-c", _START, str(theirs.fileno()), *sys.path]
            # In a session of its own, a worker does not get the terminal's interrupt: the runner ends it.
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], start_new_session=True
            )

    def process_bundle(self, descriptor: bytes, host: Host) -> list[bytes]:
        """As `engine.process_bundle`."""
        answer: object = descriptor
        while True:
            match self._exchange(answer):
                case "done", metrics:
                    return metrics
                case "failed", error, trace:
                    raise error from RuntimeError(f"in a worker process:\n{trace}")
                case "log", record:
                    logger, answer = logging.getLogger(record.name), None
                    if logger.isEnabledFor(record.levelno):
                        logger.handle(record)
                case method, *arguments:
                    answer = getattr(host, method)(*arguments)

    def _exchange(self, message: object) -> Any:
        try:
            self._pipe.send(message)
            return self._pipe.recv()
        except (EOFError, ConnectionError) as error:
            status = self._process.wait()
            cause = f"was ended by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"
            raise InputError(f"a worker process {cause}; if memory ran out, give a lower --memory") from error

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()


class _RemoteHost:
    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._lock = pipe, threading.Lock()

    def read(self) -> bytes | None:
        return self._ask("read")

    def write(self, step: str, elements: bytes) -> None:
        self._ask("write", step, elements)

    def side_input(self, key: bytes) -> bytes:
        return self._ask("side_input", key)

    def put_nowait(self, record: logging.LogRecord) -> None:
        self._ask("log", record)

    def _ask(self, *message: object) -> Any:
        with self._lock:
            try:
                self._pipe.send(message)
                return self._pipe.recv()
            except (EOFError, ConnectionError):  # The runner is gone.
                os._exit(1)


def serve(handle: int) -> None:
    """Run bundles until the runner is gone."""
    host = _RemoteHost(pipe := Connection(handle))
    logging.root.handlers = [logging.handlers.QueueHandler(host)]  # type: ignore[arg-type]
    with suppress(EOFError, ConnectionError):
        while descriptor := pipe.recv():
            try:
                reply: tuple[Any, ...] = "done", process_bundle(descriptor, host)
            except Exception as error:
                reply = "failed", _portable(error), traceback.format_exc()
            pipe.send(reply)


def _portable(error: Exception) -> Exception:
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
