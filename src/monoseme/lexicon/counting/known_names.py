"""Evidence from tables of known things: which things bear each name, and how well known they are."""

from enum import IntFlag, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.hashing import EMPTY
from monoseme.core.jit import noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.text import flags
from monoseme.text.segmenter import MAX_WORDS
from monoseme.text.tokenizer import Tokens, key_of, keyword_keys, tokenize

QUALIFIER = r"(?i)\s+\(.*|,\s.*|\s+(inc|corp|corporation|ltd|limited|plc|llc)\.?$"
LEAST_ALIASES = 4  # A thing with so many other names is well known, even if its table says nothing else about it.


class Role(IntFlag):
    """What a name is to a thing. In lower case and after `known_`, each is a column that counts such things."""

    TITLES = auto()
    BRACKETED = auto()  # Mercury (planet)
    QUALIFIED = auto()  # Paris, Texas; Broadcom Inc.
    DISAMBIGUATIONS = auto()
    ALIASES = auto()
    SHORT_FORMS = auto()  # An alias whose words are all in the title: Bieber.
    LONG_FORMS = auto()  # An alias that holds all of the title's words: President Barack Obama.
    PLURALS = auto()  # The thing also goes by this name with an s added, as a common noun does.
    CAPITALIZED = auto()
    UNCAPITALIZED = auto()  # In a table that does have capitals.
    IDENTIFIED = auto()  # The thing has a Wikidata id.
    BRANDS = auto()  # The thing has a handle or a ticker.
    STARTED = auto()  # The name is only the start of the title,
    ENDED = auto()  # or its end.


BEARS = Role.TITLES | Role.BRACKETED | Role.QUALIFIED | Role.ALIASES
MEASURES = ("fame", "links", "popularity")  # Of a thing: its aliases, the links to it by this name, and its views.
KNOWN_COLUMNS = (
    "known_things",
    *(f"known_{name.lower()}" for name in Role.__members__),
    *(f"known_{part}{name}" for name in MEASURES for part in ("", "top_")),
)
LISTINGS = pa.schema(
    [
        ("key", pa.uint64()),
        ("keyword", pa.string()),  # Null unless the name may become a keyword that the crawl lacks.
        ("thing", pa.uint64()),
        ("roles", pa.uint16()),
        *((name, pa.int64()) for name in MEASURES),
        ("attested", pa.bool_()),  # Whether the table's word is enough for that.
    ]
)


def listings_of(things: pa.Table) -> pa.Table:
    """A row for each name of each thing, from a table of `io.entity_tables.SCHEMA`. Group them by `key`."""
    titles, aliases = things["name"].combine_chunks(), things["aliases"].combine_chunks()
    owners = np.concatenate([np.arange(len(titles)), to_numpy(pc.list_parent_indices(aliases))])
    written = pa.concat_arrays([titles, aliases.flatten()]).fill_null("")
    names = pc.replace_substring_regex(written, QUALIFIER, "")
    tokens, keys = tokenize(names), np.zeros((3, len(names)), np.uint64)
    roles = _roles(things, written, names, owners)
    _relate(tokens, owners, keys, roles)

    fame = to_numpy(pc.list_value_length(aliases)).astype(np.int64)[owners]
    links, popularity = (to_numpy(things[name].fill_null(0)).clip(0)[owners] for name in ("count", "popularity"))
    is_alias, words = roles & Role.ALIASES != 0, np.diff(tokens.offsets)
    attested = (roles & Role.CAPITALIZED != 0) | (
        (fame >= LEAST_ALIASES) & (~is_alias | (roles & Role.SHORT_FORMS != 0))
    )
    thing = keyword_keys(titles)[owners]
    columns = [
        keys[0],
        pc.utf8_lower(names),
        thing,
        roles,
        fame,
        links * (is_alias | (fame == 0)),
        popularity,
        attested,
    ]
    parts = [_listings(columns).filter(to_arrow((words > 0) & (words <= MAX_WORDS)))]
    for shorter, role in zip(keys[1:], (Role.STARTED, Role.ENDED), strict=True):
        rows = np.flatnonzero((shorter != EMPTY) & ~is_alias)
        zeros = np.zeros(len(rows), np.int64)
        no_names = pa.nulls(len(rows), pa.string())
        parts.append(_listings([shorter[rows], no_names, thing[rows], zeros + role, zeros, zeros, zeros, zeros]))
    return pa.concat_tables(parts)


def known_columns(keywords: KeyTable, listings: pa.Table | None) -> dict[str, np.ndarray]:
    """The `KNOWN_COLUMNS` of some keywords. A thing that several tables list counts once."""
    columns = {name: np.zeros(len(keywords), np.int64) for name in KNOWN_COLUMNS}
    rows = keywords.find(to_numpy(listings["key"])) if listings else np.empty(0, np.int32)
    if listings is None or not (rows != ABSENT).any():
        return columns
    things, order = to_numpy(listings["thing"]), np.flatnonzero(rows != ABSENT)
    order = order[np.lexsort((things[order], rows[order]))]
    rows, things = rows[order], things[order]
    firsts = np.flatnonzero(np.append(True, (rows[1:] != rows[:-1]) | (things[1:] != things[:-1])))
    rows, roles = rows[firsts], np.bitwise_or.reduceat(to_numpy(listings["roles"])[order], firsts)
    for name, role in {"things": BEARS, **Role.__members__}.items():
        columns[f"known_{name.lower()}"] += np.bincount(rows[roles & role != 0], minlength=len(keywords))
    for name in MEASURES:
        values = np.maximum.reduceat(to_numpy(listings[name])[order], firsts)
        np.add.at(columns[f"known_{name}"], rows, values)
        np.maximum.at(columns[f"known_top_{name}"], rows, values)
    return columns


def _listings(columns: list[np.ndarray | pa.Array]) -> pa.Table:
    arrays = [to_arrow(column) if isinstance(column, np.ndarray) else column for column in columns]
    return pa.Table.from_arrays(arrays, LISTINGS.names).cast(LISTINGS)


def _roles(things: pa.Table, written: pa.Array, names: pa.Array, owners: np.ndarray) -> np.ndarray:
    """The roles that show in the spelling of a name and in the row of its thing."""
    is_title, whole = np.arange(len(names)) < len(things), to_numpy(pc.equal(written, names))
    bracketed, listing = (to_numpy(pc.ends_with(written, end)) for end in (")", "(disambiguation)"))
    accounts = sum(to_numpy(pc.list_value_length(things[name])) for name in ("handles", "tickers"))
    named = ~is_title & to_numpy(pc.ends_with(names, "s"))
    singulars = keyword_keys(pc.utf8_slice_codeunits(names.filter(to_arrow(named)), 0, -1))
    pairs = keyword_keys(names) + owners.astype(np.uint64)
    holds = {
        Role.TITLES: is_title & whole,
        Role.BRACKETED: bracketed & ~listing,
        Role.QUALIFIED: ~whole & ~bracketed,
        Role.DISAMBIGUATIONS: listing,
        Role.ALIASES: ~is_title & ~listing,
        Role.PLURALS: KeyTable(singulars + owners[named].astype(np.uint64)).find(pairs) != ABSENT,
        Role.IDENTIFIED: to_numpy(pc.is_valid(things["wikidata"]))[owners],
        Role.BRANDS: np.asarray(accounts)[owners] > 0,
    }
    return np.sum([rows * role.value for role, rows in holds.items()], axis=0).astype(np.uint16)


_SHORT, _LONG = Role.SHORT_FORMS.value, Role.LONG_FORMS.value
_CAPITALIZED, _UNCAPITALIZED = Role.CAPITALIZED.value, Role.UNCAPITALIZED.value


@noalloc_kernel
def _relate(tokens: Tokens, owners: np.ndarray, keys: np.ndarray, roles: np.ndarray) -> None:
    """Give each name's key, whole and without its last and its first word, and add the roles that its words show."""
    for row, owner in enumerate(owners):
        first, end = tokens.offsets[row], tokens.offsets[row + 1]
        title, title_end = tokens.offsets[owner], tokens.offsets[owner + 1]
        if first == end or title == title_end:
            continue
        keys[0, row], keys[1, row] = key_of(tokens, first, end), key_of(tokens, first, end - 1)
        keys[2, row] = key_of(tokens, first + 1, end)
        if tokens.flags[first] & flags.CAPITAL and tokens.flags[end - 1] & (flags.CAPITAL | flags.NUMBER):
            roles[row] |= _CAPITALIZED
        elif tokens.flags[title] & flags.CAPITAL:
            roles[row] |= _UNCAPITALIZED
        shared = 0
        for word in tokens.hashes[first:end]:
            shared += word in tokens.hashes[title:title_end]
        if shared == end - first < title_end - title:
            roles[row] |= _SHORT
        elif title_end - title <= shared < end - first:
            roles[row] |= _LONG
