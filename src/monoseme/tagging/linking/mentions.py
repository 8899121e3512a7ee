"""Finding what may be a name in a post: a keyword, a name of the catalog or a watched one, also inside a hashtag."""

from enum import IntEnum, auto
from typing import Any

import numpy as np

from monoseme.core import bloom
from monoseme.core.arrays import Texts
from monoseme.core.hashing import EMPTY, extend, hash_of, slot_of
from monoseme.core.jit import helper, int64, noalloc_kernel, prefetch, subroutine
from monoseme.core.key_table import ABSENT, Slots, row_of
from monoseme.senses.audit import word_kinds
from monoseme.tagging.index import NO_ROW, Index, hashtag_row, longest, span, spelled
from monoseme.tagging.linking.knowledge import BLOCKED, IN_SMALL_LETTERS, Language, Names, Usage, kind_of
from monoseme.tagging.matching import looks_alike
from monoseme.text import flags
from monoseme.text.tokenizer import Tokens, key_of


class Mention(IntEnum):
    """The columns of a mention. `START` and `END` are bytes of its text, and the next three are rows or `NO_ROW`."""

    TEXT = 0
    FIRST = auto()
    LAST = auto()
    START = auto()
    END = auto()
    NAME = auto()
    KEYWORD = auto()
    WATCHED = auto()
    FORM = auto()


class Form(IntEnum):
    WORDS = 0
    SHIELDED = auto()  # Words inside a longer name.
    HASHTAG = auto()
    PART = auto()  # Of a hashtag.
    CASHTAG = auto()
    HANDLE = auto()


WIDTH = len(Mention)
NEARBY = 16  # Mentions that overlap lie within so many of each other.
TITLE = word_kinds.Kind.TITLE.value
MARKED = flags.CAPITAL | flags.INNER_CAPITAL | flags.HASHTAG | flags.HANDLE | flags.CASHTAG | flags.DETACHABLE
PART_CAPITALS = 0.6  # A part of a hashtag is worth a look if the crawl gives it a capital this often.
PUBLIC_PAGES = np.log(12)  # An unlisted handle may be taken for a keyword that it spells, if so many pages have that.
LEAST_PART, LEAST_UNMARKED_PART, MAX_HASHTAG = 2, 5, 60


@helper
def _note(
    found: np.ndarray,
    count: int,
    text: int,
    words: tuple[int, int],
    place: tuple[int, int],
    rows: tuple[int, int, int],
    form: int,
) -> int:
    for column, value in enumerate((int64(text), int64(words[0]), int64(words[1]), int64(place[0]), int64(place[1]))):
        found[count, column] = value
    found[count, Mention.NAME], found[count, Mention.KEYWORD], found[count, Mention.WATCHED] = rows
    found[count, Mention.FORM] = form
    return count + 1


@helper
def _form_of(shape: int, several: bool) -> int:
    if shape & (flags.HANDLE | flags.CASHTAG):
        return Form.HANDLE.value if shape & flags.HANDLE else Form.CASHTAG.value
    return Form.HASHTAG.value if shape & flags.HASHTAG and not several else Form.WORDS.value


@helper
def _is_plausible(gate: int, tokens: Tokens, first: int, last: int) -> bool:
    shape = tokens.flags[first]
    if shape & (flags.HANDLE | flags.CASHTAG) or gate == BLOCKED:
        return True
    if first == last and shape & (flags.NUMBER | flags.POSSESSIVE):
        return False
    is_marked = shape & MARKED and tokens.flags[last] & (MARKED | flags.NUMBER | flags.POSSESSIVE)
    return gate != 0 if is_marked else gate & IN_SMALL_LETTERS != 0


@subroutine
def _longest_name(index: Index, gates: np.ndarray, tokens: Tokens, first: int, end: int) -> tuple[int, int]:
    while end > first:
        name, end = longest(index, tokens, first, end)
        if name != NO_ROW and _is_plausible(gates[name], tokens, first, end):
            return int64(name), end
    return NO_ROW, first


@subroutine
def _name_of(index: Index, tokens: Tokens, first: int, last: int) -> int:
    """The name that a keyword's match spells, whatever punctuation it has crossed."""
    name, name_last = longest(index, tokens, first, last + 1)
    if name == NO_ROW or name_last < last:
        name = index.rows[slot_of(index.keys, key_of(tokens, first, last + 1))] if first < last else NO_ROW
    return int64(name)


@helper
def _opens_part(data: np.ndarray, at: int, start: int, stop: int) -> bool:
    """Whether a word of a hashtag starts here, as each of #TeamNBAFinals2024's does."""
    if at in (start, stop):
        return True
    before, here = data[at - 1] >> 5, data[at] >> 5  # 1 for a digit, 2 for a capital and 3 for a small letter.
    if before == here == 2:
        return at + 1 < stop and data[at + 1] >> 5 == 3
    return before != here and (before, here) != (2, 3)


@subroutine
def _next_part(
    index: Index, words: Slots, data: np.ndarray, base: int, tokens: Tokens, t: int, after: int
) -> tuple[int, int, int]:
    """The row and the bytes of the next name inside a hashtag. With no capitals to go by, the rest must be one word."""
    start, stop, folded = base + tokens.starts[t], base + tokens.ends[t], tokens.folded
    shift = tokens.folded_bounds[t] - start
    if tokens.folded_bounds[t + 1] - shift != stop or stop - start > MAX_HASHTAG:
        return NO_ROW, 0, 0
    for left in range(base + after, stop):
        if _opens_part(data, left, start, stop):
            for right in range(stop, left + LEAST_PART - 1, -1):
                if _opens_part(data, right, start, stop) and right - left < stop - start:
                    row = hashtag_row(index, folded, left + shift, right + shift)
                    if row != NO_ROW:
                        return int64(row), left - base, right - base
    is_unmarked = base + after == start and not tokens.flags[t] & flags.INNER_CAPITAL
    if is_unmarked and stop - start >= LEAST_UNMARKED_PART + LEAST_PART and row_of(words, tokens.hashes[t]) == ABSENT:
        for size in range(stop - start - LEAST_PART, LEAST_UNMARKED_PART - 1, -1):
            for left, rest in ((start, start + size), (stop - size, start)):
                if row_of(words, hash_of(folded, rest + shift, rest + shift + stop - start - size)) != ABSENT:
                    row = hashtag_row(index, folded, left + shift, left + shift + size)
                    if row != NO_ROW:
                        return int64(row), left - base, left + size - base
    return NO_ROW, 0, 0


@subroutine
def _find_parts(
    keywords: Index,
    names: Names,
    watched: Index,
    is_watch: bool,
    words: Slots,
    texts: Texts,
    tokens: Tokens,
    text: int,
    t: int,
    found: np.ndarray,
    count: int,
) -> int:
    base, end = texts.bounds[text], int64(tokens.starts[t])
    shift = tokens.folded_bounds[t] - end
    index = watched if is_watch else names.spellings if len(names.words) else keywords
    while count < len(found):
        row, start, end = _next_part(index, words, texts.data, base, tokens, t, end)
        if row == NO_ROW:
            break
        name = int64(hashtag_row(names.spellings, tokens.folded, start + shift, end + shift))
        keyword = int64(hashtag_row(keywords, tokens.folded, start + shift, end + shift))
        is_wanted = name == NO_ROW or (
            0 < names.gates[name] < BLOCKED and names.usage[name, Usage.CAPITALS] >= PART_CAPITALS
        )
        if is_watch or is_wanted:
            rows = name, keyword, row if is_watch else NO_ROW
            count = _note(found, count, text, (t, t), (start, end), rows, Form.PART.value)
    return count


@subroutine
def _find_watched(
    keywords: Index,
    names: Names,
    watched: Index,
    words: Slots,
    texts: Texts,
    tokens: Tokens,
    text: int,
    found: np.ndarray,
    count: int,
) -> int:
    """A watched name is looked for everywhere, also inside longer names."""
    t, end, data = tokens.offsets[text], tokens.offsets[text + 1], texts.data[: texts.bounds[text + 1]]
    while t < end and count < len(found):
        row, last = longest(watched, tokens, t, end)
        if row != NO_ROW:
            keyword, keyword_last = longest(keywords, tokens, t, last + 1)
            keyword = keyword if keyword_last == last and keyword != NO_ROW and keywords.shown[keyword] else NO_ROW
            rows = _name_of(names.spellings, tokens, t, last), int64(keyword), int64(row)
            place = span(watched, tokens, data, texts.bounds[text], row, t, last)
            count = _note(found, count, text, (t, last), place, rows, _form_of(tokens.flags[t], last > t))
        elif tokens.flags[t] & flags.HASHTAG:
            count = _find_parts(keywords, names, watched, True, words, texts, tokens, text, t, found, count)
        t = last + 1
    return count


@helper
def _expect(index: Index, key: Any) -> None:
    slot = (key >> np.uint64(1)) & np.uint64(len(index.keys) - 1)
    slot *= np.uint64(bloom.holds(index.openings, key))  # With no branch, which would often be mispredicted.
    prefetch(index.keys, slot)
    prefetch(index.rows, slot)
    prefetch(index.extensible, slot)


@helper
def _expect_names(keywords: Index, names: Index, tokens: Tokens, first: int, end: int) -> None:
    """Start to fetch the slots that a text will need. Waiting for them one by one would take most of the time."""
    for t in range(first, end):
        if tokens.flags[t] & flags.CAPITAL:
            one = extend(EMPTY, tokens.hashes[t])
            for key in (one, extend(one, tokens.hashes[min(t + 1, end - 1)])):
                _expect(keywords, key)
                _expect(names, key)


@noalloc_kernel
def find_mentions(
    keywords: Index,
    names: Names,
    watched: Index,
    words: Slots,
    language: Language,
    texts: Texts,
    tokens: Tokens,
    found: np.ndarray,
) -> int:
    """Fill `found` and say with how many. In each text the mentions are in order, and then the watched ones are."""
    count = 0
    for text in range(len(texts.bounds) - 1):
        t, end, base = tokens.offsets[text], tokens.offsets[text + 1], texts.bounds[text]
        data, named_until, shielded_until = texts.data[: texts.bounds[text + 1]], -1, -1
        _expect_names(keywords, names.spellings, tokens, end, tokens.offsets[min(text + 2, len(texts.bounds) - 1)])
        while t < end and count < len(found):
            shape = tokens.flags[t]
            keyword, last = longest(keywords, tokens, t, end) if t > shielded_until else (NO_ROW, t)
            if keyword != NO_ROW and not keywords.shown[keyword]:
                keyword, shielded_until = NO_ROW, last
            may_be_name = t > named_until and (shape & MARKED or bloom.holds(names.small_openers, tokens.hashes[t]))
            if keyword == NO_ROW and not may_be_name:
                t += 1
                continue
            if keyword != NO_ROW and looks_alike(keywords, language.leans, tokens, text, keyword, t, last):
                t = last + 1
                continue
            name, name_last = (
                _longest_name(names.spellings, names.gates, tokens, t, end) if may_be_name else (NO_ROW, t)
            )
            form = _form_of(shape, max(last if keyword != NO_ROW else t, name_last) > t)
            is_own = name != NO_ROW and (keyword == NO_ROW or name_last > last)
            if is_own and not looks_alike(names.spellings, language.leans, tokens, text, name, t, name_last):
                inside = t <= shielded_until and (name_last < shielded_until or last < shielded_until)
                place, rows = span(names.spellings, tokens, data, base, name, t, name_last), (name, NO_ROW, NO_ROW)
                if names.gates[name] != BLOCKED:
                    count = _note(
                        found, count, text, (t, name_last), place, rows, Form.SHIELDED.value if inside else form
                    )
                named_until = name_last
            if keyword != NO_ROW and count < len(found):
                if name == NO_ROW or name_last != last:
                    name = _name_of(names.spellings, tokens, t, last)
                if name == NO_ROW and last > t and len(names.words) and kind_of(language, tokens, t) & TITLE:
                    t += 1  # "CEO Sam Altman" is left to the name after the rank.
                    continue
                rows = name, int64(keyword), int64(NO_ROW)
                place = span(keywords, tokens, data, base, keyword, t, last)
                count, t = _note(found, count, text, (t, last), place, rows, form), last
            elif name == NO_ROW and shape & flags.HASHTAG:
                count = _find_parts(keywords, names, watched, False, words, texts, tokens, text, t, found, count)
            elif name == NO_ROW and shape & flags.HANDLE:
                name, keyword = int64(spelled(names.spellings, tokens, t)), spelled(keywords, tokens, t)
                if name != NO_ROW and keyword != NO_ROW and names.usage[name, Usage.PAGES] >= PUBLIC_PAGES:
                    place = int64(tokens.starts[t]), int64(tokens.ends[t])
                    count = _note(found, count, text, (t, t), place, (name, int64(keyword), int64(NO_ROW)), form)
            t += 1
        if len(watched.shown):
            count = _find_watched(keywords, names, watched, words, texts, tokens, text, found, count)
    return count
