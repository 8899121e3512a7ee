"""Tagging the posts of a user's own pipeline."""

import copy
import logging
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.pvalue import TaggedOutput
from apache_beam.transforms.window import FixedWindows, GlobalWindows
from apache_beam.typehints import no_annotations
from apache_beam.utils.shared import Shared
from apache_beam.utils.windowed_value import WindowedValue

from monoseme.io.posts.model import Messages, Places
from monoseme.io.posts.parser import PostParser
from monoseme.lexicon.stored import Paths, as_paths
from monoseme.tagging.accounts import absent_fields, describe
from monoseme.tagging.records import Enricher, RecordBuilder
from monoseme.tagging.schemas import DEAD_LETTER_SCHEMA, POST_SCHEMA, Schema, bigquery_schema
from monoseme.tagging.sources import TaggerSource
from monoseme.transforms.counters import NAMESPACE
from monoseme.transforms.rows import ToRows

BATCH_SIZE = 1000

_PLAIN = (bytes, str, dict)
_LOG = logging.getLogger(__name__)


class TaggedPosts(NamedTuple):
    records: beam.PCollection
    dead_letters: beam.PCollection


class TagPosts(beam.PTransform):
    """Tags texts (`str`), objects (`dict`, `beam.Row`) or raw messages (`bytes`), as `monoseme tag` does.

    Each record keeps its post's timestamp and window. A post without an id gets a random one.

        records = posts | TagPosts()
        rows = posts | TagPosts(["english", "gs://bucket/names.parquet"], watch="gs://bucket/brands.csv").as_rows()
        records, dead_letters = posts | TagPosts(keep=["user.name"]).with_dead_letters()

    Args:
        lexicon: One path or several, each lying over those before it. The default is "english", the shipped lexicon.
        allow: Lists of keywords to tag, whatever the lexicon says.
        block: Lists of keywords never to tag.
        watch: Tables of the things that you follow. Workers must be able to read all of these files.
        min_score: Leave out keywords that score less.
        utf16: Count offsets in UTF-16 units.
        fields: The paths of "text" (one or several), "id", "time", "thread", "language", "author" or "posts".
        attachments: Add poll options, descriptions of pictures and link cards to the text.
        keep: Paths to pass through, under "fields".
        languages: Skip posts in other languages. `["any"]` keeps all.
        day_first: How to read dates such as 01/02/2024.
        reload_seconds: Look for changes to the files at this interval.
        enrichers: Functions that add to a batch's records.
    """

    def __init__(
        self,
        lexicon: Paths = None,
        *,
        allow: Paths = None,
        block: Paths = None,
        watch: Paths = None,
        min_score: float | None = None,
        utf16: bool = False,
        fields: Mapping[str, str | Sequence[str]] | None = None,
        attachments: bool = False,
        keep: Sequence[str] = (),
        languages: Sequence[str] = PostParser.languages,
        day_first: bool | None = None,
        reload_seconds: float | None = None,
        enrichers: Sequence[Enricher] = (),
    ) -> None:
        super().__init__()
        parser = PostParser(dict(fields or {}), _listed(languages), day_first, attachments, _listed(keep))
        self._builder = RecordBuilder(parser, utf16, enrichers)
        self._source = TaggerSource(
            as_paths(lexicon), min_score, as_paths(allow), as_paths(block), as_paths(watch), reload_seconds
        )
        self._with_dead_letters = False
        self._to_rows: ToRows | None = None

    def with_dead_letters(self) -> "TagPosts":
        """Give `(records, dead_letters)`. Otherwise posts that cannot be read are only counted and logged."""
        self._with_dead_letters = True
        return self

    def as_rows(self, flat: bool = False) -> "TagPosts":
        """Give rows with a Beam schema: one for each post or, if `flat`, one for each keyword and each entity."""
        changed = copy.copy(self)
        changed._to_rows = ToRows(flat, self._builder.keep, self._builder.utf16)
        return changed

    @staticmethod
    def bigquery_schema() -> Schema:
        """For the methods of `WriteToBigQuery` that take dictionaries and not rows."""
        return bigquery_schema(POST_SCHEMA)

    @no_annotations
    def expand(self, posts: beam.PCollection) -> beam.PCollection | TaggedPosts:
        if not isinstance(posts.windowing.windowfn, GlobalWindows | FixedWindows):
            posts |= "OneWindowEach" >> beam.Map(_in_each_window)
        step = beam.ParDo(_TagElements(self._builder, self._source, self._with_dead_letters))
        outputs = posts | "Tag" >> step.with_outputs(DEAD_LETTER_SCHEMA, main="records")
        records = outputs.records | self._to_rows if self._to_rows else outputs.records
        return TaggedPosts(records, outputs[DEAD_LETTER_SCHEMA]) if self._with_dead_letters else records


class _TagElements(beam.DoFn):
    """Tags a bundle's elements in batches, with one tagger for a worker's threads. `BatchElements` would lose times."""

    def __init__(self, builder: RecordBuilder, source: TaggerSource, gives_dead_letters: bool) -> None:
        self._builder, self._source, self._gives_dead_letters = builder, source, gives_dead_letters
        self._shared = Shared()

    def setup(self) -> None:
        self._tagger = self._shared.acquire(self._source.open)
        self._said: set[str] = set()

    def start_bundle(self) -> None:
        self._held: list[WindowedValue] = []

    def process(self, post: Any, element: Any = beam.DoFn.WindowedValueParam) -> Iterator[Any] | None:
        self._held.append(element)
        return self._flush() if len(self._held) >= BATCH_SIZE else None

    def finish_bundle(self) -> Iterator[Any]:
        return self._flush()

    def _flush(self) -> Iterator[Any]:
        held, self._held = self._held, []
        posts = [post if type(post := element.value) in _PLAIN else _plain(post) for element in held]
        batch = self._builder.tag(Messages(posts, Places(f"{uuid.uuid4().hex}-", 1)), self._tagger.current())
        for index, record in zip(batch.indices, batch.records, strict=True):
            yield held[index].with_value(record)
        for index, letter in batch.dead_letters:
            yield TaggedOutput(DEAD_LETTER_SCHEMA, held[index].with_value(letter))
        if batch.dead_letters and not self._gives_dead_letters:
            _LOG.warning("%s; TagPosts.with_dead_letters() gives them", describe(batch.counts))
        for complaint in set(absent_fields(batch.counts)) - self._said:
            self._said.add(complaint)
            _LOG.warning("in a batch of %d, %s", len(batch.posts), complaint)
        for name, count in batch.counts.items():
            Metrics.counter(NAMESPACE, name).inc(count)


def _in_each_window(post: Any, _: Any = beam.DoFn.WindowParam) -> Any:
    """Beam repeats a step's outputs for each window of its current input, which would be wrong for held elements."""
    return post


def _plain(post: Any) -> Any:
    """A row, and the rows inside it, as dictionaries."""
    if type(post) is list:
        return list(map(_plain, post))
    return {name: _plain(value) for name, value in post._asdict().items()} if hasattr(post, "_asdict") else post


def _listed(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
