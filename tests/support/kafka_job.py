"""The topics and the command line of a stream from Kafka to Kafka."""

import json

from monoseme.cli import main
from support.streams import changed, write_lexicon


class Job:
    def __init__(self, broker, folder, partitions=3):
        self.broker, self.lexicon = broker, write_lexicon(folder)
        self.input, self.output = broker.topic("posts", partitions), broker.topic("tagged", 2)
        self.dead, self.group = broker.topic("dead"), f"monoseme-{self.output}"
        self.args = ["stream", "--input", broker.uri(self.input), "--output", broker.uri(self.output)]
        self.args += ["--dead-letter", broker.uri(self.dead), "--lexicon", self.lexicon]

    def add(self, name):
        """A topic for the output of this flag."""
        topic = self.broker.topic(name)
        self.args += [f"--{name}", self.broker.uri(topic)]
        return topic

    def run(self, *more):
        """Run in this process until there is nothing more to read."""
        return main(changed(self.args, "--stop-when-idle", "0", *more))

    def send(self, messages, times=None):
        self.broker.produce(self.input, messages, times)

    def records(self, topic=None, until=None):
        return parsed(self.broker.consume(topic or self.output, until and (lambda seen: until(parsed(seen)))))

    def wait_for(self, count):
        self.broker.consume(self.output, lambda seen: len(seen) >= count)

    def ids(self):
        return {message.key().decode() for message in self.broker.consume(self.output)}


def parsed(messages):
    return [json.loads(message.value()) for message in messages]
