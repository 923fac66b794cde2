"""The sides of the safety limits, and how far inside them each run read."""

import math
from dataclasses import dataclass

import numpy as np

from nextrun.arrays import Floats
from nextrun.records import band
from nextrun.spec import Outcome, Spec
from nextrun.surrogates import Surrogates


@dataclass(frozen=True, eq=False)
class Side:
    """One side of one safety limit."""

    outcome: Outcome
    sign: float  # 1 for a max, -1 for a min
    limit: float

    @property
    def word(self) -> str:
        return "max" if self.sign > 0 else "min"

    def margins(self, surrogates: Surrogates) -> Floats:
        """For each run, how far its reading was inside; NaN where it has none."""
        margins = self.sign * (self.limit - surrogates.values(self.outcome.name))
        # A reading that is off the scale toward the limit may have been anywhere past it.
        margins = np.where(
            surrogates.sides(self.outcome.name) == self.sign, -np.abs(margins) - 1e-300, margins
        )
        return np.where(surrogates.runs.finished, margins, np.nan)


def sides_of(spec: Spec) -> list[Side]:
    return [
        Side(outcome, sign, limit)
        for outcome in spec.safety_limits
        for sign, limit in zip((1.0, -1.0), band(outcome)[::-1].tolist(), strict=True)
        if math.isfinite(limit)
    ]
