"""Queries as they were typed, from the forms in which logs keep them."""

import re
from urllib.parse import unquote_plus

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.io.tables.values import map_distinct, only

USUAL_PARAMETERS = (
    "q",
    "query",
    "s",
    "search",
    "search_query",
    "search_term",
    "searchterm",
    "keyword",
    "keywords",
    "k",
    "term",
)
_PLACEHOLDERS = ("(not set)", "(not provided)", "(other)", "\\N", "NULL")


def from_urls(urls: pa.Array, parameter: str | None) -> pa.Array:
    """The search parameter of each URL, still encoded. Null where there is none."""
    names = re.escape(parameter) if parameter else "|".join(USUAL_PARAMETERS)
    return pc.struct_field(pc.extract_regex(urls, rf"(?i)[?&](?:{names})=(?P<value>[^&# ]+)"), "value")


def as_typed(queries: pa.Array) -> pa.Array:
    """Undo URL encoding, and make spaces of quotes and of a `+` before a word. Null for a placeholder."""
    queries = only(queries, pc.invert(pc.is_in(queries, pa.array(_PLACEHOLDERS))))
    marked = pc.match_substring_regex(queries, '[%+"“”]').fill_null(False)
    texts = queries.filter(marked)
    encoded = only(texts, pc.match_substring_regex(texts, "%[0-9A-Fa-f]{2}"))
    texts = pc.coalesce(map_distinct(encoded, _decoded, pa.string()), texts)
    texts = pc.replace_substring_regex(texts, '["“”]', " ")
    return pc.replace_with_mask(queries, marked, pc.replace_substring_regex(texts, r"\+([\pL\pN])|(?:^| )\+", r" \1"))


def _decoded(query: str) -> str | None:
    try:
        return unquote_plus(query, errors="strict")
    except UnicodeDecodeError:  # As in "100%cashmere".
        return None
