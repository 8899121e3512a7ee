"""Crawls as Arrow tables of documents: `plan` cuts the files into pieces of work, and `read_documents` reads one."""

from monoseme.io.crawl.documents import FORMATS, PAGE_SCHEMA, Pages, plan, read_documents, read_pages
from monoseme.io.crawl.plain import TEXT_UNITS
from monoseme.io.crawl.records import SCHEMA
from monoseme.io.planning import Piece, Plan

__all__ = [
    "FORMATS",
    "PAGE_SCHEMA",
    "SCHEMA",
    "TEXT_UNITS",
    "Pages",
    "Piece",
    "Plan",
    "plan",
    "read_documents",
    "read_pages",
]
