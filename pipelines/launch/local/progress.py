"""How far a local job has come."""

import time
from collections.abc import Sequence
from datetime import timedelta

from monoseme.pipelines.launch.local.engine import Stage

LEAST_SHARE = 0.02  # Before so much is done, the time left would be a guess.


class Progress:
    """Stages weigh what their steps' `Cost` says. In a graph that says nothing, they weigh the same."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._stages, self._started = stages, time.monotonic()
        self._weights = [1 + sum(cost.work for cost in stage.steps.values()) for stage in stages]
        self._place = (0, 0.0)

    def reach(self, stage: int, share: float) -> None:
        self._place = (stage, share)

    def describe(self) -> str:
        number, share = self._place
        done = (sum(self._weights[:number]) + share * self._weights[number]) / sum(self._weights)
        steps = self._stages[number].steps
        name = "/".join(max(steps, key=lambda step: steps[step].work, default="Group").split("/")[:2])
        line = f"stage {number + 1} of {len(self._stages)}, {name}: {done:.0%} of the job done"
        if done < LEAST_SHARE:
            return line
        return f"{line}, about {timedelta(seconds=round((time.monotonic() - self._started) * (1 - done) / done))} left"
