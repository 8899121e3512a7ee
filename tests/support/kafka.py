"""A real Kafka broker in KRaft mode on loopback. Needs Java 17, and Maven the first time."""

import subprocess
import time
import uuid
from itertools import repeat
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, ConsumerGroupTopicPartitions, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from support.services import free_port, maven_jars, wait_for_port, wait_until

VERSION = "4.1.0"
USER, PASSWORD = "tagger", "pass-for-the-test-broker"
POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>monoseme</groupId><artifactId>broker</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
</dependency></dependencies></project>"""
PROPERTIES = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
listeners=PLAINTEXT://{address},SASL_PLAINTEXT://{sasl_address},CONTROLLER://127.0.0.1:{controller}
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_plaintext.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
log.dirs={folder}/data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
broker.session.timeout.ms=4000
broker.heartbeat.interval.ms=500
log.cleaner.dedupe.buffer.size=4000000
"""


def fetch_jars():
    return maven_jars(f"kafka-{VERSION}", POM)


class Broker:
    """`with Broker(folder) as broker`. `stop` and `start` restart it on the same ports and data."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.port = free_port()
        self.address, self.sasl_address = f"127.0.0.1:{self.port}", f"127.0.0.1:{free_port()}"
        self.settings = {"bootstrap.servers": self.address, "log_level": 0}
        self.properties = self.folder / "server.properties"
        self.java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{fetch_jars()}/*"]

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self.properties.write_text(
            PROPERTIES.format(**vars(self), controller=free_port(), user=USER, password=PASSWORD)
        )
        storage = ["kafka.tools.StorageTool", "format", "-t", "bW9ub3NlbWUtdGVzdHMtMQ", "-c", self.properties]
        subprocess.run([*self.java, *storage], check=True, capture_output=True)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        log = self.folder / "broker.log"
        with log.open("ab") as file:
            self.process = subprocess.Popen([*self.java, "kafka.Kafka", self.properties], stdout=file, stderr=file)
        try:
            wait_for_port(self.port, self.process, log)
            AdminClient(self.settings).list_topics(timeout=60)
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self.process.kill()
        self.process.wait()

    def topic(self, name="topic", partitions=1, **config):
        """Create a topic whose name starts with `name`, and return the whole name."""
        topic, admin = f"{name}-{uuid.uuid4().hex[:8]}", AdminClient(self.settings)
        admin.create_topics([NewTopic(topic, partitions, 1, config=config)])[topic].result(60)
        wait_until(lambda: admin.list_topics(topic, timeout=10).topics[topic].partitions)
        return topic

    def uri(self, topic):
        return f"kafka://{self.address}/{topic}"

    def produce(self, topic, values, times=None):
        """`times` are the messages' timestamps, in milliseconds."""
        failures = []
        producer = Producer(
            self.settings | {"enable.idempotence": True, "queue.buffering.max.messages": 0, "compression.type": "lz4"},
            on_delivery=lambda error, _: error and failures.append(error),
            **{"delivery.report.only.error": True, "message.max.bytes": 20_000_000, "sticky.partitioning.linger.ms": 0},
        )
        for value, stamp in zip(values, times or repeat(0), strict=False):
            producer.produce(topic, value, timestamp=stamp)
        assert producer.flush(120) == 0
        assert not failures

    def committed(self, group, topic):
        """How many of the topic's messages the group has acked."""
        request = AdminClient(self.settings)

        def offsets():
            (reply,) = request.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)]).values()
            return not reply.exception(60) and reply.result()  # A new broker's coordinator takes a moment to load.

        places = wait_until(offsets, what="the group's offsets").topic_partitions
        return sum(max(place.offset, 0) for place in places if place.topic == topic)

    def delete_before(self, topic, offset):
        """Do to the first partition what retention does."""
        admin = AdminClient(self.settings)
        for reply in admin.delete_records([TopicPartition(topic, 0, offset)]).values():
            reply.result(60)

    def rewind(self, group, topic, partitions):
        """Set a group's offsets back to the start, as kafka-consumer-groups does."""
        admin, places = AdminClient(self.settings), [TopicPartition(topic, n, 0) for n in range(partitions)]
        admin.alter_consumer_group_offsets([ConsumerGroupTopicPartitions(group, places)])[group].result(60)

    def consumer(self, topic):
        """A consumer of the whole topic from its start, and its partitions."""
        consumer = Consumer(self.settings | {"group.id": "tests", "enable.auto.commit": False, "fetch.wait.max.ms": 50})
        numbers = consumer.list_topics(topic, timeout=60).topics[topic].partitions
        partitions = [TopicPartition(topic, number, OFFSET_BEGINNING) for number in numbers]
        consumer.assign(partitions)
        return consumer, partitions

    def consume(self, topic, until=None, seconds=120):
        """The topic's messages: those there now, or as many as it takes for `until(messages)` to hold."""
        consumer, partitions = self.consumer(topic)
        if until is None:
            size = sum(consumer.get_watermark_offsets(partition, timeout=60)[1] for partition in partitions)
        messages, deadline = [], time.monotonic() + seconds
        try:
            while not (until(messages) if until else len(messages) >= size):
                assert time.monotonic() < deadline, f"{topic} has only {len(messages)} messages after {seconds} s"
                messages += [message for message in consumer.consume(20_000, 0.1) if not message.error()]
        finally:
            consumer.close()
        return messages
