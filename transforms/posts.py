"""Tagging posts in a pipeline: `TagPosts` for single posts, `TagArrivals` for the stream's batches."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike, fspath
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.pvalue import TaggedOutput
from apache_beam.typehints import no_annotations
from apache_beam.utils.shared import Shared
from apache_beam.utils.windowed_value import WindowedValue

from monoseme.core.errors import InputError
from monoseme.io.posts.model import Messages
from monoseme.io.posts.parser import FIELDS, PostParser
from monoseme.streaming.protocols import Outgoing, now
from monoseme.streaming.summaries import Grouping, outgoing, shares
from monoseme.tagging.accounts import describe
from monoseme.tagging.records import DEAD_LETTER_SCHEMA, POST_SCHEMA, Enricher, RecordBuilder, collect_rarely
from monoseme.tagging.reloading import ReloadingTagger
from monoseme.transforms.counters import COUNTERS, NAMESPACE, increment
from monoseme.transforms.feeds import Arrival
from monoseme.transforms.summaries import Shares

BATCH_SIZE = 1000

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class LexiconSource:
    path: str | None = None
    min_score: float | None = None
    reload_seconds: float | None = None


class TaggedPosts(NamedTuple):
    records: beam.PCollection
    dead_letters: beam.PCollection


class TagPosts(beam.PTransform):
    """Tags texts (`str`), objects (`dict`, `beam.Row`) or raw messages (`bytes`), as `monoseme tag` does.

    Each record keeps its post's timestamp and window. A post without an id gets a digest of itself.

        records = posts | TagPosts()
        records, dead_letters = posts | TagPosts("gs://bucket/lexicon.parquet", keep=["user"]).with_dead_letters()

    Args:
        lexicon: A path that workers can read. The default is the shipped lexicon.
        min_score: Leave out keywords that score less.
        utf16: Count offsets in UTF-16 units.
        fields: The dotted paths of "text", "id", "time", "thread" or "language" in JSON of an unknown form.
        keep: Dotted paths to pass through, under "fields".
        languages: Skip posts that declare none of these. `["any"]` keeps all.
        reload_seconds: Look for a new lexicon at this interval.
        enrichers: Functions that add to a batch's records.
    """

    def __init__(
        self,
        lexicon: str | PathLike[str] | None = None,
        *,
        min_score: float | None = None,
        utf16: bool = False,
        fields: Mapping[str, str] | None = None,
        keep: Sequence[str] = (),
        languages: Sequence[str] = ("en",),
        reload_seconds: float | None = None,
        enrichers: Sequence[Enricher] = (),
    ) -> None:
        super().__init__()
        if unknown := set(fields or ()) - set(FIELDS):
            raise InputError(f"fields may name {', '.join(FIELDS)}, but not {', '.join(sorted(unknown))}")
        self._lexicon = LexiconSource(None if lexicon is None else fspath(lexicon), min_score, reload_seconds)
        self._tagging = RecordBuilder(
            PostParser(dict(fields or {}), _listed(languages)), _listed(keep), utf16, enrichers
        )
        self._with_dead_letters = False

    def with_dead_letters(self) -> "TagPosts":
        """Give `(records, dead_letters)`. Otherwise posts that cannot be read are only counted and logged."""
        self._with_dead_letters = True
        return self

    @no_annotations
    def expand(self, posts: beam.PCollection) -> beam.PCollection | TaggedPosts:
        step = beam.ParDo(_TagElements(self._tagging, self._lexicon, log_dead=not self._with_dead_letters))
        outputs = posts | step.with_outputs(DEAD_LETTER_SCHEMA, main="records")
        return TaggedPosts(outputs.records, outputs[DEAD_LETTER_SCHEMA]) if self._with_dead_letters else outputs.records


class TagArrivals(beam.PTransform):
    """Gives outputs by schema: `Outgoing` posts and dead letters, and `Shares` for each grouping; and `COUNTERS`."""

    def __init__(
        self, tagging: RecordBuilder, lexicon: LexiconSource, form: str, groupings: Sequence[Grouping], lateness: int
    ) -> None:
        super().__init__()
        self._step = _TagArrivals(tagging, lexicon, form, groupings, lateness)
        self._tags = [DEAD_LETTER_SCHEMA, COUNTERS, *(grouping.schema for grouping in groupings)]

    @no_annotations
    def expand(self, arrivals: beam.PCollection) -> dict[str, beam.PCollection]:
        outputs = arrivals | beam.ParDo(self._step).with_outputs(*self._tags, main=POST_SCHEMA)
        return {tag: outputs[tag] for tag in (POST_SCHEMA, *self._tags)}


class _Tag(beam.DoFn):
    """Holds one tagger for all the threads of a worker."""

    def __init__(self, tagging: RecordBuilder, lexicon: LexiconSource) -> None:
        self._tagging, self._lexicon, self._shared = tagging, lexicon, Shared()

    def setup(self) -> None:
        lexicon = self._lexicon
        self._tagger = self._shared.acquire(
            partial(ReloadingTagger, lexicon.path, lexicon.min_score, lexicon.reload_seconds)
        )


class _TagArrivals(_Tag):
    def __init__(
        self, tagging: RecordBuilder, lexicon: LexiconSource, form: str, groupings: Sequence[Grouping], lateness: int
    ) -> None:
        super().__init__(tagging, lexicon)
        self._form, self._groupings, self._lateness, self._launched = form, groupings, lateness, now()

    def setup(self) -> None:
        super().setup()
        collect_rarely()

    def process(self, arrival: Arrival) -> Iterator[Any]:
        messages = arrival.messages if self._form == "auto" else replace(arrival.messages, form=self._form)
        batch = self._tagging.tag(messages, self._tagger.current())
        if batch.records:
            yield Outgoing(POST_SCHEMA, [record["id"] for record in batch.records], batch.lines)
        if batch.dead_letters:
            letters = outgoing(DEAD_LETTER_SCHEMA, (letter for _, letter in batch.dead_letters))
            yield TaggedOutput(DEAD_LETTER_SCHEMA, letters)
        for grouping in self._groupings:
            found = shares(grouping, batch, arrival.clock, self._lateness, self._launched)
            yield TaggedOutput(grouping.schema, Shares(found, arrival.clock, arrival.ends))
        yield from increment(batch.counts)


class _TagElements(_Tag):
    """Tags a bundle's elements in batches. `BatchElements` would lose their timestamps."""

    def __init__(self, tagging: RecordBuilder, lexicon: LexiconSource, log_dead: bool) -> None:
        super().__init__(tagging, lexicon)
        self._log_dead = log_dead

    def start_bundle(self) -> None:
        self._held: list[WindowedValue] = []

    def process(
        self,
        post: Any,
        time: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Iterator[Any]:
        self._held.append(WindowedValue(post, time, (window,), pane))
        if len(self._held) >= BATCH_SIZE:
            yield from self._flush()

    def finish_bundle(self) -> Iterator[Any]:
        yield from self._flush()

    def _flush(self) -> Iterator[Any]:
        held, self._held = self._held, []
        posts = [_plain(element.value) for element in held]
        batch = self._tagging.tag(Messages(posts, _Digests(posts)), self._tagger.current())
        for index, record in zip(batch.indices, batch.records, strict=True):
            yield held[index].with_value(record)
        for index, letter in batch.dead_letters:
            yield TaggedOutput(DEAD_LETTER_SCHEMA, held[index].with_value(letter))
        if batch.dead_letters and self._log_dead:
            _LOG.warning("%s; TagPosts.with_dead_letters() gives them", describe(batch.counts))
        for name, count in batch.counts.items():
            Metrics.counter(NAMESPACE, name).inc(count)


@dataclass(frozen=True)
class _Digests:
    posts: Sequence[object]

    def __getitem__(self, index: int) -> str:
        post = self.posts[index]
        data = post.encode(errors="surrogatepass") if isinstance(post, str) else repr(post).encode()
        return hashlib.blake2b(data, digest_size=8).hexdigest()


def _plain(post: Any) -> Any:
    return post._asdict() if hasattr(post, "_asdict") else post


def _listed(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
