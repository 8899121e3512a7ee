"""Scoring a tagger on labelled posts: its keywords, its entities or its watchlist, as the labels allow.

Keywords follow the paper's protocol: one verdict for each post, in which a single wrong tag outweighs any right ones.
"""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from monoseme.core.errors import InputError
from monoseme.core.rates import Confusion, Rate, wilson
from monoseme.io.entity_tables import read_entity_tables
from monoseme.io.posts.files import PostFiles
from monoseme.io.posts.model import Post
from monoseme.io.posts.parser import PostParser
from monoseme.tagging.accounts import describe, total
from monoseme.tagging.linking.evaluation import letters, score_links
from monoseme.tagging.tagger import Tagger

LABELS = ("yes", "maybe", "mentions", "name", "about_it")
_LOG = logging.getLogger(__name__)
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class GoldPost(NamedTuple):
    id: str
    text: str
    yes: list[str]  # Its unambiguous keywords, as it spells them.
    maybe: list[str]  # Tags on these earn nothing and cost nothing.


class Outcome(NamedTuple):
    post: GoldPost
    verdict: str  # tp, fp, fn or tn
    wrong: list[str]


class Score(NamedTuple):
    """Each error has the post's `id` and `text`, a `verdict` of fp or fn, and the names at fault under `noun`."""

    posts: int
    counts: dict[str, int]
    rates: dict[str, Rate]
    errors: list[dict[str, Any]]
    noun: str = "keywords"

    @classmethod
    def of(cls, counts: Confusion, errors: list[dict[str, Any]], noun: str = "keywords") -> "Score":
        return cls(sum(counts), counts._asdict(), counts.rates(), errors, noun)


def read_gold_posts(path: str, files: PostFiles | None = None) -> list[Post]:
    """Posts with their `LABELS` in `source`. All must be readable, or the score would be of only a part."""
    counts: Counter[str] = Counter()
    posts = [
        post for batch in (files or PostFiles(parser=PostParser(keep=LABELS))).posts([path], counts) for post in batch
    ]
    if total(counts, "posts.dead") or not posts:
        raise InputError(
            f"{path} holds posts that cannot be read: {describe(counts)}" if counts else f"{path} holds no post"
        )
    if skipped := total(counts, "posts.skipped") - counts["posts.skipped.empty"]:
        _LOG.warning("%s: left out %s posts that `tag` skips too", path, f"{skipped:,}")
    return posts


def read_gold(path: str) -> list[GoldPost]:
    return _with_keywords(read_gold_posts(path))


def score(tagger: Tagger, posts: Sequence[Post], redirects: str | None = None) -> Score:
    given = {name for post in posts for name, value in (post.source or {}).items() if value is not None}
    if "mentions" in given and "yes" not in given:
        return _score_links(tagger, posts, redirects)
    if redirects:
        raise InputError("--redirects goes with posts that are labelled with 'mentions'")
    if "about_it" in given and "yes" not in given:
        return _score_watchlist(tagger, posts)
    outcomes = evaluate(tagger, _with_keywords(posts))
    errors = [
        {"id": post.id, "verdict": verdict, "keywords": wrong or post.yes, "text": post.text}
        for post, verdict, wrong in outcomes
        if verdict in ("fp", "fn")
    ]
    return Score.of(confusion(outcomes), errors)


def _with_keywords(posts: Sequence[Post]) -> list[GoldPost]:
    if all((post.source or {}).get("yes") is None for post in posts):
        raise InputError(
            "the posts have no labels: give each a column named 'yes', or 'mentions', or 'name' and 'about_it'"
        )
    return [
        GoldPost(post.id or "", post.text, *(_items(post, name, str, '["London"]') for name in LABELS[:2]))
        for post in posts
    ]


def _score_links(tagger: Tagger, posts: Sequence[Post], redirects: str | None) -> Score:
    example = '[{"start": 0, "end": 5, "title": "London"}]'
    gold: list[dict[str, Any]] = [
        {"id": post.id, "text": post.text, "mentions": _items(post, "mentions", dict, example)} for post in posts
    ]
    if not all(isinstance(m.get(edge), int) for post in gold for m in post["mentions"] for edge in ("start", "end")):
        raise InputError(f"every mention needs a start and an end, as in {example}")
    titles = {m["title"].lower() for post in gold for m in post["mentions"] if m.get("title")}
    rows = (
        row
        for table in (read_entity_tables(redirects) if redirects else ())
        for row in zip(*table.select(["name", "aliases"]).to_pydict().values(), strict=True)
    )
    targets = {alias.lower(): name for name, aliases in rows for alias in aliases if alias.lower() in titles}
    n, errors = score_links(gold, tagger.link_batch([post.text for post in posts]).to_pylist(), targets)
    counts = Confusion(n["right"], n["said"] - n["right"], n["gold"] - n["right"], 0)
    rates = {name: rate for name, rate in counts.rates().items() if name in ("precision", "recall", "f")}
    shares = {"same_thing": (n["right"], n["on_a_mention"]), "same_type": (n["same_type"], n["typed"])}
    rates |= {name: wilson(part, whole) for name, (part, whole) in shares.items() if whole}
    return Score(len(posts), dict(zip(("tp", "fp", "fn"), counts, strict=False)), rates, errors, "entities")


def _score_watchlist(tagger: Tagger, posts: Sequence[Post]) -> Score:
    names = [str((post.source or {}).get("name")) for post in posts]
    watched = tagger.linker.watchlist.table["name"].to_pylist() if tagger.linker.watchlist else []
    if absent := sorted({name for name in names if letters(name) not in set(map(letters, watched))}):
        raise InputError(f"the posts are labelled for {absent[0]!r}: give a watchlist that has it with --watch")
    verdicts, errors = Counter[str](), []
    for post, name, entities in zip(
        posts, names, tagger.link_batch([post.text for post in posts]).to_pylist(), strict=True
    ):
        if (about_it := _TRUTH.get(str((post.source or {}).get("about_it")).strip().lower())) is None:
            raise InputError(f"'about_it' of post {post.id} must be true or false")
        said = any(entity["watched"] and letters(entity["name"]) == letters(name) for entity in entities)
        verdicts[verdict := ("tn", "fn", "fp", "tp")[2 * said + about_it]] += 1
        if said != about_it:
            errors.append({"id": post.id, "verdict": verdict, "entities": [name], "text": post.text})
    return Score.of(Confusion(*(verdicts[name] for name in Confusion._fields)), errors, "entities")


def judge(post: GoldPost, tagged: Sequence[str]) -> Outcome:
    """The verdict on the pieces of a post's text that were tagged."""
    yes, maybe = set(map(letters, post.yes)), set(map(letters, post.maybe))
    if wrong := [tag for tag in tagged if letters(tag) not in yes | maybe]:
        return Outcome(post, "fp", wrong)
    return Outcome(post, "tp" if yes & set(map(letters, tagged)) else "fn" if yes else "tn", [])


def evaluate(tagger: Tagger, posts: Sequence[GoldPost]) -> list[Outcome]:
    tagged = zip(posts, tagger.tag_batch([post.text for post in posts]).to_pylist(), strict=True)
    return [judge(post, [post.text[tag["start"] : tag["end"]] for tag in tags]) for post, tags in tagged]


def confusion(outcomes: Iterable[Outcome]) -> Confusion:
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    return Confusion(*(verdicts[name] for name in Confusion._fields))


def _items(post: Post, label: str, kind: type, example: str) -> list:
    """A label's list, which a table's cell holds as JSON."""
    items = (post.source or {}).get(label) or []
    with suppress(ValueError):
        items = json.loads(items) if isinstance(items, str) else items
    if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
        raise InputError(f"'{label}' of post {post.id} is not a list such as {example}")
    return items
