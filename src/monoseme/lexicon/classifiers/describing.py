"""A keyword's evidence in plain words."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import pyarrow as pa

from monoseme.lexicon.classifiers.name_kinds import kinds_of
from monoseme.lexicon.counting.features import Totals
from monoseme.text.cues import AFTER, BEFORE

KINDS_SAID = {
    "first_title": "opens with a rank",
    "first_forename": "opens with a forename",
    "last_surname": "ends in a surname",
    "plain_words": "plain words only",
    "size": "holds a size",
    "year": "holds a year",
}


def describe(row: Mapping[str, Any], totals: Totals) -> dict[str, str]:
    """A line for each kind of evidence that a build has."""
    k = SimpleNamespace(**row)
    lines = {
        "frequency": f"on {_count(k.docs, 'page')}, {k.occurrences / max(k.docs, 1):.1f} times on each",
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
    lines["kind of name"] = _kind_of_name(k.keyword)
    if totals.things:
        lines["known things"] = _known_things(k)
    if totals.posts:
        named = _share(k.post_inner_named, k.post_inner, "use")
        lines["posts"] = f"in {_count(k.post_docs, 'post')}, as a name in {named} inside a sentence"
    if totals.sessions:
        whole = _share(k.exact_sessions, k.sessions, "session")
        lines["searches"] = f"a whole query in {whole}, against {totals.name_ser:.0%} for a usual name"
    if row.get("dominant_share") is not None:
        lines["senses"] = f"names one thing in {k.dominant_share:.0%} of {_count(k.contexts, 'context')}"
    return lines


def _kind_of_name(keyword: str) -> str:
    kinds = {name: column[0] for name, column in kinds_of(pa.chunked_array([[keyword]])).items()}
    said = [words for name, words in KINDS_SAID.items() if kinds[name] == 1]
    return ", ".join(said) or "no telling kind of word"


def _known_things(k: SimpleNamespace) -> str:
    parts = [f"borne by {_count(k.known_things, 'thing')}"]
    parts += [
        f"{role} of {count:,}" for role, count in (("title", k.known_titles), ("alias", k.known_aliases)) if count
    ]
    parts += ["a brand"] * (k.known_brands > 0)
    if k.known_links:
        parts.append(f"{k.known_top_links / k.known_links:.0%} of its links go to one")
    return "; ".join([*parts, f"part of {_count(k.known_started + k.known_ended, 'title')}"])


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
