"""Twitter's API v1.1 and v2, whose tweets are flat objects but for long texts, retweets and pages."""

from collections.abc import Iterable, Mapping

from monoseme.io.posts.fields import NAMES, at, first

_NOTICES = {"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "friends", "meta"}

Included = Mapping[str, dict]  # The tweets that those of a v2 page refer to, by id.


def unwrap(message: dict) -> Iterable[tuple[object, Included]]:
    """The objects in a message that may each be a post: those of a v2 page, of a v1.1 search, or itself."""
    data = message.get("data", message.get("statuses"))
    if not isinstance(data, dict | list) or first(message, NAMES["text"]) is not None:
        return [(message, {})]
    included = {str(tweet.get("id")): tweet for tweet in _objects(at(message, "includes", "tweets"))}
    return [(tweet, included) for tweet in (data if isinstance(data, list) else [data])]


def is_notice(item: dict) -> bool:
    """Anything else that has no text may be a post of an unknown form, and so must be kept as a dead letter."""
    return item.keys() <= _NOTICES and bool(item)


def whole_text(tweet: dict, included: Included) -> object:
    """Twitter cuts a retweet at 140 characters, so the rest is taken from the original."""
    text, original = _own_text(tweet), tweet.get("retweeted_status")
    for reference in _objects(tweet.get("referenced_tweets")):
        if reference.get("type") == "retweeted":
            original = included.get(str(reference.get("id")), reference)
    if not (isinstance(original, dict) and isinstance(text, str) and isinstance(whole := _own_text(original), str)):
        return text
    return f"{text.partition(': ')[0]}: {whole}" if text.startswith("RT @") else whole


def _own_text(tweet: dict) -> object:
    if "extended_tweet" in tweet or "note_tweet" in tweet:
        return at(tweet, "extended_tweet", "full_text") or at(tweet, "note_tweet", "text") or tweet.get("text")
    return first(tweet, NAMES["text"])


def _objects(value: object) -> list[dict]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
