"""All that can be found wrong with a streaming job before it is submitted. A cluster would retry it for ever."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage import kinds
from monoseme.io.storage.ownership import Output, check_outputs
from monoseme.pipelines.launch import runner_of
from monoseme.pipelines.launch.flags import parse
from monoseme.streaming.config import MOST_BATCH_SIZE, StreamConfig
from monoseme.streaming.endpoints import Topic
from monoseme.streaming.folders import Folder
from monoseme.streaming.kafka.settings import local_references
from monoseme.streaming.protocols import Unreachable
from monoseme.streaming.pubsub import PubSubName
from monoseme.tagging.discovery import finds
from monoseme.tagging.schemas import DEAD_LETTER_SCHEMA, POST_SCHEMA

LIVE_RUNNERS = ("direct", "dataflow", "flink", "portable")

_LOG = logging.getLogger(__name__)


def check_config(config: StreamConfig, flags: Sequence[str]) -> None:
    """What needs no broker."""
    runner = runner_of(flags)
    if missing := {POST_SCHEMA, DEAD_LETTER_SCHEMA, *(each.schema for each in config.groupings)} - set(config.sinks):
        raise InputError(f"there is no sink for {', '.join(sorted(missing))}")
    if config.live:
        _check_live(config, runner)
    if runner == "dataflow":
        _check_dataflow(config, flags)
    for path in config.kafka_configs:
        if not storage.is_file(path):
            raise InputError(f"there is no file of Kafka's settings at {path}")
    if config.layer and not config.live:
        raise InputError(f"for files, 'monoseme discover' makes {config.layer}; here, give --discover a folder")
    if config.apply_discovered and not (config.layer and config.lexicon.reload_seconds):
        raise InputError("--apply-discovered needs --discover FILE.parquet, and a --reload of more than 0")
    outputs = [Output(sink.path, kinds.STREAM_FOLDER) for sink in config.sinks.values() if isinstance(sink, Folder)]
    tables = [sink.path for sink in config.sinks.values() if isinstance(sink, Folder) and sink.is_parquet]
    if shared := next((path for path in tables if tables.count(path) > 1), None):
        raise InputError(f"{shared} would hold Parquet files of several schemas: give each output its own folder")
    if config.layer:
        outputs.append(Output(config.layer, finds.KIND, "--discover"))
    check_outputs(outputs, config.inputs)


def check_ends(config: StreamConfig, flags: Sequence[str], reads: bool = True) -> None:
    """Try each output, and with `reads` the input. A cluster's workers may reach what its launcher cannot."""
    source, runner, given = config.source, runner_of(flags), parse(flags)
    checks: list[Callable[[], object]] = [sink.check_writable for sink in dict.fromkeys(config.sinks.values())]
    if isinstance(source, PubSubName) and runner == "dataflow":
        checks.insert(0, source.check_exists)
    elif isinstance(source, Topic) and reads:
        beside_another = given.update or given.template_location or given.dry_run
        checks.insert(0, partial(source.check_readable, alone=not beside_another))
    with ThreadPoolExecutor(len(checks)) as pool:
        failures = [failure for started in list(map(pool.submit, checks)) if (failure := started.exception())]
    for failure in failures:
        if runner == "direct" or not isinstance(failure, Unreachable):
            raise failure
    for trouble in dict.fromkeys(map(str, failures)):
        _LOG.warning("not checked from this machine: %s", trouble)


def _check_live(config: StreamConfig, runner: str) -> None:
    if runner not in LIVE_RUNNERS:
        raise InputError(
            "this runner could lose posts or hang: leave out --runner, or use FlinkRunner or DataflowRunner"
        )
    if str(config.source) in map(str, config.sinks.values()):
        raise InputError(f"{config.source} is both read and written, so posts would go round for ever")
    if config.pace.size > MOST_BATCH_SIZE:
        raise InputError(f"--batch-size may be at most {MOST_BATCH_SIZE:,}")
    if config.form == "table":
        raise InputError("--format table is for files; a topic's messages are JSON or text")
    if runner == "flink" and config.pace.stop_when_idle is not None:
        raise InputError("a job that takes checkpoints never ends on Flink: leave out --stop-when-idle, and cancel it")
    if runner == "direct" and config.readers > 1:
        raise InputError("a local run has one reader: leave out --readers, or use FlinkRunner or DataflowRunner")
    if runner == "direct" and config.groupings and "://" in config.state_folder:
        raise InputError("a local run keeps its state on this machine: give --state a local folder")


def _check_dataflow(config: StreamConfig, flags: Sequence[str]) -> None:
    if local := next((path for path in config.paths if not storage.is_remote(path)), None):
        raise InputError(f"Dataflow's workers cannot reach {local}: use a gs:// path")
    if isinstance(config.source, PubSubName):
        if config.pace.stop_when_idle is not None:
            raise InputError("Dataflow's Pub/Sub source never ends: leave out --stop-when-idle, and drain the job")
        if config.readers > 1:
            raise InputError("Dataflow shares out a subscription by itself: leave out --readers")
    for path in filter(storage.is_file, config.kafka_configs):
        if references := local_references(path):
            trouble = (
                f"{path} has {references[0]}, which Dataflow's workers do not get from this machine: "
                "write ${secret:projects/PROJECT/secrets/NAME} or ${file:gs://BUCKET/NAME}"
            )
            if not parse(flags).sdk_container_image:
                raise InputError(trouble)
            _LOG.warning("unless your image provides it, %s", trouble)
