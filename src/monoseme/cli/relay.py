"""`monoseme relay`: carry Bluesky's Jetstream or a Mastodon stream into a topic."""

import argparse
import logging
import os
from urllib.parse import urlsplit

from monoseme.cli import config_file, topic_options
from monoseme.cli.arguments import Writes
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage import kinds
from monoseme.streaming.endpoints import parse_sink
from monoseme.streaming.folders import Folder, default_state, digest
from monoseme.streaming.kafka import KafkaTopic
from monoseme.streaming.monitoring import RELAY_COUNTERS, Monitor
from monoseme.streaming.relay.carrying import Relay
from monoseme.streaming.relay.connections import LiveFeed, Refused
from monoseme.streaming.relay.jetstream import Jetstream
from monoseme.streaming.relay.mastodon import STREAMING, Mastodon

EXAMPLES = "wss://jetstream2.us-east.bsky.network/subscribe or wss://HOST/api/v1/streaming?stream=public"

expand = config_file.expand

_LOG = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "url", metavar="URL", help=f"such as {EXAMPLES}; Mastodon needs a user's token in MASTODON_ACCESS_TOKEN"
    )
    parser.add_argument(
        "--output",
        required=True,
        type=Writes(kinds.STREAM_FOLDER),
        metavar="URI",
        help="kafka://HOST:PORT/TOPIC, pubsub://PROJECT/topics/T or a folder",
    )
    parser.add_argument("--limit", type=int, metavar="N", help="end after so many events")
    parser.add_argument("--api", metavar="URL", help="Mastodon's main address, if URL is on its streaming host")
    topic_options.configure(parser)


def run(args: argparse.Namespace) -> None:
    with topic_options.logged(args.log_format or "text"):
        if args.limit is not None and args.limit < 1:
            raise InputError("--limit must be more than 0")
        feed, sink, monitor = _feed(args), parse_sink(args.output, args.kafka_config), Monitor(RELAY_COUNTERS)
        if args.api and not isinstance(feed, Mastodon):
            _LOG.warning("--api has no effect on Jetstream")
        if args.kafka_config and not isinstance(sink, KafkaTopic):
            _LOG.warning("--kafka-config has no effect without a Kafka topic")
        if isinstance(sink, Folder) and sink.is_parquet:
            raise InputError("a feed's events have no one schema, so they cannot be Parquet: name the folder otherwise")
        sink.check_writable()
        state = storage.check_folder(args.state or default_state())
        relay = Relay(
            feed, sink.writer(), storage.join(state, f"relay-{digest(f'{feed.label} {sink}')}.cursor"), monitor
        )
        with topic_options.operated(args, monitor, relay.account, live=True):
            _LOG.info("relaying %s into %s; Ctrl-C stops", feed.label, sink)
            try:
                relay.run(args.limit)
            except Refused as error:
                raise InputError(f"cannot read {feed.label}: {error}") from None


def _feed(args: argparse.Namespace) -> LiveFeed:
    try:
        url = urlsplit(args.url)
        sound = url.hostname and url.port != 0 and "@" not in url.netloc
    except ValueError:
        sound = False
    if sound and url.scheme in ("ws", "wss", "http", "https") and STREAMING in url.path:
        return Mastodon(args.url, os.environ.get("MASTODON_ACCESS_TOKEN"), args.api)
    if sound and url.scheme in ("ws", "wss"):
        return Jetstream(args.url)
    raise InputError(f"the URL must be a Jetstream or a Mastodon stream, such as {EXAMPLES}")
