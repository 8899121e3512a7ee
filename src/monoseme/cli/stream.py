"""`monoseme stream`: tag a live feed."""

import argparse
from contextlib import ExitStack
from typing import TYPE_CHECKING

from monoseme.cli import post_options, topic_options
from monoseme.cli.topic_options import duration
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.streaming.endpoints import Topic, parse_sink, parse_topic
from monoseme.streaming.protocols import Sink
from monoseme.streaming.summaries import Conversations, Grouping, Trends
from monoseme.tagging.accounts import describe
from monoseme.tagging.records import DEAD_LETTER_SCHEMA, POST_SCHEMA
from monoseme.tagging.tagger import Tagger

if TYPE_CHECKING:
    from monoseme.pipelines.stream import StreamConfig

BEAM_FLAGS = True
LIVE_RUNNERS = ("direct", "dataflow", "flink", "portable")
_ONE_THREAD = ("--direct_num_workers=1", "--direct_running_mode=in_memory")


def configure(parser: argparse.ArgumentParser) -> None:
    ends = parser.add_argument_group(
        "where",
        "A URI is kafka://HOST:PORT/TOPIC, pubsub://PROJECT/topics/T, pubsub://PROJECT/subscriptions/S or a path.",
    )
    ends.add_argument("--input", required=True, metavar="URI", help="the posts")
    ends.add_argument("--output", required=True, metavar="URI", help="tagged posts")
    ends.add_argument("--dead-letter", required=True, metavar="URI", help="messages that cannot be read")
    ends.add_argument("--trends", metavar="URI", help="the top keywords of each window")
    ends.add_argument("--conversations", metavar="URI", help="the keywords of each thread")
    ends.add_argument("--group", metavar="NAME", help="the consumer group (default: monoseme- and the output's name)")
    topic_options.configure(ends)
    post_options.configure(parser)
    windows = parser.add_argument_group("windows", "A TIME is like 50ms, 30s, 5m or 1h.")
    pace = parser.add_argument_group("pace")
    for group, flag, default, meaning in (
        (windows, "--window", "1m", "the length of a trend's window"),
        (windows, "--conversation-gap", "30m", "the silence that ends a conversation"),
        (windows, "--lateness", "1h", "how long after its end a window is still corrected"),
        (pace, "--max-wait", "50ms", "the longest that a post waits for its batch to fill"),
        (pace, "--reload", "10s", "how often to look for a new lexicon; 0 is never"),
    ):
        group.add_argument(flag, type=duration, default=default, metavar="TIME", help=f"{meaning} (default: {default})")
    windows.add_argument("--top", type=int, default=20, metavar="N", help="keywords in a trend (default: 20)")
    pace.add_argument("--batch-size", type=int, default=2000, metavar="N", help="most posts a batch (default: 2000)")
    pace.add_argument("--readers", type=int, default=1, metavar="N", help="readers on a cluster (default: 1)")
    pace.add_argument("--stop-when-idle", type=duration, metavar="TIME", help="end when no post has come for so long")


def run(args: argparse.Namespace) -> None:
    from monoseme.pipelines import stream
    from monoseme.pipelines.launch import launch
    from monoseme.transforms.counters import SO_FAR
    from monoseme.transforms.feeds import STOP

    config = stream_config(args)
    local = config.runner == "direct"
    # A local feed is stopped, counted and windowed in this process, so its worker must be here too.
    flags = [*args.beam_flags, *(_ONE_THREAD if local and config.live else ())]
    with ExitStack() as stack:
        log = stack.enter_context(topic_options.logged())
        if local:
            _check(config)
            stack.enter_context(topic_options.reporting(lambda: describe(SO_FAR.copy()) if SO_FAR else "no posts"))
        if local and config.live:
            stack.enter_context(topic_options.stopping(STOP))
            log.info("tagging %s into %s; Ctrl-C stops", config.source, config.sinks[POST_SCHEMA])
        paths = [*config.paths, *filter(None, [args.audit])]
        launch(lambda pipeline: stream.build(pipeline, config), flags, paths=paths, streaming=config.live)


def stream_config(args: argparse.Namespace) -> "StreamConfig":
    from monoseme.pipelines.launch import runner_of
    from monoseme.pipelines.stream import StreamConfig
    from monoseme.transforms.arrivals import LexiconSource
    from monoseme.transforms.feeds import Pace

    for name in ("window", "conversation_gap", "max_wait", "top", "batch_size", "readers"):
        if getattr(args, name) < 0.001:
            raise InputError(f"--{name.replace('_', '-')} must be more than 0")
    uris = {POST_SCHEMA: args.output, DEAD_LETTER_SCHEMA: args.dead_letter}
    uris |= {Trends.schema: args.trends, Conversations.schema: args.conversations}
    sinks: dict[str, Sink] = {schema: parse_sink(uri, args.kafka_config) for schema, uri in uris.items() if uri}
    groupings: list[Grouping] = [
        Trends(round(args.window * 1000), args.top),
        Conversations(round(args.conversation_gap * 1000)),
    ]
    runner, source = runner_of(args.beam_flags), parse_topic(args.input, args.kafka_config)
    if source:
        _refuse_unsafe(args, source, sinks, runner)
        source = source.read_by(args.group or f"monoseme-{sinks[POST_SCHEMA].name}", insist=bool(args.group))
    return StreamConfig(
        source=source or [file.path for file in storage.expand([args.input])],
        sinks=sinks,
        tagging=post_options.tagging(args),
        lexicon=LexiconSource(args.lexicon, args.min_score, args.reload if source else None),
        form=args.format,
        groupings=[grouping for grouping in groupings if grouping.schema in sinks],
        lateness=round(args.lateness * 1000),
        pace=Pace(min(args.batch_size, 100_000), args.max_wait, stop_when_idle=args.stop_when_idle),
        readers=1 if runner == "direct" else args.readers,
        runner=runner,
        state=args.state,
    )


def _refuse_unsafe(args: argparse.Namespace, source: Topic, sinks: dict[str, Sink], runner: str) -> None:
    if runner not in LIVE_RUNNERS:
        raise InputError(
            "this runner could lose posts or hang: leave out --runner, or use FlinkRunner or DataflowRunner"
        )
    if str(source) in map(str, sinks.values()):
        raise InputError(f"{source} is both read and written, so posts would go round for ever")
    if args.format == "table":
        raise InputError("--format table is for files; a topic's messages are JSON or text")


def _check(config: "StreamConfig") -> None:
    """Find a bad lexicon or a missing topic now, and not when the first post needs it."""
    Tagger.load(config.lexicon.path, config.lexicon.min_score)
    for sink in config.sinks.values():
        sink.writer()
    if isinstance(config.source, Topic):
        config.source.reader().close()
