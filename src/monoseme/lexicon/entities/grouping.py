"""Joins and group-wise choices on NumPy arrays."""

import numpy as np

from monoseme.core.key_table import ABSENT


def spread(firsts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every number in some ranges, the place of its range and the number."""
    which = np.arange(len(counts)).repeat(counts)
    return which, (firsts - counts.cumsum() + counts)[which] + np.arange(len(which))


def pairs(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of every pair of equal values, in the order of `left`."""
    order = np.argsort(right, kind="stable")
    firsts, ends = (right[order].searchsorted(left, side) for side in ("left", "right"))
    which, places = spread(firsts, ends - firsts)
    return which, order[places]


def ranks(groups: np.ndarray, *scores: np.ndarray) -> np.ndarray:
    """Each row's place in its group, from 0 for the highest score. Later scores break ties, and then the order."""
    order = np.lexsort((*(-score.astype(np.float64) for score in reversed(scores)), groups))
    places, opens = np.arange(len(order)), np.ones(len(order), np.bool_)
    opens[1:] = groups[order[1:]] != groups[order[:-1]]
    result = np.empty(len(order), np.int64)
    result[order] = places - np.maximum.accumulate(places * opens)
    return result


def best(groups: np.ndarray, size: int, *scores: np.ndarray) -> np.ndarray:
    """The row with the highest score in each of `size` groups, or `ABSENT` for an empty one."""
    rows, chosen = np.flatnonzero(ranks(groups, *scores) == 0), np.full(size, ABSENT)
    chosen[groups[rows]] = rows
    return chosen


def bounds_of(groups: np.ndarray, size: int) -> np.ndarray:
    """For rows in order of group, those of group i are `bounds[i]` up to `bounds[i + 1]`."""
    return np.concatenate([[0], np.bincount(groups, minlength=size).cumsum()]).astype(np.int64)


def at(values: np.ndarray, rows: np.ndarray, default: float = 0) -> np.ndarray:
    """`values[rows]`, with a default where the row is `ABSENT`."""
    return np.append(values, np.array(default).astype(values.dtype))[rows]
