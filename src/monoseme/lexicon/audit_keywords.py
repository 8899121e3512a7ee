"""The keywords that a user wants audited."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from monoseme.core.errors import InputError
from monoseme.lexicon.stored import Lexicon
from monoseme.text.segmenter import MAX_WORDS
from monoseme.text.tokenizer import keyword_keys, tokenize


def read_subjects(paths: Sequence[str], counters: Counter[str]) -> list[str]:
    """The keywords in lists, tables and lexicons, each in its first spelling. Those left out are counted by reason."""
    tables = [Lexicon.load(path).table for path in paths]
    keywords = [keyword for table in tables for keyword in table.filter(table["unambiguous"])["keyword"].to_pylist()]
    if refused := sum(map(len, tables)) - len(keywords):
        counters.update({"keywords.read": refused, "keywords.dropped.not_accepted_by_the_lexicon": refused})
    words, repeated = np.diff(tokenize(keywords).offsets), np.ones(len(keywords), np.bool_)
    repeated[np.unique(keyword_keys(keywords), return_index=True)[1]] = False
    reasons = np.select([words == 0, words > MAX_WORDS, repeated], ["no_words", "too_long", "duplicate"], "").tolist()
    for reason in filter(None, reasons):
        counters.update(["keywords.read", f"keywords.dropped.{reason}"])
    if all(reasons):
        raise InputError(f"there is no keyword of 1 to {MAX_WORDS} words in {', '.join(paths)}")
    return [keyword for keyword, reason in zip(keywords, reasons, strict=True) if not reason]
