"""The classifiers, by name."""

import hashlib
from functools import lru_cache

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.lexicon.classifiers.learned import Learned
from monoseme.lexicon.classifiers.model import SHIPPED, Model, damaged
from monoseme.lexicon.classifiers.svm import Svm
from monoseme.lexicon.classifiers.trained import Trained

RULES = "rules"
TRAINED: dict[str, type[Trained]] = {"learned": Learned, "svm": Svm}


def model_digest(path: str) -> str | None:
    """What tells this content of a model's file from any other, if the file is there."""
    return _digest(storage.read_bytes(path)) if storage.exists(path) else None


def load_trained(name: str, digest: str | None = None) -> Trained:
    """A shipped classifier, or one whose model is at a path. With a digest, it is that very model or an error."""
    return _load(str(SHIPPED / f"{name}.json"), None) if name in TRAINED else _load(name, digest or model_digest(name))


@lru_cache(maxsize=2)
def _load(path: str, digest: str | None) -> Trained:
    if not storage.exists(path):
        raise InputError(f"there is no classifier {path!r}: give {', '.join(TRAINED)}, {RULES} or the path of a model")
    content = storage.read_bytes(path)
    if digest and digest != _digest(content):
        raise InputError(f"the model {path} was replaced after the build began: to use the new one, give --classifier")
    model = Model.parse(content, path)
    try:
        return TRAINED[model.classifier](model)
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise damaged(path, error) from error


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
