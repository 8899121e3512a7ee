"""Makes an ambiguous name whose senses are known, by giving the contexts of several real names one made-up name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from monoseme.core.errors import InputError
from monoseme.senses.audit.sampling import as_contexts, sample_contexts
from monoseme.senses.corpus import Context
from monoseme.text import flags
from monoseme.text.segmenter import MAX_WORDS
from monoseme.text.tokenizer import keyword_keys, tokenize

ALIAS, SIZE, SCOPE = "Alex Doe", 200, 50
MAX_SIZE = 50_000
SPARES = 1_000  # Different pages may share a passage, and a set takes it once.


def draw_contexts(
    crawl: Iterable[str],
    names: Sequence[str],
    size: int = SIZE,
    scope: int = SCOPE,
    seed: int = 0,
    text_unit: str | None = None,
    counters: Counter[str] | None = None,
) -> dict[str, list[Context]]:
    """Up to `size` different contexts of each name, at most one from a document, of `scope` words on either side."""
    if not 1 <= size <= MAX_SIZE or scope < 1:
        raise InputError(f"--size must be from 1 to {MAX_SIZE:,}, and --scope 1 or more")
    for name in names:
        if not 1 <= len(tokenize([name]).hashes) <= MAX_WORDS:
            raise InputError(f"a name has from 1 to {MAX_WORDS} words, and {name!r} does not")
    if len(set(keyword_keys(names))) < len(names):
        raise InputError("a name is given twice")
    samples = sample_contexts(crawl, names, size + SPARES, text_unit, counters, scope, seed)
    return {name: list(dict.fromkeys(as_contexts(sample)))[:size] for name, sample in samples.items()}


def disguise(context: Context, names: Sequence[str], alias: str) -> Context:
    """Put the alias in place of the head, and take out what else would give it away: each word of the names.

    A word in lower case stays, as "reserve" beside "Federal Reserve", unless the head has no capital either.
    """
    text, start, end = context
    telling = set(tokenize(names).hashes.tolist())
    any_case = text[start:end].islower()

    def cleaned(side: str) -> str:
        tokens, data = tokenize([side]), bytearray(side.encode())
        for word, shape, first, last in zip(
            tokens.hashes.tolist(), tokens.flags, tokens.starts, tokens.ends, strict=True
        ):
            if word in telling and (any_case or shape & flags.CAPITAL):
                data[first:last] = b" " * (last - first)
        return re.sub(r"\s+", " ", data.decode())

    return Context.joining(cleaned(text[:start]), alias, cleaned(text[end:]))
