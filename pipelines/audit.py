"""The audit: a crawl and keywords in; each keyword's senses and dominant share out."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import AsDict

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage import kinds
from monoseme.io.storage.publishing import Publication
from monoseme.lexicon.audit_keywords import read_subjects
from monoseme.lexicon.builds import check_yield
from monoseme.senses import word_vectors
from monoseme.senses.audit import store
from monoseme.senses.audit.auditing import LEAST_CONTEXTS, SIZE
from monoseme.transforms.audit import FindSenses, SampleContexts
from monoseme.transforms.counters import SumCounters, accounted
from monoseme.transforms.crawl import ReadCrawl
from monoseme.transforms.lineage import notes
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
    crawl_format: str | None = None

    @property
    def paths(self) -> list[str]:
        """The files and folders that workers open."""
        return [*self.crawl, self.output, *filter(None, [self.word_vectors])]

    def publication(self) -> Publication:
        # An audit may share a build's folder, but not one that is read as a crawl.
        crawl = (storage.join(path, "*") for path in self.crawl)
        return Publication.begin(self.output, kinds.AUDIT, [*self.crawl, *crawl, *self.keywords, self.word_vectors])

    def checked(self) -> "AuditConfig":
        """Fail now, and not after the pass over the crawl. The vectors get a path that beacons can open later."""
        if not 1 <= self.min_contexts <= self.contexts:
            raise InputError(f"--min-contexts ({self.min_contexts}) must be from 1 to --contexts ({self.contexts})")
        word_vectors.load(path := self.word_vectors)
        return replace(self, word_vectors=os.path.abspath(path)) if path and not storage.is_remote(path) else self


def audit(pipeline: beam.Pipeline, config: AuditConfig, publication: Publication | None = None) -> None:
    config, publication = config.checked(), publication or config.publication()
    set_aside: Counter[str] = Counter()
    keywords = read_subjects(config.keywords, set_aside)

    documents = pipeline | ReadCrawl(config.crawl, config.text_unit, config.crawl_format)
    samples = documents | SampleContexts(keywords, config.contexts)
    senses = samples | FindSenses(config.min_contexts, config.word_vectors)
    parts = senses | "Write" >> beam.Map(_write, publication.staging) | "Parts" >> beam.CombineGlobally(sum)

    left_out = pipeline | "SetAside" >> beam.Create(set_aside.items())
    counters = (senses, accounted(left_out, left_out)) | SumCounters()
    manifest = beam.Map(_write_manifest, AsDict(counters), publication.staging, config, notes(documents).guesses)
    parts | "Manifest" >> manifest | Publish(publication)


def _write(part: tuple[int, pa.Table], folder: str) -> int:
    partition, senses = part
    store.write_senses(senses, folder, partition)
    return 1


def _write_manifest(
    _: int, counters: Mapping[str, int], staging: str, config: AuditConfig, guesses: Mapping[str, Sequence[str]]
) -> None:
    check_yield(counters, counters["keywords.read"], config.min_contexts)
    store.write_manifest(staging, counters, {"options": asdict(config), "inputs": guesses})
