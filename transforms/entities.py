"""Finding the things that a crawl names.

documents ─► subjects of pages ─┐
wiki links, redirects, tables ──┼─► candidates ─► sample the pages ─► readings
features, lexicon ─► usage ─────┘
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import AsSingleton, TaggedOutput
from apache_beam.typehints import no_annotations

from monoseme.io import entity_tables
from monoseme.lexicon.entities import samples, sources, subjects
from monoseme.lexicon.entities.candidates import Candidates, candidates_of
from monoseme.lexicon.entities.editing import aliases_in, extended
from monoseme.lexicon.entities.readings import entities_of
from monoseme.lexicon.entities.stored import SCHEMA, read_entities
from monoseme.lexicon.entities.things import Things, known_things
from monoseme.lexicon.entities.usage import Usage, usage_of
from monoseme.transforms.combiners import Top
from monoseme.transforms.costs import costing
from monoseme.transforms.lineage import holding, notes
from monoseme.transforms.shuffle import Shuffle, gather
from monoseme.transforms.tables import as_tables


class FindEntities(beam.PTransform):
    """Group names into things, and learn from the crawl how often each name means each. The output is one table.

    The input is a dictionary of PCollections:

    - "features" from `JoinFeatures` and "lexicon" from `ClassifyKeywords`;
    - "pages" from `DropDuplicatePages`, if there are any;
    - "documents" from `ReadCrawl`, if the pages came from there. It knows a wiki's redirects and links;
    - "tables" from `ReadEntityTables`, if there are any.

    Every tagger holds all the entities, so their number is bounded, and one worker can put them together.

    Args:
        earlier: The path of an earlier build's entities. They are kept as they are, and new names are added.
    """

    def __init__(self, earlier: str | None = None) -> None:
        super().__init__()
        self.earlier = earlier

    @no_annotations
    def expand(self, parts: Mapping[str, beam.PCollection]) -> beam.PCollection:
        pipeline = parts["features"].pipeline
        if self.earlier and not {"pages", "tables"} & parts.keys():
            return holding("entities", as_tables(pipeline | beam.Create([self.earlier]) | beam.Map(_read)))
        pages = parts["pages"] if "pages" in parts else as_tables(pipeline | "NoPages" >> beam.Create([]), 0)
        documents, size = parts.get("documents", pages), notes(pages).size

        def top(label: str, tables: beam.PCollection, limit: int, order: list[tuple[str, str]]) -> AsSingleton:
            return AsSingleton(as_tables(tables) | f"Top{label}" >> Top(limit, order, size), None)

        names = top("Names", parts["features"] | "Usage" >> beam.Map(usage_of), sources.MAX_NAMES, sources.NAMES_FIRST)
        usage = parts["lexicon"] | "WithLexicon" >> beam.Map(_usage, names, self.earlier)
        known = AsSingleton(usage)

        found = as_tables(documents | "Subjects" >> costing(beam.Map(subjects.subjects_of), size, work=2))
        found = found | "RankSubjects" >> beam.Map(sources.ranked_subjects, known)
        rows = [parts["tables"]] if "tables" in parts else []
        if notes(documents).redirects is not None:
            links = as_tables(documents | "Links" >> beam.FlatMap(_links)) | "Attested" >> beam.Map(
                sources.attested, known
            )
            links = as_tables(links) | "GroupLinks" >> Shuffle("key", size, ratio=0.01) | beam.MapTuple(_add_up_links)
            pairs = as_tables((as_tables(links), notes(documents).redirects) | "Pairs" >> beam.Flatten())
            rows.append(as_tables(pairs | "AsRows" >> beam.Map(sources.as_rows)))
        rows = rows or [as_tables(pipeline | "NoRows" >> beam.Create([]))]
        ranked = as_tables(rows | "Rows" >> beam.Flatten()) | "RankRows" >> beam.Map(sources.ranked_rows, known)

        once = pipeline | "Once" >> beam.Impulse()
        planned = once | "Candidates" >> costing(
            beam.FlatMap(
                _candidates,
                known,
                top("Subjects", found, sources.MAX_SUBJECTS, sources.SUBJECTS_FIRST),
                top("Rows", ranked, sources.MAX_ROWS, sources.ROWS_FIRST),
            ),
            size,
            work=2,
        ).with_outputs("plan", main="candidates")
        # A PCollection of their own, for `FnApiRunner` never ends a first pass over one that waits for a second.
        openings = as_tables(pages | "Openings" >> costing(beam.Map(_openings), size, disk=0.4))
        sampled = openings | "Sample" >> costing(beam.ParDo(_SampleFn(), AsSingleton(planned.plan)), size, work=3)
        sampled = top("Samples", sampled, sources.MAX_SAMPLES, sources.SAMPLES_FIRST)
        step = beam.Map(_readings, sampled, known, self.earlier)
        return holding("entities", as_tables(planned.candidates | "Readings" >> costing(step, size, work=2)))


class _SampleFn(beam.DoFn):
    def setup(self) -> None:
        self._sampler: samples.MentionSampler | None = None

    def process(self, pages: pa.Table, plan: samples.SamplePlan) -> Iterator[pa.Table]:
        self._sampler = self._sampler or samples.MentionSampler(plan)
        yield self._sampler.sample(pages)


def _openings(pages: pa.Table) -> pa.Table:
    texts = pc.utf8_slice_codeunits(pages["text"], 0, samples.OPENING)
    return pages.select(["page", "title"]).append_column("text", texts)


def _read(path: str) -> pa.Table:
    return read_entities(path).cast(SCHEMA)


@no_annotations
def _usage(lexicon: pa.Table, names: pa.Table | None, earlier: str | None) -> Usage:
    return Usage(names, lexicon, aliases_in(read_entities(earlier)) if earlier else None)


@no_annotations
def _links(documents: pa.Table) -> Iterator[pa.Table]:
    if documents["links"].null_count < len(documents):
        yield sources.links_of(documents)


@no_annotations
def _add_up_links(_: int, blobs: Iterable[bytes]) -> pa.Table:
    return sources.add_up_links(gather(blobs))


@no_annotations
def _candidates(_: bytes, usage: Usage, pages: pa.Table | None, rows: pa.Table | None) -> Iterator[Any]:
    pages = subjects.SCHEMA.empty_table() if pages is None else pages
    rows = entity_tables.SCHEMA.empty_table() if rows is None else rows.sort_by(sources.ROWS_FIRST)
    things, candidates = candidates_of(known_things(pages, rows, usage), usage)
    yield TaggedOutput("plan", samples.plan_samples(things, candidates, usage))
    yield things, candidates


@no_annotations
def _readings(
    known: tuple[Things, Candidates], sampled: pa.Table | None, usage: Usage, earlier: str | None
) -> pa.Table:
    table = entities_of(*known, samples.SCHEMA.empty_table() if sampled is None else sampled, usage)
    return extended(read_entities(earlier), table) if earlier else table
