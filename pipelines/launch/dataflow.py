"""Running on Google Cloud Dataflow."""

import os
import re
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import apache_beam as beam
from apache_beam.runners.dataflow.dataflow_runner import DataflowPipelineResult
from apache_beam.runners.runner import PipelineResult

from monoseme.core.errors import InputError, import_extra
from monoseme.io import storage
from monoseme.pipelines.launch.flags import parse, strict_options
from monoseme.pipelines.launch.wheel import pack_wheel

REQUIRED = {"project": "PROJECT", "region": "REGION", "temp_location": "gs://BUCKET/temp"}
_FOLDER = re.compile(r"gs://[a-z0-9][a-z0-9._-]+[a-z0-9]/[^\r\n]*")


@contextmanager
def pipeline(flags: Sequence[str], paths: Iterable[str]) -> Iterator[beam.Pipeline]:
    """A pipeline whose workers will have this package. It must be submitted inside the block."""
    import_extra("google.cloud.storage", "gcp")
    given = parse(flags)
    _check(given, paths)
    with tempfile.TemporaryDirectory() as scratch:
        yield beam.Pipeline(options=strict_options([*flags, *_package_flags(given, Path(scratch))]))


def announce(result: PipelineResult) -> None:
    """Name the job, if one was sent to Dataflow: it outlives this process."""
    if isinstance(result, DataflowPipelineResult) and result.has_job:
        print(f"submitted Dataflow job {result.job_id()}; it goes on if you interrupt this command", file=sys.stderr)


def _check(given: Namespace, paths: Iterable[str]) -> None:
    if missing := [f"--{name}={value}" for name, value in REQUIRED.items() if not getattr(given, name)]:
        raise InputError(f"Dataflow needs {' '.join(missing)}")
    locations = list(filter(None, (given.temp_location, given.staging_location)))
    for path in (*locations, *paths):
        if not storage.is_remote(path):
            raise InputError(f"Dataflow's workers cannot reach {path}: use a gs:// path")
    for location in locations:
        if not _FOLDER.fullmatch(location):  # Beam would make a bucket of its own, and use that instead.
            raise InputError(f"Dataflow cannot keep its files at {location}: name a folder, as in gs://BUCKET/temp")
    if not given.dry_run:
        for location in locations:
            storage.check_folder(location)


def _package_flags(given: Namespace, scratch: Path) -> list[str]:
    """Bring the package to the workers, unless the user's image or setup file does."""
    if given.setup_file:
        if not os.path.isfile(given.setup_file):
            raise InputError(f"there is no {given.setup_file}: leave --setup_file out to send the installed package")
        return [f"--setup_file={os.path.abspath(given.setup_file)}"]
    if given.sdk_container_image:
        return []
    return [f"--extra_package={pack_wheel(scratch)}"]
