"""The classifiers, by name."""

from functools import lru_cache

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.lexicon.classifiers.learned import Learned
from monoseme.lexicon.classifiers.model import SHIPPED, Model, damaged
from monoseme.lexicon.classifiers.svm import Svm
from monoseme.lexicon.classifiers.trained import Trained

RULES = "rules"
TRAINED: dict[str, type[Trained]] = {"learned": Learned, "svm": Svm}


def load_trained(name: str) -> Trained:
    """A shipped classifier, or one whose model is at a path."""
    path = str(SHIPPED / f"{name}.json") if name in TRAINED else name
    if not storage.exists(path):
        raise InputError(f"there is no classifier {name!r}: give {', '.join(TRAINED)}, {RULES} or the path of a model")
    return _load(path, storage.revision(path))


@lru_cache(maxsize=2)
def _load(path: str, revision: str) -> Trained:
    model = Model.load(path)
    try:
        return TRAINED[model.classifier](model)
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise damaged(path, error) from error
