"""`monoseme relay`: carry Bluesky's Jetstream or a Mastodon stream into a topic."""

import argparse
import hashlib
import os
import threading
from urllib.parse import urlsplit

from monoseme.cli import topic_options
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.streaming.endpoints import parse_sink
from monoseme.streaming.relay.carrying import Relay
from monoseme.streaming.relay.connections import LiveFeed, Refused
from monoseme.streaming.relay.jetstream import Jetstream
from monoseme.streaming.relay.mastodon import STREAMING, Mastodon

EXAMPLES = "wss://jetstream2.us-east.bsky.network/subscribe or wss://mastodon.social/api/v1/streaming?stream=public"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help=f"such as {EXAMPLES}; Mastodon needs MASTODON_ACCESS_TOKEN set")
    parser.add_argument(
        "--output", required=True, metavar="URI", help="kafka://HOST:PORT/TOPIC, pubsub://PROJECT/topics/T or a folder"
    )
    parser.add_argument("--limit", type=int, metavar="N", help="end after so many events")
    parser.add_argument("--api", metavar="URL", help="Mastodon's main address, if URL is on its streaming host")
    topic_options.configure(parser)


def run(args: argparse.Namespace) -> None:
    if args.limit is not None and args.limit < 1:
        raise InputError("--limit must be more than 0")
    feed, sink, stop = _feed(args), parse_sink(args.output, args.kafka_config), threading.Event()
    job = hashlib.sha256(f"{feed.label} {sink}".encode()).hexdigest()[:16]
    with topic_options.logged() as log:
        relay = Relay(feed, sink.writer(), storage.join(args.state, f"relay-{job}.cursor"))

        def account() -> str:
            return ", ".join(f"{count:,} {what}" for what, count in relay.counts.copy().items()) or "0 relayed"

        with topic_options.stopping(stop), topic_options.reporting(account):
            log.info("relaying %s into %s; Ctrl-C stops", feed.label, sink)
            try:
                relay.run(stop, args.limit)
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
