"""What to train, and the checks that come before it."""

import logging
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io.storage import kinds
from monoseme.io.storage.ownership import Output, check_outputs
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.labels import read_labels
from monoseme.text.tokenizer import listed


@dataclass(frozen=True)
class TrainConfig:
    """Several builds, of different sizes and kinds, teach a model to carry over. `audit` goes with the first."""

    builds: tuple[str, ...]
    labels: tuple[str, ...]
    output: str
    classifier: str = "learned"
    audit: str | None = None

    @property
    def paths(self) -> list[str]:
        """The files and folders that workers open."""
        return [*self.builds, self.output]

    def check(self) -> tuple[list[Build], pa.Table]:
        """Refuse what cannot work, and give the builds and the labels."""
        check_outputs([Output(self.output, kinds.MODEL)], [*self.builds, *self.labels, self.audit])
        if self.audit and self.classifier != "learned":
            raise InputError(f"--audit has no effect on the classifier {self.classifier}: it goes with a learned one")
        return list(map(Build.open, self.builds)), read_labels(self.labels)


def note_unused(labels: pa.Table, builds: list[Build]) -> None:
    """Say how many labels are of keywords that no build has."""
    used = np.zeros(len(labels), np.bool_)
    for part in (part for build in builds for part in build.features(["keyword"])):
        used |= listed(labels["keyword"], part["keyword"])
    if unused := np.flatnonzero(~used).tolist():
        message = "%s of the %s labelled keywords are in no build, and teach nothing; the first is %r"
        logging.getLogger(__name__).warning(
            message, f"{len(unused):,}", f"{len(labels):,}", labels["keyword"][unused[0]].as_py()
        )
