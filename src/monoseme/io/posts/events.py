"""What paths cannot say of Twitter's and Mastodon's messages: retweets, edits, deletes and takedowns."""

from collections.abc import Iterator

from monoseme.io.field_paths import at, getter
from monoseme.io.json_text import BadJson, loads
from monoseme.io.posts.fields import Fields, as_id, as_time
from monoseme.io.posts.model import MAX_ID_LENGTH, Outcome, Reject, Retraction, Skip

TAKEDOWNS = ("user_delete", "user_suspend", "user_protect")
TWEET_TEXT = "extended_tweet.full_text note_tweet.text full_text text"
_TEXTS = list(map(getter, TWEET_TEXT.split()))
_EDITED = "monoseme edited"


def with_originals(page: dict) -> list[object]:
    """The tweets of a v2 page. A retweet gains its original, which the page lists apart, as v1.1 would hold it."""
    tweets, includes = page["data"] if type(page["data"]) is list else [page["data"]], page["includes"]
    if not (isinstance(includes, dict) and includes.get("tweets")):
        return tweets
    included = {str(tweet.get("id")): tweet for tweet in _objects(includes["tweets"])}
    found = [(tweet, isinstance(tweet, dict) and _reference(tweet)) for tweet in tweets]
    return [tweet | {"retweeted_status": included.get(str(it.get("id")), it)} if it else tweet for tweet, it in found]


def read_tweet(tweet: dict, fields: Fields) -> list[Outcome]:
    """Twitter cuts a retweet at 140 characters, and gives each version of an edited tweet an id of its own."""
    post = fields.post(tweet)
    if isinstance(original := tweet.get("retweeted_status") or _reference(tweet), dict) and not fields.has_own_text:
        whole = next((text for get in _TEXTS if (text := get(original))), None)
        if isinstance(whole, str):
            post.text = f"{post.text.partition(': ')[0]}: {whole}" if post.text.startswith("RT @") else whole
    versions = (
        at(tweet["edit_history"], "edit_tweet_ids") if "edit_history" in tweet else tweet.get("edit_history_tweet_ids")
    )
    if not (versions and (edits := _edits(versions, post.id, post.time))):
        return [post]
    post.edited = post.time or 0
    return [*edits, post]


def read_twitter_notice(notice: dict, _: Fields) -> list[Outcome]:
    """The notices of the v1.1 stream, and of the compliance streams of both versions."""
    kind, body = next(iter(notice.items()))
    body = body if isinstance(body, dict) else {}
    subject = body.get("status") or body.get("tweet") or body.get("user") or body
    about = as_id(at(subject, "id_str") or at(subject, "id"))
    time = as_time(body.get("timestamp_ms") or body.get("event_at"))
    if about and kind == "delete" and "quote_tweet_id" not in body:
        return [Retraction("delete", about, time), Skip("delete")]
    if about and kind in TAKEDOWNS:
        return [Retraction("takedown", None, time, about), Skip("takedown")]
    if kind == "tweet_edit":
        return [*_edits(body.get("edit_tweet_ids"), about, time), Skip("edit")]
    return [Skip("not_a_post")]


def open_mastodon_event(event: dict) -> Iterator[object]:
    """The status in an event of the streaming API, or else what the event means."""
    name, payload = event["event"], event.get("payload")
    if name == "delete" and isinstance(payload, str | int) and 0 < len(str(payload)) <= MAX_ID_LENGTH:
        yield from (Retraction("delete", str(payload)), Skip("delete"))
    elif name not in ("update", "status.update"):
        yield Skip("not_a_post")
    else:
        try:
            status = loads(payload.encode(errors="replace")) if isinstance(payload, str) else payload
        except BadJson as error:
            yield Reject(error.reason)
        else:
            yield {"spoiler_text": "", _EDITED: name != "update"} | status if isinstance(status, dict) else None


def read_status(status: dict, fields: Fields) -> list[Outcome]:
    post = fields.post(status)
    if not status.get(_EDITED):
        return [post]
    post.edited = as_time(status.get("edited_at")) or post.time or 0
    return [Retraction("edit", post.id, post.edited), post] if post.id else [post]


def _reference(tweet: dict) -> dict | None:
    """How a v2 retweet names its original."""
    references = tweet.get("referenced_tweets")
    for reference in references if isinstance(references, list) else ():
        if isinstance(reference, dict) and reference.get("type") == "retweeted":
            return reference
    return None


def _edits(versions: object, newest: str | None, time: int | None) -> list[Retraction]:
    """The versions that came before one."""
    ids = list(map(as_id, versions)) if isinstance(versions, list) and len(versions) > 1 else []
    return [Retraction("edit", old, time) for old in ids[: ids.index(newest)] if old] if newest in ids else []


def _objects(value: object) -> list[dict]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
