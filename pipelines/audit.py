"""The audit: a crawl and keywords in; each keyword's senses and dominant share out."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsDict

from monoseme.io.storage import kinds
from monoseme.io.storage.publishing import Publication
from monoseme.lexicon.audit_keywords import read_subjects
from monoseme.lexicon.builds import check_yield
from monoseme.senses.audit import store
from monoseme.senses.audit.auditing import LEAST_CONTEXTS, SIZE
from monoseme.transforms.audit import FindSenses, SampleContexts
from monoseme.transforms.counters import merged
from monoseme.transforms.crawl import ReadCrawl
from monoseme.transforms.publishing import Publish


@dataclass(frozen=True)
class AuditConfig:
    """`keywords` are the paths of lists, tables or lexicons, and are read at launch."""

    output: str
    crawl: tuple[str, ...]
    keywords: tuple[str, ...]
    contexts: int = SIZE
    min_contexts: int = LEAST_CONTEXTS
    text_unit: str | None = None
    word_vectors: str | None = None


def audit(pipeline: beam.Pipeline, config: AuditConfig) -> None:
    set_aside: Counter[str] = Counter()
    keywords = read_subjects(config.keywords, set_aside)
    publication = Publication.begin(config.output, kinds.AUDIT, [*config.crawl, *config.keywords])
    staging = publication.staging

    documents = pipeline | ReadCrawl(config.crawl, config.text_unit)
    samples = documents.records | SampleContexts(keywords, config.contexts)
    senses = samples | FindSenses(config.min_contexts, config.word_vectors)
    parts = senses.records | "Write" >> beam.Map(_write, staging) | "Parts" >> beam.CombineGlobally(sum)

    counted = documents.counters, senses.counters, pipeline | "SetAside" >> beam.Create(set_aside.items())
    counters = merged(counted, "Counters")
    parts | "Manifest" >> beam.Map(_publish, AsDict(counters), staging, config) | Publish(publication)


def _write(part: tuple[int, pa.Table], folder: str) -> int:
    partition, senses = part
    store.write_senses(senses, folder, partition)
    return 1


def _publish(_: int, counters: Mapping[str, int], staging: str, config: AuditConfig) -> None:
    check_yield(counters, counters["keywords.read"], config.min_contexts)
    store.write_manifest(staging, counters, asdict(config))
