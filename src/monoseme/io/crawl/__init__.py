"""Crawls as Arrow tables of documents: `plan` cuts the files into pieces of work, and `read_documents` reads one."""

from monoseme.io.crawl.documents import read_documents
from monoseme.io.crawl.pieces import Piece, plan
from monoseme.io.crawl.plain import TEXT_UNITS
from monoseme.io.crawl.records import SCHEMA

__all__ = ["SCHEMA", "TEXT_UNITS", "Piece", "plan", "read_documents"]
