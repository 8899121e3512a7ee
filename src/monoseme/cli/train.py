"""`monoseme train`"""

import argparse
import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from monoseme.cli.arguments import Writes
from monoseme.core.errors import import_extra
from monoseme.io import storage
from monoseme.io.storage import kinds
from monoseme.lexicon.classifiers.catalogue import TRAINED
from monoseme.lexicon.classifiers.model import Model
from monoseme.lexicon.training.config import TrainConfig

BEAM_FLAGS = True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("builds", nargs="+", metavar="DIR", help="builds; several teach a model to carry over")
    parser.add_argument(
        "--labels", required=True, nargs="+", action="extend", metavar="FILE", help="tables of keyword and label"
    )
    parser.add_argument(
        "--output", required=True, metavar="MODEL", type=Writes(kinds.MODEL), help="the JSON file to write"
    )
    parser.add_argument("--classifier", choices=TRAINED, default=TrainConfig.classifier, help="default: %(default)s")
    parser.add_argument("--audit", metavar="DIR", help="an audit of the first build's crawl, to learn its weight")


def run(args: argparse.Namespace) -> None:
    from monoseme.pipelines.launch import launch, waits

    config = TrainConfig(tuple(args.builds), tuple(args.labels), args.output, args.classifier, args.audit)
    config.check()  # Bad input is not worth the wait for TensorFlow.
    temp_folder = storage.staging_folder(os.path.dirname(args.output) or ".")
    with _tensorflow_silenced():
        job = import_extra("monoseme.pipelines.train", "train")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="tensorflow|tfx_bsl|keras|tf_keras")
            launch(lambda pipeline: job.train(pipeline, config, temp_folder), args.beam_flags, paths=config.paths)
    finally:
        if waits(args.beam_flags):
            storage.remove(temp_folder)
    if waits(args.beam_flags):
        figures = dict(Model.load(args.output).validation)
        keywords = figures.pop("keywords")
        rates = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
        print(f"Cross-validated on {keywords:,} keywords: {rates}.\nWrote {args.output}", file=sys.stderr)


@contextmanager
def _tensorflow_silenced() -> Iterator[None]:
    """TensorFlow's C++ writes to standard error as it loads, before it reads any setting. That is shown on failure."""
    for name, value in {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "0"}.items():
        os.environ.setdefault(name, value)
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as terminal:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            held.seek(0)
            terminal.write(held.read())
            raise
        finally:
            os.dup2(terminal.fileno(), 2)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)
