"""Names that the crawl lacks, but that posts or tables of known things attest well enough to be judged."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.counting.columns import Count
from monoseme.lexicon.counting.counter import unpack_counts
from monoseme.text.tokenizer import keyword_keys

LEAST_POSTS = 4  # Distinct posts that must write a name as one, if no table lists it.
LITTER = r"^[^\pL\pN]+ | [^\pL\pN]+$| ('s\b)"  # Footnote marks in tables, and the space in "Sahlen 's Stadium".


def with_newcomers(counts: pa.Table, posts: pa.Table | None, listings: pa.Table | None) -> pa.Table:
    """Add to one partition of the crawl's counts a row of zeros for each new name, in the order of the keys.

    A name is new if many posts write it as a name, if a table attests it, or if a table lists it and a post names it.
    """
    found, named = [], KeyTable()
    if posts:
        keys = KeyTable()
        rows = keys.add(to_numpy(posts["key"]))
        uses = np.bincount(rows, unpack_counts(posts)[:, Count.NAMED_DOCS])[rows]
        named.add(to_numpy(posts["key"])[uses > 0])
        found.append(posts.select(["key", "keyword"]).filter(to_arrow(uses >= LEAST_POSTS)))
    if listings:
        wanted = to_numpy(listings["attested"]) | (named.find(to_numpy(listings["key"])) != ABSENT)
        found.append(listings.select(["key", "keyword"]).filter(to_arrow(wanted)).drop_null())
    if not found:
        return counts
    schema = counts.select(["key", "keyword"]).schema
    names = pa.concat_tables(table.cast(schema) for table in found)
    names = names.filter(to_arrow(KeyTable(to_numpy(counts["key"])).find(to_numpy(names["key"])) == ABSENT))
    names = names.set_column(
        1, "keyword", pc.utf8_normalize(pc.replace_substring_regex(names["keyword"], LITTER, r"\1"), "NFC")
    )
    names = names.filter(to_arrow(keyword_keys(names["keyword"]) == to_numpy(names["key"])))
    # The last spelling in order is the one with accents or punctuation, which also matches the plain one.
    names = names.sort_by([("key", "ascending"), ("keyword", "descending")])
    names = names.take(to_arrow(np.unique(to_numpy(names["key"]), return_index=True)[1]))
    zeros = to_arrow(np.zeros(len(names), np.int64))
    added = pa.table({name: names[name] if name in schema.names else zeros for name in counts.column_names})
    return pa.concat_tables([counts, added.cast(counts.schema)]).sort_by("key")
