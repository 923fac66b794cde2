"""A safety outcome's readings: their margins, their noise, and repeats that show a drift."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.planner.goals import margin
from nextrun.planner.safety import tuning
from nextrun.planner.surrogates import Surrogates
from nextrun.spec import Outcome

Repeats = list[tuple[Ints, int]]  # the indices of the earlier runs at a setting, and of the repeat


@dataclass(frozen=True, eq=False)
class Side:
    """One side of one safety limit."""

    outcome: Outcome
    sign: float  # 1 for a max, -1 for a min
    limit: float

    def margins(self, surrogates: Surrogates) -> Floats:
        """For each run, how far its reading was inside; NaN where it has none."""
        margins = self.sign * (self.limit - surrogates.values(self.outcome.name))
        # A reading that is off the scale toward the limit may have been anywhere past it.
        margins = np.where(
            surrogates.sides(self.outcome.name) == self.sign, -np.abs(margins) - 1e-300, margins
        )
        return np.where(surrogates.runs.finished, margins, np.nan)


@dataclass(frozen=True)
class Drift:
    """A repeated run that lost more margin than noise explains."""

    side: Side
    first: int  # indices of runs
    repeat: int
    loss: float


def with_readings(surrogates: Surrogates, outcome: Outcome, readings: Floats) -> Surrogates:
    return Surrogates(
        surrogates.spec,
        replace(surrogates.runs, outcomes=surrogates.runs.outcomes | {outcome.name: readings}),
    )


def reading_noise(surrogates: Surrogates, outcome: Outcome) -> float:
    """The standard deviation of a reading. Unless it is stated, it is no more than the readings' range."""
    if outcome.noise_sd is not None:
        return outcome.noise_sd
    readings = surrogates.values(outcome.name)[surrogates.measured(outcome.name)]
    return min(surrogates.noise(outcome.name), float(np.ptp(readings)))


def drifts(surrogates: Surrogates, side: Side) -> Iterator[Drift]:
    margins, repeats, noise = side.margins(surrogates), _repeats(surrogates, side.outcome), None
    nearer = margins == margin(side.outcome, surrogates.values(side.outcome.name))  # of a band's two sides
    for earlier, repeat in repeats:
        before = float(margins[earlier].mean())
        loss = before - float(margins[repeat])
        if not nearer[repeat] or loss <= tuning.LEAST_DRIFT * abs(before):
            continue
        noise = _scatter(surrogates, side, repeats) if noise is None else noise
        sigmas = math.sqrt(
            tuning.DRIFT_SIGMAS**2 + 2 * math.log(len(repeats))
        )  # among many, some are unlucky
        if loss > sigmas * noise * math.sqrt(1 + 1 / len(earlier)):
            yield Drift(side, int(earlier[margins[earlier].argmax()]), repeat, loss)
            margins[:repeat] -= loss  # so that other repeats do not count the same drift again


def _repeats(surrogates: Surrogates, outcome: Outcome) -> Repeats:
    rows = surrogates.measured(outcome.name)
    keys = surrogates.space.keys(surrogates.points[rows])
    again = np.setdiff1d(np.arange(len(rows)), np.unique(keys, return_index=True)[1])
    return [(rows[:i][keys[:i] == keys[i]], int(rows[i])) for i in again[-tuning.MOST_REPEATS :]]


def _scatter(surrogates: Surrogates, side: Side, repeats: Repeats) -> float:
    """The noise, judged without the repeats that read worse: a fit would explain their drift as noise."""
    outcome, margins = side.outcome, side.margins(surrogates)
    if outcome.noise_sd is not None:
        return outcome.noise_sd
    gains = np.array([(margins[i] - margins[old].mean()) / math.sqrt(1 + 1 / len(old)) for old, i in repeats])
    values = surrogates.values(outcome.name).copy()
    values[np.array([i for _, i in repeats])[gains < 0]] = np.nan
    others, better = with_readings(surrogates, outcome, values), gains[gains >= 0]
    return max(reading_noise(others, outcome), math.sqrt(better @ better / max(len(better), 1)))
