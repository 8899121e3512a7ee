"""Queries as they were typed, from the forms in which logs keep them."""

import re
from urllib.parse import unquote_plus

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.io.json_text import BadJson, loads
from monoseme.io.queries.exports import PLACEHOLDERS
from monoseme.io.tables.values import map_distinct, only

USUAL_PARAMETERS = "q|query|s|search|search_query|search_term|searchterm|keyword|keywords|k|term"
_STRING = r'"(?P<value>(?:[^"\\]|\\.)*)"'
_SEARCH_CLAUSE = (
    r'"key":"search_term","value":\{"string_value":'
    r'|"(?:multi_match|(?:simple_)?query_string|combined_fields)":\s*\{[^{}]*?"query":\s*'
    r'|"match(?:_phrase|_phrase_prefix|_bool_prefix)?":\s*\{\s*"[^"]+":\s*(?:\{[^{}]*?"query":\s*)?'
)
_SERVER_SYNTAX = r"\{![^}]*\}|\b[\w.]+:|\b(?:AND|OR|NOT)\b"


def from_urls(urls: pa.Array, parameter: str | None) -> pa.Array:
    """The search parameter of each URL, still encoded. Null where there is none."""
    names = re.escape(parameter) if parameter else USUAL_PARAMETERS
    return pc.struct_field(pc.extract_regex(urls, rf"(?i)(?:^|[?&])(?:{names})=(?P<value>[^&# ]+)"), "value")


def from_bodies(bodies: pa.Array) -> pa.Array:
    """The search term of each event, or the first full-text clause of each request, which may be cut short."""
    bodies = pc.if_else(pc.starts_with(bodies, '{\\"'), pc.replace_substring_regex(bodies, r"\\(.)", r"\1"), bodies)
    texts = pc.struct_field(pc.extract_regex(bodies, f"(?:{_SEARCH_CLAUSE}){_STRING}"), "value")
    return pc.coalesce(map_distinct(only(texts, pc.match_substring(texts, "\\")), _unescaped, pa.string()), texts)


def without_syntax(queries: pa.Array) -> pa.Array:
    """Queries without the field names and operators that an application sends to Solr or Elasticsearch."""
    return pc.replace_substring_regex(queries, _SERVER_SYNTAX, " , ")


def as_typed(queries: pa.Array) -> pa.Array:
    """Undo URL encoding, and make spaces of quotes and of a `+` before a word. Null for a placeholder."""
    queries = only(queries, pc.invert(pc.is_in(queries, pa.array(PLACEHOLDERS))))
    marked = pc.match_substring_regex(queries, '[%+"“”]').fill_null(False)
    texts = queries.filter(marked)
    encoded = only(texts, pc.match_substring_regex(texts, "%[0-9A-Fa-f]{2}"))
    texts = pc.coalesce(map_distinct(encoded, _decoded, pa.string()), texts)
    texts = pc.replace_substring_regex(texts, '["“”]', " ")
    return pc.replace_with_mask(queries, marked, pc.replace_substring_regex(texts, r"\+([\pL\pN])|(?:^| )\+", r" \1"))


def _unescaped(text: str) -> str | None:
    try:
        return loads(f'"{text}"'.encode())
    except BadJson:
        return None


def _decoded(query: str) -> str | None:
    try:
        return unquote_plus(query, errors="strict")
    except UnicodeDecodeError:  # As in "100%cashmere".
        return None
