"""JSON as real files and feeds hold it. It imports nothing slow."""

import codecs
import json
import re
from collections.abc import Iterable
from typing import Any

import orjson

from monoseme.core.errors import InputError

MAX_DOCUMENT_BYTES = 64 << 20
ASSIGNMENT = re.compile(rb"\s*+(?:var )?[\w.$]+ ?= ?(?=\[\s*[{\]]|\{\s*\")")  # As in the tweets.js of an archive.
_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.IGNORECASE)  # Group 1 is half of a pair.


class BadJson(InputError):
    """`reason` is `invalid_json` or `too_deep`."""

    def __init__(self, message: str, reason: str = "invalid_json") -> None:
        super().__init__(message)
        self.reason = reason


def loads(data: bytes) -> Any:
    """One JSON value. NaN is null, half an emoji is U+FFFD, and raw tabs and a byte-order mark do no harm."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        data = _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], data.removeprefix(codecs.BOM_UTF8))
    try:
        return orjson.loads(json.dumps(json.loads(data.decode(), strict=False, parse_constant=lambda _: None)))
    except (ValueError, RecursionError) as error:
        raise BadJson(str(error), "too_deep" if isinstance(error, RecursionError) else "invalid_json") from None


def load_document(blocks: Iterable[bytes], name: str, limit: int = MAX_DOCUMENT_BYTES) -> Any:
    """One JSON value that fills a file, or that a script assigns to a variable."""
    text = bytearray()
    for block in blocks:
        text += block
        if len(text) > limit:
            raise InputError(f"{name} is one JSON document of over {limit >> 20} MB: save it as JSON Lines")
    start = assigned.end() if (assigned := ASSIGNMENT.match(text)) else 0
    try:
        return loads(bytes(text[start:]).rstrip(b"; \r\n"))
    except BadJson as error:
        raise InputError(f"{name} is neither JSON nor JSON Lines: {error}") from None
