"""Training: stored features and labelled keywords in; a model out."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.pvalue import AsList

from monoseme.io import storage
from monoseme.lexicon.builds import read_features
from monoseme.lexicon.classifiers.audit_shares import read_shares, with_shares
from monoseme.lexicon.classifiers.candidates import may_be_name
from monoseme.lexicon.classifiers.catalogue import TRAINED
from monoseme.lexicon.classifiers.model import as_matrix
from monoseme.lexicon.classifiers.scaling import Scaling
from monoseme.lexicon.counting.features import Totals
from monoseme.lexicon.training.config import TrainConfig, note_unused
from monoseme.lexicon.training.examples import Examples, examples_of
from monoseme.lexicon.training.fitting import fit_model
from monoseme.text.tokenizer import keyword_keys
from monoseme.transforms.scaling import ScaleInputs, as_batch

__all__ = ["TrainConfig", "train"]

ANALYSED = 10_000  # The scaling is found from all of a build's common names, and about so many of its rarest.


class Part(NamedTuple):
    """One file of the nth build."""

    build: int
    totals: Totals
    path: str
    step: int  # One in so many of its rarest names is analysed.


def train(pipeline: beam.Pipeline, config: TrainConfig, temp_folder: str) -> None:
    """`temp_folder` is for TensorFlow Transform's files, where all workers can reach them.

    Each step holds one file of features at a time, and only labelled keywords and a bounded sample leave it.
    """
    builds, labels = config.check()
    note_unused(labels, builds)
    shares = read_shares(config.audit) if config.audit else None
    files = [
        Part(number, build.totals, file.path, 1 + build.manifest["keywords"] // ANALYSED)
        for number, build in enumerate(builds)
        for file in build.files
    ]
    sample = next(features[:1] for features in builds[0].features() if len(features))
    inputs = list(TRAINED[config.classifier].inputs(sample, builds[0].totals))
    storage.check_folder(temp_folder)

    parts = pipeline | "Files" >> beam.Create(files).with_output_types(Any)
    examples = parts | "Examples" >> beam.FlatMap(_examples, config.classifier, labels, shares)
    rows = parts | "Inputs" >> beam.FlatMap(_inputs, config.classifier)
    probe = pipeline | "Probe" >> beam.Create([as_batch(np.zeros((1, len(inputs))), np.ones(1))])
    scaling = (rows, probe) | ScaleInputs(len(inputs), temp_folder) | beam.Values()
    scaling | "Fit" >> beam.Map(_fit, AsList(examples), inputs, config)


def _examples(part: Part, classifier: str, labels: pa.Table, shares: pa.Table | None) -> Iterator[Examples]:
    features = with_shares(read_features(part.path), None if part.build else shares)
    return examples_of(features, part.totals, part.build, TRAINED[classifier], labels)


def _inputs(part: Part, classifier: str) -> Iterator[pa.RecordBatch]:
    """Quantiles weigh a name by its uses. Otherwise the few common names, which matter most, would be clipped."""
    features = read_features(part.path)
    uses = np.maximum(features["docs"].to_numpy() + features["post_docs"].to_numpy(), 1)
    sampled = keyword_keys(features["keyword"]) % np.uint64(part.step) < uses
    features, weights = features.filter(sampled), np.maximum(uses[sampled], part.step)
    if (asked := may_be_name(features)).any():
        yield as_batch(as_matrix(TRAINED[classifier].inputs(features.filter(asked), part.totals)), weights[asked])


def _fit(scaling: Scaling, examples: list[Examples], inputs: list[str], config: TrainConfig) -> None:
    fit_model(config.classifier, inputs, scaling, examples).save(config.output)
