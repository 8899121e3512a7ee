"""Tables of known things: the one reader of `--entities`, `--watch` and `--profiles`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.errors import InputError
from monoseme.io.tables import Column, read_batches

NAMES = pa.list_(pa.string())
SCHEMA = pa.schema(
    [
        ("name", pa.string()),
        ("aliases", NAMES),
        ("count", pa.int64()),  # How often the row's aliases were seen to mean the thing, as in a table of anchors.
        ("popularity", pa.int64()),
        ("type", pa.string()),
        ("description", pa.string()),
        ("wikidata", pa.string()),
        ("url", pa.string()),
        ("handles", NAMES),  # Without the @.
        ("tickers", NAMES),  # Without the $.
        ("confirm", NAMES),
        ("exclude", NAMES),
        ("parent", pa.string()),
        ("examples", NAMES),
    ]
)
_USUAL_NAMES = {
    "name": "title, page title, profile, full name, display name, brand, company, keyword",
    "label": "",
    "entity": "",  # A name in some tables, and a Wikidata id in others.
    "aliases": "alias, aka, also known as, other names, synonyms, anchor, anchor text, redirects, redirect",
    "count": "anchor count, frequency",
    "popularity": "views, page views",
    "type": "types, entity type, kind, category",
    "description": "desc, about, summary, definition",
    "wikidata": "wikidata id, qid",
    "url": "link, profile url, href, uri, website",
    "handles": "handle, twitter, twitter handle, x handle, screen name, bluesky, mastodon",
    "tickers": "ticker, ticker symbol, stock symbol, symbol, cashtag, cashtags",
    "confirm": "confirm words, confirming words, confirms, include, context, context words, positives",
    "exclude": "exclude words, excludes, excluded, rule out, negatives, negative, negative keywords",
    "parent": "parent name, parent company, parent brand, owner, roll up",
    "examples": "example, example posts, example post",
}
COLUMNS = tuple(
    Column(name, others.split(", ") if others else (), False, pa.int64() if name in SCHEMA.names[2:4] else pa.string())
    for name, others in _USUAL_NAMES.items()
)
MICROBLOGS = ("twitter", "x", "bluesky", "mastodon", "threads")  # The networks whose handles turn up in posts.
_SEPARATOR, _COMMA = re.compile(r"[|;\r\n]"), re.compile(",")
_POST_SEPARATOR = re.compile(r"[|\r\n]")
_WIKIDATA_ID = r"^(?:.*wikidata\.org/(?:entity|wiki)/)?(?P<id>Q\d+)$"


def read_entity_tables(
    path: str, counters: Counter[str] | None = None, needed: Sequence[str] = ()
) -> Iterator[pa.Table]:
    """A file's rows in the form of `SCHEMA`, a few megabytes at a time. A list is empty, and never null.

    With `counters`, bad rows are counted by reason and left out. Without, the first raises `InputError`. The file must
    have the `needed` columns.
    """
    named = 0
    for batch in read_batches(path, [replace(column, required=column.name in needed) for column in COLUMNS], counters):
        table = _things(batch)
        nameless = pc.is_null(table["name"])
        if lost := pc.sum(nameless).as_py():
            filled = batch.filter(nameless).to_pylist()[:1000]
            if counters is not None:
                counters["no_name"] += lost
            elif cell := next((cell for row in filled for cell in row.values() if cell and str(cell).strip()), None):
                raise InputError(f"{path} has a row with {str(cell)[:80]!r} but no name")
        named += len(table) - lost
        yield table.filter(pc.invert(nameless))
    if not named:
        raise InputError(f"{path} has no rows with a 'name' or 'title' column")


def cell_lists(column: pa.ChunkedArray, separator: re.Pattern[str] | None = None) -> Iterator[list[str]]:
    """The items of each cell: a list, or text with bars, semicolons or line breaks between. Failing those, commas."""
    cells = [cell or "" for cell in column.to_pylist()]
    separator = separator or (_SEPARATOR if any(map(_SEPARATOR.search, cells)) else _COMMA)
    for cell in cells:
        yield [stripped for item in _items(cell, separator) if (stripped := item.strip())]


def _items(cell: str, separator: re.Pattern[str]) -> list[str]:
    if cell.startswith(("[", "{")):
        with suppress(orjson.JSONDecodeError):
            items = orjson.loads(cell)
            if isinstance(items, dict):  # Handles, by network.
                items = map(items.get, MICROBLOGS)
            return [str(item) for item in items if item is not None]
    return separator.split(cell)


def _things(batch: pa.Table) -> pa.Table:
    def text(name: str) -> pa.ChunkedArray:
        trimmed = pc.utf8_trim_whitespace(batch[name])
        return pc.if_else(pc.equal(trimmed, ""), None, trimmed)

    def lists(name: str, sigil: str = "", separator: re.Pattern[str] | None = None) -> list[list[str]]:
        if batch[name].null_count == len(batch):
            return [[]] * len(batch)
        cells = cell_lists(batch[name], separator)
        return [[item.removeprefix(sigil) for item in cell] for cell in cells] if sigil else list(cells)

    entity_id, given_id = (pc.struct_field(pc.extract_regex(text(n), _WIKIDATA_ID), 0) for n in ("entity", "wikidata"))
    name = pc.coalesce(text("name"), text("label"), pc.if_else(pc.is_null(entity_id), text("entity"), None))
    aliases = lists("aliases")
    if batch["label"].null_count < len(batch):
        others = zip(aliases, text("label").to_pylist(), name.to_pylist(), strict=True)
        aliases = [[*cell, label] if label and label != own else cell for cell, label, own in others]
    if name.null_count:
        name = pc.coalesce(name, pa.array([cell[0] if cell else None for cell in aliases], pa.string()))
    columns = {
        **{column: text(column) for column in ("description", "url", "parent")},
        **{column: lists(column) for column in ("confirm", "exclude")},
        "name": name,
        "aliases": aliases,
        "count": batch["count"],
        "popularity": batch["popularity"],
        "type": [", ".join(kinds) or None for kinds in lists("type")],
        "wikidata": pc.coalesce(given_id, entity_id),
        "handles": lists("handles", "@"),
        "tickers": lists("tickers", "$"),
        "examples": lists("examples", separator=_POST_SEPARATOR),
    }
    return pa.Table.from_pydict(columns, SCHEMA)
