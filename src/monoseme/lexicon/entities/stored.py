"""A build's `entities.parquet`: a row for each thing, with the names that may mean it."""

import pyarrow as pa
import pyarrow.parquet as pq

from monoseme.core import versions
from monoseme.core.errors import InputError
from monoseme.io import storage

ALIAS = pa.struct(
    [
        ("alias", pa.string()),
        ("share", pa.float32()),  # Of the alias's uses as a name, those that mean this thing.
        ("sources", pa.uint16()),  # The bits of `claims.Source`.
        # How the alias is written, whatever it means.
        ("pages", pa.int32()),
        ("posts", pa.int32()),
        ("capitals", pa.float32()),
        ("post_capitals", pa.float32()),
        ("all_caps", pa.float32()),
    ]
)
SCHEMA = pa.schema(
    [
        ("name", pa.string()),
        ("type", pa.string()),  # "word" marks no thing, but the plain word that one of the aliases also is.
        ("wikidata", pa.string()),
        ("url", pa.string()),
        ("fame", pa.int32()),
        ("cues", pa.list_(pa.string())),
        ("aliases", pa.list_(ALIAS)),
    ]
)
_REPETITIVE = [
    "type",
    "fame",
    "cues.list.element",
    *(f"aliases.list.element.{field.name}" for field in list(ALIAS)[1:]),
]
_SORTED = ["name", "url", "aliases.list.element.alias"]


def write_entities(table: pa.Table, path: str) -> None:
    with storage.replacing(path) as file:
        pq.write_table(
            table.replace_schema_metadata(versions.stamp("lexicon")),
            file,
            row_group_size=max(len(table), 1),
            compression="zstd",
            compression_level=9,
            use_dictionary=_REPETITIVE,
            column_encoding=dict.fromkeys(_SORTED, "DELTA_BYTE_ARRAY"),
            write_statistics=False,
            write_page_checksum=True,
        )


def read_entities(path: str, content: bytes | None = None) -> pa.Table:
    """From a file, or its content if that is read already. `type` and the words of `cues` come dictionary-encoded."""
    try:
        source = pa.BufferReader(storage.read_bytes(path) if content is None else content)
        file = pq.ParquetFile(source, read_dictionary=["type", "cues.list.element"], page_checksum_verification=True)
        versions.check("lexicon", file.schema_arrow.metadata, path)
        return file.read(SCHEMA.names, use_threads=False).select(SCHEMA.names).combine_chunks()
    except (pa.ArrowException, KeyError) as error:
        raise InputError(
            f"{path} is damaged, or is not the entities of a build: {str(error).splitlines()[0]}"
        ) from error
