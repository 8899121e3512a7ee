"""Posts, their parts in windows, and short forms of the records."""

from contextlib import closing

from monoseme import Tagger
from monoseme.io.posts.model import Messages
from monoseme.streaming.state import StateStore
from monoseme.streaming.summaries import Names
from monoseme.streaming.windows import Timing, parts
from monoseme.tagging.records import RecordBuilder
from support.streams import KEYWORDS

NOON = 1_700_049_600  # 2023-11-15T12:00:00Z
LATENESS = 600_000
TAGGER = Tagger.from_keywords(KEYWORDS)


def post(second, text, thread=None, **more):
    return {"id": f"p{second}", "text": text, "time": NOON + second, "thread": thread, **more}


def at(second):
    return (NOON + second) * 1000


def parts_of(grouping, posts, arrivals, inherited=0):
    batch = RecordBuilder().tag(Messages(posts, ()), TAGGER)
    timing = Timing(range(len(posts)), [each.time for each in batch.posts], arrivals, inherited)
    return parts(grouping, Names(batch), timing, LATENESS) if posts else []


def open_store(folder, *groupings):
    return closing(StateStore(str(folder), "posts", dict.fromkeys(groupings, "out"), LATENESS))


def brief(records, *names):
    return [
        (*(str(record[name]).removeprefix("2023-11-15T").removesuffix(".000Z") for name in names), counts(record))
        for record in records
    ]


def counts(record):
    return {tag["keyword"]: tag["posts"] for tag in record["keywords"]}
