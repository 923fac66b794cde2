"""What has gone wrong so far: broken limits, failures with no reading, and readings that drift."""

import math
from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.planner.goals import band
from nextrun.planner.safety import tuning
from nextrun.planner.safety.readings import Drift, Side, drifts, with_readings
from nextrun.planner.surrogates import Surrogates
from nextrun.wording import amount, runs_named


class Alarms:
    def __init__(self, surrogates: Surrogates) -> None:
        self._surrogates = surrogates
        self.sides = [
            Side(outcome, sign, limit)
            for outcome in surrogates.spec.safety_limits
            for sign, limit in zip((1.0, -1.0), band(outcome)[::-1].tolist(), strict=True)
            if math.isfinite(limit)
        ]
        self.drifts = [drift for side in self.sides for drift in drifts(surrogates, side)]

    @cached_property
    def unread(self) -> Bools:
        """The runs that count as unsafe only because they failed with a safety reading missing."""
        broke = np.any([side.margins(self._surrogates) < 0 for side in self.sides], axis=0)
        return np.asarray(self._surrogates.unsafe & ~broke)

    @cached_property
    def caution(self) -> float:
        """From 1 with no alarm up to 2. Unsafe runs in earlier data surprised no one, and count once."""
        unsafe, suggested = self._surrogates.unsafe, self._surrogates.runs.batch > 0
        count = int((unsafe & suggested).sum()) + bool((unsafe & ~suggested).any()) + len(self.drifts)
        return 1 + min(count, tuning.MOST_ALARMS) / tuning.MOST_ALARMS

    def today(self, side: Side) -> Surrogates:
        """With each reading made worse by what the plant has lost since."""
        shifts = np.zeros(len(self._surrogates.runs))
        for drift in self.drifts:
            if drift.side is side:
                shifts[: drift.repeat] += side.sign * drift.loss
        readings = self._surrogates.values(side.outcome.name) + shifts
        return with_readings(self._surrogates, side.outcome, readings) if shifts.any() else self._surrogates

    def sentences(self) -> list[str]:
        surrogates = self._surrogates
        sentences = [_broken(surrogates, side) for side in self.sides if (side.margins(surrogates) < 0).any()]
        if self.unread.any():
            sentences.append(
                f"Counted as unsafe: {runs_named(surrogates.runs.number[self.unread])} failed with no safety "
                "reading. Safe mode now keeps away from there and takes smaller steps. If the settings were "
                "not to blame, record the reading or cancel the run."
            )
        latest = {drift.side: drift for drift in self.drifts}
        return sentences + [_drifted(surrogates, drift) for drift in latest.values()]


def _broken(surrogates: Surrogates, side: Side) -> str:
    outcome, margins = side.outcome, side.margins(surrogates)
    worst = surrogates.values(outcome.name)[np.nanargmin(margins)]
    runs = runs_named(surrogates.runs.number[margins < 0])
    return (
        f"A safety limit was broken in {runs}: {outcome.name} reached "
        f"{amount(worst, outcome, 6)}, and its {'max' if side.sign > 0 else 'min'} is "
        f"{amount(side.limit, outcome, 6)}. Safe mode now takes smaller steps and keeps more in reserve. "
        "Check the plant before you go on."
    )


def _drifted(surrogates: Surrogates, drift: Drift) -> str:
    outcome, rows = drift.side.outcome, [drift.first, drift.repeat]
    (first, repeat), (before, after) = surrogates.runs.number[rows], surrogates.values(outcome.name)[rows]
    return (
        f"The plant may be drifting: run {repeat} repeats run {first} and reads worse, with {outcome.name} "
        f"{amount(after, outcome)} against {amount(before, outcome)}. Safe mode now counts every earlier "
        "reading as worse too, and takes smaller steps. If this is ordinary scatter, state it as `noise`."
    )


def predictions(surrogates: Surrogates, points: Floats) -> dict[str, Floats]:
    """As `Surrogates.predict`, but a safety outcome that has drifted is predicted as it reads today."""
    columns, alarms = surrogates.predict(points), Alarms(surrogates)
    for side in dict.fromkeys(drift.side for drift in alarms.drifts):
        name, today = side.outcome.name, alarms.today(side).predict(points)
        worse = today[f"{name}_margin"] < columns[f"{name}_margin"]
        for key in (f"{name}_predicted", f"{name}_sd", f"{name}_margin"):
            columns[key] = np.where(worse, today[key], columns[key])
        columns["p_feasible"] = np.minimum(columns["p_feasible"], today["p_feasible"])
    return columns
