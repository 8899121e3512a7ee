"""How a keyword is written in each context: as a name or as a word, and inside which longer name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from monoseme.senses.audit import word_kinds
from monoseme.senses.audit.word_kinds import Kind
from monoseme.senses.corpus import Context
from monoseme.text import flags
from monoseme.text.cues import OPENERS
from monoseme.text.segmenter import APART, STARTS
from monoseme.text.tokenizer import Tokens, tokenize

REACH = 4  # Words on either side that may belong to the name.
FRAGMENT = 0.75  # A keyword that is lengthened on one side this often is only a piece of names: "Motor Speedway".
PLAIN, FORENAME, SURNAME, TITLE, PREFIX, SUFFIX, HEAD = (kind.value for kind in Kind)  # Far quicker than flags.
_OPENERS = frozenset(OPENERS.split())


class Form(NamedTuple):
    """`named` is None where capitals say nothing: at the start of a sentence, or in text that has none."""

    named: bool | None
    bearer: str = ""  # The longer name, if it tells who is meant: "michael jordan", "jordan river".
    place: str = ""  # What follows it and a comma, as in "Portland, Maine".
    left: str = ""  # A capitalised neighbour, which may only describe it: "Apple Watch" is still Apple's.
    right: str = ""


class _Word(NamedTuple):
    text: str
    shape: int
    kind: int

    @property
    def is_name(self) -> bool:
        return self.shape & (flags.CAPITAL | flags.POSSESSIVE | flags.OPAQUE) == flags.CAPITAL


def read_forms(contexts: Sequence[Context], keyword: str) -> list[Form]:
    tokens, kinds = tokenize([context.text for context in contexts]), word_kinds.load()
    own, spellings = tokenize([keyword]).words().to_pylist(), tokens.folded.tobytes()
    capitals = np.concatenate([[0], np.cumsum(tokens.flags & flags.CAPITAL)])[tokens.offsets]

    def words(first: int, last: int) -> list[_Word]:
        bounds, shapes = tokens.folded_bounds[first : last + 1].tolist(), tokens.flags[first:last].tolist()
        columns = zip(bounds, bounds[1:], shapes, tokens.hashes[first:last].tolist(), strict=False)
        return [_Word(spellings[start:end].decode(), shape, kinds.get(word, 0)) for start, end, shape, word in columns]

    forms = []
    for row, context in enumerate(contexts):
        start, first, end = tokens.offsets[row], _first_token(tokens, row, context), tokens.offsets[row + 1]
        if capitals[row] == capitals[row + 1] or first + len(own) > end:
            forms.append(Form(None))
            continue
        near, at = words(max(start, first - REACH), min(end, first + len(own) + REACH)), min(REACH, first - start)
        forms.append(_form(near[:at], near[at : at + len(own)], near[at + len(own) :]))
    return _complete_fragment(forms, " ".join(own))


def _first_token(tokens: Tokens, row: int, context: Context) -> int:
    start, end = tokens.offsets[row : row + 2]
    return int(start + tokens.starts[start:end].searchsorted(len(context.text[: context.start].encode())))


def _form(before: list[_Word], own: list[_Word], after: list[_Word]) -> Form:
    first, last = own[0], own[-1]
    if not (last.shape & flags.CAPITAL or (first.shape & flags.CAPITAL and last.shape & (flags.NUMBER | flags.HYPHEN))):
        return Form(False)
    name = " ".join(word.text for word in own)
    left = before[-1].text if before and _lengthens(before[-1], first) and before[-1].text not in _OPENERS else ""
    right = after[0].text if after and _lengthens(after[0], after[0]) else ""
    if opening := _opening(before, first) or _expansion(before, own):
        return Form(True, f"{opening} {name}", "", left, right)
    if right and _ends_a_name(last, after):
        return Form(True, f"{name} {right}", "", left, right)
    silent = first.shape & STARTS and len(own) == 1 and not first.shape & (flags.ALL_CAPS | flags.INNER_CAPITAL)
    return Form(None if silent else True, "", _place(before, first, after), left, right)


def _lengthens(neighbour: _Word, later: _Word) -> bool:
    return neighbour.is_name and not later.shape & APART and not neighbour.kind & TITLE and neighbour.text != "the"


def _opening(before: list[_Word], first: _Word) -> str:
    """A word such as "Mount", or the first of the forenames before the keyword, past initials and middle names."""
    if len(before) > 1 and before[-1].text == "of" and before[-2].is_name and before[-2].kind & HEAD:
        return f"{before[-2].text} of"
    found, following = "", first
    for word in reversed(before):
        if following.shape & APART or not word.is_name:
            break
        if word.kind & PREFIX and following is first:
            return word.text
        if word.kind & FORENAME and not (found and word.kind & PLAIN and word.shape & STARTS):
            found = word.text
        elif word.kind & (PLAIN | TITLE | PREFIX):
            break
        following = word
    return found


def _expansion(before: list[_Word], own: list[_Word]) -> str:
    """The last words of what an acronym in brackets stands for: Kansas State University (KSU)."""
    acronym = own[0].text
    if len(own) > 1 or ~own[0].shape & (flags.ALL_CAPS | flags.BRACKET):
        return ""
    spelling = [word.text for word in before if word.text[:1] in acronym and word.text not in _OPENERS]
    initials = "".join(word[:1] for word in spelling)
    size = min(len(acronym), REACH - 1)
    return " ".join(spelling[-size:]) if initials[-size:] == acronym[-size:] else ""


def _ends_a_name(last: _Word, after: list[_Word]) -> bool:
    word = after[0]
    if word.kind & SUFFIX or (len(after) > 1 and after[1].shape & flags.BRACKET and after[1].text == "born"):
        return True
    if (word.shape | last.shape) & (flags.ALL_CAPS | flags.INNER_CAPITAL) and not last.kind & FORENAME:
        return False
    if word.kind & PLAIN:
        return bool(word.kind & SURNAME and last.kind & FORENAME)
    return bool(word.kind & SURNAME or last.kind & FORENAME)


def _place(before: list[_Word], first: _Word, after: list[_Word]) -> str:
    """The name after the keyword and a comma, unless the two are items in a list."""
    if not after or not after[0].shape & flags.COMMA or not after[0].is_name:
        return ""
    if before and first.shape & flags.COMMA and before[-1].is_name:
        return ""
    size = 1
    while size < len(after) and after[size].is_name and not after[size].shape & APART:
        size += 1
    if any(word.text in ("and", "or") for word in after[size : size + 3]):
        return ""
    return " ".join(word.text for word in after[:size])


def _complete_fragment(forms: list[Form], name: str) -> list[Form]:
    """If the keyword hardly ever stands alone, any neighbour tells who is meant."""
    least = FRAGMENT * sum(form.named is not False for form in forms)
    if sum(bool(form.left) for form in forms) >= least:
        bearers = [form.left and f"{form.left} {name}" for form in forms]
    elif sum(bool(form.right) for form in forms) >= least:
        bearers = [form.right and f"{name} {form.right}" for form in forms]
    else:
        return forms
    return [form._replace(bearer=form.bearer or bearer) for form, bearer in zip(forms, bearers, strict=True)]
