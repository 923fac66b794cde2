"""What the models found in the readings: outliers, shifts, drift and batch effects."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.models import Effect, model_outcome, one_blas_thread
from nextrun.readings import Readings
from nextrun.spec import Outcome
from nextrun.surrogates.predictive import Predictive
from nextrun.surrogates.surrogates import Surrogates


@dataclass(frozen=True)
class OddReading:
    """A reading that the other runs contradict."""

    kind: ClassVar[str] = "outlier"
    outcome: Outcome
    established: bool
    row: int
    value: float
    expected: float
    low: float  # of a 90% interval for what it should have read
    high: float
    replicates: tuple[float, ...]  # whose mean it is, where there are several

    @property
    def rows(self) -> Ints:
        return np.array([self.row])


@dataclass(frozen=True, eq=False)
class TimeEffectFinding:
    """An error that readings share."""

    outcome: Outcome
    established: bool
    effect: Effect
    measured: Ints  # the rows with a reading, oldest first
    offsets: Floats  # what it added to each of those, beside today's, in the outcome's units

    @property
    def kind(self) -> str:
        return self.effect.kind

    @property
    def rows(self) -> Ints:
        """Where it was seen: for a lasting shift, in the runs since."""
        before = np.flatnonzero(self.offsets)
        return (
            self.measured[min(before[-1] + 1, len(self.measured) - 1) :]
            if self.kind == "shift"
            else self.measured
        )


Finding = OddReading | TimeEffectFinding


def findings(surrogates: Surrogates, outcomes: Iterable[Outcome]) -> list[Finding]:
    """Of measured outcomes. A formula has none of its own."""
    found: list[Finding] = []
    for outcome in outcomes:
        found += outliers_of(surrogates, outcome)
        found += shifts_of(surrogates, outcome)
    return found


def outliers_of(surrogates: Surrogates, outcome: Outcome) -> list[OddReading]:
    """A safety reading always counts, so one that looks odd is only ever suspected."""
    if (model := surrogates.model(outcome.name)) is None:
        return []
    if counts := surrogates.spec.bears_on_safety(outcome.name):
        with one_blas_thread():
            model = model_outcome(
                replace(surrogates.fit_request(outcome.name), detect_outliers=True, dangerous_signs=())
            )
    if not model.outliers:
        return []
    places, means, sds, *_ = map(np.array, zip(*model.outliers, strict=True))
    rows, instead = (
        surrogates.measured(outcome.name)[places],
        Predictive.normal(outcome, model.scale, means, sds),
    )
    read = surrogates.readings(outcome.name)
    columns = (rows, read.value[rows], instead.truth()[0], *instead.interval())
    return [
        OddReading(
            outcome, each.established and not counts, row, value, mean, low, high, _singles(read[np.r_[row]])
        )
        for each, row, value, mean, low, high in zip(
            model.outliers, *(c.tolist() for c in columns), strict=True
        )
    ]


def _singles(reading: Readings) -> tuple[float, ...]:
    low, high = reading.replicates[0].T
    return tuple(low[low == high].tolist()) if reading.count[0] > 1 else ()


def shifts_of(surrogates: Surrogates, outcome: Outcome) -> list[TimeEffectFinding]:
    if (model := surrogates.model(outcome.name)) is None or not model.time_effects:
        return []
    rows = surrogates.measured(outcome.name)
    order = np.lexsort((surrogates.timeline.turn[rows], -surrogates.timeline.age[rows]))
    return [
        TimeEffectFinding(outcome, each.established, each.effect, rows[order], each.offsets[order])
        for each in model.time_effects
    ]
