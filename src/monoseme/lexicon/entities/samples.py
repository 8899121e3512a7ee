"""The second pass over a crawl, which labels its own examples.

On a page that introduces "Arsenal F.C.", "Arsenal" means that club. "arsenal" in small letters inside a sentence is no
name. Each name is sampled by a hash of the page, so the sample is the same however the crawl is split.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Texts, as_texts, in_chunks, to_arrow, to_numpy
from monoseme.core.hashing import EMPTY, extend
from monoseme.core.jit import inline, kernel, noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable, Slots, row_of
from monoseme.lexicon.entities import topics
from monoseme.lexicon.entities.candidates import Candidates
from monoseme.lexicon.entities.claims import name_keys
from monoseme.lexicon.entities.grouping import at
from monoseme.lexicon.entities.kinds import Source
from monoseme.lexicon.entities.things import Things
from monoseme.lexicon.entities.topics import Vocabulary, put_in_bag, word_of
from monoseme.lexicon.entities.usage import Usage, capitals
from monoseme.text import flags
from monoseme.text.segmenter import APART, STARTS, hide_menus, may_open, name_lengths, only_opens
from monoseme.text.tokenizer import Tokens, key_of, tokenize

OPENING = 5000  # Characters of a page that are read.
REACH = 16  # Words on either side that make a context.
DOUBTFUL_SAMPLE, SURE_SAMPLE, WORD_SAMPLE = 80, 24, 48  # About so many pages for each name.
MOST_DRAWN = 3_400_000  # Pages over all names. Past this, every name gets fewer.
WELL_KNOWN = 30  # Pages. From here on, other pages say more of a thing than its own does.
OWN_PAGE = 4.0  # A thing's own page says as much of it as so many other contexts.
UNSETTLED, NOT_A_NAME = -1, -2
SCHEMA = pa.schema(
    [
        ("rank", pa.uint64()),
        ("alias", pa.int32()),
        ("thing", pa.int32()),
        ("spelling", pa.string()),
        ("bag", topics.BAGS),
    ]
)


class Samples(NamedTuple):
    """Samples in order of name. A label is a thing, `UNSETTLED` or `NOT_A_NAME`."""

    names: np.ndarray
    labels: np.ndarray
    bags: np.ndarray

    @classmethod
    def of(cls, table: pa.Table) -> "Samples":
        names, ranks, labels = (to_numpy(table[name]) for name in ("alias", "rank", "thing"))
        order = np.lexsort((labels, ranks, names))
        return cls(names[order], labels[order], topics.bags_to_numpy(table["bag"])[order])


def cues_from(things: Things, samples: Samples, most: np.ndarray) -> topics.Cues:
    """Up to `most[i]` cues for thing i, from its own pages and the samples that are labelled with it."""
    own, used = most[things.owners] > 0, at(most, samples.labels.clip(ABSENT)) > 0
    weights = np.repeat([OWN_PAGE, 1], [np.count_nonzero(own), np.count_nonzero(used)])
    bags = np.vstack([topics.bags_to_numpy(things.facts["bag"])[own], samples.bags[used]])
    return topics.choose_cues(np.append(things.owners[own], samples.labels[used]), bags, weights, most)


class SamplePlan(NamedTuple):
    """What each worker needs of the candidates."""

    keys: np.ndarray
    bounds: np.ndarray
    things: np.ndarray
    sure: np.ndarray
    name_rates: np.ndarray
    word_rates: np.ndarray
    needs_spelling: np.ndarray
    thing_keys: np.ndarray


def plan_samples(things: Things, candidates: Candidates, usage: Usage) -> SamplePlan:
    counts, alias = usage.of(candidates.keys), candidates.alias
    pageless = np.bincount(alias, candidates.sources & Source.KEYWORD.value != 0, len(candidates.keys)) > 0
    doubtful = (candidates.sure == ABSENT) | (np.diff(candidates.bounds) > 1)
    sizes = np.select([doubtful, pageless | (counts["alone_docs"] >= WELL_KNOWN)], [DOUBTFUL_SAMPLE, SURE_SAMPLE])
    plain = capitals(counts) < 0.9
    uses = np.array([counts["alone_docs"], counts["docs"] * (1 - capitals(counts))])
    shares = (np.array([sizes, plain * WORD_SAMPLE]) / uses.clip(1)).clip(max=1)
    shares *= MOST_DRAWN / max((shares * uses).sum(), MOST_DRAWN)
    arrays = candidates.bounds, candidates.thing.astype(np.int32), candidates.sure.astype(np.int32)
    rates = shares[0].astype(np.float32), shares[1].astype(np.float32)
    return SamplePlan(candidates.keys, *arrays, *rates, pageless, things.keys)


class MentionSampler:
    def __init__(self, plan: SamplePlan) -> None:
        self._plan, self._names, self._things = plan, KeyTable(plan.keys), KeyTable(plan.thing_keys)
        self._introduced = np.zeros((len(plan.thing_keys), 2), np.int32)  # The last page that did, and by which name.
        self._sampled, self._pages = np.zeros((len(plan.keys), 2), np.int32), 0

    def sample(self, pages: pa.Table) -> pa.Table:
        """Rows of `SCHEMA` from a table of `page`, `title` and `text`."""
        keys, subjects = np.array(to_numpy(pages["page"])), self._things.find(name_keys(pages["title"]))
        parts, done = [SCHEMA.empty_table()], 0
        for chunk in in_chunks(as_texts(pc.utf8_slice_codeunits(pages["text"], 0, OPENING)), 1 << 19):
            rows = slice(done, done := done + len(chunk.bounds) - 1)
            tokens = tokenize(chunk)
            hide_menus(tokens)
            seen = self._introduced, self._sampled, self._pages + rows.start
            ranks, found, bags, spellings = _sample(
                self._plan, self._names.slots, topics.vocabulary(), chunk, tokens, keys[rows], subjects[rows], *seen
            )
            columns = [ranks, found[:, 0], found[:, 1]]
            arrays = [*map(to_arrow, columns), spellings.to_arrow().cast(pa.string()), topics.bags_to_arrow(bags)]
            parts.append(pa.Table.from_arrays(arrays, schema=SCHEMA))
        self._pages += done
        return pa.concat_tables(parts).combine_chunks()


@inline
def _is_capitalized(tokens: Tokens, t: int) -> bool:
    return tokens.flags[t] & (flags.CAPITAL | flags.POSSESSIVE | flags.OPAQUE) == flags.CAPITAL and not only_opens(
        tokens, t
    )


@noalloc_kernel
def _find_mentions(names: Slots, tokens: Tokens, start: int, end: int, mentions: np.ndarray) -> int:
    """List a page's longest names and plain words, each as a row, a first token, an end and whether it is a word."""
    count, t = 0, start
    while t < end:
        row, stop, is_word = ABSENT, t + 1, not tokens.flags[t] & flags.CAPITAL
        if may_open(tokens, t):
            lengths = name_lengths(tokens, t, end) | (not is_word) << 1
            for length in range(7, 0, -1):
                if row == ABSENT and lengths >> length & 1:
                    row = row_of(names, key_of(tokens, t, t + length))
                    stop, is_word = t + (1 if row == ABSENT else length), False
            # Inside a longer name that is unknown it means something else.
            goes_on = stop < end and not tokens.flags[stop] & APART and _is_capitalized(tokens, stop)
            if goes_on or (stop == t + 1 and not tokens.flags[t] & APART and _is_capitalized(tokens, t - 1)):
                row = ABSENT
        elif is_word and not tokens.flags[t] & (STARTS | flags.OPAQUE | flags.POSSESSIVE | flags.NUMBER):
            row = row_of(names, extend(EMPTY, tokens.hashes[t]))
        if row != ABSENT:
            mentions[count, 0], mentions[count, 1], mentions[count, 2], mentions[count, 3] = row, t, stop, is_word
            count += 1
        t = stop
    return count


@inline
def _settle(plan: SamplePlan, introduced: np.ndarray, page: int, alias: int) -> int:
    """The one candidate that the page introduces by another name."""
    found = UNSETTLED
    for thing in plan.things[plan.bounds[alias] : plan.bounds[alias + 1]]:
        if introduced[thing, 0] == page and introduced[thing, 1] != alias:
            if found != UNSETTLED:
                return UNSETTLED
            found = thing
    return found


@noalloc_kernel
def _fill_context(
    words: Vocabulary, tokens: Tokens, start: int, first: int, stop: int, end: int, bag: np.ndarray
) -> None:
    size = 0
    for distance in range(REACH):
        for t in (stop + distance, first - 1 - distance):
            if start <= t < end and tokens.hashes[t] != tokens.hashes[first]:
                size = put_in_bag(bag, size, word_of(words, tokens, t))


@kernel
def _sample(
    plan: SamplePlan,
    names: Slots,
    words: Vocabulary,
    texts: Texts,
    tokens: Tokens,
    pages: np.ndarray,
    subjects: np.ndarray,
    introduced: np.ndarray,
    sampled: np.ndarray,
    pages_before: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Texts]:
    room = len(tokens.hashes)
    mentions, ranks, found = np.empty((room, 4), np.int64), np.empty(room, np.uint64), np.empty((room, 2), np.int32)
    bags, count = np.empty((room, topics.BAG), np.uint16), 0
    spelled = Texts(np.empty(texts.bounds[-1] - texts.bounds[0], np.uint8), np.zeros(room + 1, np.int64))
    for text, key in enumerate(pages):
        page, start, end = pages_before + text + 1, tokens.offsets[text], tokens.offsets[text + 1]
        total = _find_mentions(names, tokens, start, end, mentions)
        for alias, _, _, is_word in mentions[:total]:
            thing = plan.sure[alias]
            if not is_word and thing != ABSENT:
                other = introduced[thing, 0] == page and introduced[thing, 1] != alias
                introduced[thing, 0], introduced[thing, 1] = page, ABSENT if other else alias
        if subjects[text] != ABSENT:
            introduced[subjects[text], 0], introduced[subjects[text], 1] = page, ABSENT
        for alias, first, stop, is_word in mentions[:total]:
            rank, rate = extend(key, plan.keys[alias]), (plan.word_rates if is_word else plan.name_rates)[alias]
            if rank >= rate * 2.0**64 or sampled[alias, is_word] == page:
                continue
            thing = NOT_A_NAME if is_word else _settle(plan, introduced, page, alias)
            if thing == UNSETTLED and stop == first + 1 and tokens.flags[first] & STARTS and plan.word_rates[alias]:
                continue  # Its capital may be the sentence's.
            sampled[alias, is_word], ranks[count], found[count, 0], found[count, 1] = page, rank, alias, thing
            bags[count] = topics.NO_WORD
            _fill_context(words, tokens, start, first, stop, end, bags[count])
            size, base = spelled.bounds[count], texts.bounds[text]
            if plan.needs_spelling[alias] and not is_word:
                for byte in texts.data[base + tokens.starts[first] : base + tokens.ends[stop - 1]]:
                    spelled.data[size], size = byte, size + 1
            count += 1
            spelled.bounds[count] = size
    spellings = Texts(spelled.data[: spelled.bounds[count]].copy(), spelled.bounds[: count + 1].copy())
    return ranks[:count].copy(), found[:count].copy(), bags[:count].copy(), spellings
