"""Runs that take a running plant along its limit.

On the limit, a step sideways is only allowed with a step back, which costs more that day than it gains.
So a plant that took the best of each day would stay where it first met the limit.
"""

import math

import numpy as np

from nextrun.acquisition import AcquisitionContext
from nextrun.arrays import Bools, Floats, Score
from nextrun.models import squares
from nextrun.safety import tuning
from nextrun.safety.safe_set import SafeSet
from nextrun.search.search import Search
from nextrun.space.region import Region
from nextrun.surrogates import Surrogates


class Travel:
    def __init__(
        self,
        surrogates: Surrogates,
        safe: SafeSet,
        context: AcquisitionContext,
        region: Region,
        rng: np.random.Generator,
    ) -> None:
        """`region` is all that is permitted, however far from today's settings."""
        spec = surrogates.spec
        self._safe, self._rng, self._turn = safe, rng, int(surrogates.runs.finished.sum())
        self._context, self._region = context, region
        self._reach = tuning.MOVES_AHEAD * np.array([p.max_change or np.inf for p in spec.parameters])
        self._one_goal = spec.aim == "best" and len(spec.objectives) == len(self._context.objectives) == 1

    def choose(self, search: Search, worth: Score, effort: float) -> Floats:
        """The best safe point, or the one nearest to a better setting that is a few moves away."""
        point, features = search.best(worth, self._rng, effort=effort), self._context.features
        turn, self._turn = self._turn, self._turn + 1
        if not (self._one_goal and turn % tuning.GREEDY_EVERY):
            return point
        goal = self._goal(point, effort)
        if not len(goal) or search.region.in_box(goal)[0] & self._safe(goal)[0]:
            return point

        def nearness(points: Floats) -> Floats:
            return -squares(features(points) - features(goal))

        return search.best(nearness, self._rng, effort=tuning.GOAL_EFFORT * effort)

    def _goal(self, point: Floats, effort: float) -> Floats:
        """A clearly better setting that is expected to have as much margin, as one row. Or no row."""
        least_margin = self._safe.plant.least_margin
        margin, chance = least_margin(point)[0], min(self._log_feasible(point)[0], math.log(0.5))

        def as_safe(points: Floats) -> Bools:
            return np.asarray((least_margin(points) >= margin) & (self._log_feasible(points) >= chance))

        near = self._region.within(point[0] - self._reach, point[0] + self._reach)
        search = Search.start(near.passing(as_safe).passing(self._safe.ahead), point, self._rng, breadth=0.25)
        if not len(search.pool):
            return point[:0]
        goal = search.best(self._promise, self._rng, effort=tuning.GOAL_EFFORT * effort)
        return goal[self._promise(goal) > self._promise(point) + tuning.WORTH_THE_MOVES]

    def _promise(self, points: Floats) -> Floats:
        forecast = self._context.forecast(points)
        return np.asarray(tuning.GOAL_SIGMAS * forecast.sd[0] - self._context.costs(forecast)[0])

    def _log_feasible(self, points: Floats) -> Floats:
        return self._context.log_feasible(self._context.forecast(points))
