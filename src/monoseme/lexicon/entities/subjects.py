"""The first pass over a crawl: the pages that are about one named thing, and what their leads say of it."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Texts, as_texts, in_chunks, to_arrow, to_numpy
from monoseme.core.hashing import word_hash
from monoseme.core.jit import inline, noalloc_kernel
from monoseme.core.key_table import Slots
from monoseme.lexicon.entities import topics
from monoseme.lexicon.entities.grouping import bounds_of, spread
from monoseme.lexicon.entities.kinds import Type
from monoseme.lexicon.entities.topics import Vocabulary, put_in_bag, word_of
from monoseme.lexicon.entities.types import (
    BORN,
    COPULA,
    UNKNOWN,
    head_nouns,
    role_in_definition,
    type_of_phrase,
    types_of,
)
from monoseme.text import flags
from monoseme.text.repeats import with_page_keys
from monoseme.text.segmenter import STARTS, name_lengths
from monoseme.text.tokenizer import Tokens, tokenize

LEAD = 600  # Characters.
MAX_TITLE = 100
MAX_NAME_WORDS, MAX_OTHER_NAMES = 8, 4
MAX_SUBJECT = 60  # Words before the "is" of a definition, which may hold dates and translations.
OPENING = 12  # With no definition, a page is about its title if it opens with it, within so many words.
SCHEMA = pa.schema(
    [
        ("page", pa.uint64()),
        ("title", pa.string()),
        ("url", pa.string()),
        ("type", pa.int8()),  # `Type.WORD` for a page about a common noun.
        ("introduced", pa.bool_()),  # Whether the lead has the title. If not, that may be a redirect's.
        ("bag", topics.BAGS),
        ("others", pa.list_(pa.string())),  # What the lead says that the thing is also called.
    ]
)
_NO_THING = (
    r"^(Lists? of|Index of|Outline of|Timeline of|History of|\w+:\S)|\((disambiguation|surname|(given )?name)\)$"
    r"| [-|] |\.\.\.$|^\PL*$"
)
_PLAIN_WORD, HEADLINE_WORDS = r" \p{Ll}{4}", 3  # A title with so many is a headline, and no name.
_DISAMBIGUATION = (
    r"\b(may|can|could|might) (also )?(refer|mean|stand for|be more than)|\brefers? to ?:"
    r"|\bis an? (\w+ )?(surname|given name|family name)\b"
)
_THE, _OR = word_hash("the"), word_hash("or")
_NAMING = tuple(map(word_hash, ("as", "or", "aka", "called", "nicknamed", "abbreviated", "simply", "colloquially")))


class Subjects(NamedTuple):
    types: np.ndarray
    introduced: np.ndarray
    bags: np.ndarray
    others: np.ndarray  # Spans of bytes in the lead.


def subjects_of(documents: pa.Table) -> pa.Table:
    """A row of `SCHEMA` for each document whose title may be a name."""
    titles = documents["title"]
    plausible = pc.and_not(
        pc.less_equal(pc.binary_length(titles), MAX_TITLE), pc.match_substring_regex(titles, _NO_THING)
    )
    unbracketed = pc.replace_substring_regex(titles, r"\(.*", "")
    plausible = pc.and_(plausible, pc.less(pc.count_substring_regex(unbracketed, _PLAIN_WORD), HEADLINE_WORDS))
    if "disambiguation" in documents.column_names:
        plausible = pc.and_not(plausible, documents["disambiguation"].fill_null(False))
    documents = documents.filter(plausible)
    leads = pc.utf8_slice_codeunits(documents["text"], 0, LEAD)
    types, introduced = np.empty(len(leads), np.int8), np.zeros(len(leads), np.bool_)
    bags, done = np.zeros((len(leads), topics.BAG), np.uint16), 0
    others, texts = np.zeros((len(leads), MAX_OTHER_NAMES, 2), np.int64), as_texts(leads)
    for chunk in in_chunks(texts):
        rows = slice(done, done := done + len(chunk.bounds) - 1)
        found = Subjects(types[rows], introduced[rows], bags[rows], others[rows])
        _read_leads(*head_nouns(), topics.vocabulary(), tokenize(documents["title"][rows]), tokenize(chunk), found)
    if "description" in documents.column_names and documents["description"].null_count < len(leads):
        stated = types_of(documents["description"])
        types = np.where(types == UNKNOWN, stated, types)
    urls = documents["url"] if "url" in documents.column_names else pa.nulls(len(leads), pa.string())
    columns = [with_page_keys(documents)["page"], _as_led(documents["title"], leads), urls]
    columns += [to_arrow(types), to_arrow(introduced), topics.bags_to_arrow(bags), _cut(texts, others)]
    lists_senses = to_numpy(pc.match_substring_regex(pc.utf8_slice_codeunits(leads, 0, MAX_TITLE), _DISAMBIGUATION))
    kept = (introduced | (types != UNKNOWN)) & ~lists_senses
    return pa.Table.from_arrays(columns, names=SCHEMA.names).cast(SCHEMA).filter(to_arrow(kept))


def _as_led(titles: pa.ChunkedArray, leads: pa.ChunkedArray) -> pa.Array:
    """A wiki gives every title a capital, though its lead says iPhone or eBay."""
    odd = pc.match_substring_regex(titles, r"^\p{Lu}{2}\p{Ll}").combine_chunks()
    pairs = (
        (title[0].lower() + title[1:], title, lead)
        for title, lead in zip(titles.filter(odd).to_pylist(), leads.filter(odd).to_pylist(), strict=True)
    )
    spelled = [small if small.split()[0] in lead else title for small, title, lead in pairs]
    return pc.replace_with_mask(titles.combine_chunks(), odd, pa.array(spelled, titles.type))


def _cut(texts: Texts, spans: np.ndarray) -> pa.ListArray:
    """For each text, the pieces at those of its spans that are not empty."""
    owners, places = np.nonzero(spans[:, :, 1])
    starts, ends = spans[owners, places].T
    data = texts.data[spread(texts.bounds[owners] + starts, ends - starts)[1]]
    pieces = Texts(data, np.append(0, (ends - starts).cumsum())).to_arrow().cast(pa.string())
    return pa.ListArray.from_arrays(to_arrow(bounds_of(owners, len(spans)).astype(np.int32)), pieces)


@noalloc_kernel
def _find_other_names(leads: Tokens, start: int, verb: int, spans: np.ndarray) -> None:
    """The names that a definition gives before its verb: "also known as the GOP", or "(NBA)"."""
    count = 0
    for t in range(start + 1, verb):
        before = t - 2 if leads.hashes[t - 1] == _THE and t > start + 1 else t - 1
        acronym = leads.flags[t] & flags.BRACKET and leads.flags[t] & flags.ALL_CAPS
        if count < len(spans) and leads.flags[t] & flags.CAPITAL and (acronym or leads.hashes[before] in _NAMING):
            lengths, last = name_lengths(leads, t, verb), t
            while lengths >> last - t + 2 and not _holds(leads, last + 1, last + 2, _OR):
                last += 1
            if leads.flags[last] & (flags.CAPITAL | flags.NUMBER):
                spans[count, 0], spans[count, 1], count = leads.starts[t], leads.ends[last], count + 1


@inline
def _holds(tokens: Tokens, first: int, end: int, word: np.uint64) -> bool:
    found = False
    for t in range(first, end):
        found |= tokens.hashes[t] == word
    return found


@noalloc_kernel
def _is_common_noun(titles: Tokens, first: int, stop: int, leads: Tokens, start: int, end: int, kind: int) -> bool:
    """Whether the lead mostly has the title in small letters, or a title of several words has only one capital."""
    votes, capitals = 0, 0
    for t in range(start, end - (stop - first) + 1):
        same, shape = 0, 0
        while same < stop - first and leads.hashes[t + same] == titles.hashes[first + same]:
            shape, same = shape | leads.flags[t + same] & (flags.CAPITAL | flags.NUMBER), same + 1
        if same == stop - first and not leads.flags[t] & STARTS:
            votes += 1 if shape else -1
        elif same == stop - first and t == start and Type.OTHER < kind < UNKNOWN:
            votes += 2  # "Friends is a sitcom" has no article, as "A smartphone is a device" has.
    for t in range(first, stop):
        capitals += titles.flags[t] & (flags.CAPITAL | flags.NUMBER) != 0
    return votes < 0 or (stop - first > 1 and capitals == 1 and (votes == 0 or kind != Type.PRODUCT))


@noalloc_kernel
def _read_leads(
    heads: Slots,
    roles: np.ndarray,
    words: Vocabulary,
    titles: Tokens,
    leads: Tokens,
    found: Subjects,
) -> None:
    types, introduced, bags, others = found
    for row in range(len(types)):
        first, last, start, end = (
            titles.offsets[row],
            titles.offsets[row + 1],
            leads.offsets[row],
            leads.offsets[row + 1],
        )
        stop = min(first + 1, last)  # The name ends where its qualifier starts.
        while stop < last and not titles.flags[stop] & (flags.BRACKET | flags.COMMA):
            stop += 1
        types[row] = UNKNOWN
        if not 0 < stop - first <= MAX_NAME_WORDS:
            continue
        verb, born, years = start, False, 0
        while verb < min(end, start + MAX_SUBJECT) and role_in_definition(heads, roles, leads, verb) != COPULA:
            born |= role_in_definition(heads, roles, leads, verb) == BORN
            years += leads.flags[verb] & flags.NUMBER != 0 and leads.ends[verb] - leads.starts[verb] == len("1999")
            verb += 1
        defined = verb < min(end, start + MAX_SUBJECT)
        kind = type_of_phrase(heads, roles, leads, verb + 1, end) if defined else UNKNOWN
        if kind == UNKNOWN and stop < last and titles.flags[stop] & flags.BRACKET:
            kind = type_of_phrase(heads, roles, titles, stop, last)
        if defined and (born or (kind == UNKNOWN and years > 1)):
            kind = Type.PERSON.value
        elif kind == Type.PERSON and not years and stop - first == 1:  # A media player, or a follower of a faith.
            kind = UNKNOWN
        reach, named = verb if defined and kind != UNKNOWN else min(end, start + OPENING), 0
        for t in range(first, stop):
            named += _holds(leads, start, reach, titles.hashes[t]) or titles.hashes[t] == _THE
        introduced[row] = named == stop - first or (kind != UNKNOWN and 2 * named >= stop - first)
        if kind != Type.PERSON or not born:
            kind = Type.WORD.value if _is_common_noun(titles, first, stop, leads, start, end, kind) else kind
        types[row], size = kind, 0
        if defined and introduced[row]:
            _find_other_names(leads, start, verb, others[row])
        for t in range(verb if defined else start, end):
            if not _holds(titles, first, stop, leads.hashes[t]):
                size = put_in_bag(bags[row], size, word_of(words, leads, t))
