"""The XML of the Senseval-2 lexical sample task."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from xml.parsers import expat

from monoseme.core.errors import InputError
from monoseme.io.contexts.records import Record
from monoseme.io.lines import line_blocks

_WORDS_SHOWN = 5


def read_senseval(path: str, target: str | None, counters: Counter[str]) -> Iterator[Record]:
    """The instances of the file's one word, or of the target among several. No entity is expanded or fetched."""

    def refuse_entity(name: str, *_: object) -> None:
        raise InputError(f"{path} declares the XML entity {name!r}, and entities are not expanded: remove it")

    instances = _Instances()
    parser = expat.ParserCreate("utf-8")
    parser.UseForeignDTD(True)  # The task's files use entities of a DTD that we do not read. This skips them.
    parser.buffer_text = True
    parser.EntityDeclHandler = refuse_entity
    parser.SkippedEntityHandler = lambda *_: instances.add_text(" ")
    parser.StartElementHandler, parser.EndElementHandler = instances.open, instances.close
    parser.CharacterDataHandler = instances.add_text
    try:
        for number, block in enumerate(line_blocks(path, counters)):
            parser.Parse(block if number else block.lstrip())
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise InputError(f"{path} is not well-formed XML: {error}") from error

    words = list(instances.by_word)
    if len(words) > 1:
        named = [word for word in words if target in (word, re.split(r"[.-]\w$", word)[0])]
        if len(named) != 1:
            shown = ", ".join(map(repr, words[:_WORDS_SHOWN]))
            raise InputError(
                f"{path} has the contexts of {len(words)} words: choose one with --target, such as {shown}"
            )
        words = named
    return (record for word in words for record in instances.by_word[word])


class _Instances:
    """Gathers records from the parser's events."""

    def __init__(self) -> None:
        self.by_word: defaultdict[str, list[Record]] = defaultdict(list)
        self._word, self._name = "", ""
        self._label: str | None = None
        self._parts: list[list[str]] = []  # The text before the head, in it and after it, as far as it has come.
        self._in_context = False

    def open(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "lexelt":
            self._word = attributes.get("item", "")
        elif tag == "instance":
            self._name, self._label, self._parts = attributes.get("id", ""), None, [[]]
        elif tag == "answer":
            self._label = self._label or attributes.get("senseid")
        elif tag == "context":
            self._in_context = bool(self._parts)
        elif tag == "head" and len(self._parts) == 1:
            self._parts.append([])

    def close(self, tag: str) -> None:
        if tag == "head" and len(self._parts) == 2:
            self._parts.append([])
        elif tag == "context":
            self._in_context = False
        elif tag == "instance":
            records = self.by_word[self._word]
            records.append(self._record(self._name or str(len(records) + 1)))

    def add_text(self, text: str) -> None:
        if self._in_context:
            self._parts[-1].append(text)

    def _record(self, name: str) -> Record:
        before, head, after = [*(" ".join("".join(part).split()) for part in self._parts), "", ""][:3]
        text = " ".join(filter(None, (before, head, after)))
        if not head:
            return Record(name, text, label=self._label)
        start = len(before) + bool(before)
        return Record(name, text, start, start + len(head), self._label)
