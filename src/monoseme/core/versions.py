"""The versions stamped on everything that is stored, and the check made when it is opened."""

from collections.abc import Mapping
from typing import Any

from monoseme.core.errors import InputError

TOKENIZER = 1  # Raise it whenever some text would give other tokens.
FORMATS = {"audit": 1, "features": 1, "lexicon": 1, "model": 1}


def stamp(kind: str) -> dict[str, str]:
    return {"format_version": str(FORMATS[kind]), "tokenizer_version": str(TOKENIZER)}


def check(kind: str, metadata: Mapping[Any, Any] | None, path: str) -> None:
    """Refuse what another version wrote. A table that users wrote themselves has no stamp, and passes."""
    for name, expected in stamp(kind).items():
        found = (metadata or {}).get(name) or (metadata or {}).get(name.encode(), expected)
        found = found.decode(errors="replace") if isinstance(found, bytes) else str(found)
        if found != expected:
            raise InputError(
                f"{path} has {name.replace('_', ' ')} {found}, but this monoseme reads {expected}: "
                f"use the release that wrote it, or make the {kind} again"
            )
