"""Analysing a model's inputs with TensorFlow Transform. Only training imports this."""

from collections.abc import Mapping

import apache_beam as beam
import numpy as np
import pyarrow as pa
import tensorflow as tf
import tensorflow_transform as tft
import tensorflow_transform.beam as tft_beam
from apache_beam.typehints import no_annotations
from tensorflow_metadata.proto.v0.schema_pb2 import TensorRepresentation
from tfx_bsl.tfxio.tensor_adapter import TensorAdapterConfig

from monoseme.lexicon.classifiers.scaling import Scaling

QUANTILES = 1000  # Inputs are clipped to the first and the last.


def as_batch(inputs: np.ndarray, weights: np.ndarray) -> pa.RecordBatch:
    """Rows of inputs, and each row's weight in the quantiles, as `ScaleInputs` takes them."""
    return pa.record_batch({"inputs": _lists(inputs), "weight": _lists(weights[:, None])})


class ScaleInputs(beam.PTransform):
    """Analyse the first of two PCollections of `as_batch`, and scale the second by what was found.

    Each result is a matrix of scaled rows, with the `Scaling` that gives the same in NumPy.
    """

    def __init__(self, width: int, temp_folder: str) -> None:
        super().__init__()
        self.width, self.temp_folder = width, temp_folder

    @no_annotations
    def expand(self, sources: tuple[beam.PCollection, beam.PCollection]) -> beam.PCollection:
        analysed, scaled = sources
        shapes = {"inputs": self.width, "weight": 1}
        tensors = {
            name: TensorRepresentation(dense_tensor={"column_name": name, "shape": {"dim": [{"size": size}]}})
            for name, size in shapes.items()
        }
        config = TensorAdapterConfig(as_batch(np.zeros((1, self.width)), np.ones(1)).schema, tensors)
        with tft_beam.Context(temp_dir=self.temp_folder):
            function = (analysed, config) | tft_beam.AnalyzeDataset(_preprocess)
            batches, _ = ((scaled, config), function) | tft_beam.TransformDataset(output_record_batches=True)
        return batches | "Constants" >> beam.MapTuple(_as_numpy)


def _preprocess(batch: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    logs = tf.sign(batch["inputs"]) * tf.math.log1p(tf.abs(batch["inputs"]))
    quantiles = tft.quantiles(logs, QUANTILES, 1 / QUANTILES, batch["weight"], reduce_instance_dims=False)
    low, high = quantiles[:, 0], quantiles[:, -1]
    mean, variance = tft.mean(logs, reduce_instance_dims=False), tft.var(logs, reduce_instance_dims=False)
    scaled = (tf.clip_by_value(logs, low, high) - mean) / tf.sqrt(tf.where(variance > 0, variance, 1))
    constants = Scaling(low, high, mean, variance)._asdict().items()
    return {"scaled": scaled, **{name: tf.broadcast_to(value, tf.shape(logs)) for name, value in constants}}


def _as_numpy(batch: pa.RecordBatch, _: object) -> tuple[np.ndarray, Scaling]:
    scaled, *constants = (
        batch[name].flatten().to_numpy().reshape(len(batch), -1) for name in ("scaled", *Scaling._fields)
    )
    return scaled, Scaling(*(constant[0] for constant in constants))


def _lists(rows: np.ndarray) -> pa.Array:
    return pa.LargeListArray.from_arrays(np.arange(len(rows) + 1) * rows.shape[1], rows.astype(np.float32).ravel())
