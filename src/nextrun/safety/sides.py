"""The sides of the safety limits, and how far inside them each run read."""

import math
from dataclasses import dataclass

import numpy as np

from nextrun.arrays import Floats
from nextrun.readings import JUST_OUTSIDE
from nextrun.records import Records, band
from nextrun.spec import Outcome, Spec


@dataclass(frozen=True, eq=False)
class Side:
    """One side of one safety limit."""

    outcome: Outcome
    sign: float  # 1 for a max, -1 for a min
    limit: float

    @property
    def word(self) -> str:
        return "max" if self.sign > 0 else "min"

    @property
    def limits(self) -> tuple[float, float]:
        return (-math.inf, self.limit) if self.sign > 0 else (self.limit, math.inf)

    def proven_margins(self, records: Records) -> Floats:
        """For each finished run, that of its worst replicate; NaN where that is not known."""
        margins = records.readings(self.outcome.name).worst_margin(*self.limits)
        return np.where(records.runs.finished, margins, np.nan)

    def margins(self, records: Records) -> Floats:
        """The same, but a reading that is off the scale toward the limit counts as past it."""
        readings, proven = records.readings(self.outcome.name), self.proven_margins(records)
        feared = np.fmin(-np.abs(self.limit - readings.value), JUST_OUTSIDE)
        return np.where(np.isnan(proven) & (readings.count > 0) & records.runs.finished, feared, proven)


def sides_of(spec: Spec) -> list[Side]:
    return [
        Side(outcome, sign, limit)
        for outcome in spec.safety_limits
        for sign, limit in zip((1.0, -1.0), band(outcome)[::-1].tolist(), strict=True)
        if math.isfinite(limit)
    ]
