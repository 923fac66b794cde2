"""Runs that enlarge the safe set toward a goal outside it, after GoOSE (Turchetta et al. 2019).

The best safe setting soon lies on the limit, where only tiny steps can be vouched for. To travel
along the limit it is quicker to go back inside, take long steps there, and come out at the goal.
"""

import math

import numpy as np

from nextrun.acquisition.outlook import Score
from nextrun.arrays import Floats
from nextrun.models.kernel import squares
from nextrun.planner.safety.safe_set import KEPT_RUNS, SafeSet
from nextrun.planner.search.search import Search
from nextrun.planner.surrogates import Surrogates
from nextrun.space.region import Region

GREEDY_EVERY = 3  # the campaign may end at any time, so these runs take what can be had now
WORTH_THE_WAY = math.log(3)  # how much better than the best safe setting a goal must score
STRIDE = 0.3  # the weight of a long step, against closeness to the goal
NOVELTY = 1.0  # the weight of a long step, against the acquisition
GOAL_EFFORT = 0.5
MOST_PLANNED = 30  # with so many runs waiting, more of them bring a goal no closer


class Expansion:
    def __init__(
        self, surrogates: Surrogates, safe: SafeSet, region: Region, seeds: Floats, rng: np.random.Generator
    ) -> None:
        self._features, self._rng = surrogates.space.features, rng
        self._goals = Search.start(region.passing(safe.hopeful), seeds, rng)
        # Every limit was read on the same runs, so one cautious model tells what is new to them all.
        self._doubt, self._noise = safe.bounds[0].cautious, safe.bounds[0].cautious_noise
        self._finished, self._planned = int(surrogates.runs.finished.sum()), 0
        if surrogates.runs.pending.any():
            self._plan(surrogates.points[surrogates.runs.pending][-KEPT_RUNS:])

    def choose(self, search: Search, worth: Score, effort: float) -> Floats:
        """The best safe point, or the best step toward a point that is worth much more."""
        point = search.best(
            lambda points: worth(points) + NOVELTY * self._novelty(points), self._rng, effort=effort
        )
        turn = self._finished + self._planned
        if turn % GREEDY_EVERY and self._planned < MOST_PLANNED and len(self._goals.pool):
            goal = self._goals.best(worth, self._rng, effort=GOAL_EFFORT * effort)
            if worth(goal)[0] > worth(point)[0] + WORTH_THE_WAY:
                point = search.best(self._toward(goal), self._rng, effort=effort)
        self._plan(point)
        return point

    def _toward(self, goal: Floats) -> Score:
        def score(points: Floats) -> Floats:
            away = squares(self._features(points) - self._features(goal))
            return np.asarray(STRIDE * self._novelty(points) - np.log(away + 1e-12))

        return score

    def _novelty(self, points: Floats) -> Floats:
        return np.log(self._doubt.predict(self._features(points))[1])

    def _plan(self, points: Floats) -> None:
        """Planned runs vouch for nothing, but there is no need to learn the same thing twice."""
        self._doubt = self._doubt.given(self._features(points), self._noise)
        self._planned += len(points)
