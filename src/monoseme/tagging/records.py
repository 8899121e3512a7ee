"""From raw messages to output records: the one path of `tag`, `stream` and `TagPosts`."""

import gc
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from monoseme.core.arrays import to_numpy
from monoseme.io.posts.model import Messages, Post, Retraction
from monoseme.io.posts.parser import PostParser
from monoseme.io.times import format_time
from monoseme.tagging.schemas import OF_THE_POST
from monoseme.tagging.tagger import Tagger

MAX_RECORD_BYTES = 900_000  # Kafka takes a million by default, with the key and headers.
MAX_DEAD_BYTES = 600_000  # Base64 adds a third.

AUTHOR_IDS = ("author_id", "author.id", "user_id", "user.id_str", "user.id")  # As Twitter's takedowns name accounts.

Record = dict[str, Any]


@dataclass
class TaggedBatch:
    """What became of a batch of messages. `posts`, `indices`, `records` and `lines` run in step."""

    messages: Messages
    tagger: Tagger
    utf16: bool
    posts: list[Post] = field(default_factory=list)
    indices: list[int] = field(default_factory=list)  # Of each post's message.
    records: list[Record] = field(default_factory=list)
    tags: pa.ListArray = None  # The records' keywords as Arrow, for enrichers.
    entities: pa.ListArray = None  # And their entities.
    retractions: list[Retraction] = field(default_factory=list)
    lines: list[bytes] = field(default_factory=list)  # The records as JSON.
    dead_letters: list[tuple[int, Record]] = field(default_factory=list)  # With the index of the message.
    counts: Counter[str] = field(default_factory=Counter)

    def set_aside(self, index: int, reason: str) -> None:
        if not self.dead_letters or self.dead_letters[-1][0] != index:  # A page of many bad posts is kept once.
            self.dead_letters.append((index, dead_letter(self.messages, index, reason)))


Enricher = Callable[[TaggedBatch], None]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Records hold no cycles, yet seeking cycles while a batch of them is made takes a third of the time."""
    if was_enabled := gc.isenabled():  # Of several threads, only one that will turn it on again turns it off.
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@dataclass(frozen=True)
class RecordBuilder:
    """How messages become records.

    Attributes:
        parser: Finds the posts in a message, and the fields to pass through.
        utf16: Offsets count UTF-16 units and not code points.
        enrichers: Each may add to a batch's records, in place.
    """

    parser: PostParser = field(default_factory=PostParser)
    utf16: bool = False
    enrichers: Sequence[Enricher] = ()

    @property
    def keep(self) -> Sequence[str]:
        return self.parser.keep

    @property
    def kept_author(self) -> str | None:
        """The path under `fields` at which records have their author's id, if the user chose to pass it through."""
        return next((path for path in self.keep if path in self.parser.given.get("author", AUTHOR_IDS)), None)

    @_collector_paused()
    def tag(self, messages: Messages, tagger: Tagger) -> TaggedBatch:
        """Tag a batch. Every post read is counted as tagged, skipped or dead, and no message raises an error."""
        parsed = self.parser.parse_batch(messages)
        batch = TaggedBatch(messages, tagger, self.utf16, parsed.posts, parsed.indices, counts=parsed.counts)
        batch.retractions = parsed.retractions
        for index, reason in parsed.rejects:
            batch.set_aside(index, reason)
        if batch.posts:
            self._make_records(batch)
            for enrich in self.enrichers:
                enrich(batch)
            _encode(batch)
        batch.counts["posts.tagged"] = len(batch.records)
        return batch

    def _make_records(self, batch: TaggedBatch) -> None:
        posts, version = batch.posts, batch.tagger.version
        texts = [post.without_links or post.text for post in posts]
        batch.tags, batch.entities = batch.tagger.tag_and_link(texts, self.utf16)
        batch.records = [
            {"id": post.id, "text": post.text, "lexicon": version, "keywords": keywords, "entities": entities}
            for post, keywords, entities in zip(posts, _as_lists(batch.tags), _as_lists(batch.entities), strict=True)
        ]
        times = np.array([post.time for post in posts if post.time is not None], "datetime64[ms]")
        next_time = iter(np.datetime_as_string(times, timezone="UTC").tolist()).__next__  # Far quicker than one by one.
        for post, record in zip(posts, batch.records, strict=True):
            if post.time is not None:
                record["time"] = next_time()
            if post.thread is not None:
                record["thread"] = post.thread
            if post.edited is not None:
                record["edited"] = format_time(post.edited)
            if post.source:
                record["fields"] = post.source


def mentions(records: Iterable[Record], utf16: bool = False) -> list[Record]:
    """The flat form: a record for each keyword and for each entity."""
    rows = []
    for record in records:
        if record["keywords"] or record["entities"]:
            post_id, words = record["id"], slicer(record["text"], utf16)
            shared = {name: record[name] for name in OF_THE_POST if name in record}
            for kind, tags in (("keyword", record["keywords"]), ("entity", record["entities"])):
                for tag in tags:
                    row = {"id": post_id, "kind": kind, "mention": words(tag["start"], tag["end"]), "name": None}
                    row.update(tag, **shared)
                    row["name"] = row.pop("keyword", row["name"])
                    rows.append(row)
    return rows


def slicer(text: str, utf16: bool) -> Callable[[int, int | None], str]:
    """A function from offsets to the text between them."""
    if not utf16 or text.isascii():
        return lambda start, end: text[start:end]
    units = text.encode("utf-16-le")
    return lambda start, end: units[2 * start : end and 2 * end].decode("utf-16-le")


def as_text(value: object) -> str:
    """A kept value for a column of text: JSON, unless that would be a string."""
    data = to_json(value) or b""
    return orjson.loads(data) if data.startswith(b'"') else data.decode()


def dead_letter(messages: Messages, index: int, reason: str) -> Record:
    message = messages.values[index]
    if isinstance(message, str):
        data = message.encode(errors="surrogatepass")
    elif isinstance(message, bytes):
        data = message
    else:
        data = b"" if isinstance(message, Exception) else to_json(message) or b""
    return {
        "id": messages.origins[index],
        "reason": reason,
        "size": len(data),
        "truncated": len(data) > MAX_DEAD_BYTES,
        "data": b64encode(data[:MAX_DEAD_BYTES]).decode(),
    }


def _as_lists(lists: pa.ListArray) -> list[list[Record]]:
    """Like `to_pylist`, but without the fields that are null."""
    structs = lists.values
    present = [
        (f.name, column)
        for f, column in zip(structs.type, structs.flatten(), strict=True)
        if column.null_count < len(column)
    ]
    rows: list[Record] = []
    if present:
        names, columns = zip(*present, strict=True)
        rows = pa.StructArray.from_arrays(columns, names).to_pylist()
    for name, column in present:
        if column.null_count:
            for row in rows:
                if row[name] is None:
                    del row[name]
    bounds = to_numpy(lists.offsets).tolist()
    return [rows[start:stop] for start, stop in pairwise(bounds)]


def _encode(batch: TaggedBatch) -> None:
    """Write each record as JSON, and reject those that no topic would take."""
    try:
        batch.lines = list(map(orjson.dumps, batch.records))
        if max(map(len, batch.lines)) <= MAX_RECORD_BYTES:
            return
    except orjson.JSONEncodeError:
        pass
    rows = list(zip(batch.posts, batch.indices, batch.records, strict=True))
    batch.posts, batch.indices, batch.records, batch.lines = [], [], [], []
    for post, index, record in rows:
        line = to_json(record)
        if line is None or len(line) > MAX_RECORD_BYTES:
            reason = "too_large" if line else "unwritable"
            batch.counts[f"posts.dead.{reason}"] += 1
            batch.set_aside(index, reason)
        else:
            batch.posts.append(post)
            batch.indices.append(index)
            batch.records.append(record)
            batch.lines.append(line)


def to_json(value: object) -> bytes | None:
    try:
        return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError:
        return None
