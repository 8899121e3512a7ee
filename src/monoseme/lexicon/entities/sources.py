"""Cutting pages, links and tables down to what one worker can hold: the things that the crawl speaks of most."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.io.entity_tables import SCHEMA
from monoseme.lexicon.entities.claims import name_keys, stems
from monoseme.lexicon.entities.kinds import Type
from monoseme.lexicon.entities.usage import Usage

MAX_SUBJECTS, MAX_ROWS, MAX_NAMES, MAX_SAMPLES = 600_000, 600_000, 1_500_000, 2_500_000
SUBJECTS_FIRST = [("pages", "descending"), ("title", "ascending"), ("page", "ascending"), ("url", "ascending")]
ROWS_FIRST = [("pages", "descending"), ("name", "ascending"), ("order", "ascending")]
NAMES_FIRST = [("named_docs", "descending"), ("key", "ascending")]
SAMPLES_FIRST = [("rank", "ascending"), ("alias", "ascending"), ("thing", "ascending")]
VOUCHED = 1000  # A row that says what a thing is ranks as a name on so many pages does.


def ranked_subjects(subjects: pa.Table, usage: Usage) -> pa.Table:
    """Add `pages`, the number that have the page's name."""
    names = stems(subjects["title"].combine_chunks(), to_numpy(subjects["type"]))
    return subjects.append_column("pages", to_arrow(usage.of(name_keys(names))["named_docs"]))


def is_described(rows: pa.Table) -> np.ndarray:
    """Whether each row says what its thing is, and does not only list names for it."""
    said = [to_numpy(pc.is_valid(rows[name])) for name in ("type", "description", "wikidata", "url")]
    return np.any([*said, *(to_numpy(pc.list_value_length(rows[name])) for name in ("handles", "tickers"))], axis=0)


def ranked_rows(rows: pa.Table, usage: Usage) -> pa.Table:
    """Add `pages` and `order`. A redirect in small letters to a name that the crawl never has is left out."""
    names = rows["name"].combine_chunks()
    pages = np.maximum(
        *(
            usage.of(name_keys(stems(names, np.full(len(names), kind))))["named_docs"]
            for kind in (Type.PLACE, Type.PERSON)
        )
    )
    pages = np.where(is_described(rows), np.maximum(pages, VOUCHED), pages)
    content = [pc.binary_join(rows[name], "|") for name in ("aliases", "handles", "tickers")]
    content += [rows[name].cast(pa.string()) for name in ("wikidata", "description", "count")]
    order = name_keys(pc.binary_join_element_wise(*content, " ", null_handling="replace"))  # The same for any sharding.
    kept = (pages > 0) | to_numpy(pc.not_equal(names, pc.utf8_lower(names)))
    return rows.append_column("pages", to_arrow(pages)).append_column("order", to_arrow(order)).filter(to_arrow(kept))


def links_of(documents: pa.Table) -> pa.Table:
    """How often a wiki's pages link each name to each page, as `key`, `alias`, `target` and `count`."""
    links = documents["links"].combine_chunks().flatten()
    keys = name_keys(links.field("anchor"))
    table = pa.table({"key": to_arrow(keys), "alias": links.field("anchor"), "target": links.field("target")})
    table = table.append_column("count", to_arrow(np.ones(len(table), np.int64)))
    return add_up_links(table)


def attested(links: pa.Table, usage: Usage) -> pa.Table:
    return links.filter(to_arrow(usage.of(to_numpy(links["key"]))["named_docs"] > 0))


def add_up_links(links: pa.Table) -> pa.Table:
    sums = links.group_by(["key", "target"], use_threads=False).aggregate([("alias", "min"), ("count", "sum")])
    return sums.rename_columns({"alias_min": "alias", "count_sum": "count"}).select(links.column_names)


def as_rows(pairs: pa.Table) -> pa.Table:
    """Redirects, or links with a `count`, as rows of a table of known things."""
    size = len(pairs)
    bounds = to_arrow(np.arange(size + 1, dtype=np.int32))
    nothing = pa.ListArray.from_arrays(to_arrow(np.zeros(size + 1, np.int32)), pa.nulls(0, pa.string()))
    columns = {field.name: nothing if pa.types.is_list(field.type) else pa.nulls(size, field.type) for field in SCHEMA}
    # A wiki's link may lead to a common noun or to no page, so in small letters it does not vouch for a thing.
    columns |= {
        "name": pc.utf8_lower(pairs["target"]),
        "aliases": pa.ListArray.from_arrays(bounds, pairs["alias"].combine_chunks()),
    }
    return pa.table(columns | ({"count": pairs["count"]} if "count" in pairs.column_names else {})).cast(SCHEMA)
