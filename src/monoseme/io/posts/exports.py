"""The feeds and exports that are known by their keys. The first row that fits an object is taken."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from monoseme.io.field_paths import at
from monoseme.io.posts import events, jetstream
from monoseme.io.posts.fields import Export, Fields
from monoseme.io.posts.model import Outcome, Skip

USUAL = Export("")


def _bluesky(name: str, marks: str, record: str, read: Callable, **more: str) -> Export:
    embeds = [f"{record}embed.{media}" for media in ("", "media.")]
    return Export(
        name,
        marks,
        (f"{record}text",),
        time=f"{record}createdAt {record}created_at",
        thread=f"{record}reply.root.uri",
        language=f"{record}langs",
        attachments=tuple(
            " ".join(embed + part for embed in embeds)
            for part in ("external.title", "external.description", "images.alt", "alt")
        ),
        read=read,
        **more,
    )


def _read_reddit(item: dict, fields: Fields) -> list[Outcome]:
    """A submission begins the thread that its comments name as "t3_" and its id."""
    post = fields.post(item)
    post.thread = post.thread or (post.id and f"t3_{post.id.removeprefix('t3_')}")
    post.author = None if post.author == "[deleted]" else post.author
    return [post]


def _read_telegram(item: dict, fields: Fields) -> list[Outcome]:
    """Styled text is a list of pieces."""
    if item["type"] == "service" and not item["text"]:
        return [Skip("not_a_post")]
    if isinstance(pieces := item["text"], list):
        item = item | {"text": "".join(str(it.get("text", "") if isinstance(it, dict) else it) for it in pieces)}
    return [fields.post(item)]


def _read_activity(item: dict, fields: Fields) -> list[Outcome]:
    return [fields.post(item) if item["type"] in ("Create", "Update") else Skip("not_a_post")]


def _read_meta(item: dict, fields: Fields) -> list[Outcome]:
    """Meta's downloads escape each byte of UTF-8 as a character."""
    if "sender_name" in item and not fields.has_text(item):
        return [Skip("not_a_post")]
    post = fields.post(item)
    with suppress(UnicodeError):
        post.text = post.text.encode("latin-1").decode()
    return [post]


def _open_telegram_chats(export: dict) -> Iterator[object]:
    """Each chat numbers its messages from 1."""
    chats = at(export, "chats", "list")
    for chat in chats if isinstance(chats, list) else [None]:
        for message in messages if isinstance(messages := at(chat, "messages"), list) else [None]:
            yield message | {"id": f"{at(chat, 'id')}/{message.get('id')}"} if isinstance(message, dict) else None


TWEET = Export(
    "tweets",
    "text|full_text id_str|retweeted_status|extended_tweet|note_tweet|referenced_tweets|edit_history_tweet_ids",
    (events.TWEET_TEXT,),
    attachments=("extended_entities.media.ext_alt_text",),
    read=events.read_tweet,
)
STATUS = Export(
    "Mastodon statuses",
    "content spoiler_text",
    ("reblog.spoiler_text spoiler_text", "reblog.content content"),
    id="id",
    time="created_at",
    thread="in_reply_to_id",
    language="reblog.language language",
    author="account.id",
    html="content",
    attachments=tuple(
        f"reblog.{path} {path}"
        for path in ("poll.options.title", "media_attachments.description", "card.title", "card.description")
    ),
    read=events.read_status,
)
_NOTICES = (
    "delete tweet_edit limit scrub_geo status_withheld withheld drop undrop user_withheld user_undelete user_unsuspend "
    "user_unprotect user_profile_modification disconnect warning friends meta"
)

EXPORTS = (
    _bluesky("Jetstream events", "did time_us", "commit.record.", jetstream.read_event, id="", author="did"),
    _bluesky("Jetstream events", "$type payload.", "payload.record.", jetstream.read_event, author="payload.did"),
    _bluesky("Bluesky posts", "uri record.", "record.", jetstream.read_post),
    _bluesky("Bluesky records", "uri value.", "value.", jetstream.read_post),
    _bluesky("Bluesky records", "$type text createdAt", "", jetstream.read_post),
    STATUS,
    replace(STATUS, marks="content account."),
    Export(
        "ActivityPub activities", "type object published", ("object.summary", "object.content"), id="object.id",
        thread="object.conversation object.inReplyTo", author="actor", html="object.content", read=_read_activity,
        attachments=("object.oneOf.name", "object.anyOf.name", "object.attachment.name"),
    ),
    Export(
        "ActivityPub notes", "attributedTo content", ("summary", "content"), thread="conversation inReplyTo",
        author="attributedTo", html="content", attachments=("oneOf.name", "anyOf.name", "attachment.name"),
    ),
    TWEET,
    Export("Twitter's notices", text=(), only=" ".join((_NOTICES, *events.TAKEDOWNS)), read=events.read_twitter_notice),
    Export(
        "tweets", "rest_id legacy.", ("note_tweet.note_tweet_results.result.text legacy.full_text",), id="rest_id",
        time="legacy.created_at", thread="legacy.conversation_id_str", language="legacy.lang",
        author="legacy.user_id_str",
    ),
    Export("long tweets", "noteTweetId core.", ("core.text",), id="noteTweetId"),
    Export("Reddit submissions", "title selftext", ("title", "selftext"), read=_read_reddit),
    Export("Reddit comments", "body link_id", ("body",), thread="link_id", replies="replies", read=_read_reddit),
    Export("Telegram messages", "type date_unixtime text", time="date_unixtime", author="from_id", read=_read_telegram),
    Export("", "id type date text", author=f"from_id {USUAL.author}", read=_read_telegram),  # Older, or a look-alike.
    Export("Slack messages", "type ts text", id="id ts", time="ts", thread="thread_ts thread"),
    Export("Matrix events", "event_id content.", ("content.body",), "event_id", "origin_server_ts", author="sender"),
    Export("Nostr events", "pubkey kind content", author="pubkey"),
    Export(
        "YouTube comments", "kind snippet.", ("snippet.topLevelComment.snippet.textOriginal snippet.textOriginal",),
        time="snippet.topLevelComment.snippet.publishedAt snippet.publishedAt", thread="snippet.parentId",
        author="snippet.topLevelComment.snippet.authorChannelId.value snippet.authorChannelId.value", replies="replies",
    ),
    Export("Hacker News items", "by type time", ("title", "text"), author="by", html="text"),
    Export(
        "Hacker News items", "objectID created_at_i", ("title", "comment_text story_text"), id="objectID",
        thread="story_id", html="story_text",
    ),
    Export("Facebook posts", "timestamp title data", ("data.post data.comment.comment",), read=_read_meta),
    Export("Messenger chats", "sender_name timestamp_ms", time="timestamp_ms", author="sender_name", read=_read_meta),
    Export("", "url snippet", id=f"{USUAL.id} url"),  # Listening tools, such as Radian6 and Brandwatch.
    USUAL,
)  # fmt: skip

# Objects whose posts it takes more than a key to get at, with their `marks` and `only` as above.
ENVELOPES: tuple[tuple[str, str, Callable[[dict], Iterable[object]]], ...] = (
    ("data includes", "", events.with_originals),
    ("event payload", "event payload stream", events.open_mastodon_event),
    ("event stream", "event stream", events.open_mastodon_event),
    ("chats", "", _open_telegram_chats),
)
