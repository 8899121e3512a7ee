"""Planning a crawl, and reading a piece of it as tables of clean documents."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import regrouped
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.crawl.plain import TEXT_UNITS, PlainText, is_article
from monoseme.io.crawl.records import LINKS, MAX_DOCUMENT_BYTES, SCHEMA
from monoseme.io.formats import Source
from monoseme.io.layouts import Layout
from monoseme.io.planning import Piece, Plan, account, plan_files
from monoseme.io.tables import Column, find_layout
from monoseme.io.tables.values import passing, strings

PIECE_BYTES = TABLE_BYTES = 16 << 20
FORMATS = ("warc", "jsonl", "json", "csv", "parquet", "mediawiki", "wikiextractor", "html", "text")
COLUMNS = (
    Column("text", ("content", "body", "raw_content", "contents", "plain_text", "maintext", "article", "markdown")),
    Column("url", ("uri", "link", "metadata.url", "meta.url"), required=False),
    Column("title", ("headline", "metadata.title", "meta.title"), required=False),
    Column("description", ("short_description", "metadata.description", "meta.description"), required=False),
)
PAGE_SCHEMA = pa.schema([*SCHEMA, ("description", pa.string()), ("disambiguation", pa.bool_()), ("links", LINKS)])
_READ_SCHEMA = PAGE_SCHEMA.append(pa.field("redirect", pa.string()))


class Pages(NamedTuple):
    """Documents in `PAGE_SCHEMA`, and a wiki's redirects from an `alias` to a `target`, both titles of pages.

    A column that a format lacks is null. A link's `start` is its anchor's place in the text, in code points.
    """

    documents: pa.Table
    redirects: pa.Table


@dataclass(frozen=True)
class _Crawl:
    text_unit: str | None
    format: str | None
    links: bool

    def open(self, path: str) -> Source:
        return Source.open(path, self.format, COLUMNS)

    def layout(self, source: Source) -> Layout:
        """Each format's libraries are imported only when a file needs them."""
        match source.format:
            case "warc":
                from monoseme.io.crawl.warc import Warc

                return Warc.of(source)
            case "html":
                from monoseme.io.crawl.pages import HtmlFile

                return HtmlFile(source)
            case "mediawiki" | "wikiextractor":
                from monoseme.io.crawl.wiki import Dump, Extracted

                return Dump.of(source, self.links) if source.format == "mediawiki" else Extracted(source)
            case "text" | "mbox":
                return PlainText.of(source._replace(format="text"), self.text_unit)
            case "xml":
                advice = "save its text as JSON Lines, or pass --crawl-format html"
                raise InputError(f"{source.path} is XML, but not a MediaWiki dump: {advice}")
        return find_layout(source, COLUMNS) or Layout(source)


def plan(
    patterns: Iterable[str],
    text_unit: str | None = None,
    piece_bytes: int = PIECE_BYTES,
    format: str | None = None,
    links: bool = False,
) -> Plan:
    """Pieces of about `piece_bytes` of text that hold every document once.

    `text_unit` says what a document is in plain text, `format` overrides what files seem to be, and `links` asks for a
    wiki's links. A pattern that matches nothing, an unknown format and a table without text raise `InputError`.
    """
    for name, value, choices in (("text unit", text_unit, TEXT_UNITS), ("crawl format", format, FORMATS)):
        if value not in (None, *choices):
            raise InputError(f"the {name} must be one of {', '.join(choices)}, not {value!r}")
    files, reader = [file for file in storage.expand(patterns) if file.size], _Crawl(text_unit, format, links)
    found = plan_files(files, reader, piece_bytes)
    texts = [layout for layout in found.layouts if isinstance(layout, PlainText)]
    if text_unit and not texts:
        logging.getLogger("monoseme").warning("--text-unit has no effect, since no file of the crawl is plain text")
    if not text_unit and 2 * sum(is_article(layout.source) for layout in texts) > len(texts) > 1:
        return plan_files(files, replace(reader, text_unit="file"), piece_bytes)
    return found


def read_documents(piece: Piece, counters: Counter[str]) -> Iterator[pa.Table]:
    """Tables of `url`, `title` and `text`: valid UTF-8, never null, one chunk, about 16 MB. A line feed ends a block.

    When the last has been taken, `counters` has gained `documents.read`, which is the sum of `documents.kept` and each
    `documents.dropped.<reason>`.
    """
    return (pages.documents.select(SCHEMA.names) for pages in read_pages(piece, counters) if pages.documents)


def read_pages(piece: Piece, counters: Counter[str]) -> Iterator[Pages]:
    """Like `read_documents`, with what else a crawl tells about its pages."""
    kept, dropped = 0, Counter[str]()
    for table in regrouped(map(_uniform, piece.batches(dropped)), TABLE_BYTES):
        redirects = table.select(["title", "redirect"]).drop_null().rename_columns(["alias", "target"])
        sizes = pc.binary_length(table["text"])
        faults = {
            "redirect": table["redirect"].is_valid(),
            "empty": pc.or_(pc.equal(sizes, 0), pc.utf8_is_space(table["text"])),
            "too_long": pc.greater(sizes, MAX_DOCUMENT_BYTES),
        }
        good = passing(faults, dropped)
        documents = (table if good.true_count == len(table) else table.filter(good)).select(PAGE_SCHEMA.names)
        kept += len(documents)
        yield Pages(documents.combine_chunks(), redirects)
    account(counters, "documents", kept, dropped)


def _uniform(batch: pa.Table) -> pa.Table:
    columns = {name: strings(batch, name).fill_null("") for name in SCHEMA.names}
    columns["description"] = strings(batch, "description")
    for field in list(_READ_SCHEMA)[len(columns) :]:
        columns[field.name] = (
            batch[field.name] if field.name in batch.schema.names else pa.nulls(len(batch), field.type)
        )
    return pa.table(columns, _READ_SCHEMA)
