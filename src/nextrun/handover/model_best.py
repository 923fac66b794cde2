"""The settings that the models expect most of, tried or not."""

import math
from collections.abc import Callable

import numpy as np

from nextrun import tuning
from nextrun.acquisition import AcquisitionContext, swept_weights
from nextrun.acquisition.compromise import expected_compromise
from nextrun.acquisition.from_surrogates import context_of
from nextrun.acquisition.scatter import tolerances
from nextrun.arrays import Floats, Score
from nextrun.models import one_blas_thread
from nextrun.pareto import pareto_mask
from nextrun.safety import safety_test
from nextrun.search.regions import other_than, permitted_region, within_runs
from nextrun.search.search import Search
from nextrun.space.region import Region
from nextrun.space.space import Fixed
from nextrun.surrogates import Surrogates

Loss = Callable[[Floats], Floats]  # of costs with a row for each objective


def model_best(surrogates: Surrogates, fixed: Fixed = None, front: bool = True) -> Floats:
    """The settings with the best predicted outcomes that probably meet the limits, tried or not.

    They lie within the span of the runs, unless nothing there will do. Where the goals have weights, the
    compromise comes first, and without `front` alone.
    """
    fixed_features = surrogates.space.fixed_features(fixed, need_context=True)
    with one_blas_thread():
        region = permitted_region(surrogates, fixed_features).passing(safety_test(surrogates))
    points = _best_in(surrogates, within_runs(surrogates, region), fixed_features, front)
    return points if len(points) else _best_in(surrogates, region, fixed_features, front)


def _best_in(surrogates: Surrogates, region: Region, fixed_features: Floats, front: bool) -> Floats:
    with one_blas_thread():
        (context, seeds), rng = context_of(surrogates, fixed_features), np.random.default_rng(0)
        search = Search.start(region, seeds, rng)
        count = len(context.objectives)
        if not len(search.pool) or count < len(surrogates.spec.objectives) or not context.quantities:
            return surrogates.points[:0]
        robust = tolerances(surrogates.spec).any()
        wanted, effort = (tuning.ROBUST_CHANCE, 2) if robust else (tuning.WANTED_CHANCE, 1)

        def likely_best(losses: list[Loss], effort: float) -> Floats:
            found = [search.best(_expected(context, loss, wanted), rng, effort=effort) for loss in losses]
            points = np.unique(np.concatenate(found), axis=0)
            forecast = context.forecast(points)
            likely = context.log_feasible(forecast) >= math.log(tuning.LEAST_CHANCE)
            if robust and len(losses) == 1:  # with too little room anywhere, the nearest miss still helps
                likely |= surrogates.feasibility(points, noisy=False) >= tuning.LEAST_CHANCE
            return points[likely][pareto_mask(context.costs(forecast).T[likely])] if count else points[likely]

        compromise = expected_compromise(surrogates, context, fixed_features)
        first = likely_best([compromise.loss], 2) if compromise else surrogates.points[:0]
        if compromise and not front:
            return first
        rest = likely_best(
            [_largest_cost(context, weights) for weights in _sweep(count)], effort if count < 2 else 1
        )
        return np.concatenate([first, rest[other_than(surrogates.space, first)(rest)]])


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
        doubt = np.maximum(math.log(wanted_chance) - log_chance, 0) / (1 - wanted_chance)
        pairs = zip(context.objectives, forecast.marginals, strict=False)
        costs = np.array(
            [objective.cost(marginal.quantile(sides)).max(axis=0) for objective, marginal in pairs]
        )
        return np.asarray(-loss(costs) - 10 * doubt)

    return score
