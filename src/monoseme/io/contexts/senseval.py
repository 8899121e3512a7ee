"""The XML of the Senseval-2 lexical sample task."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from monoseme.core.errors import InputError
from monoseme.io.contexts.records import Record
from monoseme.io.lines import line_blocks

_WORDS_SHOWN = 5


def read_senseval(path: str, target: str | None, counters: Counter[str]) -> Iterator[Record]:
    """The instances of the file's one word, or of the target among several. No entity is expanded or fetched."""

    def refuse_entity(name: str, *_: object) -> None:
        raise InputError(f"{path} declares the XML entity {name!r}, and entities are not expanded: remove it")

    tree = TreeBuilder()
    parser = expat.ParserCreate("utf-8")
    parser.UseForeignDTD(True)  # The task's files use entities of a DTD that we do not read. This skips them.
    parser.EntityDeclHandler = refuse_entity
    parser.SkippedEntityHandler = lambda *_: tree.data(" ")
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = tree.start, tree.end, tree.data
    try:
        for number, block in enumerate(line_blocks(path, counters)):
            parser.Parse(block if number else block.lstrip())
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise InputError(f"{path} is not well-formed XML: {error}") from error

    root = tree.close()
    groups = [group for group in root.iter("lexelt") if group.find(".//instance") is not None] or [root]
    words = list(dict.fromkeys(group.get("item", "") for group in groups))
    named = [word for word in words if len(words) == 1 or target in (word, re.split(r"[.-]\w$", word)[0])]
    if len(named) != 1:
        shown = ", ".join(map(repr, words[:_WORDS_SHOWN]))
        raise InputError(f"{path} has the contexts of {len(words)} words: choose one with --target, such as {shown}")
    instances = (one for group in groups if group.get("item", "") in named for one in group.iter("instance"))
    return (_record(instance, number) for number, instance in enumerate(instances, 1))


def _record(instance: Element, number: int) -> Record:
    if (mark := instance.find("context//head")) is not None:  # XML itself cannot hold a NUL.
        mark.text, mark.tail = f"\0{mark.text or ''}", f"\0{mark.tail or ''}"
    parts = "".join(text for context in instance.iter("context") for text in context.itertext()).split("\0")
    before, head, after = [*(" ".join(part.split()) for part in parts), "", ""][:3]
    start = len(before) + bool(before)
    label = next((answer.get("senseid") for answer in instance.iter("answer")), None)
    name, text = instance.get("id") or str(number), " ".join(filter(None, (before, head, after)))
    return Record(name, text, start, start + len(head), label) if head else Record(name, text, label=label)
