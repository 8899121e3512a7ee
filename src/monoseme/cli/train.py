"""`monoseme train`"""

import argparse
import os
import sys

from monoseme.core.errors import import_extra
from monoseme.io import storage
from monoseme.lexicon.classifiers.catalogue import TRAINED
from monoseme.lexicon.classifiers.labels import read_labels
from monoseme.lexicon.classifiers.model import Model

BEAM_FLAGS = True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("builds", nargs="+", metavar="DIR", help="builds; several teach a model to carry over")
    parser.add_argument(
        "--labels", required=True, nargs="+", action="extend", metavar="FILE", help="tables of keyword and label"
    )
    parser.add_argument("--output", required=True, metavar="MODEL", help="the JSON file to write")
    parser.add_argument("--classifier", choices=TRAINED, default="learned", help="default: %(default)s")
    parser.add_argument("--audit", metavar="DIR", help="an audit of the first build's crawl, to learn its weight")


def run(args: argparse.Namespace) -> None:
    from monoseme.lexicon.builds import Build
    from monoseme.pipelines.launch import launch, waits

    read_labels(args.labels), [*map(Build.open, args.builds)]  # Bad input is not worth the wait for TensorFlow.
    temp_folder = storage.staging_folder(os.path.dirname(args.output) or ".")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    job = import_extra("monoseme.pipelines.train", "train")
    config = job.TrainConfig(tuple(args.builds), tuple(args.labels), args.output, args.classifier, args.audit)
    paths = [*args.builds, args.output]
    try:
        launch(lambda pipeline: job.train(pipeline, config, temp_folder), args.beam_flags, paths=paths)
    finally:
        if waits(args.beam_flags):
            storage.remove(temp_folder)
    if waits(args.beam_flags):
        figures = dict(Model.load(args.output).validation)
        keywords = figures.pop("keywords")
        rates = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
        print(f"Cross-validated on {keywords:,} keywords: {rates}.\nWrote {args.output}", file=sys.stderr)
