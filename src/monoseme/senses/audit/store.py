"""An audit's files: `senses/*.parquet` and `audit.json`. They may share a folder with a build."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from monoseme.core import versions
from monoseme.core.arrays import to_arrow
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage import publishing
from monoseme.io.storage.kinds import AUDIT
from monoseme.text.tokenizer import listed

SENSES, MANIFEST = "senses", AUDIT.manifest

EXAMPLE = pa.struct([("url", pa.string()), ("text", pa.string()), ("start", pa.int32()), ("end", pa.int32())])
CUE = pa.struct([("word", pa.string()), ("contexts", pa.int32())])
SCHEMA = pa.schema(
    [
        ("keyword", pa.string()),
        ("contexts", pa.int32()),
        # With too few contexts, the numbers below are null and the lists are empty.
        ("senses", pa.int32()),
        ("dominant_share", pa.float64()),
        ("dominant_low", pa.float64()),
        ("dominant_high", pa.float64()),
        # One entry for each sense, the commonest first.
        ("labels", pa.list_(pa.string())),
        ("shares", pa.list_(pa.float64())),
        ("named", pa.list_(pa.bool_())),
        ("examples", pa.list_(pa.list_(EXAMPLE))),
        ("cues", pa.list_(pa.list_(CUE))),
    ]
)
READABLE = [name for name in SCHEMA.names if name != "cues"]


def write_senses(senses: pa.Table, folder: str, partition: int) -> None:
    with storage.replacing(storage.join(folder, SENSES, f"part-{partition:05}.parquet")) as file:
        pq.write_table(senses.replace_schema_metadata(versions.stamp("audit")), file, compression="zstd")


def write_manifest(folder: str, counters: Mapping[str, int], about: Mapping[str, Any]) -> None:
    publishing.write_manifest(folder, AUDIT, "audit", {"counters": dict(sorted(counters.items())), **about})


def read_manifest(folder: str) -> dict[str, Any]:
    """Its `counters` and `options`."""
    manifest = publishing.Published.open(folder, AUDIT).manifest
    try:
        return {"counters": Counter(manifest["counters"]), "options": dict(manifest["options"])}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{storage.join(folder, MANIFEST)} is damaged: {error}") from error


def has_audit(folder: str) -> bool:
    return storage.exists(storage.join(folder, MANIFEST))


def read_audit(folder: str, keywords: Sequence[str] | None = None, columns: Sequence[str] = READABLE) -> pa.Table:
    """The rows of an audit: all, or those of some keywords, however they are spelled here."""
    return publishing.read_whole(lambda: _read_parts(folder, keywords, columns))


def _read_parts(folder: str, keywords: Sequence[str] | None, columns: Sequence[str]) -> pa.Table:
    if not (files := publishing.Published.open(folder, AUDIT).parts(SENSES)):
        raise InputError(f"{folder} is damaged: it has no {SENSES}")
    parts = []
    for file in files:
        if keywords is None:
            parts.append(_read_part(file.path, columns))
        else:
            rows = np.flatnonzero(listed(_read_part(file.path, ["keyword"])["keyword"], keywords))
            if len(rows) or not parts:
                parts.append(_read_part(file.path, columns).take(to_arrow(rows)))
    return pa.concat_tables(parts).combine_chunks()


def _read_part(path: str, columns: Sequence[str]) -> pa.Table:
    try:
        with storage.open_file(path) as file:
            parquet = pq.ParquetFile(file)
            versions.check("audit", parquet.schema_arrow.metadata, path)
            return parquet.read(columns, use_threads=False).select(columns)
    except FileNotFoundError as error:
        raise publishing.Replaced(path) from error
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(f"{path} is damaged: {str(error).splitlines()[0]}") from error
