"""What the planner sees, for figures and advice."""

import math
from dataclasses import replace

import numpy as np

from nextrun.acquisition.outlook import Outlook, Score
from nextrun.acquisition.scalarized import swept_weights
from nextrun.arrays import Bools, Floats
from nextrun.models.linalg import one_blas_thread
from nextrun.pareto import pareto_mask
from nextrun.planner.outlooks import outlook_of
from nextrun.planner.regions import permitted_region
from nextrun.planner.safety import safety_test
from nextrun.planner.search.search import Search
from nextrun.planner.searches import principal_directions
from nextrun.planner.strategy import guided_by
from nextrun.planner.surrogates import Surrogates
from nextrun.space.region import Region
from nextrun.space.space import Fixed

FRONT_POINTS = 12
MOST_REFERENCES = 2_000
WANTED_CHANCE, LEAST_CHANCE = 0.9, 0.5  # that the model's best settings are feasible


def acquisition_values(
    surrogates: Surrogates, points: Floats, fixed: Fixed = None, acquisition: str | None = None
) -> Floats:
    """What a run at each point is worth, on the model's own scale; NaN with no results."""
    with one_blas_thread():
        pins, rng = surrogates.space.pins(fixed), np.random.default_rng(0)
        outlook, seeds = outlook_of(surrogates, pins)
        if not outlook.quantities:
            return np.full(len(points), np.nan)
        method = surrogates.spec.method.model_copy(update={"acquisition": acquisition} if acquisition else {})
        references = points
        if method.acquisition == "ieci" and len(
            pool := Search.start(permitted_region(surrogates, pins), seeds, rng).pool
        ):
            references = pool[:: 1 + len(pool) // MOST_REFERENCES]
        strategy = guided_by(surrogates, outlook, pins, method)
        if acquisition:  # a named score is shown as it is defined
            strategy = replace(strategy, curious=False)
        return np.exp(strategy.step(references).score(points))


def safe_set(surrogates: Surrogates, points: Floats) -> Bools:
    """Where safe mode would allow a run."""
    with one_blas_thread():
        return safety_test(surrogates)(points)


def sample(surrogates: Surrogates, count: int, rng: np.random.Generator, fixed: Fixed = None) -> Floats:
    """Up to `count` points spread over what the rules allow."""
    return Region.whole(surrogates.space, surrogates.space.pins(fixed)).sample(count, rng)


def explained_variance(surrogates: Surrogates) -> Floats:
    """The share of each direction that `pca` finds, largest first."""
    with one_blas_thread():
        return principal_directions(surrogates)[1]


def model_best(surrogates: Surrogates, fixed: Fixed = None) -> Floats:
    """The settings with the best predicted outcomes that probably meet the limits, tried or not."""
    with one_blas_thread():
        pins, rng = surrogates.space.pins(fixed, need_context=True), np.random.default_rng(0)
        outlook, seeds = outlook_of(surrogates, pins)
        search = Search.start(permitted_region(surrogates, pins).passing(safety_test(surrogates)), seeds, rng)
        count = len(outlook.objectives)
        if not len(search.pool) or count < len(surrogates.spec.objectives) or not outlook.quantities:
            return surrogates.points[:0]
        found = [search.best(_expected(outlook, weights), rng) for weights in _sweep(count)]
        points = np.unique(np.concatenate(found), axis=0)
        forecast = outlook.forecast(points)
        likely = outlook.log_feasible(forecast) >= math.log(LEAST_CHANCE)
        return points[likely][pareto_mask(outlook.costs(forecast).T[likely])] if count else points[likely]


def _sweep(count: int) -> list[Floats]:
    """Weights for the ends of the front, then for places along it."""
    if count < 2:
        return [np.ones(count)]
    return [*(np.eye(count) + 1e-3), *(swept_weights(count, turn) for turn in range(FRONT_POINTS - count))]


def _expected(outlook: Outlook, weights: Floats) -> Score:
    """The largest weighted cost, negated, with a steep penalty for doubt about the limits."""
    ideal = (outlook.front.min(axis=0) if len(outlook.front) else outlook.typical)[:, None] - 0.5

    def score(points: Floats) -> Floats:
        forecast = outlook.forecast(points)
        log_chance = outlook.log_feasible(forecast)
        if not outlook.objectives:
            return log_chance
        terms = weights[:, None] * (outlook.costs(forecast) - ideal)
        doubt = np.maximum(math.log(WANTED_CHANCE) - log_chance, 0)
        return np.asarray(-terms.max(axis=0) - 0.01 * terms.sum(axis=0) - 100 * doubt)

    return score
