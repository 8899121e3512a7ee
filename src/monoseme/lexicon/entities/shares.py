"""How often a name means each of its candidates, by expectation-maximisation from the samples that pages settled."""

from typing import NamedTuple

import numpy as np

from monoseme.core.jit import kernel
from monoseme.core.key_table import ABSENT
from monoseme.lexicon.entities import topics
from monoseme.lexicon.entities.candidates import VOUCHED, Candidates
from monoseme.lexicon.entities.grouping import bounds_of
from monoseme.lexicon.entities.kinds import GUESSES, Source
from monoseme.lexicon.entities.samples import NOT_A_NAME, UNSETTLED, Samples, cues_from
from monoseme.lexicon.entities.things import Things
from monoseme.lexicon.entities.topics import DIMENSIONS, Cues, Vocabulary, cosine, fill_topic

PRIOR_SAMPLES = 4  # The prior counts as so many samples.
FIRMNESS = 0.5  # While contexts are shared out, a prior that rests on more than guesses weighs this much beside them.
SHARPNESS = 10.0  # A context goes to each candidate by exp(SHARPNESS * cosine),
STRANGER = 0.15  # and to something that the crawl has no page on as if that had this cosine.
STRANGERS_SURE, STRANGERS_VOUCHED, STRANGERS_GUESSED = 0.001, 0.1, 0.4  # The prior share of such things.
ROUNDS, CUES = 2, 24
SAME_AS_LONGER = 0.12  # An unambiguous keyword is a short form if so many of its pages introduce one longer name.


class _Problem(NamedTuple):
    # For each name:
    bounds: np.ndarray
    sample_bounds: np.ndarray
    strangers: np.ndarray
    firmness: np.ndarray
    # For each candidate:
    things: np.ndarray
    prior: np.ndarray
    settled: np.ndarray


def estimate_shares(things: Things, candidates: Candidates, samples: Samples) -> np.ndarray:
    """Each candidate's share of its name. The samples that clearly mean one are labelled with it, in place."""
    alias, thing, sources, size = candidates.alias, candidates.thing, candidates.sources, len(candidates.keys)
    names, labels = samples.names, samples.labels
    rows = (alias * len(things) + thing).searchsorted(names[labels >= 0] * np.int64(len(things)) + labels[labels >= 0])
    settled, sizes = np.bincount(rows, minlength=len(alias)), np.bincount(names[labels != NOT_A_NAME], minlength=size)

    # A guess stands only if pages bear it out, and then takes the place of a keyword that was a thing of its own.
    guessed, keyword = sources & ~np.uint16(GUESSES.value) == 0, sources & Source.KEYWORD.value != 0
    alive = ~guessed | (settled >= np.where(sources & Source.SURNAME.value, 1, 2))
    top = np.zeros(size)
    np.maximum.at(top, alias, settled * (alive & ~keyword))
    alive &= ~(keyword & (top >= np.maximum(SAME_AS_LONGER * sizes, 1))[alias])

    vouched = np.bincount(alias, sources & VOUCHED != 0, size) > 0
    strangers = np.select([candidates.sure != ABSENT, vouched], [STRANGERS_SURE, STRANGERS_VOUCHED], STRANGERS_GUESSED)
    prior = candidates.prior * alive
    prior *= ((1 - strangers) / np.bincount(alias, prior, size).clip(1e-9))[alias]
    most = np.zeros(len(things), np.int64)
    most[thing[alive & (np.bincount(names[labels == UNSETTLED], minlength=size) > 0)[alias]]] = CUES
    firmness = PRIOR_SAMPLES + FIRMNESS * sizes * vouched
    problem = _Problem(candidates.bounds, bounds_of(names, size), strangers, firmness, thing, prior, settled * alive)
    found = _share_out(problem, topics.vocabulary(), cues_from(things, samples, most), labels, samples.bags)
    return (found + PRIOR_SAMPLES * prior) / (sizes + PRIOR_SAMPLES)[alias]


@kernel
def _share_out(problem: _Problem, words: Vocabulary, cues: Cues, labels: np.ndarray, bags: np.ndarray) -> np.ndarray:
    """How many of its name's samples each candidate gets."""
    found, sums = problem.settled.astype(np.float64), np.empty(DIMENSIONS, np.float32)
    context, topic = np.empty(DIMENSIONS, np.int8), np.empty((np.diff(problem.bounds).max(), DIMENSIONS), np.int8)
    for name in range(len(problem.strangers)):
        first, size = problem.bounds[name], problem.bounds[name + 1] - problem.bounds[name]
        samples = [
            s for s in range(problem.sample_bounds[name], problem.sample_bounds[name + 1]) if labels[s] == UNSETTLED
        ]
        if not samples:
            continue
        things, fits = problem.things[first : first + size], np.ones((len(samples), size))
        for i, thing in enumerate(things):
            fill_topic(words, cues.words[cues.bounds[thing] : cues.bounds[thing + 1]], sums, topic[i])
        for row, sample in enumerate(samples):
            fill_topic(words, bags[sample], sums, context)
            for i, thing in enumerate(things):
                if cues.bounds[thing] < cues.bounds[thing + 1]:
                    fits[row, i] = np.exp(SHARPNESS * (cosine(context, topic[i]) - STRANGER))
        lost, weights = 0.0, np.empty(size)
        for turn in range(ROUNDS):
            for i in range(size):
                weights[i] = found[first + i] + problem.firmness[name] * problem.prior[first + i]
                found[first + i] = problem.settled[first + i]
            stranger, lost = lost + problem.firmness[name] * problem.strangers[name], 0.0
            for row, sample in enumerate(samples):
                total = stranger
                for i in range(size):
                    total += weights[i] * fits[row, i]
                lost += stranger / total
                for i in range(size):
                    found[first + i] += weights[i] * fits[row, i] / total
                    if turn == ROUNDS - 1 and 2 * weights[i] * fits[row, i] > total:
                        labels[sample] = things[i]
    return found
