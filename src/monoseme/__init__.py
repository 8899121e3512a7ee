"""Learn which keywords mean one thing out of context, and tag microposts with them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from monoseme.senses import ContextDiscriminator
    from monoseme.tagging.linking.linker import Entity
    from monoseme.tagging.tagger import Tag, Tagger

__all__ = ["ContextDiscriminator", "Entity", "Tag", "Tagger"]

_HOMES = {
    "ContextDiscriminator": "senses",
    "Entity": "tagging.linking.linker",
    "Tag": "tagging.tagger",
    "Tagger": "tagging.tagger",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that tagging never waits for scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
