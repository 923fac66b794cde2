"""How far the margin of a run would last if the rise seen so far were the foot of a much steeper one.

Models are smooth, and notice a steep rise one run too late. So no step may be longer than would be safe
if the hazard grew by a factor of e with each `WIDTH` of the way.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from nextrun.arrays import Bools, Floats, Ints
from nextrun.safety import tuning
from nextrun.safety.forecast import MarginForecast
from nextrun.safety.reach import SLACK

TINY = 1e-12


class SafetyReadings(NamedTuple):
    """Of the runs that are kept. Margins are shares of the largest."""

    x: Floats
    as_read: Floats
    today: Floats  # less what drift has taken
    turn: Ints  # in the order of time
    anchor: Bools


class Steepening:
    def __init__(
        self, forecast: MarginForecast, largest: float, runs: SafetyReadings, fine: Bools, gaps: Floats
    ) -> None:
        """`fine` and `gaps` are for each column of x."""
        self._forecast, self._largest, self._fine, self._gaps = forecast, largest, fine, gaps
        self._anchors, self._spare = runs.x[runs.anchor], np.maximum(runs.today[runs.anchor], 0)
        self._tried = runs.x.min(axis=0), runs.x.max(axis=0)
        falls, sds = np.zeros((2, *self._anchors.shape))
        for j in np.flatnonzero(fine):
            step = tuning.WIDTH * (np.arange(len(fine)) == j)
            falls[:, j], sds[:, j] = self._fall(self._anchors - step, self._anchors + step)
        seen, sd = np.linalg.norm([falls, sds / np.sqrt(max(fine.sum(), 1))], axis=2)
        # The readings may fall faster than the model admits, and noise may hide a fall.
        missed = np.maximum(_steepest_falls(runs) - seen, 0) + tuning.HIDDEN * forecast.noise / largest
        hidden = np.maximum(missed, tuning.SLOPE_SIGMAS * sd) + TINY
        self._uphill = (falls / (seen[:, None] + TINY))[:, fine]
        # The share of a sideways step that counts as uphill: a steep rise is blamed on the wrong parameter.
        self._astray = np.minimum(np.hypot(hidden / (seen + hidden), seen / tuning.STEEP), 1)
        # So does all of it where the runs nearby are too few to show the slope along each parameter.
        self._astray[(cdist(self._anchors, runs.x) <= tuning.NEARBY).sum(axis=1) <= fine.sum() + 1] = 1
        self._rise = seen + hidden
        self._level_costs = {
            j: [self._next_level_cost(j, way) for way in (-1, 1)]
            for j in np.flatnonzero(gaps > tuning.WIDTH / 2).tolist()
        }

    def __call__(self, x: Floats) -> Bools:
        """By point and anchor, whether the step is short enough."""
        points, anchors = x[:, self._fine], self._anchors[:, self._fine]
        apart = cdist(points, anchors)
        spare, one_step = self._spare, np.zeros(apart.shape, dtype=bool)
        for j, (down, up) in self._level_costs.items():
            moved = x[:, j, None] - self._anchors[:, j]
            cost = np.where(moved > 0, up, down) * (np.abs(moved) > TINY)
            if self._fine[j]:  # one step of it alone, as it has none shorter
                one_step |= (cost < self._spare) & (apart <= SLACK * np.minimum(np.abs(moved), self._gaps[j]))
            else:  # the fine parameters have only the margin that the level leaves
                spare = spare - cost
        uphill = np.maximum(points @ self._uphill.T - np.vecdot(anchors, self._uphill), 0)
        longest = tuning.WIDTH * np.log1p(np.maximum(spare, 0) / self._rise)
        short = uphill + self._astray * (apart - uphill) <= longest
        return np.asarray((short | one_step) & (spare >= 0))

    def _next_level_cost(self, j: int, way: int) -> Floats:
        """The next level may cost twice what the last did, and far more if the one before cost less."""
        step = way * self._gaps[j] * (np.arange(len(self._gaps)) == j)
        here, back, further = ((self._anchors - levels * step).clip(*self._tried) for levels in range(3))
        (last, sd), (before, _) = self._fall(back, here), self._fall(further, back)
        # Where other parameters moved with the last level, the model may have given them its cost.
        last, before = np.maximum(last, 0) + tuning.LEVEL_SIGMAS * sd, np.maximum(before, 0)
        growth = min(np.expm1(self._gaps[j] / tuning.WIDTH), tuning.MOST_GROWTH)
        return np.asarray(2 * last + growth * np.maximum(last - before, 0))

    def _fall(self, start: Floats, end: Floats) -> Floats:
        return np.array(self._forecast.fall(start, end)) / self._largest


def _steepest_falls(runs: SafetyReadings) -> Floats:
    """To each anchor from any run nearby, within two widths.

    A steep rise can pass for a sudden shift, so runs that are close in time count as they were read.
    """
    apart, base = cdist(runs.x[runs.anchor], runs.x), 2 * tuning.WIDTH
    recent = np.abs(runs.turn - runs.turn[runs.anchor, None]) <= tuning.CLOSE_IN_TIME
    as_read, today = (margins - margins[runs.anchor, None] for margins in (runs.as_read, runs.today))
    falls = np.maximum(today, recent * as_read) * base / np.maximum(apart, base)
    return np.asarray(np.where(apart <= tuning.NEARBY, falls, 0).max(axis=1))
