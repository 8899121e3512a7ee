"""E-mails as headless contexts: the subject and the body, without the other headers."""

import email.policy
import posixpath
from collections import Counter
from collections.abc import Iterator
from email.errors import MessageError

from monoseme.io.contexts.records import Record
from monoseme.io.crawl.pages import decode, web_page
from monoseme.io.lines import whole_records
from monoseme.io.streams import DamagedFile, open_stream

MAX_MESSAGE_BYTES = 64 << 20
_NEXT_MESSAGE = b"\nFrom "
_MAILDIR_FOLDERS = {"cur", "new", "tmp"}
_MAIL_HEADERS = ("from", "subject", "message-id", "content-type")


def read_folder(paths: list[str], counters: Counter[str]) -> Iterator[Record]:
    """Each file is a message or a plain text. If they lie in several subfolders, those are their labels."""
    root = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    for path in paths:
        name = posixpath.relpath(path, root)
        label = "/".join(folder for folder in name.split("/")[:-1] if folder not in _MAILDIR_FOLDERS)
        try:
            with open_stream(path) as stream:
                yield from _message(name, stream.read(MAX_MESSAGE_BYTES + 1), label or None, counters)
        except DamagedFile as damage:
            counters[damage.reason] += 1


def read_mbox(path: str, counters: Counter[str]) -> Iterator[Record]:
    """The standard library's reader wants a local, uncompressed file."""
    with open_stream(path) as stream:
        blocks = whole_records(iter(stream.read1, b""), path, counters, end=_NEXT_MESSAGE, limit=MAX_MESSAGE_BYTES)
        messages = filter(None, (message for block in blocks for message in block.split(_NEXT_MESSAGE)))
        for number, message in enumerate(messages, 1):
            yield from _message(str(number), message.partition(b"\n")[2], None, counters)


def _message(name: str, data: bytes, label: str | None, counters: Counter[str]) -> Iterator[Record]:
    if len(data) > MAX_MESSAGE_BYTES:
        counters["too_long"] += 1
        return
    try:
        text = _text(data)
    except (MessageError, RecursionError, ValueError, IndexError):  # What malformed headers and nesting raise.
        counters["bad_message"] += 1
        return
    if "\0" in text:
        counters["not_text"] += 1
    else:
        yield Record(name, text.strip(), label=label)


def _text(data: bytes) -> str:
    message = email.message_from_bytes(data, policy=email.policy.default)
    if not any(header in message for header in _MAIL_HEADERS):
        return decode(data)
    body = ""
    if (part := message.get_body(("plain", "html"))) is not None:
        payload = part.get_payload(decode=True)
        body = decode(payload, part.get_content_charset()) if isinstance(payload, bytes) else ""
        if part.get_content_subtype() == "html":
            if isinstance(page := web_page("", body), str):
                raise ValueError(f"its HTML is {page}")
            body = page.text
    return f"{message.get('subject', '')}\n\n{body}"
