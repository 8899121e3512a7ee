"""Files and pipes of posts: the one reader of every command that takes them."""

import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from io import BufferedReader, BytesIO
from itertools import chain, islice

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.columns import Column
from monoseme.io.formats import HEAD_BYTES, NAMES, Source, say, sniff
from monoseme.io.lines import WIDE_MARK, whole_records
from monoseme.io.posts.exports import USUAL
from monoseme.io.posts.fields import FIELDS
from monoseme.io.posts.model import Messages, Places, Post, Reject
from monoseme.io.posts.parser import LISTED, PostParser
from monoseme.io.storage.ownership import STANDARD
from monoseme.io.streams import MAGIC

FORMS = ("auto", "json", "text", "table")
MAX_DOCUMENT_BYTES = 256 << 20  # Years of one account's archive.
BLOCK_BYTES = 8 << 20  # Enough for a whole batch of tweets as the API sends them.
PIPE_BYTES = 1 << 20
BATCH = 2000  # A batch's objects then stay in the processor's cache.

_ATTACHMENTS = "would add their polls, picture descriptions and link cards"
_TOLD = {"json": "jsonl", "text": "text"}


@dataclass(frozen=True)
class PostFiles:
    """Reads files in one of the `FORMS`, and says how. A table gives only the columns that `parser` needs."""

    form: str = "auto"
    parser: PostParser = field(default_factory=PostParser)
    notes: set[str] = field(default_factory=set, init=False, repr=False, compare=False)  # What it has said.

    def posts(self, inputs: Sequence[str], counts: Counter[str]) -> Iterator[list[Post]]:
        """The posts of the inputs, in batches. `counts` gains "posts.read" and each reason for giving no post."""
        for batch in map(self.parser.parse_batch, self.messages(inputs)):
            counts.update(batch.counts)
            yield batch.posts

    def messages(self, inputs: Sequence[str]) -> Iterator[Messages]:
        """The messages of files, folders and globs, or of one pipe. "-" is standard input."""
        if not any(map(_is_pipe, inputs)):
            files = storage.expand(inputs)
            for file in files:
                yield from self.read(file.path, among_others=len(files) > 1)
        elif len(inputs) > 1:
            raise InputError("a pipe must be the only input")
        else:
            named = inputs[0] != STANDARD
            with open(inputs[0] if named else sys.stdin.fileno(), "rb", closefd=named) as pipe:
                yield from self._read_pipe(pipe, inputs[0] if named else "standard input")

    def read(self, path: str, among_others: bool = False, name: str = "") -> Iterator[Messages]:
        """The messages of a file, in order. Whatever part of it cannot be read comes last, as a `Reject`."""
        source = Source.open(path, _TOLD.get(self.form), self._columns)
        if self._is_table(source.format) and source.format != "parquet":
            source = source._replace(format="csv")
        name, prefix, lost = name or path, f"{path}:" if among_others else "", Counter[str]()
        if source.format in ("csv", "parquet"):
            from monoseme.io.posts.tables import read_rows  # Slow to import.

            batches = _numbered(read_rows(source, self.parser, self._columns, lost), prefix, "auto")
        elif source.format == "json":
            objects = iter(self.parser.objects(source.document(MAX_DOCUMENT_BYTES)))
            batches = _numbered(iter(lambda: list(islice(objects, BATCH)), []), prefix, LISTED)
        elif source.format in ("jsonl", "text", "blank"):
            batches = _lines(source.blocks(lost, block_bytes=BLOCK_BYTES), source.format, prefix)
        else:
            raise InputError(f"{name} is {source}, which holds no posts: --format text takes each line as one")
        yield from self._announced(batches, name, str(source), lost)

    def _read_pipe(self, pipe: BufferedReader, name: str) -> Iterator[Messages]:
        """Lines, each batch as soon as it has come. What takes more than one pass to read is stored first."""
        chunks, head = iter(partial(pipe.read1, PIPE_BYTES), b""), b""
        while b"\n" not in head.lstrip(b"[{ \r\n") and len(head) < HEAD_BYTES and (chunk := next(chunks, b"")):
            head += chunk
        if form := self._form_of_lines(head):
            lost = Counter[str]()
            blocks = whole_records(chain([head], chunks), name, lost, block_bytes=1)
            yield from self._announced(_lines(blocks, form, ""), name, NAMES[form], lost)
            return
        say(f"{name} is not plain lines or JSON Lines, so it is read to its end first")
        with tempfile.NamedTemporaryFile() as copy:
            copy.write(head)
            shutil.copyfileobj(pipe, copy)
            copy.flush()
            try:
                yield from self.read(copy.name, name=name)
            except InputError as error:
                raise InputError(str(error).replace(copy.name, name)) from None

    def _form_of_lines(self, head: bytes) -> str | None:
        """One line of a pipe must name two columns to be a header, as prose may name one and no row has come yet."""
        if MAGIC.match(head) or WIDE_MARK.match(head):
            return None
        first = head.lstrip().partition(b"\n")[0]
        form = sniff(head, columns=self._columns, told=_TOLD.get(self.form))
        if form == "csv" and head.count(b"\n") <= 3 and sniff(first, columns=self._columns) != "csv":
            form = "text"
        if form == "json" and first.startswith(b"[") and first.rstrip().endswith(b"]") and len(first) < HEAD_BYTES:
            form = "jsonl"
        return form if form in ("jsonl", "text", "blank") and not self._is_table(form) else None

    def _is_table(self, form: str) -> bool:
        """Plain text has no fields, so options that name some mean a table."""
        return form != "blank" and (
            self.form == "table" or ((self.form, form) == ("auto", "text") and bool(self.parser.paths))
        )

    @property
    def _columns(self) -> list[Column]:
        """Those by which a header is known."""
        given = self.parser.given
        usual = {name: " ".join(USUAL.text) if name == "text" else getattr(USUAL, name) for name in FIELDS}
        columns = [Column(path, required=False) for path in dict.fromkeys(chain(*given.values()))]
        columns += [
            Column(f"usual {name}", usual[name].split(), False, aliases_only=True)
            for name in FIELDS
            if name not in given
        ]
        return [*columns, Column("selftext", required=False)]

    def _announced(self, batches: Iterable[Messages], name: str, form: str, lost: Counter[str]) -> Iterator[Messages]:
        """Say how an input is read, once for all those that are read alike."""
        for number, messages in enumerate(batches):
            if not number:
                fields = None if messages.form == "text" else self.parser.describe(messages)
                note = f"{form}: {fields or 'each line is a post'}" if fields or messages.form == "text" else form
                if self.parser.attachments != bool(fields and fields.export.attachments):
                    note += f" (--attachments {'finds none in these' if self.parser.attachments else _ATTACHMENTS})"
                if note not in self.notes:
                    self.notes.add(note)
                    say(f"reading {name} as {note}")
            yield messages
        if lost:
            yield Messages([Reject(reason) for reason in lost.elements()], [name] * lost.total())


def _is_pipe(path: str) -> bool:
    return path == STANDARD or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


def _lines(blocks: Iterable[bytes], form: str, prefix: str) -> Iterator[Messages]:
    split = ([line[:-1] for line in BytesIO(block)] for block in blocks)  # bytes.split goes a byte at a time.
    batches = (lines[start : start + BATCH] for lines in split for start in range(0, len(lines), BATCH))
    return _numbered(batches, prefix, "json" if form == "jsonl" else "text")


def _numbered(batches: Iterable[Sequence], prefix: str, form: str) -> Iterator[Messages]:
    number = 1
    for values in batches:
        yield Messages(values, Places(prefix, number), form=form)
        number += len(values)
