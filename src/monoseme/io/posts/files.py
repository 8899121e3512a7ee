"""Files and pipes of posts, as batches of messages."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from io import BufferedReader
from itertools import chain

import orjson

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.lines import line_blocks
from monoseme.io.posts.fields import NAMES
from monoseme.io.posts.model import MAX_MESSAGE_BYTES, Messages, Places, Post, Reject
from monoseme.io.posts.parser import PostParser

FORMS = ("auto", "json", "text", "table")
BLOCK_BYTES = 1 << 18  # A batch's objects then stay in the processor's cache.
ITEMS = 2000

_SUFFIX = re.compile(r"\.(\w+)(\.(gz|bz2|xz|zstd?))?$", re.IGNORECASE)
_FORM_OF_SUFFIX = dict.fromkeys(("jsonl", "ndjson", "json"), "json") | dict.fromkeys(("csv", "tsv", "xls"), "table")
_JSON_LINES = re.compile(rb'\A\W{0,3}\[\s*\{\s*"|^(\xef\xbb\xbf)?\s*\{\s*"', re.MULTILINE)
_SPREAD_DOCUMENT = re.compile(rb'\s*(\[\s*\{?|\{)[ \t\r]*\n|\s*\[\s*\{".*,[ \t\r]*\n')
_HEADER = re.compile(rb"(?:\w[\w .]{0,40})?(?:[,;\t|]\w[\w .]{0,40})+")
_TEXT_NAMES = {name.encode() for name in NAMES["text"]}
_BINARY = re.compile(rb"PAR1[^\w ]|PK\x03\x04|[^\0\n]*\0[^\0\n]*\0")
_ENCODED = re.compile(rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\xff\xfe|\xfe\xff")  # Compressed, or UTF-16.
_LINES_SOUGHT = 3


@dataclass(frozen=True)
class PostFiles:
    """Reads files in one of the `FORMS`. A table gives only the columns that `parser` needs and those in `keep`."""

    form: str = "auto"
    parser: PostParser = field(default_factory=PostParser)
    keep: Sequence[str] = ()

    def read(self, path: str, among_others: bool = False) -> Iterator[Messages]:
        """The messages of a file, in order. Whatever part of it cannot be read comes last, as a `Reject`."""
        form, prefix, lost = self.form, f"{path}:" if among_others else "", Counter[str]()
        if form == "auto" and (suffix := _SUFFIX.search(path)):
            form = _FORM_OF_SUFFIX.get(suffix[1].lower(), form)
        if form == "auto":
            form = self._form_of(next(line_blocks(path, Counter(), block_bytes=1 << 14), b""))
        if form == "table":
            from monoseme.io.posts.tables import read_rows  # Slow to import.

            yield from read_rows(path, self.parser, self.keep, prefix, lost)
        else:
            yield from _lines(line_blocks(path, lost, block_bytes=BLOCK_BYTES), form, prefix)
        if lost:
            yield Messages([Reject(reason) for reason in lost.elements()], [path] * lost.total())

    def posts(self, inputs: Sequence[str], counts: Counter[str]) -> Iterator[list[Post]]:
        """The posts of files or globs, in batches. `counts` gains "posts.read" and each reason for giving no post."""
        files = storage.expand(inputs)
        for file in files:
            for messages in self.read(file.path, among_others=len(files) > 1):
                batch = self.parser.parse_batch(messages)
                skipped = sum(count for name, count in batch.counts.items() if name.startswith("posts.skipped."))
                counts["posts.read"] += len(batch.posts) + len(batch.rejects) + skipped
                counts.update(batch.counts)
                counts.update(f"posts.dead.{reason}" for _, reason in batch.rejects)
                yield batch.posts

    def read_pipe(self, pipe: BufferedReader) -> Iterator[Messages]:
        """Lines, each batch as soon as it has come. What takes more than one pass to read is stored first."""
        head = pipe.peek()
        form = self._form_of(head) if self.form == "auto" else self.form
        if form != "table" and not _ENCODED.match(head):
            yield from _lines(_arriving_blocks(pipe), form, "")
            return
        with tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(pipe, copy)
            copy.flush()
            yield from self.read(copy.name)

    def _form_of(self, head: bytes) -> str:
        """What the first lines show the input to be. While it is "auto", each line is judged alone."""
        lines = head.removeprefix(b"\xef\xbb\xbf").lstrip().split(b"\n", _LINES_SOUGHT)[:_LINES_SOUGHT]
        if _BINARY.match(lines[0]):
            return "table"
        if _SPREAD_DOCUMENT.match(head) or _JSON_LINES.search(b"\n".join(lines)):
            return "json"
        if lines[0] in (b"", b"{", b"["):
            return "auto"
        return "table" if self.parser.paths or any(map(_is_header, lines)) else "text"


def _is_header(line: bytes) -> bool:
    line = line.strip(b" \r").replace(b'"', b"").lower()
    names = re.split(rb"[,;\t|]", line.replace(b" ", b"_"))
    return bool(_HEADER.fullmatch(line)) and not _TEXT_NAMES.isdisjoint(names)


def _arriving_blocks(pipe: BufferedReader) -> Iterator[bytes]:
    begun = bytearray()
    while chunk := pipe.read1(BLOCK_BYTES):
        whole, end, rest = chunk.rpartition(b"\n")
        if end:
            yield b"".join((begun, whole, end))
            begun.clear()
        if len(begun) <= MAX_MESSAGE_BYTES:  # Enough of a longer line is kept for it to be refused.
            begun += rest
    if begun:
        yield bytes(begun) + b"\n"


def _lines(blocks: Iterator[bytes], form: str, prefix: str) -> Iterator[Messages]:
    number = 1
    for block in blocks:
        if number == 1 and form != "text" and _SPREAD_DOCUMENT.match(block):
            yield from _document(chain([block], blocks), prefix)
            return
        lines = block.split(b"\n")
        lines.pop()
        yield Messages(lines, Places(prefix, number), form=form)
        number += len(lines)


def _document(blocks: Iterable[bytes], prefix: str) -> Iterator[Messages]:
    """One JSON value spread over many lines, as a browser or `jq` saves it."""
    text = bytearray()
    for block in blocks:
        text += block
        if len(text) > MAX_MESSAGE_BYTES:
            raise InputError(f"the posts are one JSON document of over {MAX_MESSAGE_BYTES >> 20} MB: try jq -c '.[]'")
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(f"the posts are neither JSON Lines nor one JSON document ({error}): try jq -c .") from None
    items = document if isinstance(document, list) else [document]
    for start in range(0, len(items), ITEMS):
        yield Messages(items[start : start + ITEMS], Places(prefix, start + 1))
