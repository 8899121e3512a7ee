"""Small words: those that may stand inside a name, and those that hint at what kind of name is beside them."""

from typing import Any

import numpy as np

from monoseme.core.hashing import empty_table, slot_of, word_hash
from monoseme.core.jit import inline, int64

# The word before a name, and the word after it. The keys become feature columns.
BEFORE = {
    "after_the": "the",
    "after_a": "a an",
    "after_in": "in near across throughout",
    "after_of": "of",
    "after_at": "at",
    "after_on": "on",
    "after_to": "to from into",
    "after_by": "by with for against",
    "after_and": "and or &",
    "after_owner": "'s his her their its my our your",
    "after_be": "is was are were be been as",
    "after_amount": "many some most all other several two both non more few",
    "after_time": "last next this every since until during early late each",
    "after_naming": "called named titled name word song album film series novel single band",
}
AFTER = {
    "before_possessive": "'s",
    "before_said": "said says told added wrote who",
    "before_is": "is was has had",
    "before_are": "are were have",
    "before_may": "may can means refers",
    "before_of": "of",
    "before_and": "and or &",
    "before_link": "in on at to for from with by as the a an that which but",
    "before_people": """people language languages word name speaking descent culture origin actor singer writer
        politician""",
}
INNER = """a an and at by for from in is of on or the to vs with & 's
    al bin da das de del della den der des di do dos du el en et ibn la las le les los n van von upon und y"""
# Words that have their capital only from opening a sentence, and so are no part of a name that follows.
OPENERS = """about according after also although among an and another around as at because before between both but by
    despite during each even following for from her his how however i if in including instead is it its like many
    meanwhile most my not now of on once one only or other our over several since so some such that their then there
    these this those though through to today under unlike until was what when where whether which while why with
    without yet"""
ARTICLES = "the a"

IS_INNER, IS_OPENER, IS_ARTICLE = 1, 2, 4
BEFORE_SHIFT, AFTER_SHIFT, CUE_MASK = 4, 10, 0x3F  # Each cue is stored as its position, counted from 1.


def _roles() -> tuple[np.ndarray, np.ndarray]:
    lists = [(INNER, IS_INNER), (OPENERS, IS_OPENER), (ARTICLES, IS_ARTICLE)]
    for cues, shift in ((BEFORE, BEFORE_SHIFT), (AFTER, AFTER_SHIFT)):
        lists += [(words, position << shift) for position, words in enumerate(cues.values(), 1)]
    keys = empty_table(4 * sum(len(words.split()) for words, _ in lists))
    roles = np.zeros(len(keys), np.uint16)
    for words, role in lists:
        for key in map(word_hash, words.split()):
            slot = slot_of.py_func(keys, key)  # type: ignore[attr-defined]
            keys[slot], roles[slot] = key, roles[slot] | role
    return keys, roles


_KEYS, _ROLES = _roles()


@inline
def role_of(word: Any) -> int:
    """The bits above for a word's hash."""
    return int64(_ROLES[slot_of(_KEYS, word)])
