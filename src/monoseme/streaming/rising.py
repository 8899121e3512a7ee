"""Rising names: how far each is above its own usual rate, counting independent voices and not posts."""

import math
from collections.abc import Iterable
from heapq import nsmallest
from typing import Any, TypedDict

from monoseme.core.arrays import to_arrow
from monoseme.tagging.mentions import Mentions, Voices

HISTORY = 30  # The windows before a window that say what is usual.
MOST_NAMES = 2000
LEAST_VOICES = 2
LEAST_SCORE = 1.0
DRIFT = 0.2  # The share by which a steady name's rate wanders, which matters more than chance when it is common.


class Tally(TypedDict):
    """A window's number of posts, and the voices of its commonest names."""

    posts: int
    names: dict[str, int]


def tally(mentions: Mentions, posts: int) -> Tally:
    if (rows := mentions.rows) is None:
        return {"posts": posts, "names": {}}
    voices = Voices.of(rows)
    names = rows["name"].take(to_arrow(voices.bounds[:-1])).to_pylist()
    counts = zip(names, voices.estimated.clip(max=posts).tolist(), strict=True)
    return {"posts": posts, "names": dict(nsmallest(MOST_NAMES, counts, key=lambda pair: (-pair[1], pair[0])))}


def rising(current: Tally, earlier: Iterable[Tally], top: int) -> list[dict[str, Any]]:
    """The names furthest above what their share of the earlier posts leads one to expect, in standard deviations."""
    earlier = list(earlier)
    scale = current["posts"] / max(sum(window["posts"] for window in earlier), 1)
    found = []
    for name, voices in current["names"].items():
        if voices >= LEAST_VOICES:
            expected = scale * sum(window["names"].get(name, 0) for window in earlier)
            # The 1 keeps a name that was never seen from being infinitely far above its rate.
            score = (voices - expected) / math.sqrt(1 + expected + (DRIFT * expected) ** 2)
            if score >= LEAST_SCORE:
                found.append({"name": name, "posts": voices, "expected": round(expected, 2), "score": round(score, 2)})
    return nsmallest(top, found, key=lambda item: (-item["score"], item["name"]))
