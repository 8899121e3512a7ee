"""The schemas of records. The published JSON Schemas are the one definition, and the others are made from them."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import orjson
import pyarrow as pa

POST_SCHEMA, MENTION_SCHEMA, DEAD_LETTER_SCHEMA = "post.v1", "mention.v1", "dead-letter.v1"
OF_THE_POST = ("time", "thread", "edited", "lexicon", "campaigns", "fields")  # What each of its mentions repeats.
TIME = pa.timestamp("ms", "UTC")

_ARROW = {"string": pa.string(), "integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_()}
_BIGQUERY = {"string": "STRING", "integer": "INT64", "number": "FLOAT64", "boolean": "BOOL", "object": "JSON"}

Schema = dict[str, Any]


@cache
def json_schema(name: str) -> Schema:
    """The JSON Schema of a kind of record, such as "post.v1"."""
    if name != MENTION_SCHEMA:
        return orjson.loads((files("monoseme") / "schemas" / f"{name}.json").read_bytes())
    post = json_schema(POST_SCHEMA)["properties"]
    own = {
        "id": post["id"],
        "kind": {"type": "string", "enum": ["keyword", "entity"]},
        "mention": {"type": "string", "description": "The words as the post has them."},
    }
    return {
        "type": "object",
        "required": [*own, "name", "start", "end", "score", "lexicon"],
        "properties": own | post["entities"]["items"]["properties"] | {name: post[name] for name in OF_THE_POST},
    }


def arrow_schema(name: str, kept: Mapping[str, pa.DataType] | None = None, time: pa.DataType = TIME) -> pa.Schema:
    """A record as a table's row. `kept` gives the columns of `fields`, which is left out if there are none."""

    def columns(schema: Schema) -> list[pa.Field]:
        typed = ((key, type_of(value)) for key, value in schema["properties"].items())
        return [pa.field(key, type_) for key, type_ in typed if type_ is not None]

    def type_of(schema: Schema) -> pa.DataType | None:
        if _kind(schema) == "array":
            return pa.list_(type_of(schema["items"]))
        if _kind(schema) == "object":
            inner = columns(schema) if "properties" in schema else list((kept or {}).items())
            return pa.struct(inner) if inner else None
        return time if schema.get("format") == "date-time" else _ARROW[_kind(schema)]

    return pa.schema(columns(json_schema(name)), {"monoseme": name})


def bigquery_schema(name: str = POST_SCHEMA) -> Schema:
    """For `WriteToBigQuery(schema=...)`, where records are dictionaries."""

    def columns(schema: Schema) -> list[Schema]:
        return [column(key, value, key in schema.get("required", ())) for key, value in schema["properties"].items()]

    def column(key: str, schema: Schema, required: bool) -> Schema:
        if _kind(schema) == "array":
            return column(key, schema["items"], required) | {"mode": "REPEATED"}
        found = {"name": key, "mode": "REQUIRED" if required else "NULLABLE"}
        if "properties" in schema:
            return found | {"type": "RECORD", "fields": columns(schema)}
        return found | {"type": "TIMESTAMP" if schema.get("format") == "date-time" else _BIGQUERY[_kind(schema)]}

    return {"fields": columns(json_schema(name))}


def _kind(schema: Schema) -> str:
    kind = schema.get("type", "string")
    return kind if isinstance(kind, str) else next(one for one in kind if one != "null")
