"""Grouping queries into sessions."""

from collections.abc import Iterable, Iterator

import apache_beam as beam
import pyarrow as pa
from apache_beam.transforms.window import GlobalWindows, Sessions, TimestampedValue
from apache_beam.typehints import no_annotations
from apache_beam.utils.timestamp import Duration, Timestamp

from monoseme.io.queries.options import SESSION_GAP, check_gap
from monoseme.lexicon.counting.records import queries_of
from monoseme.lexicon.counting.sessions import SLICE_GAPS, Slicing, whole_sessions
from monoseme.transforms.costs import costing
from monoseme.transforms.lineage import notes
from monoseme.transforms.records import Tabulate
from monoseme.transforms.shuffle import Shuffle, gather
from monoseme.transforms.tables import as_tables, size_of

PARTITION_BYTES = 16 << 20
_FRAGMENTS = "fragments"
_BATCH_BYTES = 4 << 20


class WindowIntoSessions(beam.PTransform):
    """Group queries into tables of sessions, in the global window.

    The input is that of `ReadQueries`, or your own dictionaries, rows or tables with a `query`, a `user` and a `time`.
    A record without the last two is a session by itself, and stands for `count` sessions if it has that.

    The result is that of sending every query through `Sessions(gap_seconds)` by user. But only the runs of queries near
    the border of a slice of time go that way, each as one element: `Slicing.close` closes the others.
    """

    def __init__(self, gap_seconds: float = SESSION_GAP, slice_gaps: int = SLICE_GAPS) -> None:
        super().__init__()
        check_gap(gap_seconds)
        self.slicing = Slicing(round(gap_seconds * 1000), slice_gaps)

    def expand(self, queries: beam.PCollection) -> beam.PCollection:
        if notes(queries).holds != "queries":
            queries = queries | Tabulate(queries_of, "queries", "query")
        size = size_of(queries)
        runs = (
            as_tables(queries | "Slice" >> beam.Map(self.slicing.with_slices))
            | Shuffle("slice", size, PARTITION_BYTES, ratio=0.8)
            | "Close"
            >> costing(beam.FlatMap(_close, self.slicing), size, 2, 0.4).with_outputs(_FRAGMENTS, main="closed")
        )
        joined = (
            runs[_FRAGMENTS]
            | "Stamp" >> beam.MapTuple(_stamp).with_output_types(tuple[bytes, bytes])
            | "Sessions" >> beam.WindowInto(Sessions(Duration(micros=self.slicing.gap * 1000)))
            | "GroupUsers" >> beam.GroupByKey()
            | "Join" >> beam.MapTuple(_join)
            | "LeaveSessions" >> beam.WindowInto(GlobalWindows())
            | "Batch" >> beam.BatchElements(_BATCH_BYTES, _BATCH_BYTES, element_size_fn=len, record_metrics=False)
            | "Collect" >> beam.Map(whole_sessions)
        )
        return as_tables((as_tables(runs.closed), as_tables(joined)) | beam.Flatten(), size)


@no_annotations
def _close(partition: tuple[int, Iterable[bytes]], slicing: Slicing) -> Iterator[pa.Table | beam.pvalue.TaggedOutput]:
    sessions, fragments = slicing.close(gather(partition[1]))
    yield sessions
    for fragment in fragments:
        yield beam.pvalue.TaggedOutput(_FRAGMENTS, tuple(fragment))


def _stamp(user: bytes, milliseconds: int, words: bytes) -> TimestampedValue:
    return TimestampedValue((user, words), Timestamp(micros=milliseconds * 1000))


def _join(_: bytes, fragments: Iterable[bytes]) -> bytes:
    return b"".join(fragments)
