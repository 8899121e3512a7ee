"""A build's folder: `features/*.parquet`, `lexicon.parquet` and `manifest.json`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from monoseme.core import versions
from monoseme.core.arrays import to_arrow
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage import publishing
from monoseme.io.storage.kinds import BUILD, FolderKind
from monoseme.lexicon.counting.features import NAME_SEARCHES, Totals
from monoseme.text import migration
from monoseme.text.tokenizer import listed

FEATURES, PAGES, LEXICON, MANIFEST = "features", "pages", "lexicon.parquet", BUILD.manifest
SOURCES = ("documents", "sessions", "posts")
NOTHING_ACCEPTED = "The lexicon will tag nothing. 'monoseme explain KEYWORD DIR' says why a keyword was rejected."
ROW_GROUP = 1 << 17
LEAST_READABLE = 0.1  # The share of records that must be usable, not counting those dropped for a harmless reason.
HARMLESS = {"duplicate", "empty", "http_status", "not_an_article", "not_text", "redirect"}
HARMLESS |= {"no_query", "no_words", "not_a_search", "refused_request", "total_row", "zero_count"}


def write_features(features: pa.Table, folder: str, partition: int) -> None:
    with storage.replacing(storage.join(folder, FEATURES, f"part-{partition:05}.parquet")) as file:
        pq.write_table(
            features.replace_schema_metadata(versions.stamp("features")),
            file,
            row_group_size=ROW_GROUP,
            compression="zstd",
            use_dictionary=features.column_names[1:],
            write_statistics=["keyword"],
        )


def check_yield(counters: Mapping[str, int], keywords: int, min_docs: int) -> None:
    """Fail a build that could read almost nothing, before it replaces a good one."""
    for noun in ("documents", "queries", "posts"):
        prefix = f"{noun}.dropped."
        dropped = {name.removeprefix(prefix): count for name, count in counters.items() if name.startswith(prefix)}
        lost, kept = (
            sum(count for reason, count in dropped.items() if reason not in HARMLESS),
            counters.get(f"{noun}.kept", 0),
        )
        if dropped and kept <= LEAST_READABLE * (kept + lost):
            reasons = ", ".join(f"{reason} {count:,}" for reason, count in sorted(dropped.items()))
            raise InputError(f"almost no {noun} could be read: {kept:,} kept; dropped as {reasons}")
    if not keywords:
        documents = Totals.of(counters).documents
        raise InputError(
            f"no word is in {min_docs} of the {documents} distinct documents: add more, or lower --min-docs"
        )


def write_manifest(folder: str, counters: Mapping[str, int], about: Mapping[str, Any]) -> None:
    counted = {name: counters[name] for name in sorted(counters) if name not in NAME_SEARCHES}
    fields = {**Totals.of(counters)._asdict(), "counters": counted, **about}
    publishing.write_manifest(folder, BUILD, "features", fields)


@dataclass(frozen=True)
class Build(publishing.Published):
    """The stored output of `monoseme build`. `files` are those of its features."""

    totals: Totals
    files: list[storage.File]

    @classmethod
    def open(cls, folder: str, kind: FolderKind = BUILD) -> "Build":
        return publishing.read_whole(lambda: cls._of(publishing.Published.open(folder, kind)))

    @classmethod
    def _of(cls, published: publishing.Published) -> "Build":
        folder, manifest = published.folder, published.manifest
        try:
            versions.check("features", manifest["versions"], folder)
            totals = Totals(**{name: manifest[name] for name in Totals._fields if name in manifest or name in SOURCES})
        except (KeyError, TypeError) as error:
            raise InputError(f"{storage.join(folder, MANIFEST)} is damaged: {error}") from error
        if not (files := published.parts(FEATURES)):
            raise InputError(f"{folder} is damaged: it has no {FEATURES}")
        return cls(folder, BUILD, manifest, totals, files)

    def summary(self) -> str:
        """What went in and what came out, in a few lines."""
        sizes = ", ".join(f"{size:,} {name}" for name in SOURCES if (size := self.manifest[name]))
        counters = self.manifest["counters"].items()
        dropped = [f"{count:,} {name.replace('.dropped.', ' as ')}" for name, count in counters if ".dropped." in name]
        found = f"{self.manifest['keywords']:,} keywords, {self.manifest['unambiguous']:,} of them unambiguous"
        return "\n".join(
            [
                f"Counted {sizes}.",
                *([f"Dropped {', '.join(dropped)}."] if dropped else []),
                f"Wrote {found}, to {self.folder}",
                *([] if self.manifest["unambiguous"] else [NOTHING_ACCEPTED]),
            ]
        )

    def features(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The feature table, a file at a time."""
        return (read_features(file.path, columns) for file in self.files)

    def look_up(self, keywords: Sequence[str]) -> pa.Table:
        """The rows of the keywords that the crawl has, however they are spelled here."""
        found: list[pa.Table] = []
        for file in self.files:
            rows = np.flatnonzero(listed(read_features(file.path, ["keyword"])["keyword"], keywords))
            if len(rows) or not found:
                found.append(read_features(file.path).take(to_arrow(rows)))
        return pa.concat_tables(found).combine_chunks()


def read_features(path: str, columns: Sequence[str] | None = None) -> pa.Table:
    try:
        with storage.open_file(path) as file:
            table = (parquet := pq.ParquetFile(file)).read(columns)
            if migration.needs_migration(parquet.schema_arrow.metadata):
                table = table.filter(migration.still_counted(parquet.read(["keyword"])["keyword"]))
            return table
    except FileNotFoundError as error:
        raise publishing.Replaced(path) from error
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is damaged: {str(error).splitlines()[0]}") from error
