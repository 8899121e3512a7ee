"""The stored lexicon: a Parquet file, or a plain list of keywords."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from monoseme.core import versions
from monoseme.core.arrays import as_texts, to_arrow
from monoseme.core.errors import InputError
from monoseme.io import storage

# A build's folder, with the features of its commonest keywords only.
SHIPPED = str(Path(__file__).parents[1] / "data" / "english")
FILE_NAME = "lexicon.parquet"
SCHEMA = pa.schema([("keyword", pa.string()), ("score", pa.float64()), ("unambiguous", pa.bool_())])


@dataclass(frozen=True)
class Lexicon:
    table: pa.Table
    version: str  # A digest of the content.

    @classmethod
    def load(cls, path: str | None = None) -> "Lexicon":
        """Read a file, or the lexicon in a build's folder. With no path, read the one in the package."""
        path = locate(path)
        content = storage.read_bytes(path)
        if path.lower().endswith(".parquet") or content.startswith(b"PAR1"):
            return cls(_parse_parquet(content, path), _digest(content))
        from monoseme.io.keyword_lists import read_keywords  # Slow to import, and seldom needed.

        return cls.of(read_keywords(path))

    @classmethod
    def of(cls, keywords: Iterable[str]) -> "Lexicon":
        texts = as_texts(keywords)
        ones = to_arrow(np.ones(len(texts.bounds) - 1))
        columns = [texts.to_arrow().cast(pa.string()), ones, ones.cast(pa.bool_())]
        return cls(pa.Table.from_arrays(columns, schema=SCHEMA), _digest(texts.data.tobytes() + texts.bounds.tobytes()))


def locate(path: str | None) -> str:
    """The file that a user means by a lexicon's path."""
    path = SHIPPED if path is None else path
    for candidate in (storage.join(path, FILE_NAME), path):
        if storage.exists(candidate):
            return candidate
    raise InputError(f"there is no lexicon at {path}")


def write_lexicon(table: pa.Table, path: str, about: Mapping[str, str]) -> None:
    ordered = table.select(SCHEMA.names).cast(SCHEMA).sort_by("keyword").combine_chunks()
    with storage.replacing(path) as file:
        pq.write_table(
            ordered.replace_schema_metadata({**versions.stamp("lexicon"), **about}),
            file,
            compression="zstd",
            use_dictionary=["score"],
            write_page_checksum=True,
        )


def _parse_parquet(content: bytes, path: str) -> pa.Table:
    try:
        table = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read(use_threads=False)
        table.validate(full=True)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"the lexicon {path} is damaged: {str(error).splitlines()[0]}") from error
    versions.check("lexicon", table.schema.metadata, path)
    for field in SCHEMA:
        if field.name not in table.column_names:
            raise InputError(f"{path} is not a lexicon: it has no '{field.name}' column")
        if table[field.name].null_count:
            raise InputError(f"the lexicon {path} is damaged: its '{field.name}' column has empty values")
    table = table.select(SCHEMA.names)
    try:
        return table if table.schema.types == SCHEMA.types else table.cast(SCHEMA)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a lexicon: {error}") from error


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
