"""Wikipedia as people download it: MediaWiki XML dumps, and WikiExtractor's output."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

import pyarrow as pa

from monoseme.io.crawl.records import Document, tabulate
from monoseme.io.crawl.wikitext import page_title, read_wikitext, unescape
from monoseme.io.formats import Source
from monoseme.io.layouts import Boundary, Layout
from monoseme.io.lines import Span

_ARTICLE_FOLDER = re.compile(rb"<base>([^<]*/)")
_REDIRECT = re.compile(r"\s*#REDIRECT\W*?\[\[([^\[\]|]*)", re.IGNORECASE)  # Older dumps have no element for it.
_DOC = re.compile(r'[^\n]*?url="(?P<url>[^"\n]*)" title="(?P<title>[^\n]*)">\r?\n(?P<text>.*)</doc>', re.DOTALL)
_LINK_TAG = re.compile(r'<a href="[^"<>]*">|</a>')


@dataclass(frozen=True)
class Dump(Layout):
    """A MediaWiki export. Each page is parsed alone, so that a bad one costs no other."""

    article_folder: str
    links: bool
    boundary, text_share, holds_gil = Boundary(b"", b"<page>"), 0.4, True

    @classmethod
    def of(cls, source: Source, links: bool) -> "Dump":
        base = _ARTICLE_FOLDER.search(source.head)
        return cls(source, base[1].decode() if base else "", links)

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        blocks = self.source.blocks(counters, span, end=b"</page>")
        return tabulate((self._article(page) for block in blocks for page in block.split(b"<page>")[1:]), counters)

    def _article(self, xml: bytes) -> Document | str:
        try:
            page = ElementTree.fromstring(b"".join((b"<page>", *xml.partition(b"</page>")[:2])))
        except ElementTree.ParseError:
            return "damaged_record"
        if page.findtext("ns", "0") != "0":
            return "not_an_article"
        title, wikitext = page.findtext("title", ""), page.findtext("revision[last()]/text", "")
        marked, written = page.find("redirect"), _REDIRECT.match(wikitext)
        if marked is not None or written:
            target = page_title((marked is not None and marked.get("title")) or (written[1] if written else ""))
            return Document("", title, "", redirect=target) if target else "redirect"
        text, links, lists_senses = read_wikitext(wikitext, self.links)
        url = self.article_folder + title.replace(" ", "_")
        return Document(url, title, text, lists_senses or title.endswith("(disambiguation)"), links)


class Extracted(Layout):
    """WikiExtractor's `<doc>` elements, which look like XML but are not."""

    boundary = Boundary(b"\n", b"<doc ")

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        blocks = self.source.blocks(counters, span, end=b"</doc>")
        docs = (doc for block in blocks for doc in f"\n{block.decode()}".split("\n<doc "))
        return tabulate((_extracted(doc) for doc in docs if doc.strip()), counters)


def _extracted(element: str) -> Document | str:
    if not (doc := _DOC.match(element)):
        return "damaged_record"
    url, title, text = map(unescape, doc.group("url", "title", "text"))
    first_line, _, rest = text.partition("\n")
    return Document(url, title, _LINK_TAG.sub("", rest if first_line.strip() == title else text).strip())
