"""From raw messages to output records: the one path of `tag`, `stream` and `TagPosts`."""

import gc
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson
import pyarrow as pa

from monoseme.core.arrays import to_numpy
from monoseme.io.posts.fields import look_up
from monoseme.io.posts.model import Messages, Post, Retraction
from monoseme.io.posts.parser import PostParser
from monoseme.io.posts.times import format_time
from monoseme.tagging.accounts import total
from monoseme.tagging.tagger import Tagger

POST_SCHEMA, DEAD_LETTER_SCHEMA = "post.v1", "dead-letter.v1"
MAX_RECORD_BYTES = 900_000  # Kafka takes a million by default, with the key and headers.
MAX_DEAD_BYTES = 600_000  # Base64 adds a third.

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
    entities: pa.ListArray | None = None  # And their entities.
    retractions: list[Retraction] = field(default_factory=list)
    lines: list[bytes] = field(default_factory=list)  # The records as JSON.
    dead_letters: list[tuple[int, Record]] = field(default_factory=list)  # With the index of the message.
    counts: Counter[str] = field(default_factory=Counter)

    def reject(self, index: int, reason: str) -> None:
        self.counts[f"posts.dead.{reason}"] += 1
        if not self.dead_letters or self.dead_letters[-1][0] != index:  # A page of many bad posts is kept once.
            self.dead_letters.append((index, dead_letter(self.messages, index, reason)))


Enricher = Callable[[TaggedBatch], None]


@dataclass(frozen=True)
class RecordBuilder:
    """How messages become records.

    Attributes:
        parser: Finds the posts in a message.
        keep: Dotted paths of fields to pass through, under "fields".
        utf16: Offsets count UTF-16 units and not code points.
        enrichers: Each may add to a batch's records, in place.
    """

    parser: PostParser = field(default_factory=PostParser)
    keep: Sequence[str] = ()
    utf16: bool = False
    enrichers: Sequence[Enricher] = ()

    def tag(self, messages: Messages, tagger: Tagger) -> TaggedBatch:
        """Tag a batch. Every post read is counted as tagged, skipped or dead, and no message raises an error."""
        parsed = self.parser.parse_batch(messages)
        batch = TaggedBatch(messages, tagger, self.utf16, parsed.posts, parsed.indices, counts=parsed.counts)
        batch.retractions = parsed.retractions
        for index, reason in parsed.rejects:
            batch.reject(index, reason)
        if batch.posts:
            self._make_records(batch)
            for enrich in self.enrichers:
                enrich(batch)
            _encode(batch)
        counts = batch.counts
        counts["posts.tagged"] = len(batch.records)
        counts["posts.read"] = len(batch.records) + total(counts, "posts.skipped") + total(counts, "posts.dead")
        return batch

    def _make_records(self, batch: TaggedBatch) -> None:
        batch.tags = tags = batch.tagger.tag_batch([post.text for post in batch.posts], utf16=self.utf16)
        names, *numbers = tags.values.flatten()
        keywords = [
            {"keyword": keyword, "start": start, "end": end, "score": score}
            for keyword, start, end, score in zip(
                names.to_pylist(), *(to_numpy(n).tolist() for n in numbers), strict=True
            )
        ]
        bounds, version = to_numpy(tags.offsets).tolist(), batch.tagger.version
        batch.records = [
            {"id": post.id, "text": post.text, "lexicon": version, "keywords": keywords[start:stop]}
            for post, start, stop in zip(batch.posts, bounds, bounds[1:], strict=False)
        ]
        for post, record in zip(batch.posts, batch.records, strict=True):
            if post.time is not None:
                record["time"] = format_time(post.time)
            if post.thread is not None:
                record["thread"] = post.thread
            if self.keep:
                record["fields"] = {path: look_up(post.source, path) for path in self.keep}


def collect_rarely() -> None:
    """For a process that only tags. Records hold no cycles, yet seeking them in each batch takes a third of a run."""
    gc.set_threshold(50_000)


def dead_letter(messages: Messages, index: int, reason: str) -> Record:
    message = messages.values[index]
    if isinstance(message, str):
        data = message.encode(errors="surrogatepass")
    elif isinstance(message, bytes):
        data = message
    else:
        data = b"" if isinstance(message, Exception) else _to_json(message) or b""
    return {
        "id": messages.origins[index],
        "reason": reason,
        "size": len(data),
        "truncated": len(data) > MAX_DEAD_BYTES,
        "data": b64encode(data[:MAX_DEAD_BYTES]).decode(),
    }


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
        line = _to_json(record)
        if line is None or len(line) > MAX_RECORD_BYTES:
            batch.reject(index, "too_large" if line else "unwritable")
        else:
            batch.posts.append(post)
            batch.indices.append(index)
            batch.records.append(record)
            batch.lines.append(line)


def _to_json(value: object) -> bytes | None:
    try:
        return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError:
        return None
