"""The best runs against the settings most likely to beat them.

Each draw from the models is one process that fits the runs. In a draw, the *lead* of a setting is the
least by which the best runs would have to improve, in every objective, for one of them to match it.
With one objective, that is by how much it beats the best run. Leads are shares of each objective's
*span*: the way from a typical setting to the best.
"""

import numpy as np

from nextrun.analysis.ranking import Ranking, thinned
from nextrun.arrays import Floats
from nextrun.spec import Outcome

DRAWS = 128
MOST_BEST = 64  # runs of a long front that stand for it
FAR_RIVALS, NEAR_RIVALS = 160, 32  # settings drawn jointly with them: from anywhere, and for each step size
STEPS, NEIGHBOURS = (0.2, 0.07, 0.02), 256
OPTIMISM = 2.0  # standard deviations
LEAST_CHANCE = 0.05  # of being feasible, for a rival


class GainDraws:
    def __init__(self, ranking: Ranking) -> None:
        self._standing, self._surrogates = ranking, ranking.surrogates
        self._rng = np.random.default_rng(0)
        self._best = ranking.moved_to_held(self._surrogates.points[thinned(ranking.best, MOST_BEST)])
        self._best_costs = self._costs(self._best)
        typical = np.concatenate([self._costs(ranking.sample), self._best_costs[:1]])
        typical = typical[np.isfinite(typical).all(axis=1)]  # a formula can be undefined
        span = np.maximum(np.median(typical, axis=0) - self._best_costs.min(axis=0), typical.std(axis=0))
        self.span: Floats = np.where(span > 0, span, 1.0)

    @property
    def room(self) -> Floats:
        """By how much each objective could improve at all."""
        ranking = self._standing
        ideals = {
            o.name: np.array([_ideal(o, *self._surrogates.extent(o.name))]) for o in ranking.spec.objectives
        }
        ends = np.max if len(ideals) > 1 else np.min  # a front may gain at its worst end
        reached = np.minimum(ends(self._best_costs, axis=0), ends(ranking.costs[ranking.best], axis=0))
        return np.asarray(np.maximum(reached - self._surrogates.costs(ideals)[0], 0))

    def drawn_gains(self) -> Floats:
        """For each draw and objective, by how much the leading rival beats the best run closest to it."""
        rivals = self._rivals()
        if not len(rivals):
            return np.zeros((DRAWS, len(self.span)))
        costs = self._drawn_costs(np.concatenate([self._best, rivals]))
        best, others = np.split(costs, [len(self._best)], axis=1)
        # One threshold for a whole draw: neighbours are feasible together, not each by its own luck.
        feasible = self._surrogates.feasibility(rivals) > np.linspace(0, 1, DRAWS + 2)[1:-1, None]
        draws = np.arange(DRAWS)
        leader = np.where(feasible, self._leads(best, others), -np.inf).argmax(axis=1)
        gaps = best - others[draws, leader, None]
        closest = (gaps / self.span).max(axis=2).argmin(axis=1)
        gains: Floats = gaps[draws, closest].clip(min=0) * feasible[draws, leader, None]
        return gains

    def _drawn_costs(self, points: Floats) -> Floats:
        names = [objective.name for objective in self._standing.spec.objectives]
        drawn = self._surrogates.draws(names, points, DRAWS, self._rng)
        costs = self._surrogates.costs({name: values.ravel() for name, values in drawn.items()})
        costs = costs.reshape(DRAWS, len(points), -1)
        return np.where(np.isnan(costs), np.fmax.reduce(costs, axis=1, keepdims=True), costs)  # undefined

    def _rivals(self) -> Floats:
        found = [self._most_promising(self._standing.sample, FAR_RIVALS)]
        if self._standing.spec.candidates is None:
            for step in STEPS:
                parents = np.concatenate([self._best, found[-1][:8]])
                found.append(self._most_promising(self._neighbours(parents, step), NEAR_RIVALS))
        return np.unique(np.concatenate(found), axis=0)

    def _neighbours(self, parents: Floats, step: float) -> Floats:
        region, rng = self._standing.region, self._rng
        starts = parents[rng.integers(len(parents), size=NEIGHBOURS)]
        return region.near(starts, region.moves(np.full(NEIGHBOURS, step), rng), rng)

    def _most_promising(self, points: Floats, count: int) -> Floats:
        if not len(points):
            return points
        costs = self._costs(points, OPTIMISM)
        chance = np.where(np.isfinite(costs).all(axis=1), self._surrogates.feasibility(points), np.nan)
        leads = self._leads(self._best_costs, costs)
        order = np.argsort(-np.where(leads > 0, leads * chance, leads))
        return points[order[chance[order] > LEAST_CHANCE][:count]]

    def _leads(self, best: Floats, rivals: Floats) -> Floats:
        """From costs of shape [..., points, objectives] to leads of shape [..., rivals]."""
        best, rivals = (np.ascontiguousarray(np.moveaxis(c / self.span, -1, 0)) for c in (best, rivals))
        leads = np.full(rivals.shape[1:], np.inf)
        for i in range(best.shape[-1]):
            np.minimum(leads, (best[..., i, None] - rivals).max(axis=0), out=leads)
        return leads

    def _costs(self, points: Floats, optimism: float = 0.0) -> Floats:
        estimates = {o.name: self._surrogates.outcome(o.name, points) for o in self._standing.spec.objectives}
        costs = self._surrogates.costs({name: mean for name, (mean, _) in estimates.items()})
        hoped: Floats = costs - optimism * np.column_stack([sd for _, sd in estimates.values()])
        return hoped


def _ideal(outcome: Outcome, low: float, high: float) -> float:
    return outcome.goal if isinstance(outcome.goal, float) else high if outcome.goal == "max" else low
