"""Scoring entities against posts that people have linked."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from html import unescape
from typing import Any

Link = Mapping[str, Any]  # An entity, or a gold mention: `start`, `end`, `title`, and perhaps `qid` and `type`.
_QUALIFIER = re.compile(r" \(.*\)$|, .*")


def is_same(entity: Link, mention: Link, redirects: Mapping[str, str]) -> bool:
    """By Wikidata ids if both have one. A gold title may be an old one, and either may lack the other's qualifier."""
    if entity.get("wikidata") and mention.get("qid"):
        return bool(entity["wikidata"] == mention["qid"])
    name, title = entity["name"], mention["title"]
    titles = title, redirects.get(title.lower(), title), _QUALIFIER.sub("", title)
    return letters(name) in map(letters, titles) or letters(_QUALIFIER.sub("", name)) == letters(title)


def under(entity: Link, mentions: Iterable[Link]) -> list[Link]:
    return [mention for mention in mentions if mention["start"] < entity["end"] and entity["start"] < mention["end"]]


def score_links(
    posts: Sequence[Mapping[str, Any]], entities: Sequence[Sequence[Link]], redirects: Mapping[str, str]
) -> tuple[Counter[str], list[dict[str, Any]]]:
    """An entity is right if it overlaps a gold mention of the same thing that no other has claimed.

    One that overlaps only names with no page, whose `title` is null, counts for nothing.
    """
    n: Counter[str] = Counter()
    errors = []
    for post, found in zip(posts, entities, strict=True):
        unclaimed, wrong = [mention for mention in post["mentions"] if mention.get("title")], []
        n["gold"] += len(unclaimed)
        for entity in found:
            overlapped = under(entity, post["mentions"])
            linked = [mention for mention in overlapped if mention.get("title")]
            if overlapped and not linked:
                continue
            n.update(said=1, on_a_mention=bool(linked))
            if hit := next((m for m in linked if m in unclaimed and is_same(entity, m, redirects)), None):
                unclaimed.remove(hit)
                n.update(right=1, typed="type" in hit, same_type="type" in hit and hit["type"] == entity["type"])
            else:
                wrong.append(entity["name"])
        for verdict, names in (("fp", wrong), ("fn", [mention["title"] for mention in unclaimed])):
            if names:
                errors.append({"id": post["id"], "verdict": verdict, "entities": names, "text": post["text"]})
    return n, errors


def letters(text: str) -> str:
    """Labels are compared without the tokenizer, so that a fault in it cannot hide itself."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", unescape(text)).casefold()))
