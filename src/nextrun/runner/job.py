"""What a closed loop has been asked to do."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from nextrun.capacity import MAX_BATCH, MAX_RUNS, check_capacity
from nextrun.errors import NextrunError


@dataclass(frozen=True)
class Job:
    runs: int | None
    budget: float | None  # in the unit of `run_cost`
    workers: int | None
    timeout: float | None
    time_limit: float | None
    stop_on_advice: bool
    fixed: Mapping[str, Any] | None

    def __post_init__(self) -> None:
        if self.runs is None and self.budget is None:
            raise NextrunError("Say when to stop: give --runs or --budget (runs= or budget= in Python).")
        if self.budget is not None and not (isinstance(self.budget, Real) and 0 < self.budget < math.inf):
            raise NextrunError(f"budget must be a number above 0, not {self.budget!r}.")
        _check_count("runs", self.total)
        check_capacity(self.total, MAX_RUNS, "runs", "Ask for fewer.")
        if self.workers is not None:
            _check_count("workers", self.workers)
            check_capacity(self.workers, MAX_BATCH, "workers", "Use fewer, or start several drivers.")
        _check_seconds("timeout", self.timeout)
        _check_seconds("time_limit", self.time_limit)

    @property
    def total(self) -> int:
        return MAX_RUNS if self.runs is None else self.runs


def _check_count(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise NextrunError(f"{name} must be a whole number from 1 up, not {value!r}.")


def _check_seconds(name: str, value: object) -> None:
    if value is not None and not (isinstance(value, Real) and float(value) > 0):
        raise NextrunError(f"{name} must be a number of seconds above 0, not {value!r}.")
