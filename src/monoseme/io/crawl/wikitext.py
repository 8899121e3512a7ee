"""The prose in MediaWiki markup.

Full parsers backtrack on markup that is left open, so that one bad page can hold a worker for hours. Finding the
prose needs no tree: each step here is one pass.
"""

import html
import re
from collections.abc import Iterator

_ASIDES = re.compile(
    r"""<!--.*?(?:-->|\Z)
      | <(ref|references|math|chem|gallery|timeline|imagemap|score|graph|mapframe|source|syntaxhighlight|table)\b
        [^<>]*+(?:(?<=/)>|>.*?(?:</\1\s*>|\Z))""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_FLAT_TEMPLATE = re.compile(r"\{\{[^{}]*+\}\}")
_BRACES = re.compile(r"\{\{|\}\}|\{\||\|\}(?!\})|\n==")
_DEPTH_CHANGE = {"{{": 1, "{|": 1, "}}": -1, "|}": -1}
# Files, categories and other languages, under any language's name for them. "Alien: Covenant" has a space.
_OTHER_NAMESPACE_LINK = re.compile(
    r"""\[\[\ ?(?:[^\s:|\[\]]++:(?=\S)|(?i:category|file|image):)
        (?:[^\[\]]++|\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])*+\]\]""",
    re.VERBOSE,
)
_LINK_TARGET = re.compile(r"\[\[(?:[^\[\]|\n]*+\|)?")
_EXTERNAL_LINK = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]*+ ?([^\[\]\n]*+)\]")
_INLINE_TAG = re.compile(r"</?(?i:abbr|b|big|code|em|font|i|nowiki|small|span|strong|sub|u)\b[^<>]*+>")
_BLOCK_TAG = re.compile(r"</?[a-zA-Z][^<>\n]*+>")
_STYLE_MARK = re.compile(r"''+")
_SWITCH = re.compile(r"__[A-Z]++__")
_HUGE_NUMBER = re.compile(r"&#\d{100,}")
_LINE_MARKS = "=*#:; \t"


def prose(wikitext: str) -> str:
    """What a reader sees of the running text, without templates, tables, footnotes, images and categories."""
    text = "".join(_outside_braces(_FLAT_TEMPLATE.sub("", _ASIDES.sub("", wikitext))))
    text = _LINK_TARGET.sub("", _OTHER_NAMESPACE_LINK.sub("", text)).replace("]]", "")
    text = _BLOCK_TAG.sub("\n", _INLINE_TAG.sub("", _EXTERNAL_LINK.sub(r"\1", text)))
    lines = _SWITCH.sub("", _STYLE_MARK.sub("", text)).split("\n")
    return unescape("\n".join(filter(None, (line.lstrip(_LINE_MARKS).rstrip("= \t") for line in lines))))


def unescape(text: str) -> str:
    """`html.unescape`, which raises an error at a character number of thousands of digits."""
    return html.unescape(_HUGE_NUMBER.sub("", text))


def _outside_braces(text: str) -> Iterator[str]:
    """The text between templates and tables. One that is left open ends at the next heading."""
    depth = start = 0
    for mark in _BRACES.finditer(text):
        if not depth:
            yield text[start : mark.start()]
        if mark[0] in _DEPTH_CHANGE:
            depth, start = max(depth + _DEPTH_CHANGE[mark[0]], 0), mark.end()
        else:
            depth, start = 0, mark.start()
    if not depth:
        yield text[start:]
