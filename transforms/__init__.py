"""Composite transforms for your own Beam pipelines."""

from importlib import import_module
from typing import Any

_MODULES = {
    "ClassifyKeywords": "lexicon",
    "CountKeywords": "keywords",
    "CountPosts": "keywords",
    "CountSearches": "searches",
    "DropDuplicatePages": "pages",
    "FindEntities": "entities",
    "FindSenses": "audit",
    "JoinFeatures": "features",
    "ListNames": "evidence",
    "ReadCounts": "earlier",
    "ReadCrawl": "crawl",
    "ReadEntityTables": "evidence",
    "ReadEvidence": "earlier",
    "ReadPageDigests": "earlier",
    "ReadPosts": "evidence",
    "ReadQueries": "queries",
    "SampleContexts": "audit",
    "SumCounters": "counters",
    "TagPosts": "posts",
    "WindowIntoSessions": "sessions",
    "WriteBuild": "outputs",
    "WriteFeatures": "features",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that a job loads only the libraries and kernels that it needs."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
