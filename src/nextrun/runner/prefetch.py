"""How many runs to plan, and when.

A run that is planned at the moment a worker falls free knows the most, and the worker waits for it.
A run that is planned ahead knows less, and keeps the worker busy.
"""

from collections import deque
from statistics import median

from nextrun.runner.job import Job
from nextrun.spec import Spec

# Planning ahead pays while a plan's time, as a share of a run's, lies between these. Below, waiting costs
# next to nothing. Above, the workers would mostly wait anyway.
_LEAST_SHARE, _MOST_SHARE = 0.01, 10.0
_MEMORY = 9


class PrefetchPolicy:
    def __init__(self, job: Job) -> None:
        self._fixed = job.fixed or {}
        self._plans: deque[float] = deque(maxlen=_MEMORY)
        self._runs: deque[float] = deque(maxlen=_MEMORY)

    def planned(self, seconds: float) -> None:
        self._plans.append(seconds)

    def ran(self, seconds: float) -> None:
        self._runs.append(seconds)

    def runs_to_plan(self, spec: Spec, workers: int, held: int) -> int:
        """For a driver that holds so many runs, started or not."""
        if any(parameter.per_batch and parameter.name not in self._fixed for parameter in spec.parameters):
            return 0 if held else workers  # one oven has one temperature at a time
        if spec.safety_limits or not self._ahead_pays():
            return max(0, workers - held)
        # One short of a full set, so that a single worker always plans from the latest result.
        short = 2 * workers - 1 - held
        return min(short, workers) if short >= workers / 2 else 0

    def _ahead_pays(self) -> bool:
        if not (self._plans and self._runs):
            return False
        run = median(self._runs)
        return _LEAST_SHARE * run < median(self._plans) < _MOST_SHARE * run
