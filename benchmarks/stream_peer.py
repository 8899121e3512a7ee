"""The peer of benchmarks/stream.py: a usual per-element Beam pipeline with flashtext, on the same source and runner."""

import json
import sys

import apache_beam as beam
import confluent_kafka
from flashtext import KeywordProcessor

from monoseme.lexicon.stored import Lexicon
from monoseme.pipelines.launch import launch
from monoseme.streaming.config import Pace
from monoseme.streaming.kafka import PRODUCER_DEFAULTS, PRODUCER_SAFETY, KafkaTopic
from monoseme.transforms.feeds import ReadFeed


class Tag(beam.DoFn):
    def __init__(self, lexicon):
        self.lexicon = lexicon

    def setup(self):
        rows = Lexicon.load(self.lexicon).table.to_pylist()
        self.keywords = KeywordProcessor()
        self.keywords.add_keywords_from_list([row["keyword"] for row in rows if row["unambiguous"]])

    def process(self, post):
        found = self.keywords.extract_keywords(post["text"], span_info=True)
        yield post | {"keywords": [{"keyword": keyword, "start": start, "end": end} for keyword, start, end in found]}


class Write(beam.DoFn):
    def __init__(self, servers, topic):
        self.servers, self.topic = servers, topic

    def setup(self):
        self.producer = confluent_kafka.Producer(
            {"bootstrap.servers": self.servers, "queue.buffering.max.messages": 0} | PRODUCER_DEFAULTS | PRODUCER_SAFETY
        )

    def process(self, record):
        self.producer.produce(self.topic, json.dumps(record), record["id"])

    def finish_bundle(self):
        self.producer.flush()


def main(servers, source, output, lexicon=None):
    def graph(pipeline):
        return (
            pipeline
            | ReadFeed(KafkaTopic(servers, source, group=output), Pace(stop_when_idle=0))
            | beam.FlatMap(lambda arrival: arrival.messages.values)
            | beam.Map(lambda message: json.loads(message))
            | beam.ParDo(Tag(lexicon))
            | beam.ParDo(Write(servers, output))
        )

    launch(graph, streaming=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
