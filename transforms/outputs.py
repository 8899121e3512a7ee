"""Writing a build's folder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import AsDict
from apache_beam.typehints import no_annotations

from monoseme.io import storage
from monoseme.io.storage import kinds
from monoseme.io.storage.publishing import Publication
from monoseme.lexicon import builds
from monoseme.lexicon.counting import earlier
from monoseme.lexicon.entities.stored import write_entities
from monoseme.lexicon.stored import ENTITIES_FILE_NAME, write_lexicon
from monoseme.transforms.counters import SumCounters, counted, increment
from monoseme.transforms.features import WriteFeatures
from monoseme.transforms.lineage import Notes, upstream
from monoseme.transforms.publishing import Publish
from monoseme.transforms.shuffle import Shuffle, gather_sources
from monoseme.transforms.tables import as_tables, size_of

DIGESTS_BYTES = 1 << 30  # Of text, for each file of its pages' digests.


class WriteBuild(beam.PTransform):
    """Write a folder that `monoseme explain`, `classify`, `train` and `build --counts` can open.

    The input is a dictionary of PCollections:

    - "features" from `JoinFeatures` and "lexicon" from `ClassifyKeywords`;
    - "entities" from `FindEntities`, for `Tagger.link`;
    - "pages" from `DropDuplicatePages` and "known" from `ReadPageDigests`, so that no later build counts a page again.

    Args:
        output: The folder where the build appears, whole or not at all, or a `Publication` that has begun there.
        about: What else the manifest is to say.
    """

    def __init__(self, output: str | Publication, about: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self.publication = Publication.begin(output, kinds.BUILD) if isinstance(output, str) else output
        self.about = about or {}

    @no_annotations
    def expand(self, parts: Mapping[str, beam.PCollection]) -> beam.PCollection:
        staging = self.publication.staging
        written = [parts["features"] | WriteFeatures(staging)]
        if pages := {name: parts[name] for name in ("pages", "known") if name in parts}:
            digests = {name: as_tables(part | f"Digests{name}" >> beam.Map(_digests)) for name, part in pages.items()}
            groups = digests | Shuffle("page", _text_behind(pages), DIGESTS_BYTES, ratio=0.01)
            written.append(counted(groups, "WriteDigests", beam.FlatMap(_write_digests, staging)))
        if "entities" in parts:
            written.append(counted(parts["entities"], "WriteEntities", beam.FlatMap(_write_entities, staging)))
        counters = AsDict(tuple(written) | SumCounters())
        added = AsDict(parts["pages"] | "SumNew" >> SumCounters()) if "pages" in parts else {}
        about = _described(self.about, upstream(*parts.values()))
        staged = parts["lexicon"] | "WriteLexicon" >> beam.Map(_write_rest, counters, added, staging, about)
        return staged | Publish(self.publication)


def _described(about: Mapping[str, Any], notes: Iterable[Notes]) -> dict[str, Any]:
    """Add the options that the transforms were really given, and what their readers guessed."""
    options, guesses = dict(about.get("options", {})), defaultdict[str, list[str]](list)
    for note in notes:
        options |= note.options
        for source, lines in note.guesses.items():
            guesses[source] += lines
    return {**about, "options": options, "inputs": {source: sorted(set(guesses[source])) for source in sorted(guesses)}}


def _text_behind(pages: Mapping[str, beam.PCollection]) -> Any:
    sizes = {name: size_of(part) for name, part in pages.items()}
    if not all(isinstance(size, int) for size in sizes.values()):
        return sizes["pages"]
    return sizes.get("pages", 0) + sizes.get("known", 0) * 100  # A page has about so many times its digest's bytes.


def _digests(pages: pa.Table) -> pa.Table:
    return pages.select(["page"])


@no_annotations
def _write_digests(group: tuple[int, Iterable[bytes]], folder: str) -> Iterator[Any]:
    partition, blobs = group
    pages = pa.concat_tables(gather_sources(blobs).values())
    earlier.write_digests(pages, folder, partition)
    yield from increment({"pages.digested": len(pages)})


@no_annotations
def _write_entities(entities: pa.Table, folder: str) -> Iterator[Any]:
    write_entities(entities, storage.join(folder, ENTITIES_FILE_NAME))
    yield from increment(
        {"entities": entities.num_rows - pc.equal(entities["type"], "word").combine_chunks().true_count}
    )


def _write_rest(
    lexicon: pa.Table,
    counters: Mapping[str, int],
    added: Mapping[str, int],
    staging: str,
    about: Mapping[str, Any],
) -> str:
    counters, options = dict(counters), about["options"]
    sizes = {name: counters.pop(name, 0) for name in ("keywords", "newcomers", "entities")}
    counters.pop("pages.digested", None)  # It is counted only so that this step waits for the digests.
    # An earlier build's good pages must not hide that the new ones are unreadable. A copy was at least readable.
    readable = added.get("documents.kept", 0) + added.get("documents.dropped.duplicate", 0)
    builds.check_yield({**added, "documents.kept": readable}, 1, options["min_docs"])
    builds.check_yield(counters, sizes["keywords"] - sizes["newcomers"], options["min_docs"])
    write_lexicon(lexicon, storage.join(staging, builds.LEXICON), {"classifier": options["policy"]["classifier"]})
    sizes["unambiguous"] = lexicon["unambiguous"].combine_chunks().true_count
    builds.write_manifest(staging, counters, {**sizes, **about})
    return staging
