"""What a build takes over from an earlier one."""

import os
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from monoseme.core import versions
from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.core.hashing import EMPTY
from monoseme.io import storage
from monoseme.io.formats import say
from monoseme.lexicon.builds import Build, read_features
from monoseme.lexicon.counting.columns import COLUMNS
from monoseme.lexicon.counting.features import POST_COLUMNS, SEARCH_COUNTS
from monoseme.lexicon.counting.known_names import KNOWN_COLUMNS
from monoseme.text.tokenizer import keyword_keys

PAGES = "pages"
EVIDENCE = {"queries": SEARCH_COUNTS, "posts": POST_COLUMNS, "entities": KNOWN_COLUMNS}
_COUNTERS = {
    "crawl": ("documents.", "lines."),
    "queries": ("queries.",),
    "posts": ("posts.",),
    "entities": ("things.",),
}
_TOTALS = {"crawl": "pages.counted", "queries": "sessions", "posts": "posts.counted", "entities": "things.kept"}


def open_earlier(folder: str) -> Build:
    """Open a build to count on from. The shipped one has the features of its commonest keywords only."""
    build = Build.open(folder)
    if len(build.files) == 1 and (rows := len(next(build.features(["docs"])))) < build.manifest["keywords"]:
        raise InputError(f"{folder} has the counts of only {rows:,} of its {build.manifest['keywords']:,} keywords")
    return build


def evidence_in(build: Build) -> list[str]:
    """Which of the sources in `EVIDENCE` a build had."""
    return [source for source in EVIDENCE if _totals(build)[source]]


def counters_of(build: Build, sources: Sequence[str]) -> dict[str, int]:
    prefixes = tuple(prefix for source in sources for prefix in _COUNTERS[source])
    counters = {name: count for name, count in build.manifest["counters"].items() if name.startswith(prefixes)}
    return counters | {_TOTALS[source]: _totals(build)[source] for source in sources}


def read_counts(path: str) -> pa.Table:
    """The crawl's counts in a file of features. Keywords that only posts or tables gave have none."""
    features = read_features(path, ["keyword", *COLUMNS])
    return _keyed(features, to_numpy(features["docs"]) > 0)


def read_evidence(path: str, sources: Sequence[str]) -> pa.Table:
    """The columns of some sources where they have something to say. `attested` marks the keywords that they gave."""
    names = [name for source in sources for name in EVIDENCE[source]]
    features = read_features(path, ["keyword", "docs", *names])
    attests = np.zeros(len(features), np.bool_)
    for name in {"post_named", "known_things"}.intersection(names):
        attests |= to_numpy(features[name]) > 0
    table = features.append_column("attested", to_arrow(attests & (to_numpy(features["docs"]) == 0)))
    return _keyed(table.drop_columns("docs"), np.any([to_numpy(features[name]) > 0 for name in names], axis=0))


def write_digests(pages: pa.Table, folder: str, partition: int) -> None:
    """Keep the digests of a build's pages, so that a later one can tell which of its own are new."""
    table = pa.table({"page": to_arrow(np.sort(to_numpy(pages["page"])))}, metadata=versions.stamp("features"))
    with storage.replacing(storage.join(folder, PAGES, f"part-{partition:05}.parquet")) as file:
        pq.write_table(table, file, compression="none", use_dictionary=False)


def undigested(build: Build) -> list[str]:
    """The patterns of the shards that a build counted without keeping their pages' digests, as release 0.1.0 did."""
    if "undigested" in build.manifest or PAGES in build.manifest.get("outputs", ()):
        return build.manifest.get("undigested", [])
    return build.manifest["options"].get("crawl") or [build.folder]


def uncounted(crawl: Sequence[str], build: Build) -> list[str]:
    """The patterns of a crawl, less the shards that are copies of `undigested` ones."""
    if not crawl or not (patterns := undigested(build)):
        return list(crawl)
    files = storage.expand(crawl)
    new = {file.path: file for file in files}
    for pattern in patterns:
        for old in storage.find(pattern):
            copies = [path for path, file in new.items() if file.size == old.size and _is_copy(path, old.path)]
            if copies and old.path not in (pattern, os.path.abspath(pattern)):
                raise InputError(
                    f"{build.folder} may have counted {copies[0]} as part of {pattern}, and is too old to tell: "
                    "move the new shards elsewhere, or build once from the whole crawl"
                )
            new = {path: file for path, file in new.items() if path not in copies}
    left_out = f"; {len(files) - len(new):,} files are copies of its own, and are left out" * (len(new) < len(files))
    say(f"{build.folder} has no digests of its pages, so one that a different file repeats counts twice{left_out}")
    return list(crawl) if len(new) == len(files) else list(new)


def _is_copy(path: str, original: str) -> bool:
    with storage.open_file(path) as one, storage.open_file(original) as other:
        return all(block == other.read(len(block)) for block in iter(lambda: one.read(1 << 20), b""))


def _totals(build: Build) -> dict[str, int]:
    totals = build.totals
    return {"crawl": totals.documents, "queries": totals.sessions, "posts": totals.posts, "entities": totals.things}


def _keyed(features: pa.Table, wanted: np.ndarray) -> pa.Table:
    """The keys are made anew, since the tokenizer may have changed."""
    keys = keyword_keys(features["keyword"])
    table = features.replace_schema_metadata().add_column(0, "key", to_arrow(keys))
    table = table.set_column(1, "keyword", pc.cast(table["keyword"], pa.string()))
    wanted = wanted & (keys != EMPTY)
    return table if wanted.all() else table.filter(to_arrow(wanted))
