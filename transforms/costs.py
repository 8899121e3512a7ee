"""What a step is expected to cost. It is an annotation, which the local runner reads and others ignore."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import apache_beam as beam

ANNOTATION = "monoseme:cost"


class Cost(NamedTuple):
    work: float = 0  # In units of the time that it takes to shuffle a byte. Progress is measured by it.
    disk: float = 0  # The bytes of the step's output, should it have to wait for a later stage.
    holds_gil: bool = False  # There is so much work in Python that it repays starting a process for each core.

    @classmethod
    def read(cls, annotations: Mapping[str, bytes]) -> "Cost":
        return cls(*json.loads(annotations.get(ANNOTATION, b"[]")))


def costing(step: beam.ParDo, size: object, work: float = 0, disk: float = 0, holds_gil: bool = False) -> beam.ParDo:
    """Annotate a step with its cost for each byte of `size`, if that is known before the job starts."""
    known = size if isinstance(size, int) else 0
    annotations = {**step.annotations(), ANNOTATION: json.dumps(Cost(work * known, disk * known, holds_gil)).encode()}
    step.annotations = lambda: annotations
    return step
