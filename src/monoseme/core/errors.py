"""The error that users can act on."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Bad input, options or set-up. The message is one line that names the cause and, if there is one, the fix."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"this needs the '{extra}' extra: pip install '.[{extra}]' in the monoseme folder") from error
