"""Training: stored features and labelled keywords in; a model out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.pvalue import AsList

from monoseme.io import storage
from monoseme.lexicon.builds import Build, read_features
from monoseme.lexicon.classifiers.audit_shares import read_shares, with_shares
from monoseme.lexicon.classifiers.candidates import may_be_name
from monoseme.lexicon.classifiers.catalogue import TRAINED
from monoseme.lexicon.classifiers.labels import read_labels
from monoseme.lexicon.classifiers.model import as_matrix
from monoseme.lexicon.classifiers.scaling import Scaling
from monoseme.lexicon.counting.features import Totals
from monoseme.lexicon.training.examples import Examples, examples_of
from monoseme.lexicon.training.fitting import fit_model
from monoseme.transforms.scaling import ScaleInputs, as_batch


@dataclass(frozen=True)
class TrainConfig:
    """Several builds, of different sizes and kinds, teach a model to carry over. `audit` goes with the first."""

    builds: tuple[str, ...]
    labels: tuple[str, ...]
    output: str
    classifier: str = "learned"
    audit: str | None = None


class Part(NamedTuple):
    build: int
    totals: Totals
    features: pa.Table


def train(pipeline: beam.Pipeline, config: TrainConfig, temp_folder: str) -> None:
    """`temp_folder` is for TensorFlow Transform's files, where all workers can reach them."""
    builds, labels = list(map(Build.open, config.builds)), read_labels(config.labels)
    shares = read_shares(config.audit) if config.audit else None
    files = [(number, build.totals, file.path) for number, build in enumerate(builds) for file in build.files]
    sample = next(features[:1] for features in builds[0].features() if len(features))
    inputs = list(TRAINED[config.classifier].inputs(sample, builds[0].totals))
    storage.check_folder(temp_folder)

    parts = pipeline | "Files" >> beam.Create(files).with_output_types(Any) | "Read" >> beam.Map(_read, shares)
    examples = parts | "Examples" >> beam.FlatMap(_examples, config.classifier, labels)
    rows = parts | "Inputs" >> beam.FlatMap(_inputs, config.classifier)
    probe = pipeline | "Probe" >> beam.Create([as_batch(np.zeros((1, len(inputs))), np.ones(1))])
    scaling = (rows, probe) | ScaleInputs(len(inputs), temp_folder) | beam.Values()
    scaling | "Fit" >> beam.Map(_fit, AsList(examples), inputs, config)


def _read(file: tuple[int, Totals, str], shares: pa.Table | None) -> Part:
    build, totals, path = file
    return Part(build, totals, with_shares(read_features(path), None if build else shares))


def _examples(part: Part, classifier: str, labels: pa.Table) -> Iterator[Examples]:
    return examples_of(part.features, part.totals, part.build, TRAINED[classifier], labels)


def _inputs(part: Part, classifier: str) -> Iterator[pa.RecordBatch]:
    """Quantiles weigh a name by its pages. Otherwise the few common names, which matter most, would be clipped."""
    if len(names := part.features.filter(may_be_name(part.features))):
        yield as_batch(as_matrix(TRAINED[classifier].inputs(names, part.totals)), names["docs"].to_numpy())


def _fit(scaling: Scaling, examples: list[Examples], inputs: list[str], config: TrainConfig) -> None:
    fit_model(config.classifier, inputs, scaling, examples).save(config.output)
