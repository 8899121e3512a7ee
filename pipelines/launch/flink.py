"""Running on Flink: a cluster if `--flink_master` names one, or else Flink embedded in Beam's job server."""

import json
import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any
from urllib.request import urlopen

import apache_beam as beam
from apache_beam.options.pipeline_options import FlinkRunnerOptions, PipelineOptions
from apache_beam.portability.api import beam_job_api_pb2
from apache_beam.runners.portability.flink_runner import MAGIC_HOST_NAMES, FlinkRunner
from apache_beam.runners.worker import sdk_worker
from apache_beam.utils.subprocess_server import JavaJarServer

from monoseme.core.errors import InputError
from monoseme.pipelines.launch.flags import DEFAULTS, parse, refuse_unknown
from monoseme.pipelines.launch.local import cores

EMBEDDED_VERSION = "1.20"
# A stream acknowledges its input when a checkpoint completes. Without checkpoints it never would.
STREAMING_DEFAULTS = ("--checkpointing_interval=10000", "--max_bundle_time_mills=200")
MASTER_TIMEOUT_SECONDS = 10


class _StrictRunner(FlinkRunner):
    """Refuses unknown flags. Only the job server can say which options Flink's runner has."""

    def __init__(self, flags: Sequence[str]) -> None:
        super().__init__()
        self.flags = flags

    def create_job_service(self, options: PipelineOptions) -> Any:
        try:
            return super().create_job_service(options)
        except RuntimeError as error:
            see = "--default_sdk_harness_log_level=INFO shows why"
            raise InputError(f"Beam's job server did not start: check the jar and Java's version; {see}") from error

    def create_job_service_handle(self, job_service: Any, options: PipelineOptions) -> Any:
        described = job_service.DescribePipelineOptions(beam_job_api_pb2.DescribePipelineOptionsRequest()).options
        if described:  # An uber jar is sent without starting a job server.
            refuse_unknown(self.flags, [option.name for option in described])
        return super().create_job_service_handle(job_service, options)


def pipeline(flags: Sequence[str]) -> beam.Pipeline:
    given = parse(flags)
    defaults = [*DEFAULTS, *(STREAMING_DEFAULTS if given.streaming else ())]
    if given.flink_master in MAGIC_HOST_NAMES:
        # With Beam's "[auto]", Flink has only 128 MB to sort in, too little for one partition. "[local]" gets more.
        defaults += [f"--flink_version={EMBEDDED_VERSION}", f"--parallelism={cores()}"]
        flags = [*flags, "--flink_master=[local]"]
    else:
        _check_workers(given)
        defaults += [f"--flink_version={_cluster_version(given.flink_master)}"]
    if not (given.streaming or given.default_sdk_harness_log_level):
        # Workers in this process print their tracebacks, though the failed job brings the error back anyway.
        sdk_worker.print = lambda *_, **__: None
    flags = [*defaults, *flags]
    if not given.job_endpoint:
        _check_java(given)
        flags.append(f"--flink_job_server_jar={_job_server_jar(parse(flags))}")
    return beam.Pipeline(_StrictRunner(flags), PipelineOptions(flags))


def _check_workers(given: Namespace) -> None:
    if not (given.environment_type or given.environment_config):
        raise InputError(
            "a Flink cluster needs Python workers that have monoseme: with the worker pool of templates/flink, "
            "pass --environment_type=EXTERNAL --environment_config=localhost:50000"
        )


def _cluster_version(master: str) -> str:
    try:
        with urlopen(f"{FlinkRunner.add_http_scheme(master)}/v1/config", timeout=MASTER_TIMEOUT_SECONDS) as reply:
            version = ".".join(json.load(reply)["flink-version"].split(".")[:2])
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"no Flink answers at {master}: give --flink_master its REST address, HOST:8081") from error
    if version not in (known := FlinkRunnerOptions.PUBLISHED_FLINK_VERSIONS):
        raise InputError(f"{master} runs Flink {version}, but Beam {beam.__version__} needs one of {', '.join(known)}")
    return version


def _check_java(given: Namespace) -> None:
    if not (given.flink_submit_uber_jar or shutil.which(given.job_server_java_launcher)):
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
