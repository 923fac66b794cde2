"""One outcome's readings at one setting, beside what was predicted for them beforehand."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from nextrun.arrays import Floats, Ints
from nextrun.confirmation_record import SCORES, PlannedSetting, Prediction, Specification
from nextrun.readings import Readings
from nextrun.records import band, cost_of, margin
from nextrun.spec import Outcome

Finding = Literal[
    "agrees", "remark", "untested", "short", "unproven", "scattered", "off", "unreliable", "wide"
]

NEGLIGIBLE = 0.02  # of the span of the earlier readings: a smaller difference from the prediction is none


def setting_effect(planned: PlannedSetting, name: str, settings: Mapping[str, Any]) -> float:
    """How much more was expected of an outcome at settings near the planned ones."""
    prediction = planned.predictions[name]
    return sum(
        float(
            np.interp(
                settings[parameter],
                [
                    planned.nearby[parameter][0],
                    float(planned.settings[parameter]),
                    planned.nearby[parameter][1],
                ],
                [low, prediction.expected, high],
            )
        )
        - prediction.expected
        for parameter, (low, high) in prediction.nearby.items()
        if settings.get(parameter) is not None
    )


@dataclass(frozen=True, eq=False)
class Comparison:
    outcome: Outcome
    specified: Specification
    prediction: Prediction
    numbers: Ints  # of the runs
    readings: Readings  # none is missing
    effects: Floats  # for each run, its `setting_effect`
    sigmas: float  # the reach of an interval

    @cached_property
    def measured(self) -> Readings:
        """The mean, as one row."""
        return self.readings.pooled(np.zeros(len(self.numbers), dtype=int))[np.arange(1)]

    @cached_property
    def interval(self) -> Floats:
        """The predicted interval of the mean. Repeats share the model's error: only noise averages out."""
        share = self.prediction.noise_share
        ends = self._ends(self.sigmas * np.sqrt(1 - share + share / len(self.numbers)))
        return np.asarray(ends + self.effects.mean())

    @cached_property
    def single(self) -> Floats:
        """The predicted interval of one reading at the planned setting."""
        return self._ends(self.sigmas)

    @cached_property
    def finding(self) -> Finding:
        """How the readings stand to the prediction. "Agrees", "remark" and "untested" can confirm."""
        (low, high), (least, most) = self.interval, self.measured.ends[0]
        outside = max(low - most, least - high)
        if self._scatter > max(float(np.ptp(self.single)), self._room) and not self._each_short:
            return "scattered"
        # A grade, or a limit that every earlier run met, can be shown to hold without a model.
        needs_model = self.outcome.goal is not None or not (self.outcome.values or self.specified.always_met)
        if (weakness := self._weakness()) and needs_model:
            return weakness
        if self.outcome.goal is not None:
            worst = cost_of(self.outcome, self.interval).max()
            if outside > 0 and cost_of(self.outcome, self.measured.ends[0]).min() > worst:
                return "short"
            if least < most and not self.measured.proven_cost(self.outcome.goal)[0] <= worst:
                return "unproven"
        if outside <= 0:
            return "untested" if weakness else "agrees"
        spare = self.measured.margin(*band(self.outcome))[0]
        slight = outside <= max(high - low, bool(self.outcome.values))
        return "remark" if slight and not spare < outside + (high - low) / 2 else "off"

    def _weakness(self) -> Finding | None:
        """Why the prediction means too little, if it does.

        An interval that is wider than the span of the earlier readings says nothing that they did not.
        Nor does one of grades on both sides of their limit.
        """
        if not self.specified.reliable:
            return "unreliable"
        only_limited, graded = self.outcome.goal is None, bool(self.outcome.values)
        inside = only_limited and (margin(self.outcome, self.interval) >= 0).all()
        narrow = np.ptp(self.interval) <= max(self._span, graded) and not (only_limited and graded)
        return None if inside or narrow else "wide"

    def _ends(self, score: float) -> Floats:
        low, high = np.interp([-score, score], SCORES, self.prediction.quantiles)
        if (grades := self.outcome.grades) is not None:
            return np.array(
                [grades[grades <= low].max(initial=grades[0]), grades[grades >= high].min(initial=grades[-1])]
            )
        slack = NEGLIGIBLE * self._span + 1e-9 * abs(self.prediction.expected)
        return np.array([low - slack, high + slack])

    @property
    def _span(self) -> float:
        return float(np.ptp(self.specified.seen or 0.0))

    @property
    def _scatter(self) -> float:
        """How far apart the repeats are proven to lie."""
        lows, highs = self.readings.ends.T - self.effects
        return float(lows.max() - highs.min()) - bool(self.outcome.values)

    @property
    def _room(self) -> float:
        """The scatter that does no harm: the distance to the nearest limit, or 0 for a goal."""
        spare = self.readings.margin(*band(self.outcome)).min()
        return float(spare) if self.outcome.goal is None and spare > 0 else 0.0

    @property
    def _each_short(self) -> bool:
        if self.outcome.goal is None:
            return False
        costs = cost_of(self.outcome, self.readings.ends - self.effects[:, None]).min(axis=1)
        return bool((costs > cost_of(self.outcome, self.single).max()).all())
