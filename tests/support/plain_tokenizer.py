"""A slow tokenizer made of regular expressions, to which the compiled one is held. It knows nothing of links."""

import html
import re
from typing import NamedTuple

from monoseme.text import alphabet as kind
from monoseme.text import flags

CODES = {
    kind.SMALL: "a", kind.BIG: "A", kind.DIGIT: "9", kind.UNDERSCORE: "_", kind.CASELESS: "C", kind.MARK: "m",
    kind.INVISIBLE: "i", kind.SPACE: " ", kind.NEWLINE: "n", kind.DASH: "-", kind.DOT: ".", kind.STOP: "!",
    kind.PAUSE: ",", kind.OPEN_BRACKET: "(", kind.OPENER: '"', kind.APOSTROPHE: "'", kind.AMPERSAND: "&",
    kind.HASH: "#", kind.OTHER: "~",
}  # fmt: skip
# Below, "s" is the letter s and "S" its capital, and "c" is an apostrophe that opens a contraction.
CLITIC = r"(?:'[sS](?![aAsS9])|c[aA]+)"
LETTERS = r"[aAsS9](?:_*[aAsS9]|[mi])*"
WORD = re.compile(
    rf"C[Cmi]*|(?:[aAsS]\.(?=[aAsS](?![aAsS9_Cm])))*(?:[aAsS]{{1,2}}&(?=[aAsS]))?{LETTERS}"
    rf"(?:(?:(?!{CLITIC})'(?=[aAsS])|(?<=9)\.(?=9)){LETTERS})*"
)
CONTRACTION = re.compile(r"(?<=[a-z]{2})(?<!we)['’](?=(?:ll|d|ve|re)(?![^\W_]))", re.IGNORECASE)
SHORTENED = "mr mrs ms dr prof st ste mt ft jr sr vs bros sen rep gov gen lt col rev pres capt sgt"
ABBREVIATIONS = SHORTENED.split()
# The flags that this tokenizer gives. The others have tests of their own.
FLAGS = (2 * flags.ABBREVIATION - 1) & ~(flags.ALL_CAPS | flags.INNER_CAPITAL | flags.NUMBER)


class Word(NamedTuple):
    folded: str
    start: int
    end: int
    flags: int


def characters(text):
    """Each character with its place, an HTML escape or a keycap being one character."""
    for found in re.finditer(r"&(?:amp|lt|quot|nbsp|eacute|#39|#xE9);|\d\ufe0f?\u20e3|.", text, re.DOTALL):
        yield html.unescape(found[0]), found.start(), found.end()


def code_of(character):
    code = "*" if character in "*~" else CODES[kind.kind_of(character)] if len(character) == 1 else "~"
    return {"a": "s", "A": "S"}[code] if code in "aA" and kind.fold(character) == "s" else code


def spell(character):
    code = code_of(character)
    return "" if code == "i" else code if code in "'&." else kind.fold(character)


def gap_flags(gap, word_follows):
    if not (word_follows and re.fullmatch("[*_]+", gap)):  # Markdown touches a word on one side only.
        gap = re.sub("^[*_]+|[*_]+$" if word_follows else "^[*_]+", " ", gap)
    if gap == "-" and word_follows:
        return flags.HYPHEN
    marks = flags.BREAK if re.search("[^ nmi]", gap) else 0
    marks |= flags.LINE if "n" in gap else 0
    marks |= flags.NEW_SENTENCE if re.search("[.!]|n.*n", gap) else 0
    marks |= flags.CLAUSE | flags.COMMA if "," in gap else 0
    marks |= flags.BRACKET if "(" in gap else 0
    marks |= flags.OPENING if '"' in gap else 0
    return marks | (flags.HASHTAG if gap.endswith("#") and word_follows else 0)


def tokenize(text):
    parts = list(characters(text))
    codes = "".join("c" if CONTRACTION.match(text, start) else code_of(part) for part, start, _ in parts)
    words, at, gap, carried = [], 0, "nn", 0
    while at < len(codes):
        joined = not gap_flags(gap, False) & flags.BREAK
        found = WORD.match(codes, at) or re.compile(("'s(?![-aAsS9])" if gap else CLITIC) + "|&" * joined).match(
            codes, at
        )
        if not found:
            gap, at = gap + codes[at], at + 1
            continue
        shape = found[0].rstrip("i").replace("c", "'")
        end = at + len(shape)
        folded = "".join(spell(part[0]) for part in parts[at:end])
        initials = re.fullmatch(r"(?:[aAsS]\.)*[aAsS]", re.sub("[mi]", "", shape))
        folded = folded.replace(".", "") if re.match(r"[aAsS]\.", shape) else folded
        capital = (
            (joined and words[-1].flags & flags.CAPITAL) | flags.POSSESSIVE
            if shape[0] == "'"
            else bool(re.search("[AS]", shape))
        )
        words.append(
            Word(folded, parts[at][1], parts[end - 1][2], carried | gap_flags(gap, shape[0] not in "'&") | capital)
        )
        at, gap, carried = end, "", 0
        if codes[at : at + 1] == "." and shape[0] != "'" and ((initials and folded != "i") or folded in ABBREVIATIONS):
            at, carried = at + 1, flags.ABBREVIATION
    return words
