"""What has gone wrong so far: broken limits, failures with no reading, and readings that drift."""

from functools import cached_property

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.planning.belief import Belief
from nextrun.planning.safety.readings import Drift, Side, drifts, with_readings
from nextrun.wording import amount, runs_named

MOST_ALARMS = 3


class Alarms:
    def __init__(self, belief: Belief) -> None:
        self._belief = belief
        self.sides = [
            Side(outcome, sign, limit)
            for outcome in belief.spec.safety_limits
            for sign, limit in ((1.0, outcome.max), (-1.0, outcome.min))
            if limit is not None
        ]
        self.drifts = [drift for side in self.sides for drift in drifts(belief, side)]

    @cached_property
    def unread(self) -> Bools:
        """The runs that count as unsafe only because they failed with a safety reading missing."""
        broke = np.any([side.margins(self._belief) < 0 for side in self.sides], axis=0)
        return np.asarray(self._belief.unsafe & ~broke)

    @cached_property
    def care(self) -> float:
        """From 1 with no alarm up to 2. Unsafe runs in earlier data surprised no one, and count once."""
        unsafe, suggested = self._belief.unsafe, self._belief.runs.batch > 0
        count = int((unsafe & suggested).sum()) + bool((unsafe & ~suggested).any()) + len(self.drifts)
        return 1 + min(count, MOST_ALARMS) / MOST_ALARMS

    def today(self, side: Side) -> Belief:
        """With each reading made worse by what the plant has lost since."""
        shifts = np.zeros(len(self._belief.runs))
        for drift in self.drifts:
            if drift.side is side:
                shifts[: drift.repeat] += side.sign * drift.loss
        readings = self._belief.values(side.outcome.name) + shifts
        return with_readings(self._belief, side.outcome, readings) if shifts.any() else self._belief

    def sentences(self) -> list[str]:
        belief = self._belief
        sentences = [_broken(belief, side) for side in self.sides if (side.margins(belief) < 0).any()]
        if self.unread.any():
            sentences.append(
                f"Counted as unsafe: {runs_named(belief.runs.number[self.unread])} failed with no safety "
                "reading. Safe mode now keeps away from there and takes smaller steps. If the settings were "
                "not to blame, record the reading or cancel the run."
            )
        latest = {drift.side: drift for drift in self.drifts}
        return sentences + [_drifted(belief, drift) for drift in latest.values()]


def _broken(belief: Belief, side: Side) -> str:
    outcome, margins = side.outcome, side.margins(belief)
    worst = belief.values(outcome.name)[np.nanargmin(margins)]
    return (
        f"A safety limit was broken in {runs_named(belief.runs.number[margins < 0])}: {outcome.name} reached "
        f"{amount(worst, outcome, 6)}, and its {'max' if side.sign > 0 else 'min'} is "
        f"{amount(side.limit, outcome, 6)}. Safe mode now takes smaller steps and keeps more in reserve. "
        "Check the plant before you go on."
    )


def _drifted(belief: Belief, drift: Drift) -> str:
    outcome, rows = drift.side.outcome, [drift.first, drift.repeat]
    (first, repeat), (before, after) = belief.runs.number[rows], belief.values(outcome.name)[rows]
    return (
        f"The plant may be drifting: run {repeat} repeats run {first} and reads worse, with {outcome.name} "
        f"{amount(after, outcome)} against {amount(before, outcome)}. Safe mode now counts every earlier "
        "reading as worse too, and takes smaller steps. If this is ordinary scatter, state it as `noise`."
    )


def predictions(belief: Belief, points: Floats) -> dict[str, Floats]:
    """As `Belief.predict`, but a safety outcome that has drifted is predicted as it reads today."""
    columns, alarms = belief.predict(points), Alarms(belief)
    for side in dict.fromkeys(drift.side for drift in alarms.drifts):
        name, today = side.outcome.name, alarms.today(side).predict(points)
        worse = today[f"{name}_margin"] < columns[f"{name}_margin"]
        for key in (f"{name}_predicted", f"{name}_sd", f"{name}_margin"):
            columns[key] = np.where(worse, today[key], columns[key])
        columns["p_feasible"] = np.minimum(columns["p_feasible"], today["p_feasible"])
    return columns
