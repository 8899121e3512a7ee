"""Leftmost-longest matching of texts against an index of keywords."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.experimental import structref

from monoseme.core.arrays import Texts
from monoseme.core.jit import bound, brief_kernel, inline, kernel, noalloc_kernel
from monoseme.tagging.index import ENGLISH, NO_ROW, SIGNED, Index, longest, span
from monoseme.text import alphabet, flags, languages
from monoseme.text.tokenizer import Tokens, fill_tokens, room_for_tokens

SHORT_BYTES = 1 << 13


class Matches(NamedTuple):
    """Those of text i are `offsets[i]` up to `offsets[i + 1]`."""

    offsets: np.ndarray
    rows: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


@structref.register
class _WorkspaceType(numba.types.StructRef):
    pass


class _Workspace(structref.StructRefProxy):
    """All that matching one text needs, as one object: to hand a kernel each array takes longer than the matching."""


structref.define_boxing(_WorkspaceType, _Workspace)


class Matcher:
    """Finds an index's keywords in texts. It may serve many threads."""

    def __init__(self, index: Index) -> None:
        self.index, self._leans = index, languages.load()

    def match(self, chunks: Iterable[tuple[Texts, Tokens]], utf16: bool) -> Matches:
        """The matches of some texts, given a few at a time with their tokens."""
        counts, found = [np.zeros(1, np.int32)], [np.empty((0, 3), np.int32)]
        for texts, tokens in chunks:
            counts.append(np.zeros(len(texts.bounds) - 1, np.int32))
            room = np.empty((len(tokens.hashes), 3), np.int32)
            found.append(room[: _match(self.index, texts, tokens, self._leans, utf16, counts[-1], room)].copy())
        return Matches(np.concatenate(counts).cumsum(dtype=np.int32), *np.concatenate(found).T)

    @cached_property
    def match_short(self) -> Callable[[bytes, bool], list[tuple[int, int, int]] | None]:
        """For UTF-8 of at most SHORT_BYTES and `utf16`: the row, start and end of each match, or None for no match."""
        tokens, bounds, counts = room_for_tokens(1, SHORT_BYTES), np.zeros(2, np.int64), np.zeros(1, np.int32)
        found = np.empty((SHORT_BYTES, 3), np.int32)
        parts = self.index, alphabet.load(), self._leans, tokens, bounds, counts, found
        workspace = _hold(_WorkspaceType([("parts", numba.typeof(parts))]), parts)
        return partial(bound(_match_short, workspace, b"", False), workspace)


@kernel
def _hold(kind: Any, parts: tuple) -> Any:
    workspace = structref.new(kind)
    workspace.parts = parts
    return workspace


@brief_kernel
def _match_short(workspace: Any, text: bytes, utf16: bool) -> list[tuple[int, int, int]] | None:
    index, letters, leans, tokens, bounds, counts, found = workspace.parts
    data, bounds[1] = np.frombuffer(text, np.uint8), len(text)
    fill_tokens(data, bounds, letters, tokens)
    total = _match(index, Texts(data, bounds), tokens, leans, utf16, counts, found)
    return [(found[i, 0], found[i, 1], found[i, 2]) for i in range(total)] if total else None


@inline
def count_units(data: np.ndarray, start: int, end: int, utf16: bool) -> int:
    """How many code points, or UTF-16 units, some bytes hold."""
    units = 0
    for i in range(start, end):
        units += (data[np.uint64(i)] & 0xC0 != 0x80) + (utf16 & (data[np.uint64(i)] >= 0xF0))
    return units


@inline
def _is_accented(index: Index, row: int) -> bool:
    return index.flags[index.offsets[row]] & flags.ACCENTED != 0


@inline
def _accented_rival(index: Index, row: int) -> int:
    """For a word with an accent, where a list has it both ways: "über" is the one listed beside Uber."""
    rival = row
    while rival != NO_ROW and not _is_accented(index, rival):
        rival = index.rivals[rival]
    return row if rival == NO_ROW or index.traits[row] & SIGNED else rival


@inline
def looks_alike(index: Index, leans: np.ndarray, tokens: Tokens, text: int, row: int, first: int, last: int) -> bool:
    """Whether a match in a text is just a word of another language that is spelled like the keyword."""
    english = index.traits[row] & ENGLISH != 0
    gains_accent = first == last and tokens.flags[first] & flags.ACCENTED != 0 and not _is_accented(index, row)
    if gains_accent and languages.is_accented_word(leans, tokens, first, english):
        return True
    return english and languages.are_foreign_words(leans, tokens, text, first, last + 1)


@noalloc_kernel
def _match(
    index: Index, texts: Texts, tokens: Tokens, leans: np.ndarray, utf16: bool, counts: np.ndarray, found: np.ndarray
) -> int:
    total = 0
    for text in range(len(texts.bounds) - 1):
        t, end, base = tokens.offsets[text], tokens.offsets[text + 1], texts.bounds[text]
        at, position = 0, 0
        while t < end:
            row, last = longest(index, tokens, t, end)
            if row != NO_ROW and last == t and tokens.flags[t] & (flags.ACCENTED | flags.HASHTAG) == flags.ACCENTED:
                row = _accented_rival(index, row)
            if row != NO_ROW and index.shown[row] and not looks_alike(index, leans, tokens, text, row, t, last):
                start, stop = span(index, tokens, texts.data[: texts.bounds[text + 1]], base, row, t, last)
                start = max(start, at)  # Two keywords may claim one symbol.
                found[total, 0] = row
                found[total, 1] = position = position + count_units(texts.data, base + at, base + start, utf16)
                found[total, 2] = position = position + count_units(texts.data, base + start, base + stop, utf16)
                at, total = stop, total + 1
                counts[text] += 1
            t = last + 1
    return total
