"""Groups a keyword's contexts into senses.

One thing has many topics, so topics are only a start. Contexts are first cut into small groups, by the name's bearer,
by its place or by topic. Groups are then joined for as long as they have enough in common and nothing in their names
keeps them apart. How much is enough depends on whether the name is known to be shared.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monoseme.senses.audit.forms import Form
from monoseme.senses.spectral import Spectrum

COPY = 0.85  # Contexts this alike are boilerplate, and speak with one voice.
TOPIC_SIZE, MAX_TOPICS = 12, 24
LEAST_GROUP = 3
NOISE = 0.01  # Added to both sides of the affinity, so that a group of loose ends joins any other.
BENEFIT = 0.5  # Of the doubt: a group of n contexts gains this over n in affinity.
# The affinity that joins two groups.
JOIN_NAME = 0.2  # Those of a one-word name that nothing else is seen to share,
JOIN_LONG_NAME = 0.05  # of a longer one, which is seldom shared by chance,
JOIN_SHARED = 0.45  # of a name that is plainly shared,
JOIN_WORD = 0.4  # of an ordinary word,
JOIN_UNLIKE = 0.8  # and a name with a word, or one place with another.
PLAINLY_SHARED = 0.1  # The share of contexts in which the keyword is a word, or has another bearer than its usual.


@dataclass
class _Group:
    rows: list[int]
    named: bool
    bearer: str = ""
    place: str = ""

    def joined(self, other: "_Group") -> "_Group":
        named = max(self, other, key=lambda either: len(either.rows)).named
        return _Group(self.rows + other.rows, named, self.bearer or other.bearer, self.place or other.place)


def settle_names(forms: Sequence[Form]) -> np.ndarray:
    """Whether each context uses the keyword as a name. Those that do not show it follow the majority."""
    votes = Counter(form.named for form in forms if not form.bearer)
    return np.array([votes[True] >= votes[False] if form.named is None else form.named for form in forms])


def group(forms: Sequence[Form], named: np.ndarray, similarities: np.ndarray, words: int) -> np.ndarray:
    """The sense of each context of a keyword of so many words, numbered from the commonest."""
    originals = (np.triu(similarities >= COPY) | np.eye(len(forms), dtype=bool)).argmax(axis=0)
    groups = _first_groups(forms, named, similarities, originals)
    others = sum(sorted(len(one.rows) for one in groups if one.bearer)[:-1]) + np.count_nonzero(~named)
    unshared = JOIN_NAME if words == 1 else JOIN_LONG_NAME
    threshold = float(np.interp(others / len(forms), (0, PLAINLY_SHARED), (unshared, JOIN_SHARED)))
    loners = [one for one in groups if one.bearer and len(one.rows) < LEAST_GROUP]
    joinable = [one for one in groups if not (one.bearer and len(one.rows) < LEAST_GROUP)]
    senses = _join(joinable, similarities, originals, threshold) + loners
    labels = np.empty(len(forms), np.int64)
    for label, sense in enumerate(sorted(senses, key=lambda sense: (-len(sense.rows), min(sense.rows)))):
        labels[sense.rows] = label
    return labels


def _first_groups(
    forms: Sequence[Form], named: np.ndarray, similarities: np.ndarray, originals: np.ndarray
) -> list[_Group]:
    places = Counter(form.place for row, form in enumerate(forms) if originals[row] == row)
    marked: dict[tuple[str, str], list[int]] = {}
    free: dict[bool, list[int]] = {True: [], False: []}
    for row, form in enumerate(forms):
        if form.bearer or (form.place and places[form.place] >= LEAST_GROUP):
            marked.setdefault((form.bearer, form.place), []).append(row)
        else:
            free[bool(named[row])].append(row)
    groups = [_Group(rows, True, *marks) for marks, rows in marked.items()]
    for is_name, rows in free.items():
        if rows:
            groups += [_Group(topic, is_name) for topic in _topics(np.array(rows), similarities, originals)]
    return groups


def _topics(rows: np.ndarray, similarities: np.ndarray, originals: np.ndarray) -> list[list[int]]:
    distinct, copies = np.unique(originals[rows], return_inverse=True)
    count = min(len(distinct) // TOPIC_SIZE, MAX_TOPICS)
    if count < 2:
        return [rows.tolist()]
    spectrum = Spectrum.of(similarities[np.ix_(distinct, distinct)], count, np.random.default_rng(0))
    labels = spectrum.partition(count)[copies]
    return [rows[labels == label].tolist() for label in np.unique(labels)]


def _join(groups: list[_Group], similarities: np.ndarray, originals: np.ndarray, threshold: float) -> list[_Group]:
    """Join the closest pair until none is close enough.

    The affinity of two groups is the mean similarity across them over that within them, which is the cosine of their
    centres without the bias of small samples.
    """
    members = np.zeros((len(groups), len(similarities)), np.float32)
    for row, one in zip(members, groups, strict=True):
        row[originals[one.rows]] = 1
    sums, selves, sizes = members @ similarities @ members.T, members @ similarities.diagonal(), members.sum(axis=1)
    while len(groups) > 1:
        within = np.maximum(sums.diagonal() - selves, 0) / np.maximum(sizes * (sizes - 1), 1)
        affinities = (sums / np.outer(sizes, sizes) + NOISE) / (np.sqrt(np.outer(within, within)) + NOISE)
        affinities += BENEFIT / np.minimum.outer(sizes, sizes)
        affinities[affinities < _needed(groups, threshold)] = -np.inf
        kept, gone = sorted(divmod(int(affinities.argmax()), len(groups)))
        if affinities.max() == -np.inf:
            break
        groups[kept] = groups[kept].joined(groups.pop(gone))
        for totals in (sums, sums.T, selves, sizes):
            totals[kept] += totals[gone]
        rest = np.arange(len(sizes)) != gone
        sums, selves, sizes = sums[rest][:, rest], selves[rest], sizes[rest]
    return groups


def _needed(groups: Sequence[_Group], threshold: float) -> np.ndarray:
    """The affinity at which each pair may be joined."""
    named, bearers, places = np.array([(one.named, bool(one.bearer), bool(one.place)) for one in groups]).T
    needed = np.where(np.outer(named, named), threshold, JOIN_WORD)
    needed[np.outer(places, places) | np.not_equal.outer(named, named)] = JOIN_UNLIKE
    needed[np.outer(bearers, bearers) | np.eye(len(groups), dtype=bool)] = np.inf
    return needed
