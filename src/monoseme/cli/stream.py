"""`monoseme stream`: tag a live feed."""

import argparse
import logging
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace

from monoseme.cli import config_file, post_options, topic_options
from monoseme.cli.arguments import Writes, given
from monoseme.core.durations import duration, duration_in
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage import kinds
from monoseme.streaming.config import Pace, StreamConfig
from monoseme.streaming.endpoints import parse_sink, parse_topic
from monoseme.streaming.kafka import KafkaTopic
from monoseme.streaming.layer import LayerFile
from monoseme.streaming.monitoring import Monitor
from monoseme.streaming.protocols import Sink
from monoseme.streaming.retractions import RETRACTION_SCHEMA
from monoseme.streaming.summaries import Conversations, Discoveries, Grouping, Trends
from monoseme.tagging.accounts import describe
from monoseme.tagging.discovery import Discovery
from monoseme.tagging.schemas import DEAD_LETTER_SCHEMA, POST_SCHEMA

BEAM_FLAGS = True
RELOAD_SECONDS = 10
OUTPUTS = {
    "output": (POST_SCHEMA, "tagged posts"),
    "dead_letter": (DEAD_LETTER_SCHEMA, "messages that cannot be read"),
    "retractions": (RETRACTION_SCHEMA, "deletes, edits and takedowns of accounts"),
    "trends": (Trends.schema, "the top keywords and entities of each window, and what is rising"),
    "conversations": (Conversations.schema, "the keywords and entities of each thread"),
}
_FOR_TOPICS = ("group", "lateness", "max_wait", "reload", "batch_size", "readers", "stop_when_idle", "state")
_NEEDS = {"window": "trends", "top": "trends", "conversation_gap": "conversations", "discover_window": "discover"}

expand = config_file.expand

_LOG = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    ends = parser.add_argument_group(
        "where",
        "A URI is kafka://HOST:PORT/TOPIC, pubsub://PROJECT/topics/T, pubsub://PROJECT/subscriptions/S or a path. "
        "An output's path is a folder of JSON Lines files, or of Parquet files if its name ends in .parquet.",
    )
    ends.add_argument("--input", required=True, metavar="URI", help="the posts")
    for name, (schema, meaning) in OUTPUTS.items():
        required = schema in (POST_SCHEMA, DEAD_LETTER_SCHEMA)
        ends.add_argument(_flag(name), required=required, type=Writes(kinds.STREAM_FOLDER), metavar="URI", help=meaning)
    ends.add_argument(
        "--discover", metavar="URI|FILE", help="names that the lexicon lacks; FILE.parquet is kept as a lexicon of them"
    )
    ends.add_argument("--apply-discovered", action="store_true", help="tag with the names in --discover FILE.parquet")
    ends.add_argument("--group", metavar="NAME", help="the consumer group (default: monoseme- and the output's name)")
    post_options.configure(parser)
    windows = parser.add_argument_group("windows", "A TIME is like 50ms, 30s, 5m or 1h.")
    pace = parser.add_argument_group("pace")
    for group, flag, seconds, meaning in (
        (windows, "--window", Trends.length / 1000, "the length of a trend's window"),
        (windows, "--discover-window", Discoveries.length / 1000, "how often new names are worked out"),
        (windows, "--conversation-gap", Conversations.gap / 1000, "the silence that ends a conversation"),
        (windows, "--lateness", StreamConfig.lateness / 1000, "how long after its end a window is still corrected"),
        (pace, "--max-wait", Pace.wait, "the longest that a post waits for its batch to fill"),
        (pace, "--reload", RELOAD_SECONDS, "how often to look for changed lexicons, lists and tables; 0 is never"),
    ):
        read = duration if flag == "--conversation-gap" else duration_in("seconds", flag)
        group.add_argument(
            flag, type=read, default=seconds, metavar="TIME", help=f"{meaning} (default: {_shown(seconds)})"
        )
    for group, flag, count, meaning in (
        (windows, "--top", Trends.top, "names in each list of a trend"),
        (pace, "--batch-size", Pace.size, "most posts a batch"),
        (pace, "--readers", StreamConfig.readers, "readers on a cluster"),
    ):
        group.add_argument(flag, type=int, default=count, metavar="N", help=f"{meaning} (default: {count})")
    pace.add_argument(
        "--stop-when-idle",
        type=duration_in("seconds", "--stop-when-idle"),
        metavar="TIME",
        help="end when no post has come for so long",
    )
    topic_options.configure(parser)


def run(args: argparse.Namespace) -> None:
    from monoseme.pipelines import stream
    from monoseme.pipelines.launch import runner_of

    live, local = parse_topic(args.input) is not None, runner_of(args.beam_flags) == "direct"
    with topic_options.logged(args.log_format or ("text" if live else None)), ExitStack() as stack:
        config, monitor = stream_config(args), Monitor()
        _warn_of_idle_flags(args, config, local)
        if local:
            config = replace(config, readers=1)
            stack.enter_context(topic_options.operated(args, monitor, lambda: _account(monitor.counts), live))
        stream.run(config, args.beam_flags, monitor if local else None)


def stream_config(args: argparse.Namespace) -> StreamConfig:
    for name in ("window", "discover_window", "conversation_gap", "max_wait", "top", "batch_size", "readers"):
        if getattr(args, name) < 0.001:
            raise InputError(f"{_flag(name)} must be more than 0")
    uris = {schema: getattr(args, name) for name, (schema, _) in OUTPUTS.items()}
    sinks: dict[str, Sink] = {schema: parse_sink(uri, args.kafka_config) for schema, uri in uris.items() if uri}
    if args.discover:
        sinks[Discoveries.schema] = parse_sink(args.discover, args.kafka_config, layer=True)
    if source := parse_topic(args.input, args.kafka_config):
        source = source.read_by(args.group or f"monoseme-{sinks[POST_SCHEMA].name}", insist=bool(args.group))
    lexicon = post_options.tagger_source(args, args.reload if source else None)
    discovery = Discovery(tuple(lexicon.lexicons), tuple(lexicon.allow), tuple(lexicon.block))
    groupings: list[Grouping] = [
        Trends(round(args.window * 1000), args.top),
        Conversations(round(args.conversation_gap * 1000)),
        Discoveries(
            discovery, round(args.discover_window * 1000), isinstance(sinks.get(Discoveries.schema), LayerFile)
        ),
    ]
    return StreamConfig(
        source=source or [file.path for file in storage.expand([args.input])],
        sinks=sinks,
        tagging=post_options.tagging(args),
        lexicon=lexicon,
        form=args.format,
        groupings=[grouping for grouping in groupings if grouping.schema in sinks],
        apply_discovered=args.apply_discovered,
        lateness=round(args.lateness * 1000),
        pace=Pace(args.batch_size, args.max_wait, stop_when_idle=args.stop_when_idle),
        readers=args.readers,
        state=args.state,
    )


def _warn_of_idle_flags(args: argparse.Namespace, config: StreamConfig, local: bool) -> None:
    idle = {name: f"without {_flag(needed)}" for name, needed in _NEEDS.items() if not getattr(args, needed)}
    if not config.groupings:
        idle |= dict.fromkeys(("lateness", "state"), "without --trends, --conversations or --discover")
    if not any(isinstance(end, KafkaTopic) for end in (config.source, *config.sinks.values())):
        idle["kafka_config"] = "without a Kafka topic"
    if getattr(config.source, "kind", "") == "subscriptions":
        idle["group"] = "on a subscription that is named"
    if local:
        idle["readers"] = "in a local run"
    else:
        idle |= dict.fromkeys(("metrics_port", "metrics_host"), "on a cluster, whose figures are Beam metrics")
    if not config.live:
        idle |= dict.fromkeys(_FOR_TOPICS, "on files")
    for name, reason in idle.items():
        if given(args, name):
            _LOG.warning("%s has no effect %s", _flag(name), reason)


def _account(counts: Counter[str]) -> str:
    notes = {
        "posts.late": "posts came beyond the lateness",
        "posts.undated": "posts have no time, and count in the window of the job's start",
        "messages.lost": "messages were deleted by the broker before they were read",
    }
    parts = [describe(counts) if counts["posts.read"] else "no posts"]
    parts += [f"{counts[name]:,} {note}" for name, note in notes.items() if counts[name]]
    if refused := sum(count for name, count in counts.items() if name.startswith("records.refused.")):
        parts.append(f"{refused:,} records were too large for their topic, and became dead letters")
    return "; ".join(parts)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _shown(seconds: float) -> str:
    size, unit = next(pair for pair in ((3600, "h"), (60, "m"), (1, "s"), (0.001, "ms")) if seconds >= pair[0])
    return f"{seconds / size:g}{unit}"
