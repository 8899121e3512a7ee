"""Small builds, and counting without a runner."""

import json
from pathlib import Path

import pyarrow as pa

from monoseme.core import bloom
from monoseme.lexicon.builds import Build
from monoseme.lexicon.counting.counter import KeywordCounter, Selection, add_up
from monoseme.lexicon.counting.features import Totals, assemble
from monoseme.lexicon.counting.pages import distinct_pages
from monoseme.lexicon.counting.relatives import WordProfiles, extensions_of, word_profiles
from monoseme.lexicon.counting.survey import merge, survey
from monoseme.text.repeats import with_page_keys

ROOT = Path(__file__).parents[2]


def write_pages(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def by_keyword(table):
    return {row["keyword"]: row for row in table.to_pylist()}


def stored_features(folder):
    return by_keyword(pa.concat_tables(Build.open(str(folder)).features()))


def count(texts, titles=None, workers=1, min_docs=2):
    """The features of some pages, with the pages dealt out among workers."""
    pages = distinct_pages(with_page_keys(pa.table({"title": titles or [""] * len(texts), "text": texts})))
    shares = [pages.take(list(range(first, len(pages), workers))) for first in range(min(workers, len(pages)))]
    names, lines = map(pa.concat_tables, zip(*(seen for share in shares for seen in survey(share)), strict=True))
    bits = bloom.empty(0)
    bloom.add(bits, merge(names, min_docs)["key"].to_numpy())
    counters = [KeywordCounter(Selection(bits, merge(lines, 2))) for _ in shares]
    parts = [part for counter, share in zip(counters, shares, strict=True) for part in counter.add(share)]
    counts = add_up(pa.concat_tables([*parts, *(counter.drain() for counter in counters)]), min_docs)
    return assemble(counts, WordProfiles(word_profiles(counts)), Totals(len(pages)), extensions_of(counts))


def contents(folder):
    """What must not depend on how a build was run: its rows, its lexicon, its entities and its counts."""
    build = Build.open(str(folder))
    features = pa.concat_tables(build.features()).replace_schema_metadata()
    return (
        features,
        [build.read(name) for name in ("lexicon.parquet", "entities.parquet")],
        build.totals,
        build.manifest["counters"],
    )
