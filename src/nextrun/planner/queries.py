"""What the planner sees, for figures and advice."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nextrun import tuning
from nextrun.acquisition import AcquisitionContext, Score, swept_weights
from nextrun.arrays import Bools, Floats
from nextrun.models import one_blas_thread
from nextrun.pareto import pareto_mask
from nextrun.planner.contexts import context_of
from nextrun.planner.operating.compromise import expected_compromise
from nextrun.planner.operating.scatter import tolerances
from nextrun.planner.operating.tuning import ROBUST_CHANCE
from nextrun.planner.regions import other_than, permitted_region
from nextrun.planner.safety import safety_test
from nextrun.planner.search.search import Search
from nextrun.planner.search_regions import principal_directions
from nextrun.planner.strategy import model_based
from nextrun.planner.surrogates import Surrogates
from nextrun.space.region import Region
from nextrun.space.space import Fixed

MOST_REFERENCES = 2_000

Loss = Callable[[Floats], Floats]  # of costs with a row for each objective


def acquisition_values(
    surrogates: Surrogates, points: Floats, fixed: Fixed = None, acquisition: str | None = None
) -> Floats:
    """What a run at each point is worth, on the model's own scale; NaN with no results."""
    with one_blas_thread():
        fixed_features, rng = surrogates.space.fixed_features(fixed), np.random.default_rng(0)
        context, seeds = context_of(surrogates, fixed_features)
        if not context.quantities:
            return np.full(len(points), np.nan)
        method = surrogates.spec.method.model_copy(update={"acquisition": acquisition} if acquisition else {})
        references = points
        if method.acquisition == "ieci" and len(
            pool := Search.start(permitted_region(surrogates, fixed_features), seeds, rng).pool
        ):
            references = pool[:: 1 + len(pool) // MOST_REFERENCES]
        strategy = model_based(surrogates, context, fixed_features, method)
        if acquisition:  # a named score is shown as it is defined
            strategy = replace(strategy, exploring=False, compromise=None, widening=None)
        return np.exp(strategy.step(references).score(points))


def safe_set(surrogates: Surrogates, points: Floats) -> Bools:
    """Where safe mode would allow a run."""
    with one_blas_thread():
        return safety_test(surrogates)(points)


def sample(surrogates: Surrogates, count: int, rng: np.random.Generator, fixed: Fixed = None) -> Floats:
    """Up to `count` points spread over what the rules allow."""
    return Region.whole(surrogates.space, surrogates.space.fixed_features(fixed)).sample(count, rng)


def explained_variance(surrogates: Surrogates) -> Floats:
    """The share of each direction that `pca` finds, largest first."""
    with one_blas_thread():
        return principal_directions(surrogates)[1]


def model_best(surrogates: Surrogates, fixed: Fixed = None, front: bool = True) -> Floats:
    """The settings with the best predicted outcomes that probably meet the limits, tried or not.

    Where the goals have weights, the compromise comes first, and without `front` alone.
    """
    with one_blas_thread():
        fixed_features, rng = (
            surrogates.space.fixed_features(fixed, need_context=True),
            np.random.default_rng(0),
        )
        context, seeds = context_of(surrogates, fixed_features)
        search = Search.start(
            permitted_region(surrogates, fixed_features).passing(safety_test(surrogates)), seeds, rng
        )
        count = len(context.objectives)
        if not len(search.pool) or count < len(surrogates.spec.objectives) or not context.quantities:
            return surrogates.points[:0]
        robust = tolerances(surrogates.spec).any()
        wanted, effort = (ROBUST_CHANCE, 2) if robust else (tuning.WANTED_CHANCE, 1)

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
    """The loss, negated, with a steep penalty for doubt about the limits."""

    def score(points: Floats) -> Floats:
        forecast = context.forecast(points)
        log_chance = context.log_feasible(forecast)
        if not context.objectives:
            return log_chance
        doubt = np.maximum(math.log(wanted_chance) - log_chance, 0) / (1 - wanted_chance)
        return np.asarray(-loss(context.costs(forecast)) - 10 * doubt)

    return score
