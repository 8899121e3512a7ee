"""Running on Flink: a cluster if `--flink_master` names one, or else Flink embedded in Beam's job server."""

import os
import shutil
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import apache_beam as beam
from apache_beam.options.pipeline_options import FlinkRunnerOptions, PipelineOptions
from apache_beam.portability.api import beam_job_api_pb2
from apache_beam.runners.portability.flink_runner import MAGIC_HOST_NAMES, FlinkRunner
from apache_beam.runners.worker import sdk_worker
from apache_beam.utils.subprocess_server import JavaJarServer

from monoseme.core.errors import InputError
from monoseme.pipelines.launch.flags import DEFAULTS, parse, refuse_unknown, runner_option
from monoseme.pipelines.launch.flink_jobs import FlinkJob, ask
from monoseme.pipelines.launch.job_server import job_server
from monoseme.pipelines.launch.local import cores

EMBEDDED_VERSION = "1.20"
# A stream acknowledges its input when a checkpoint completes. Without checkpoints it never would.
STREAMING_DEFAULTS = ("--checkpointing_interval=10000", "--max_bundle_time_mills=200")


class _StrictRunner(FlinkRunner):
    """Refuses unknown flags. Only the job server can say which options Flink's runner has."""

    def __init__(self, flags: Sequence[str]) -> None:
        super().__init__()
        self.flags = flags

    def create_job_service_handle(self, job_service: Any, options: PipelineOptions) -> Any:
        described = job_service.DescribePipelineOptions(beam_job_api_pb2.DescribePipelineOptionsRequest()).options
        refuse_unknown(self.flags, [option.name for option in described])
        return super().create_job_service_handle(job_service, options)


@contextmanager
def pipeline(flags: Sequence[str]) -> Iterator[beam.Pipeline]:
    """A pipeline to run inside the block. Its job ends with the block, unless the flags say not to wait for it."""
    given = parse(flags)
    embedded = given.flink_master in MAGIC_HOST_NAMES
    _check_flags(given, embedded)
    defaults = [*DEFAULTS, f"--job_name=monoseme-{os.urandom(4).hex()}"]
    defaults += STREAMING_DEFAULTS if given.streaming else ()
    if embedded:
        # With Beam's "[auto]", Flink has only 128 MB to sort in, too little for one partition. "[local]" gets more.
        master, defaults = "[local]", [*defaults, f"--flink_version={EMBEDDED_VERSION}", f"--parallelism={cores()}"]
    else:
        master = FlinkRunner.add_http_scheme(given.flink_master)
        defaults += [f"--flink_version={_cluster_version(master)}"]
    given = parse(flags := [*defaults, *flags, f"--flink_master={master}"])
    with ExitStack() as stack:
        stack.enter_context(_interrupted_by(signal.SIGTERM, signal.SIGHUP))
        if not (given.streaming or given.default_sdk_harness_log_level):
            # Workers in this process print their tracebacks, though the failed job brings the error back anyway.
            stack.enter_context(mock.patch.object(sdk_worker, "print", create=True))
        if not given.job_endpoint:
            _check_java(given)
            settings = runner_option(flags, "flink_conf_dir") or os.environ.get("FLINK_CONF_DIR")
            server = stack.enter_context(job_server(_job_server_jar(given), master, given, settings))
            flags.append(f"--job_endpoint={server.endpoint}")
            if embedded:
                master, flags = f"http://{server.embedded_rest}", [*flags, f"--flink_conf_dir={server.settings}"]
        if master != "[local]":  # Of a Flink inside the user's own job server, we know no address.
            stack.enter_context(FlinkJob(master, given.job_name, embedded).followed(not given.no_wait_until_finish))
        yield beam.Pipeline(_StrictRunner(flags), PipelineOptions(flags))


@contextmanager
def _interrupted_by(*signals: signal.Signals) -> Iterator[None]:
    """Take these signals as Ctrl-C, where they would end the process with no time to cancel its job."""
    main = threading.current_thread() is threading.main_thread()
    taken = [number for number in signals if main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _check_flags(given: Namespace, embedded: bool) -> None:
    if given.flink_submit_uber_jar:
        raise InputError("--flink_submit_uber_jar opens a port to other machines: leave it out, and install Java 17")
    if given.no_wait_until_finish and (embedded or given.environment_type == "LOOPBACK"):
        raise InputError("--no_wait_until_finish needs a cluster with its own workers: this job ends with the command")
    if not (embedded or given.environment_type or given.environment_config):
        raise InputError(
            "a Flink cluster needs Python workers that have monoseme: with the worker pool of templates/flink, "
            "pass --environment_type=EXTERNAL --environment_config=localhost:50000"
        )


def _cluster_version(master: str) -> str:
    try:
        version = ".".join(ask(master, "config")["flink-version"].split(".")[:2])
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"no Flink answers at {master}: give --flink_master its REST address, HOST:8081") from error
    if version not in (known := FlinkRunnerOptions.PUBLISHED_FLINK_VERSIONS):
        raise InputError(f"{master} runs Flink {version}, but Beam {beam.__version__} needs one of {', '.join(known)}")
    return version


def _check_java(given: Namespace) -> None:
    if not shutil.which(given.job_server_java_launcher):
        raise InputError("Beam's Flink job server needs Java: install Java 17, or pass --job_server_java_launcher")


def _job_server_jar(given: Namespace) -> str:
    """The job server on this disk. Like Beam, take it from Maven Central once if no other is named."""
    target = f":runners:flink:{given.flink_version}:job-server:shadowJar"
    jar = given.flink_job_server_jar or JavaJarServer.path_to_beam_jar(target)
    if os.path.isfile(jar):
        return jar
    fix = f"download beam-runners-flink-{given.flink_version}-job-server {beam.__version__} from Maven Central"
    if "://" not in jar:
        raise InputError(f"there is no jar at {jar}: {fix} and pass it as --flink_job_server_jar")
    if not os.path.exists(os.path.join(given.jar_cache_dir or JavaJarServer.JAR_CACHE, os.path.basename(jar))):
        print(f"fetching {jar}", file=sys.stderr)
    try:
        return JavaJarServer.local_jar(jar, given.jar_cache_dir)
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot fetch {jar}: {fix} and pass it as --flink_job_server_jar") from error
