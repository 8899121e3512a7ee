"""The versions stamped on everything that is stored, and the check made when it is opened."""

from collections.abc import Mapping
from typing import Any

from monoseme.core.errors import InputError

# Raise it whenever some text would give other tokens, and add to `text.migration` what older counts then need.
TOKENIZER = 2
FORMATS = {"audit": 1, "features": 1, "lexicon": 2, "model": 1}


def stamp(kind: str) -> dict[str, str]:
    return {"format_version": str(FORMATS[kind]), "tokenizer_version": str(TOKENIZER)}


def stamped(metadata: Mapping[Any, Any] | None, name: str) -> str | None:
    """One entry of a stamp, from JSON or from Parquet's metadata."""
    found = (metadata or {}).get(name, (metadata or {}).get(name.encode()))
    return found.decode(errors="replace") if isinstance(found, bytes) else None if found is None else str(found)


def check(kind: str, metadata: Mapping[Any, Any] | None, path: str) -> None:
    """Refuse what a later release wrote. A table that users wrote themselves has no stamp, and passes."""
    for name, latest in stamp(kind).items():
        if (found := stamped(metadata, name)) not in (None, *map(str, range(1, int(latest) + 1))):
            raise InputError(
                f"{path} has {name.replace('_', ' ')} {found}, but this monoseme reads up to {latest}: "
                f"use the release that wrote it, or make the {kind} again"
            )
