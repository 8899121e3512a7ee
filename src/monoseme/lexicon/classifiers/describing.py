"""A keyword's evidence in plain words."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from monoseme.lexicon.counting.features import Totals
from monoseme.text.cues import AFTER, BEFORE


def describe(row: Mapping[str, Any], totals: Totals) -> dict[str, str]:
    """A line for each kind of evidence that a build has."""
    k = SimpleNamespace(**row)
    lines = {
        "frequency": f"on {_count(k.docs, 'page')}, {k.occurrences / k.docs:.1f} times on each",
        "capitals": f"written as a name in {_share(k.inner_named, k.inner, 'use')} inside a sentence",
        "standing alone": f"not inside a longer name in {_share(k.alone, k.named, 'use')} as a name",
        "longer names": f"ends {_count(k.left_extensions, 'longer name')} and starts {k.right_extensions:,}",
        "titles": f"the title of {_count(k.titles, 'page')}, "
        f"and of {k.titles_with_bracket + k.titles_with_comma:,} more with a qualifier",
        "neighbours": "; ".join(_commonest(row, side, cues) for side, cues in (("after", BEFORE), ("before", AFTER))),
        "its words": f"its most name-like word has a capital {k.top_word_cfr:.0%} of the time; "
        f"its rarest is on {_count(k.rarest_word_docs, 'page')}",
        "spelling": f"{_count(len(k.keyword.split()), 'word')} and {_count(len(k.keyword), 'character')}",
    }
    if totals.posts:
        named = _share(k.post_inner_named, k.post_inner, "use")
        lines["posts"] = f"in {_count(k.post_docs, 'post')}, as a name in {named} inside a sentence"
    if totals.sessions:
        whole = _share(k.exact_sessions, k.sessions, "session")
        lines["searches"] = f"a whole query in {whole}, against {totals.name_ser:.0%} for a usual name"
    if row.get("dominant_share") is not None:
        lines["senses"] = f"names one thing in {k.dominant_share:.0%} of {_count(k.contexts, 'context')}"
    return lines


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _share(part: int, whole: int, noun: str) -> str:
    return f"{part:,} of {_count(whole, noun)}"


def _commonest(row: Mapping[str, Any], side: str, cues: Mapping[str, str]) -> str:
    cue = max(cues, key=row.__getitem__)
    if not row[cue]:
        return f"{side} no telling word"
    first, *others = cues[cue].split()
    return f'{side} "{first}"{" or the like" if others else ""} in {row[cue] / row["alone"]:.0%}'
