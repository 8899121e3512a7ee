"""The text of a web page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import pyarrow as pa
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding, map_encoding_to_html5
from resiliparse.parse.html import HTMLTree

from monoseme.io.crawl.records import MAX_DOCUMENT_BYTES, Document, tabulate
from monoseme.io.layouts import Layout
from monoseme.io.lines import Span
from monoseme.io.streams import open_stream

MAX_TAGS = 100_000
MAX_DEPTH = 512  # As in Chromium. Extraction takes time that grows with the square of the depth.
MAX_REOPENED = 2_000_000  # A parser opens each unclosed style again in every block that follows.
_STYLE_TAG = re.compile(r"<(/?)(b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b([^<>]*+)", re.IGNORECASE)
_TOO_DEEP = ">".join("*" * (MAX_DEPTH + 1))


class HtmlFile(Layout):
    """One saved page."""

    boundary, text_share, holds_gil = None, 0.1, True

    def read(self, counters: Counter[str] | None, span: Span) -> Iterator[pa.Table]:
        with open_stream(path := self.source.path) as stream:
            body = stream.read(MAX_DOCUMENT_BYTES + 1)
        return tabulate(["too_long" if len(body) > MAX_DOCUMENT_BYTES else web_page(path, decode(body))], counters)


def decode(body: bytes, charset: str | None = None) -> str:
    """Valid UTF-8 is taken as that, whatever was declared: other encodings hardly ever look like it by chance."""
    declared = map_encoding_to_html5((charset or "").strip("\"'"), fallback_utf8=False)
    encoding = declared or detect_encoding(body, from_html_meta=True) or "utf-8"
    return bytes_to_str(body, "utf-8", errors="replace", fallback_encodings=[encoding])


def web_page(url: str, html: str) -> Document | str:
    """A page's main content without its menus, with a line for each block and table cell; or the limit it is past."""
    if (tags := html.count("<")) > MAX_TAGS:
        return "too_long"
    if tags * tags > MAX_REOPENED and tags * _open_styles(html) > MAX_REOPENED:
        return "too_deep"
    tree = HTMLTree.parse(html)
    if tags > MAX_DEPTH and tree.document and tree.document.query_selector(_TOO_DEEP):
        return "too_deep"
    text = extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False)
    return Document(url, " ".join((tree.title or "").split()), text.replace("\t", "\n"))


def _open_styles(html: str) -> int:
    """How many different tags such as `<font size=2>` are never closed."""
    left_open: defaultdict[str, list[str]] = defaultdict(list)
    for closes, name, attributes in _STYLE_TAG.findall(html):
        if closes:
            del left_open[name.lower()][-1:]
        else:
            left_open[name.lower()].append(attributes)
    return sum(len(set(tags)) for tags in left_open.values())
