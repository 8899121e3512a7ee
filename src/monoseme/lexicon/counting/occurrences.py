"""The kernels that turn each occurrence of a keyword into counts."""

import numpy as np

from monoseme.core.jit import AHEAD, inline, int64, noalloc_kernel, prefetch
from monoseme.lexicon.counting.columns import COLUMNS, FIRST_AFTER_CUE, FIRST_BEFORE_CUE, Count
from monoseme.text import flags
from monoseme.text.cues import AFTER_SHIFT, BEFORE_SHIFT, CUE_MASK, IS_ARTICLE, IS_INNER, IS_OPENER, role_of
from monoseme.text.segmenter import APART, MAX_WORDS, STARTS, Runs, may_open, name_lengths
from monoseme.text.tokenizer import PRONOUN_I, Tokens

# A working row opens with the number of the last page that had the keyword, and what that page has been credited with.
LAST_PAGE, CREDITED, NOTES = 0, 1, 2
ROW_WIDTH = NOTES + len(COLUMNS)
QUALIFIER = flags.BRACKET | flags.COMMA


@inline
def _add(row: np.ndarray, count: int, amount: int = 1) -> None:
    row[NOTES + count] += amount


@inline
def _add_once(row: np.ndarray, count: int) -> None:
    """Credit the current page, unless it has been."""
    _add(row, count, ~row[CREDITED] >> count & 1)
    row[CREDITED] |= 1 << count


@inline
def _is_name_word(tokens: Tokens, t: int) -> bool:
    if tokens.flags[t] & (flags.CAPITAL | flags.POSSESSIVE) != flags.CAPITAL or tokens.hashes[t] == PRONOUN_I:
        return False
    return not (tokens.flags[t] & STARTS and role_of(tokens.hashes[t]) & (IS_OPENER | IS_ARTICLE))


@inline
def _is_bridge(tokens: Tokens, t: int) -> bool:
    joined = not (tokens.flags[t] | tokens.flags[t + 1]) & APART
    return joined and role_of(tokens.hashes[t]) & IS_INNER != 0


@noalloc_kernel
def _count_before(row: np.ndarray, tokens: Tokens, first: int) -> None:
    gap, t = tokens.flags[first], first - 1
    if gap & (flags.SENTENCE | flags.LINE):
        return
    cue = role_of(tokens.hashes[t]) >> BEFORE_SHIFT & CUE_MASK
    if gap & flags.BREAK:
        _add(row, Count.AFTER_NAME_COMMA, gap & flags.COMMA != 0 and _is_name_word(tokens, t))
        _add(row, Count.AFTER_QUOTE, gap & flags.OPENING != 0)
        _add(row, Count.AFTER_BRACKET, gap & flags.BRACKET != 0)
    elif cue:
        _add(row, FIRST_BEFORE_CUE + cue - 1)
    elif tokens.flags[t] & flags.NUMBER:
        _add(row, Count.AFTER_NUMBER)
    else:
        _add(row, Count.AFTER_WORD)


@noalloc_kernel
def _count_after(row: np.ndarray, tokens: Tokens, t: int, end: int) -> None:
    if t == end or tokens.flags[t] & (flags.SENTENCE | flags.LINE):
        _add(row, Count.BEFORE_STOP)
        return
    cue = role_of(tokens.hashes[t]) >> AFTER_SHIFT & CUE_MASK
    if tokens.flags[t] & flags.BREAK:
        _add(row, Count.BEFORE_COMMA_NAME, tokens.flags[t] & flags.COMMA != 0 and _is_name_word(tokens, t))
        _add(row, Count.BEFORE_BRACKET, tokens.flags[t] & flags.BRACKET != 0)
    elif cue:
        _add(row, FIRST_AFTER_CUE + cue - 1)
    elif tokens.flags[t] & flags.NUMBER:
        _add(row, Count.BEFORE_NUMBER)
    else:
        _add(row, Count.BEFORE_WORD)


@noalloc_kernel
def _count_name(row: np.ndarray, tokens: Tokens, first: int, after: int, start: int, end: int) -> None:
    """Count an occurrence that is written as a name, in the page whose tokens run from `start` up to `end`."""
    shape, introduces = tokens.flags[first], not row[CREDITED] >> Count.NAMED_DOCS & 1
    _add(row, Count.NAMED)
    _add_once(row, Count.NAMED_DOCS)
    _add(row, Count.INNER_NAMED, not shape & STARTS)
    _add(row, Count.ALL_CAPS, shape & tokens.flags[after - 1] & flags.ALL_CAPS != 0)
    _add(row, Count.ODD_CAPS, shape & flags.INNER_CAPITAL != 0)
    left = not shape & APART and _is_name_word(tokens, first - 1)
    right = after < end and not tokens.flags[after] & APART and _is_name_word(tokens, after)
    _add(row, Count.EXTENDED_LEFT, left)
    _add(row, Count.EXTENDED_RIGHT, right)
    if left or right:
        return
    _add(row, Count.ALONE)
    _add(row, Count.INNER_ALONE, not shape & STARTS)
    _add_once(row, Count.ALONE_DOCS)
    _add(row, Count.INTRODUCED_ALONE_DOCS, introduces)
    _add(row, Count.OPENS_DOCS, introduces and first <= start + 1)
    _add(
        row,
        Count.BRIDGED_LEFT,
        first > start + 1 and _is_bridge(tokens, first - 1) and _is_name_word(tokens, first - 2),
    )
    _add(row, Count.BRIDGED_RIGHT, after + 1 < end and _is_bridge(tokens, after) and _is_name_word(tokens, after + 1))
    _count_before(row, tokens, first)
    _count_after(row, tokens, after, end)


@noalloc_kernel
def count_texts(counts: np.ndarray, rows: np.ndarray, runs: Runs, tokens: Tokens, pages_before: int) -> None:
    for text in range(len(runs.offsets) - 1):
        page, start, end = pages_before + text + 1, tokens.offsets[text], tokens.offsets[text + 1]
        for i in range(runs.offsets[text], runs.offsets[text + 1]):
            prefetch(counts, rows[min(i + AHEAD, len(rows) - 1)])
            row, first, length = counts[rows[i]], int64(runs.firsts[i]), int64(runs.lengths[i])
            shape, last_shape = tokens.flags[first], tokens.flags[first + length - 1]
            if row[LAST_PAGE] == page:
                _add_once(row, Count.REPEATED_DOCS)
            else:
                row[LAST_PAGE], row[CREDITED] = page, 0
                _add(row, Count.DOCS)
            _add(row, Count.OCCURRENCES)
            _add(row, Count.INNER, not shape & STARTS)
            _add(row, Count.HYPHENATED, last_shape & flags.HYPHEN != 0)
            _add(row, Count.HASHTAGS, shape & flags.HASHTAG != 0)
            if not (shape | last_shape) & flags.CAPITAL:
                continue
            if shape & last_shape & flags.CAPITAL:
                _add(row, Count.CAPITALIZED)
                _add_once(row, Count.CAPITALIZED_DOCS)
            if length == 1 or (may_open(tokens, first) and name_lengths(tokens, first, end) >> length & 1):
                _count_name(row, tokens, first, first + length, start, end)


@noalloc_kernel
def count_titles(counts: np.ndarray, rows: np.ndarray, runs: Runs, tokens: Tokens) -> None:
    for text in range(len(runs.offsets) - 1):
        start, end = tokens.offsets[text], tokens.offsets[text + 1]
        name_end = min(start + 1, end)
        while name_end < end and not tokens.flags[name_end] & QUALIFIER:
            name_end += 1
        if name_end - start > MAX_WORDS:  # A headline, not a name.
            continue
        for i in range(runs.offsets[text], runs.offsets[text + 1]):
            row, first, after = counts[rows[i]], runs.firsts[i], runs.firsts[i] + runs.lengths[i]
            if first == start and after == end:
                _add(row, Count.TITLES)
            elif first == start and after == name_end:
                _add(row, Count.TITLES_WITH_BRACKET, tokens.flags[name_end] & flags.BRACKET != 0)
                _add(row, Count.TITLES_WITH_COMMA, tokens.flags[name_end] & flags.COMMA != 0)
            else:
                _add(row, Count.TITLES_OPENED, first == start)
                _add(row, Count.TITLES_CLOSED, after == name_end)
                _add(row, Count.TITLES_QUALIFIED, first == name_end and after == end)
