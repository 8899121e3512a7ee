"""The stored lexicon: Parquet files or plain lists of keywords, laid over one another."""

import hashlib
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from monoseme.core import versions
from monoseme.core.arrays import as_texts, to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage import kinds, publishing
from monoseme.lexicon.layers import ENGLISH_COLUMN, THING, Layer, overlay
from monoseme.text.keywords import unmatchable
from monoseme.text.languages import are_english

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None

ENGLISH = "english"
# A build's folder, with the features of its commonest keywords only.
SHIPPED = str(Path(__file__).parents[1] / "data" / ENGLISH)
FILE_NAME, ENTITIES_FILE_NAME = "lexicon.parquet", "entities.parquet"
FOOTER_BYTES = 1 << 16  # The end of a Parquet file has the size and range of each part, so it stands for the whole.
SCHEMA = pa.schema([("keyword", pa.string()), ("score", pa.float64()), ("unambiguous", pa.bool_())])
# `docs` is the number of documents that a verdict rests on. A row that is not unambiguous is a shield, unless it is
# `rejected`: then it takes no part in tagging, and only keeps a later layer from bringing the keyword in.
COLUMNS = pa.schema([*SCHEMA, ("docs", pa.int64()), ("rejected", pa.bool_()), *((name, pa.string()) for name in THING)])

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lexicon:
    """Keywords and shields, ready for a tagger.

    Attributes:
        table: The columns of `SCHEMA`, and those other `COLUMNS` that say anything.
        version: A digest of the content.
        entity_files: The `entities.parquet` of each layer that has one, the lowest first.
        blocked: The entries of the block lists.
        entity_contents: The bytes of each of `entity_files`, from the same run of its build as the layer.
    """

    table: pa.Table
    version: str
    entity_files: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    entity_contents: tuple[bytes, ...] = field(default=(), repr=False)

    @classmethod
    def load(cls, paths: Paths = None, allow: Paths = None, block: Paths = None, rejected: bool = False) -> "Lexicon":
        """Read lexicons, and lay each over those before it.

        Args:
            paths: Lexicon files, builds' folders, lists of keywords, or "english" for the default, the shipped one.
            allow: Lists of keywords to tag, whatever the lexicons say.
            block: Lists of keywords never to tag. They overrule `allow`.
            rejected: Keep the rows of rejected keywords too. A tagger must not be given these.
        """
        files = layer_files(paths)
        layers, digests = [], []
        entities: dict[str, bytes] = {}
        for file in files:
            contents = _read_with_entities(file)
            layer, digest = _parse(contents.pop(file), file, rejected or len(files) > 1)
            layers.append(layer)
            digests += [digest, *(_digest(content[-FOOTER_BYTES:]) for content in contents.values())]
            entities |= contents
        table, version = _trimmed(reduce(_overlaid, layers[1:], layers[0].rows)), reduce(_combined, digests)
        lexicon = cls(table, version, tuple(entities), entity_contents=tuple(entities.values()))
        lexicon = lexicon if rejected else lexicon.without_rejected()
        return lexicon.allowing(_read_lists(allow)).blocking(_read_lists(block))

    @classmethod
    def of(cls, keywords: Iterable[str]) -> "Lexicon":
        texts = as_texts(keywords)
        return cls(_listing(texts.to_arrow(), True), _digest(texts.data.tobytes() + texts.bounds.tobytes()))

    def without_rejected(self) -> "Lexicon":
        if "rejected" not in self.table.column_names:
            return self
        return replace(self, table=_trimmed(self.table.filter(to_arrow(~to_numpy(self.table["rejected"])))))

    def allowing(self, keywords: Sequence[str]) -> "Lexicon":
        """Also tag these keywords, with a score of 1."""
        return self._ruling(keywords, True)

    def blocking(self, keywords: Sequence[str]) -> "Lexicon":
        """Tag neither these keywords nor the shorter ones inside them."""
        return replace(self._ruling(keywords, False), blocked=(*self.blocked, *keywords))

    def _ruling(self, keywords: Sequence[str], verdict: bool) -> "Lexicon":
        if not (entries := sorted({" ".join(keyword.lower().split()) for keyword in keywords})):
            return self
        table = _overlaid(self.table, Layer(_listing(as_texts(entries).to_arrow(), verdict)))
        version = _combined(self.version, "\n".join([str(verdict), *entries]))
        return replace(self, table=_trimmed(table), version=version)


def as_paths(paths: Paths) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths or ())]


def is_shipped(path: str | None) -> bool:
    """Whether a path names the lexicon in the package. A user's own `english`, in the current folder, comes first."""
    return path is None or (path == ENGLISH and not _has_own_english(os.getcwd()))


def locate(path: str | None) -> str:
    """The file that a user means by a lexicon's path."""
    path = SHIPPED if path is None or is_shipped(path) else path
    for candidate in (storage.join(path, FILE_NAME), path):
        if storage.exists(candidate):
            return candidate
    raise InputError(f"there is no lexicon at {path}")


def layer_files(paths: Paths) -> list[str]:
    return [locate(path) for path in as_paths(paths) or [SHIPPED]]


def build_folder(file: str) -> str | None:
    """The folder of a file that is named as a build names its lexicon. Another file there is not of that build."""
    folder, _, name = file.rpartition("/")
    return folder or "." if name == FILE_NAME else None


def files_of(paths: Paths = None, allow: Paths = None, block: Paths = None) -> list[str]:
    """The files that `Lexicon.load` reads."""
    lexicons = layer_files(paths)
    names = ENTITIES_FILE_NAME, kinds.BUILD.manifest
    beside = [storage.join(folder, name) for folder in filter(None, map(build_folder, lexicons)) for name in names]
    return [*lexicons, *filter(storage.exists, beside), *as_paths(allow), *as_paths(block)]


def write_lexicon(table: pa.Table, path: str, about: Mapping[str, str]) -> None:
    """Write the columns of `SCHEMA`, those of `COLUMNS` that say anything, and any others, such as evidence."""
    known = completed(table)
    rejected, kept = to_numpy(known["rejected"]), _trimmed(known)
    for name in table.column_names:
        kept = kept if name in (*COLUMNS.names, ENGLISH_COLUMN) else kept.append_column(name, table[name])
    table = kept.replace_schema_metadata({**versions.stamp("lexicon"), **about})
    repetitive = [name for name in ("score", "docs", "type") if name in table.column_names]
    with (
        storage.replacing(path) as file,
        pq.ParquetWriter(
            file, table.schema, compression="zstd", use_dictionary=repetitive, write_page_checksum=True
        ) as writer,
    ):
        for rows in (~rejected, rejected):  # In row groups of their own, which a lone lexicon's tagger never decodes.
            if rows.any():
                writer.write_table(table.filter(to_arrow(rows)).sort_by("keyword").combine_chunks())


def completed(table: pa.Table) -> pa.Table:
    """A table with just the `COLUMNS`."""
    absent = {column.name: pa.nulls(len(table), column.type) for column in COLUMNS}
    absent["rejected"] = to_arrow(np.zeros(len(table), np.bool_))
    columns = [table[name] if name in table.column_names else absent[name] for name in COLUMNS.names]
    typed = [c if c.type == kind else c.cast(kind) for c, kind in zip(columns, COLUMNS.types, strict=True)]
    return pa.Table.from_arrays(typed, schema=COLUMNS)


def _trimmed(table: pa.Table) -> pa.Table:
    """A table without the optional columns that say nothing."""
    optional = [name for name in COLUMNS.names[len(SCHEMA) :] if name in table.column_names]
    idle = ["rejected"] if "rejected" in optional and not to_numpy(table["rejected"]).any() else []
    return table.drop_columns(list({*idle, *(name for name in optional if table[name].null_count == len(table))}))


def _overlaid(below: pa.Table, layer: Layer) -> pa.Table:
    return overlay(_with_language(below), layer._replace(rows=_with_language(layer.rows)))


def _with_language(table: pa.Table) -> pa.Table:
    """A tagger can tell the language of a lone lexicon, but not that of each layer once they are mixed."""
    if ENGLISH_COLUMN in table.column_names:
        return completed(table).append_column(ENGLISH_COLUMN, table[ENGLISH_COLUMN])
    english = bool((to_numpy(table["score"]) % 1).any()) and are_english(table["keyword"])  # Lists score 0 or 1.
    return completed(table).append_column(ENGLISH_COLUMN, to_arrow(np.full(len(table), english)))


def _listing(keywords: pa.Array, verdict: bool) -> pa.Table:
    verdicts = np.full(len(keywords), verdict)
    columns = [keywords, to_arrow(verdicts.astype(np.float64)), to_arrow(verdicts)]
    return pa.Table.from_arrays(columns, SCHEMA.names).cast(SCHEMA)


def _read_with_entities(file: str) -> dict[str, bytes]:
    """A file's content by its path, and that of the entities beside it if it is a build's."""
    if folder := build_folder(file):
        contents = publishing.read_files(folder, kinds.BUILD, (FILE_NAME, ENTITIES_FILE_NAME))
        if FILE_NAME in contents:
            return {file.removesuffix(FILE_NAME) + name: content for name, content in contents.items()}
    return {file: storage.read_bytes(file)}


def _parse(content: bytes, path: str, with_rejected: bool) -> tuple[Layer, str]:
    if path.lower().endswith(".parquet") or content.startswith(b"PAR1"):
        return _parse_parquet(content, path, with_rejected), _digest(content)
    listed = Lexicon.of(_read_list(path))
    return Layer(listed.table), listed.version


def _read_lists(paths: Paths) -> list[str]:
    """The entries of allow or block lists, which may be empty until they are needed."""
    return [entry for file in as_paths(paths) for entry in _read_list(file, may_be_empty=True)]


def _read_list(path: str, may_be_empty: bool = False) -> list[str]:
    from monoseme.io.keyword_lists import read_keywords  # Slow to import, and seldom needed.

    if never := unmatchable(entries := read_keywords(path, may_be_empty)):
        _LOG.warning("%s has %d entries that hold no word and can never match, such as %r", path, len(never), never[0])
    return entries


def _parse_parquet(content: bytes, path: str, with_rejected: bool) -> Layer:
    try:
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        groups = [
            i for i in range(file.num_row_groups) if with_rejected or not _all_rejected(file.metadata.row_group(i))
        ]
        names = [name for name in COLUMNS.names if name in file.schema_arrow.names]
        table = file.read_row_groups(groups, names, use_threads=False)
        table.validate(full=True)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"the lexicon {path} is damaged: {str(error).splitlines()[0]}") from error
    about = file.schema_arrow.metadata or {}
    versions.check("lexicon", about, path)
    for name in (*SCHEMA.names, "rejected"):
        if name in SCHEMA.names and name not in names:
            raise InputError(f"{path} is not a lexicon: it has no '{name}' column")
        if name in names and table[name].null_count:
            raise InputError(f"the lexicon {path} is damaged: its '{name}' column has empty values")
    try:
        return Layer(completed(table), classified=b"classifier" in about)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a lexicon: {error}") from error


def _all_rejected(group: pq.RowGroupMetaData) -> bool:
    columns = map(group.column, range(group.num_columns))
    return any(c.path_in_schema == "rejected" and c.is_stats_set and c.statistics.min is True for c in columns)


@cache
def _has_own_english(folder: str) -> bool:
    own = storage.join(folder, ENGLISH)
    if found := os.path.isfile(own) or storage.exists(storage.join(own, FILE_NAME)):
        _LOG.warning("taking '%s' to mean %s; the shipped lexicon is at %s", ENGLISH, own, SHIPPED)
    return found


def _combined(version: str, other: str) -> str:
    return _digest(f"{version} {other}".encode(errors="surrogatepass"))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
