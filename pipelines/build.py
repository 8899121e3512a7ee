"""The main job: a crawl and perhaps logs, posts and tables of known things in; features, lexicon and entities out.

crawl ──► DropDuplicatePages ──► CountKeywords ─┐
logs ───► WindowIntoSessions ──► CountSearches ─┤
posts ─────────────────────────► CountPosts ────┼─► JoinFeatures ─► ClassifyKeywords ─► FindEntities ─► WriteBuild
tables ────────────────────────► ListNames ─────┘
"""

import apache_beam as beam

from monoseme.io.storage.publishing import Publication
from monoseme.pipelines.build_config import BuildConfig
from monoseme.transforms import (
    ClassifyKeywords,
    CountKeywords,
    CountPosts,
    CountSearches,
    DropDuplicatePages,
    FindEntities,
    JoinFeatures,
    ListNames,
    ReadCounts,
    ReadCrawl,
    ReadEntityTables,
    ReadEvidence,
    ReadPageDigests,
    ReadPosts,
    ReadQueries,
    WindowIntoSessions,
    WriteBuild,
)

__all__ = ["BuildConfig", "build"]


def build(pipeline: beam.Pipeline, config: BuildConfig, publication: Publication | None = None) -> None:
    publication = publication or config.publication()
    job, parts = config.settled(), {}

    web = None
    if job.earlier:
        web = pipeline | ReadCounts(job.earlier)
        parts["known"] = pipeline | ReadPageDigests(job.earlier)
    if job.crawl:
        parts["documents"] = pipeline | ReadCrawl(job.crawl, job.text_unit, config.crawl_format, links=True)
        parts["pages"] = parts["documents"] | DropDuplicatePages(parts.get("known"))
        web = parts["pages"] | CountKeywords(job.min_docs, earlier=web)

    counts = [web]  # Each source is counted only for the keywords that those before it hold.
    if job.carried:
        counts.append(pipeline | ReadEvidence(job.earlier, job.carried))
    if job.entities:
        parts["tables"] = pipeline | ReadEntityTables(job.entities)
        counts.append(parts["tables"] | ListNames())
    if job.posts:
        counts.append(pipeline | ReadPosts(job.posts, job.post_reader) | CountPosts(*counts))
    if job.queries:
        queries = pipeline | ReadQueries(job.queries, job.query_options)
        counts.append(queries | WindowIntoSessions(job.query_options.session_gap) | CountSearches(*counts))

    parts["features"] = tuple(counts) | JoinFeatures()
    parts["lexicon"] = parts["features"] | ClassifyKeywords(job.policy)
    parts["entities"] = parts | FindEntities(job.earlier_entities)
    parts | WriteBuild(publication, job.about)
