"""A trained model as plain data: one JSON file of names and numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from monoseme.core import versions
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.lexicon.classifiers.scaling import Scaling

SHIPPED = Path(__file__).parents[2] / "data" / "models"


@dataclass(frozen=True)
class Model:
    classifier: str
    inputs: list[str]
    scaling: Scaling
    parameters: Mapping[str, Any]  # The classifier's own.
    validation: Mapping[str, Any]

    @classmethod
    def load(cls, path: str) -> "Model":
        return cls.parse(storage.read_bytes(path), path)

    @classmethod
    def parse(cls, content: bytes, path: str) -> "Model":
        try:
            stored = orjson.loads(content)
            versions.check("model", stored["versions"], path)
            inputs = list(map(str, stored["inputs"]))
            constants = (np.array(stored["scaling"][name], np.float32).reshape(len(inputs)) for name in Scaling._fields)
            return cls(stored["classifier"], inputs, Scaling(*constants), stored["parameters"], stored["validation"])
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise damaged(path, error) from error

    def save(self, path: str) -> None:
        stored = {"versions": versions.stamp("model"), **vars(self), "scaling": self.scaling._asdict()}
        with storage.replacing(path) as file:
            file.write(orjson.dumps(stored, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE))

    def scaled(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        if unknown := set(self.inputs) - set(columns):
            raise damaged("the model", f"it has the unknown input {min(unknown)!r}")
        return self.scaling.apply(as_matrix({name: columns[name] for name in self.inputs}))


def as_matrix(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.array(list(columns.values()), np.float32).T


def damaged(path: str, cause: object) -> InputError:
    return InputError(f"{path} is damaged, or is not a model from 'monoseme train': {cause}")
