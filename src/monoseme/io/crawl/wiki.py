"""Wikipedia as people download it: MediaWiki XML dumps, and WikiExtractor's output."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from xml.etree import ElementTree

import pyarrow as pa

from monoseme.io.crawl.cuts import Boundary, record_spans
from monoseme.io.crawl.records import Document, split_records, tabulate
from monoseme.io.crawl.wikitext import prose, unescape
from monoseme.io.lines import line_blocks, splittable
from monoseme.io.streams import DamagedFile, open_stream
from monoseme.io.tables import Span

_ARTICLE_FOLDER = re.compile(rb"<base>([^<]*/)")
_DOC = re.compile(r'[^\n]*?url="(?P<url>[^"\n]*)" title="(?P<title>[^\n]*)">\r?\n(?P<text>.*)</doc>', re.DOTALL)
_LINK_TAG = re.compile(r'<a href="[^"<>]*">|</a>')


@dataclass(frozen=True)
class Dump:
    """A MediaWiki export. Each page is parsed alone, so that a bad one costs no other."""

    path: str
    article_folder: str

    @classmethod
    def of(cls, path: str, head: bytes) -> "Dump":
        base = _ARTICLE_FOLDER.search(head)
        return cls(path, base[1].decode() if base else "")

    def spans(self, size: int, span_bytes: int) -> list[Span]:
        return record_spans(self.path, Boundary(b"", b"<page>"), size, span_bytes)

    def batches(self, dropped: Counter[str], span: Span) -> Iterator[pa.Table]:
        pages = split_records(self._chunks(dropped, span), b"<page>", dropped)
        next(pages, None)  # What comes before the first page.
        return tabulate(map(self._article, pages), dropped)

    def _chunks(self, dropped: Counter[str], span: Span) -> Iterator[bytes]:
        with open_stream(self.path, *span) as stream:
            try:
                yield from iter(stream.read1, b"")
            except DamagedFile as damage:
                dropped[damage.reason] += 1

    def _article(self, xml: bytes) -> Document | str:
        content, end, _ = xml.partition(b"</page>")
        try:
            page = ElementTree.fromstring((b"<page>" + content + end).decode(errors="replace"))
        except ElementTree.ParseError:
            return "damaged_record"
        if page.findtext("ns", "0") != "0":
            return "not_an_article"
        if page.find("redirect") is not None:
            return "redirect"
        title = page.findtext("title", "")
        text = prose(page.findtext("revision[last()]/text", ""))
        return Document(self.article_folder + title.replace(" ", "_"), title, text)


@dataclass(frozen=True)
class Extracted:
    """WikiExtractor's `<doc>` elements, which look like XML but are not."""

    path: str

    def spans(self, size: int, span_bytes: int) -> list[Span]:
        return (
            record_spans(self.path, Boundary(b"\n", b"<doc "), size, span_bytes) if splittable(self.path) else [Span()]
        )

    def batches(self, dropped: Counter[str], span: Span) -> Iterator[pa.Table]:
        docs = split_records(chain([b"\n"], line_blocks(self.path, dropped, *span)), b"\n<doc ", dropped)
        return tabulate((_extracted(doc.decode()) for doc in docs if doc.strip()), dropped)


def _extracted(element: str) -> Document | str:
    if not (doc := _DOC.match(element)):
        return "damaged_record"
    url, title, text = map(unescape, doc.group("url", "title", "text"))
    first_line, _, rest = text.partition("\n")
    return Document(url, title, _LINK_TAG.sub("", rest if first_line.strip() == title else text).strip())
