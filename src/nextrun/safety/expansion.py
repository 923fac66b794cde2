"""Runs that enlarge the safe set toward a goal outside it, after GoOSE (Turchetta et al. 2019).

The best safe setting soon lies on the limit, where only tiny steps can be certified. To travel
along the limit it is quicker to go back inside, take long steps there, and come out at the goal.
"""

import numpy as np

from nextrun.arrays import Floats, Score
from nextrun.models import squares
from nextrun.safety import tuning
from nextrun.safety.safe_set import SafeSet
from nextrun.search.search import Search
from nextrun.space.region import Region
from nextrun.surrogates import Surrogates


class Expansion:
    def __init__(
        self, surrogates: Surrogates, safe: SafeSet, region: Region, seeds: Floats, rng: np.random.Generator
    ) -> None:
        self._features, self._rng = surrogates.space.features, rng
        self._goals = Search.start(region.passing(safe.hopeful), seeds, rng)
        # Every limit was read on the same runs, so one cautious model tells what is new to them all.
        self._cautious = safe.bounds[0].cautious
        self._finished, self._planned = int(surrogates.runs.finished.sum()), 0
        if surrogates.runs.pending.any():
            self._plan(surrogates.points[surrogates.runs.pending][-tuning.KEPT_RUNS :])

    def choose(self, search: Search, worth: Score, effort: float) -> Floats:
        """The best safe point, or the best step toward a point that is worth much more."""
        point = search.best(
            lambda points: worth(points) + tuning.NOVELTY * self._novelty(points), self._rng, effort=effort
        )
        turn = self._finished + self._planned
        if turn % tuning.GREEDY_EVERY and self._planned < tuning.MOST_PLANNED and len(self._goals.pool):
            goal = self._goals.best(worth, self._rng, effort=tuning.GOAL_EFFORT * effort)
            if worth(goal)[0] > worth(point)[0] + tuning.WORTH_THE_WAY:
                point = search.best(self._toward(goal), self._rng, effort=effort)
        self._plan(point)
        return point

    def _toward(self, goal: Floats) -> Score:
        def score(points: Floats) -> Floats:
            away = squares(self._features(points) - self._features(goal))
            return np.asarray(tuning.STRIDE * self._novelty(points) - np.log(away + 1e-12))

        return score

    def _novelty(self, points: Floats) -> Floats:
        return np.log(self._cautious.predict(self._features(points))[1])

    def _plan(self, points: Floats) -> None:
        """Planned runs certify nothing, but there is no need to learn the same thing twice."""
        self._cautious = self._cautious.fantasize(self._features(points))
        self._planned += len(points)
