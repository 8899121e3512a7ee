"""The main job: a crawl and query logs in; features, a lexicon and a manifest out."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsDict, AsSingleton

from monoseme.io import storage
from monoseme.io.queries.options import QueryOptions
from monoseme.lexicon import builds as store
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.counting.counter import MIN_DOCS
from monoseme.lexicon.stored import write_lexicon
from monoseme.transforms.combiners import BuildBloomFilter
from monoseme.transforms.counters import WithCounters, merged, with_counters
from monoseme.transforms.crawl import ReadCrawl
from monoseme.transforms.features import JoinFeatures, ReadCounts, WriteFeatures
from monoseme.transforms.keywords import CountFn, CountKeywords, Scale
from monoseme.transforms.lexicon import ClassifyKeywords, CountNameSearches
from monoseme.transforms.pages import DropDuplicatePages
from monoseme.transforms.queries import ReadQueries
from monoseme.transforms.searches import CountSearches
from monoseme.transforms.sessions import WindowIntoSessions


@dataclass(frozen=True)
class BuildConfig:
    """Give either `crawl`, or in `counts` the folder of an earlier build whose crawl counts are to be used again."""

    output: str
    crawl: tuple[str, ...] = ()
    counts: str | None = None
    queries: tuple[str, ...] = ()
    posts: tuple[str, ...] = ()
    text_unit: str | None = None
    min_docs: int = MIN_DOCS
    query_options: QueryOptions = field(default_factory=QueryOptions)
    policy: Policy = field(default_factory=Policy)

    @property
    def paths(self) -> list[str]:
        """The files and folders that workers open."""
        return [*self.crawl, *self.queries, *self.posts, *self.policy.paths, *filter(None, [self.counts]), self.output]


def build(pipeline: beam.Pipeline, config: BuildConfig, staging: str | None = None) -> None:
    """Outputs are prepared in `staging`, by default a new hidden folder inside the output's."""
    staging = staging or storage.staging_folder(config.output)
    web, scale = _count_crawl(pipeline, config) if config.counts is None else _read_counts(pipeline, config.counts)
    sources, counted = {"web": web.records}, [web.counters]

    if config.queries or config.posts:
        keywords = web.records | beam.Values() | "BloomFilter" >> beam.CombineGlobally(BuildBloomFilter(scale.keywords))
    if config.queries:
        logs = pipeline | (reader := ReadQueries(config.queries, config.query_options))
        sessions = logs.records | WindowIntoSessions(config.query_options.session_gap, reader.partitions)
        searches = sessions | CountSearches(keywords, scale.partitions)
        sources["searches"], counted = searches.records, [*counted, logs.counters, searches.counters]
    if config.posts:
        posts = _read_pages(pipeline, ReadCrawl(config.posts, "line", "posts"))
        uses = with_counters(posts.records, "CountPosts", beam.ParDo(CountFn(scale.partitions), AsSingleton(keywords)))
        sources["posts"], counted = uses.records, [*counted, posts.counters]

    counters = merged(counted, "Counters")
    features = sources | JoinFeatures(scale.partitions, counters)
    rows = features | WriteFeatures(staging) | "Keywords" >> beam.CombineGlobally(sum)
    if config.queries:
        counters = features | CountNameSearches(counters)
    lexicon = features | ClassifyKeywords(config.policy, counters)
    lexicon | "Publish" >> beam.Map(_publish, AsSingleton(rows), AsDict(counters), staging, config)


def _read_pages(pipeline: beam.Pipeline, reader: ReadCrawl) -> WithCounters:
    noun = reader.noun.title()
    documents = pipeline | f"Read{noun}" >> reader
    pages = documents.records | f"Distinct{noun}" >> DropDuplicatePages(reader.text_bytes, reader.noun)
    return WithCounters(pages.records, merged([documents.counters, pages.counters], f"Count{noun}"))


def _count_crawl(pipeline: beam.Pipeline, config: BuildConfig) -> tuple[WithCounters, Scale]:
    reader = ReadCrawl(config.crawl, config.text_unit)
    pages, scale = _read_pages(pipeline, reader), Scale.of(reader.text_bytes)
    counts = pages.records | CountKeywords(scale, config.min_docs)
    return WithCounters(counts.records, merged([pages.counters, counts.counters], "CrawlCounters")), scale


def _read_counts(pipeline: beam.Pipeline, folder: str) -> tuple[WithCounters, Scale]:
    earlier = store.Build.open(folder)
    scale = Scale(len(earlier.files), earlier.manifest["keywords"])
    counters = [item for item in earlier.manifest["counters"].items() if item[0].startswith(("documents.", "lines."))]
    return WithCounters(
        pipeline | ReadCounts(earlier, scale.partitions), pipeline | "CrawlCounters" >> beam.Create(counters)
    ), scale


def _publish(lexicon: pa.Table, keywords: int, counters: Mapping[str, int], staging: str, config: BuildConfig) -> None:
    store.check_yield(counters, keywords, config.min_docs)
    write_lexicon(lexicon, storage.join(staging, store.LEXICON), {"classifier": config.policy.classifier})
    sizes = {"keywords": keywords, "unambiguous": lexicon["unambiguous"].combine_chunks().true_count}
    store.write_manifest(staging, counters, {**sizes, "options": asdict(config)})
    storage.publish(staging, config.output, store.OUTPUTS)
