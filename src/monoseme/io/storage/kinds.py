"""The kinds of output, and how a file shows by its content that monoseme wrote it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

STAMPS = {b"monoseme", b"tokenizer_version"}  # Every Parquet file that we write has one of these keys in its metadata.
PART = re.compile(
    r"part-\d{5,}(?P<run>-[0-9a-f]{8}-[0-9a-f]{8})?\.parquet"
)  # The files of a subfolder, such as `features`.


class FileKind(NamedTuple):
    """`opening` is a pattern for how such a file starts, once decompressed. As Parquet, it has these `columns`."""

    name: str
    opening: bytes | None = None
    columns: tuple[str, ...] | None = None


class FolderKind(NamedTuple):
    """`entries` are the names or globs that a job replaces in its folder. Everything else there is left alone.

    An entry's kind is None if its name alone shows that it is ours.
    """

    name: str
    entries: Mapping[str, FileKind | None]
    manifest: str = ""


_ID = rb'\{"id":(null|"([^"\\]|\\.)*"),'

TAGGED_POSTS = FileKind("tagged posts", _ID + rb'[^\n]*"lexicon":"[^"]*","keywords":\[', ("id",))
DEAD_LETTERS = FileKind("dead letters", _ID + rb'[^\n]*"reason":"\w+",[^\n]*"truncated":(true|false)')
UNUSABLE = FileKind("unusable names", rb'\{"keyword":"[^\n]*","reason":"[^"]*"\}\n')
LEXICON = FileKind("a lexicon", columns=("keyword", "score", "unambiguous"))
MODEL = FileKind("a model", rb'\{"versions":\{"format_version":"\d+","tokenizer_version"')
REPORT = FileKind("a report", r"\s*<!doctype html>.*<title>[^<]* · monoseme</title>".encode())
LABELS = FileKind("labels", b"")  # `label` only adds lines, so the table may be the user's own.
CLUSTERS = FileKind("clusters", _ID + rb'"cluster":-?\d+\}\n')
CLUSTER_SUMMARY = FileKind("a summary of clusters", rb'\{\n  "clusters": \[\n    \{\n      "cluster": 0,\n')
CONTEXTS = FileKind("conflated contexts", rb'\{"id":"0","text":"[^\n]*","start":\d+,"end":\d+,"label":"[^\n]*"\}\n')
PLOT = FileKind("a plot", rb"(\x89PNG|%PDF|<\?xml).*Drawn by monoseme")
WORD_VECTORS = FileKind("word vectors", rb"PK\x03\x04.{26}format\.npy.*words\.npy")

MANIFEST = FileKind("a manifest", rb'\s*\{.*"versions":\s*\{\s*"monoseme":')
TABLE = FileKind("a table", columns=())
PARTS = FileKind("the parts of a table", columns=())  # A subfolder, whose files are named like `PART`.

BUILD = FolderKind(
    "a build",
    {
        "manifest.json": MANIFEST,
        "features": PARTS,
        "pages": PARTS,
        "lexicon.parquet": LEXICON,
        "entities.parquet": TABLE,
    },
    "manifest.json",
)
AUDIT = FolderKind("an audit", {"audit.json": MANIFEST, "senses": PARTS}, "audit.json")
STREAM_FOLDER = FolderKind("a stream's records", {f"*-part-{'[0-9]' * 19}-*": None})
