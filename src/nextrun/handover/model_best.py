"""The settings that the models expect most of, tried or not."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from nextrun import tuning
from nextrun.acquisition import AcquisitionContext, swept_weights
from nextrun.acquisition.compromise import expected_compromise
from nextrun.acquisition.from_surrogates import context_of
from nextrun.acquisition.input_noise import tolerances
from nextrun.arrays import Bools, Floats, Score
from nextrun.handover.bad_runs import Breaches, Failures, only_failed
from nextrun.handover.coverage import Coverage
from nextrun.handover.supported_gains import supported_gains
from nextrun.models import one_blas_thread
from nextrun.pareto import pareto_mask
from nextrun.safety import safety_test
from nextrun.search.regions import other_than, permitted_region, within_runs
from nextrun.search.search import Search
from nextrun.space.region import Region
from nextrun.surrogates import Surrogates

Loss = Callable[[Floats], Floats]  # of costs with a row for each objective
NEGLIGIBLE = 0.02  # of the standard deviation of a goal's readings
FRONT_SHARE = 0.05  # of a goal's span on the front: how far a compromise moves as the ends are learnt


class ModelBest:
    """The settings with the best predicted outcomes that probably meet the limits.

    They keep away from runs that failed or broke a limit. They lie within the span of the runs at their own
    levels, and promise a gain only where the runs support it, unless nothing there will do.
    """

    def __init__(self, surrogates: Surrogates, fixed_features: Floats) -> None:
        self.surrogates, self.fixed_features = surrogates, fixed_features
        self.robust = bool(tolerances(surrogates.spec).any())
        self.wanted_chance = tuning.ROBUST_CHANCE if self.robust else tuning.WANTED_CHANCE
        with one_blas_thread():
            context, self.seeds = context_of(surrogates, fixed_features)
            self.compromise = expected_compromise(surrogates, context, fixed_features)
        # A plan shuns failures by degrees, to spare runs. Here they only rule settings out.
        self.context = replace(context, log_success=None)

    @cached_property
    def score(self) -> Score:
        """What the best setting maximizes. With several goals and no weights, it favours the first goal."""
        weights = _sweep(len(self.context.objectives))[0]
        loss = self.compromise.loss if self.compromise else _largest_cost(self.context, weights)
        return _expected(self.context, loss, self.wanted_chance)

    @property
    def region(self) -> Region:
        """The region in which the best setting was found."""
        return self._found[0].region

    @property
    def best(self) -> Floats:
        """The best setting as one row, or no row where none is likely to meet the limits."""
        return self._found[1]

    @cached_property
    def front(self) -> Floats:
        """Settings along the predicted Pareto front, a row each. No rows with fewer than two goals."""
        context, search, rng = self.context, self._found[0], np.random.default_rng(0)
        if len(context.objectives) < 2 or not len(self.best):
            return self.best[:0]
        with one_blas_thread():
            losses = (_largest_cost(context, weights) for weights in _sweep(len(context.objectives)))
            found = [search.best(_expected(context, loss, self.wanted_chance), rng) for loss in losses]
            points = np.unique(np.concatenate(found), axis=0)
            points = points[self._likely(points)]
            return points[pareto_mask(context.costs(context.forecast(points)).T)] if len(points) else points

    def as_good(self, other: Floats, point: Floats) -> bool:
        """Whether `other` is as sure a choice as `point`, and no goal is clearly worse there."""
        context, surrogates = self.context, self.surrogates
        with one_blas_thread():
            forecast = context.forecast(np.concatenate([other, point]))
            chances, costs = np.exp(context.log_feasible(forecast)), context.costs(forecast)
            allowed = self._allowed.contains(other)[0]
        models = [surrogates.model(goal.name) for goal in surrogates.spec.objectives]
        noise = np.sqrt([model.surrogate.noise if model else 0 for model in models])
        negligible = FRONT_SHARE * self.compromise.span if self.compromise else NEGLIGIBLE
        close = costs[:, 0] - costs[:, 1] <= np.maximum(noise, negligible)
        return bool(allowed and close.all() and chances[0] >= min(chances[1], tuning.WANTED_CHANCE))

    @cached_property
    def _found(self) -> tuple[Search, Floats]:
        surrogates, context = self.surrogates, self.context
        predicted = context.quantities and len(context.objectives) == len(surrogates.spec.objectives)
        with one_blas_thread():
            for region in self._regions():
                search = Search.start(region, self.seeds, rng := np.random.default_rng(0))
                if predicted and len(search.pool):
                    point = search.best(self.score, rng, effort=2 if self.robust or self.compromise else 1)
                    if self._likely(point)[0]:
                        return search, point
        return search, surrogates.points[:0]

    @cached_property
    def _allowed(self) -> Region:
        surrogates = self.surrogates
        region = permitted_region(surrogates, self.fixed_features)
        if surrogates.log_success:
            failures = Failures(surrogates)
            region = region.passing(other_than(surrogates.space, only_failed(surrogates)))
            region = region.passing(lambda points: failures.margin(points) >= 0)
        if len((breaches := Breaches.of(surrogates)).rows):
            region = region.passing(lambda points: breaches.margin(points) >= 0)
        return region.passing(safety_test(surrogates))

    def _regions(self) -> list[Region]:
        """The regions to search in turn, the narrowest first."""
        surrogates, region = self.surrogates, self._allowed
        near = within_runs(surrogates, region)
        coverage = Coverage(surrogates, [o.name for o in surrogates.spec.modelled], self.fixed_features)
        supported = near.passing(coverage.within_spans)
        for goal in surrogates.spec.objectives:
            if test := supported_gains(surrogates, goal, self.fixed_features):
                supported = supported.passing(test)
        return [supported, near, region]

    def _likely(self, points: Floats) -> Bools:
        """Which points probably meet the limits: without the scatter, if there is no room for it."""
        likely = self.context.log_feasible(self.context.forecast(points)) >= math.log(tuning.LEAST_CHANCE)
        if self.robust:
            likely |= self.surrogates.feasibility(points, noisy=False) >= tuning.LEAST_CHANCE
        return np.asarray(likely)


def _sweep(count: int) -> list[Floats]:
    """Weights for the ends of the front, then for places along it."""
    if count < 2:
        return [np.ones(count)]
    return [
        *(np.eye(count) + 1e-3),
        *(swept_weights(count, turn) for turn in range(tuning.FRONT_POINTS - count)),
    ]


def _largest_cost(context: AcquisitionContext, weights: Floats) -> Loss:
    ideal = (context.front.min(axis=0) if len(context.front) else context.typical)[:, None] - 0.5

    def loss(costs: Floats) -> Floats:
        terms = weights[:, None] * (costs - ideal)
        return np.asarray(terms.max(axis=0) + 0.01 * terms.sum(axis=0))

    return loss


def _expected(context: AcquisitionContext, loss: Loss, wanted_chance: float) -> Score:
    """The loss, negated, with a steep penalty for doubt about the limits.

    Each cost is taken a little on its bad side. The best of many means is where the model errs most.
    """
    sides = tuning.PRUDENCE * np.array([[-1.0], [1.0]])

    def score(points: Floats) -> Floats:
        forecast = context.forecast(points)
        log_chance = context.log_feasible(forecast)
        if not context.objectives:
            return log_chance
        shortfall = np.maximum(math.log(wanted_chance) - log_chance, 0) / (1 - wanted_chance)
        pairs = zip(context.objectives, forecast.marginals, strict=False)
        costs = np.array(
            [objective.cost(marginal.quantile(sides)).max(axis=0) for objective, marginal in pairs]
        )
        return np.asarray(-loss(costs) - 10 * shortfall)

    return score
