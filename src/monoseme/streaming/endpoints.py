"""The URIs that name where a stream comes from and goes to."""

import os
import re
from urllib.parse import parse_qsl, urlsplit

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.streaming.folders import Folder
from monoseme.streaming.kafka import KafkaTopic
from monoseme.streaming.layer import LayerFile
from monoseme.streaming.pubsub import PubSubName

Topic = KafkaTopic | PubSubName

_KAFKA = re.compile(r"kafka://([^/?@\s]+)/([\w.-]+)(\?.*)?", re.ASCII)
_PUBSUB = re.compile(r"pubsub://(?:projects/)?([\w.:-]+)/(topics|subscriptions)/([\w.~+%-]+)", re.ASCII)
_SECRET = re.compile(r"password|passphrase|secret|jaas|\.pem|oauthbearer\.config|token$", re.IGNORECASE)


def parse_topic(uri: str, kafka_config: str | None = None) -> Topic | None:
    """The topic or subscription that a URI names, or None if it is a path. No error repeats a URI's text."""
    if uri.startswith("kafka:"):
        if not (found := _KAFKA.fullmatch(uri)):
            raise InputError("a Kafka URI is kafka://HOST:PORT/TOPIC, and passwords go in a --kafka-config file")
        settings = dict(parse_qsl(urlsplit(uri).query))
        if secret := next(filter(_SECRET.search, settings), None):
            raise InputError(f"{secret} would be stored in the job graph: put it in a --kafka-config file")
        return KafkaTopic(found[1], found[2], settings.pop("config", kafka_config), tuple(settings.items()))
    if uri.startswith("pubsub:"):
        if not (found := _PUBSUB.fullmatch(uri)):
            raise InputError("a Pub/Sub URI is pubsub://PROJECT/topics/NAME or pubsub://PROJECT/subscriptions/NAME")
        return PubSubName(*found.groups())
    if (scheme := re.match(r"(\w+)://", uri)) and not storage.is_remote(uri):
        raise InputError(f"{scheme[0]} is not known: give kafka://, pubsub://, gs://, s3:// or a path")
    return None


def parse_sink(uri: str, kafka_config: str | None = None, layer: bool = False) -> Topic | Folder | LayerFile:
    """With `layer`, a path that ends in .parquet is one file, and not a folder of them."""
    topic = parse_topic(uri, kafka_config)
    if isinstance(topic, PubSubName) and topic.kind != "topics":
        raise InputError(f"{topic} is a subscription, and only a topic can be written to")
    if layer and not topic and uri.lower().endswith(".parquet"):
        return LayerFile(uri if storage.is_remote(uri) else os.path.abspath(uri))
    return topic or Folder.at(uri)
