"""A file of librdkafka's settings. Its secrets are filled in on the worker, and so are never part of a job graph."""

import os
import re

from monoseme.core.errors import InputError, import_extra
from monoseme.io import storage
from monoseme.streaming.protocols import CONNECT_SECONDS, Unreachable

_REFERENCE = re.compile(r"\$\{(?:(\w+)|(file|secret):([^}]+))\}")
_SECRET = re.compile(r"projects/[^/]+/secrets/[^/]+(/versions/[^/]+)?")


def read_properties(path: str) -> dict[str, str]:
    """The `name=value` lines of a file, with each `${NAME}`, `${file:PATH}` and `${secret:NAME}` filled in."""
    return {name: _REFERENCE.sub(lambda found: _look_up(path, found), value) for name, value in _lines(path).items()}


def local_references(path: str) -> list[str]:
    """The file's references to a machine's own environment or disk, which Dataflow's workers do not share."""
    return [
        found[0]
        for value in _lines(path).values()
        for found in _REFERENCE.finditer(value)
        if found[1] or (found[2] == "file" and not storage.is_remote(found[3]))
    ]


def _lines(path: str) -> dict[str, str]:
    settings = {}
    for number, line in enumerate(storage.read_bytes(path).decode("utf-8-sig", "replace").splitlines(), 1):
        if line.strip() and not line.lstrip().startswith(("#", "!")):
            if not (setting := re.fullmatch(r"\s*([\w.]+)\s*=(.*)", line)):
                raise InputError(f"line {number} of {path} is not name=value")
            settings[setting[1]] = setting[2].strip()
    return settings


def _look_up(path: str, reference: re.Match[str]) -> str:
    variable, kind, name = reference.groups()
    if variable:
        if variable not in os.environ:
            raise Unreachable(f"{path} needs the environment variable {variable}")
        return os.environ[variable]
    if kind == "secret":
        return _from_secret_manager(name).decode().strip()
    if not storage.exists(name):
        raise (InputError if storage.is_remote(name) else Unreachable)(f"{path} needs the file {name}")
    return storage.read_bytes(name).decode().strip()


def _from_secret_manager(name: str) -> bytes:
    if not (found := _SECRET.fullmatch(name)):
        raise InputError(
            "a secret is named ${secret:projects/PROJECT/secrets/NAME}, with /versions/N if not the latest"
        )
    errors, auth = import_extra("google.api_core.exceptions", "gcp"), import_extra("google.auth.exceptions", "gcp")
    try:
        with import_extra("google.cloud.secretmanager", "gcp").SecretManagerServiceClient() as client:
            version = name if found[1] else f"{name}/versions/latest"
            return client.access_secret_version(name=version, timeout=CONNECT_SECONDS).payload.data
    except errors.NotFound as error:
        raise InputError(f"Secret Manager has no {name}") from error
    except (errors.GoogleAPIError, auth.GoogleAuthError) as error:
        raise Unreachable(f"cannot read {name}, which takes the role secretmanager.secretAccessor: {error}") from error
