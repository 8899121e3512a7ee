"""The paper's protocol: one verdict for each post, in which a single wrong tag outweighs any right ones."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from html import unescape
from typing import NamedTuple

from monoseme.core.errors import InputError
from monoseme.core.rates import Confusion
from monoseme.io.tables import Column, read_table
from monoseme.tagging.tagger import Tagger

COLUMNS = (Column("id", required=False), Column("text"), Column("yes"), Column("maybe", required=False))


class GoldPost(NamedTuple):
    id: str
    text: str
    yes: list[str]  # Its unambiguous keywords, as it spells them.
    maybe: list[str]  # Tags on these earn nothing and cost nothing.


class Outcome(NamedTuple):
    post: GoldPost
    verdict: str  # tp, fp, fn or tn
    wrong: list[str]


def read_gold(path: str) -> list[GoldPost]:
    posts = []
    for number, row in enumerate(read_table(path, COLUMNS).to_pylist(), 1):
        yes, maybe = (_keywords(row[name], f"'{name}' of post {number} in {path}") for name in ("yes", "maybe"))
        posts.append(GoldPost(row["id"] or str(number), row["text"] or "", yes, maybe))
    if not posts:
        raise InputError(f"{path} holds no post")
    return posts


def judge(post: GoldPost, tagged: Sequence[str]) -> Outcome:
    """The verdict on the pieces of a post's text that were tagged."""
    yes, maybe = set(map(_letters, post.yes)), set(map(_letters, post.maybe))
    if wrong := [tag for tag in tagged if _letters(tag) not in yes | maybe]:
        return Outcome(post, "fp", wrong)
    return Outcome(post, "tp" if yes & set(map(_letters, tagged)) else "fn" if yes else "tn", [])


def evaluate(tagger: Tagger, posts: Sequence[GoldPost]) -> list[Outcome]:
    tagged = zip(posts, tagger.tag_batch([post.text for post in posts]).to_pylist(), strict=True)
    return [judge(post, [post.text[tag["start"] : tag["end"]] for tag in tags]) for post, tags in tagged]


def confusion(outcomes: Iterable[Outcome]) -> Confusion:
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    return Confusion(*(verdicts[name] for name in Confusion._fields))


def _letters(text: str) -> str:
    """Labels are compared without the tokenizer, so that a fault in it cannot hide itself."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", unescape(text)).casefold()))


def _keywords(cell: str | None, place: str) -> list[str]:
    try:
        keywords = json.loads(cell or "[]")
    except ValueError:
        keywords = None
    if not isinstance(keywords, list) or not all(isinstance(keyword, str) for keyword in keywords):
        raise InputError(f'{place} is not a list of keywords, such as ["London"]')
    return keywords
