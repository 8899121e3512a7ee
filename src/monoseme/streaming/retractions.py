"""Records that tell a consumer what to remove: deleted posts, the old versions of edited ones, and whole accounts."""

from collections.abc import Iterator

from monoseme.io.times import format_time
from monoseme.tagging.records import Record, TaggedBatch

RETRACTION_SCHEMA = "retraction.v1"


def retraction_records(batch: TaggedBatch, author_field: str | None) -> Iterator[Record]:
    """An account is named only as its posts' records already name it: by their ids, or in a field that the user keeps.

    A takedown that can be put neither way is counted as `retractions.unnamed`.
    """
    for retraction in batch.retractions:
        record: Record = {"id": retraction.id, "kind": retraction.kind}
        if retraction.time is not None:
            record["time"] = format_time(retraction.time)
        if retraction.id is None:
            if not (author_field and retraction.author):
                batch.counts["retractions.unnamed"] += 1
                continue
            record |= {"id": f"{author_field}={retraction.author}", "fields": {author_field: retraction.author}}
        batch.counts[f"retractions.{retraction.kind}"] += 1
        yield record
