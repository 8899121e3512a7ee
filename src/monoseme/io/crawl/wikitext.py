"""The prose in MediaWiki markup.

Full parsers backtrack on markup that is left open, so that one bad page can hold a worker for hours. Finding the
prose needs no tree: each step here is one pass.
"""

import html
import re
from collections.abc import Iterator
from itertools import accumulate

from monoseme.io.crawl import templates

_ASIDES = re.compile(
    r"""<(?: !--(?:[^-]++|-(?!->))*+(?:-->)?
           | (ref|references|math|chem|gallery|timeline|imagemap|score|graph|mapframe|source|syntaxhighlight|table)\b
             [^<>]*+(?:(?<=/)>|>(?:[^<]++|<(?!/\1\s*>))*+(?:</\1\s*>)?) )""",
    re.VERBOSE | re.IGNORECASE,
)
_FLAT_TEMPLATE = re.compile(r"\{\{([^{}|]*+)([^{}]*+)\}\}")
_TEMPLATE_DEPTH = 3  # Words are taken from so many templates inside one another.
_OPENING_BRACES = re.compile(r"\{[{|]")
_BRACES = re.compile(r"\{\{|\}\}|\{\||\|\}(?!\})|\n==")
_DEPTH_CHANGE = {"{{": 1, "{|": 1, "}}": -1, "|}": -1}
# Files, categories and other languages, under any language's name for them. "Alien: Covenant" has a space, and a
# link to a sister project shows its words.
_OTHER_NAMESPACE_LINK = re.compile(
    r"""\[\[\ ?(?:(?!(?i:w|wikt|wiktionary|s|q|v|b|n|d|re):)[^\d\s:|\[\]]++:(?=\S)|(?i:category|file|image):)
        (?:[^\[\]]++|\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])*+\]\]""",
    re.VERBOSE,
)
_LINK_TARGET = re.compile(r"\[\[(?:[^\[\]|\n]*+\|)?")
_LINK = re.compile(r"\[\[(?=([^\[\]|\n]*+))(?:[^\[\]|\n]*+\|)?([^\[\]\n]*+)\]\]([a-z]*+)")
_MARKED_LINK = re.compile("\1([^\1-\3]*+)\2([^\1-\3]*+)\3")  # XML cannot hold these characters.
_BROKEN_MARK = re.compile("\1[^\1-\3\n]*+\2|[\1-\3]")
_EXTERNAL_LINK = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]*+ ?([^\[\]\n]*+)\]")
_INLINE_TAG = re.compile(r"</?(?i:abbr|b|big|code|em|font|i|nowiki|small|span|strong|sub|u)\b[^<>]*+>")
_BLOCK_TAG = re.compile(r"</?[a-zA-Z][^<>\n]*+>")
_STYLE_MARK = re.compile(r"''+")
_ELSEWHERE = re.compile(r":|(?:W|Wikt|Wiktionary|S|Q|V|B|N|D):")
_SWITCH = re.compile(r"__[A-Z]++__")
_HUGE_NUMBER = re.compile(r"&#\d{100,}")
_LINE_MARKS = "=*#:; \t"


def read_wikitext(wikitext: str, links: bool = False) -> tuple[str, list[tuple[str, str, int]] | None, bool]:
    """The running text that a reader sees; its links, if wanted; and whether it is a disambiguation page.

    Infoboxes, tables, footnotes, images and categories are left out. A link is its anchor, its target and its place.

    >>> read_wikitext("{{nowrap|Two [[crater]]s}} of [[mercury (planet)|Mercury]]", links=True)
    ('Two craters of Mercury', [('craters', 'Crater', 4), ('Mercury', 'Mercury (planet)', 15)], False)
    """
    lists_senses = "__DISAMBIG__" in wikitext

    def words(template: re.Match[str]) -> str:
        nonlocal lists_senses
        if "\n==" in template[0]:  # It was probably left open.
            return template[0]
        shown, marks_senses = templates.look_up(template[1])
        lists_senses |= marks_senses
        return shown and templates.expand(shown, *template.groups())

    text = _ASIDES.sub("", wikitext)
    for _ in range(_TEMPLATE_DEPTH):
        text = _FLAT_TEMPLATE.sub(words, text)
    text = _OTHER_NAMESPACE_LINK.sub("", "".join(_outside_braces(text)).replace("}}", "").replace("\n|}", "\n"))
    if links:
        text = _LINK.sub(lambda link: f"\1{link[1]}\2{link[2]}{link[3]}\3", text)
    text = _EXTERNAL_LINK.sub(r"\1", _LINK_TARGET.sub("", text).replace("]]", ""))
    lines = _SWITCH.sub("", _STYLE_MARK.sub("", _BLOCK_TAG.sub("\n", _INLINE_TAG.sub("", text)))).split("\n")
    text = unescape("\n".join(filter(None, (line.lstrip(_LINE_MARKS).rstrip("= \t") for line in lines))))
    return (*_unmarked(text), lists_senses) if links else (text, None, lists_senses)


def page_title(target: str) -> str:
    """The title of the page that a link leads to, as MediaWiki spells it."""
    title = " ".join(target.partition("#")[0].replace("_", " ").split())
    return title[:1].upper() + title[1:]


def _unmarked(text: str) -> tuple[str, list[tuple[str, str, int]]]:
    parts = _MARKED_LINK.split(text)
    targets = parts[1::3]
    del parts[1::3]  # Plain text and anchors now alternate.
    if any(mark in "".join(parts) for mark in "\1\2\3"):
        parts = [_BROKEN_MARK.sub("", part) for part in parts]
    links = zip(parts[1::2], map(page_title, targets), list(accumulate(map(len, parts)))[::2], strict=False)
    return "".join(parts), [link for link in links if link[0] and link[1] and not _ELSEWHERE.match(link[1])]


def unescape(text: str) -> str:
    """`html.unescape`, which raises an error at a character number of thousands of digits."""
    return html.unescape(_HUGE_NUMBER.sub("", text))


def _outside_braces(text: str) -> Iterator[str]:
    """The text between templates and tables. One that is left open ends at the next heading."""
    start = 0
    while opening := _OPENING_BRACES.search(text, start):
        yield text[start : opening.start()]
        depth, start = 0, len(text)
        for mark in _BRACES.finditer(text, opening.start()):
            depth += _DEPTH_CHANGE.get(mark[0], -depth)
            if not depth:
                start = mark.end() if mark[0] in _DEPTH_CHANGE else mark.start()
                break
    yield text[start:]
