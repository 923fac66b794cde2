"""What the planner sees, for figures and advice."""

from dataclasses import replace

import numpy as np

from nextrun.acquisition.outlook import Outlook
from nextrun.acquisition.scalarized import swept_weights
from nextrun.arrays import Bools, Floats
from nextrun.errors import NothingToSuggest
from nextrun.models.linalg import one_blas_thread
from nextrun.pareto import pareto_mask
from nextrun.planning import regions
from nextrun.planning.belief import Belief
from nextrun.planning.safety import SafeSet
from nextrun.planning.strategy import Guided, outlook_of
from nextrun.search.search import Search
from nextrun.space.space import Fixed

FRONT_POINTS = 12


def acquisition_values(
    belief: Belief, points: Floats, fixed: Fixed = None, acquisition: str | None = None
) -> Floats:
    """What a run at each point is worth; NaN with no results. EI is in the outcome's units."""
    with one_blas_thread():
        pins = belief.space.pins(fixed)
        outlook, seeds = outlook_of(belief, pins)
        if not outlook.quantities:
            return np.full(len(points), np.nan)
        method = belief.spec.method.model_copy(update={"acquisition": acquisition} if acquisition else {})
        pool = Search.start(regions.permitted_region(belief, pins), seeds, np.random.default_rng(0)).pool
        values = np.exp(
            Guided(outlook, method, len(belief.runs)).step(pool[:2000] if len(pool) else points).score(points)
        )
    if (
        len(belief.spec.objectives) == 1
        and len(outlook.front)
        and (model := belief.model(belief.spec.objectives[0].name))
    ):
        values *= model.scale.spread
    return values


def safe_set(belief: Belief, points: Floats) -> Bools:
    """Where safe mode would allow a run."""
    with one_blas_thread():
        try:
            return SafeSet(belief)(points) if belief.spec.safety_limits else np.ones(len(points), dtype=bool)
        except NothingToSuggest:
            return np.zeros(len(points), dtype=bool)


def sample(belief: Belief, count: int, rng: np.random.Generator, fixed: Fixed = None) -> Floats:
    """Up to `count` points spread over what the rules allow."""
    from nextrun.space.region import Region

    return Region.whole(belief.space, belief.space.pins(fixed)).sample(count, rng)


def model_best(belief: Belief, fixed: Fixed = None) -> Floats:
    """The settings with the best predicted outcomes that probably meet the limits, tried or not."""
    with one_blas_thread():
        pins, rng = belief.space.pins(fixed, need_context=True), np.random.default_rng(0)
        outlook, seeds = outlook_of(belief, pins)
        region = regions.permitted_region(belief, pins)
        if belief.spec.safety_limits:
            try:
                region = region.passing(SafeSet(belief))
            except NothingToSuggest:
                return belief.points[:0]
        search, count = Search.start(region, seeds, rng), len(outlook.objectives)
        if not len(search.pool) or count < len(belief.spec.objectives) or not outlook.quantities:
            return belief.points[:0]
        sweep = [
            *(np.eye(count) + 1e-3),
            *(swept_weights(count, turn) for turn in range(FRONT_POINTS - count)),
        ]
        points = np.unique(
            np.concatenate(
                [search.best(_expected(outlook, w), rng) for w in sweep[: None if count > 1 else 1]]
            ),
            axis=0,
        )
        forecast = outlook.forecast(points)
        likely = outlook.log_feasible(forecast) >= np.log(0.5)
        return points[likely][pareto_mask(outlook.costs(forecast).T[likely])] if count else points[likely]


def _expected(outlook: Outlook, weights: Floats):
    ideal = (outlook.front.min(axis=0) if len(outlook.front) else outlook.typical)[:, None] - 0.5

    def score(points: Floats) -> Floats:
        forecast = outlook.forecast(points)
        doubt = np.maximum(np.log(0.9) - outlook.log_feasible(forecast), 0)
        if not len(outlook.objectives):
            return outlook.log_feasible(forecast)
        terms = weights[:, None] * (outlook.costs(forecast) - ideal)
        return -terms.max(axis=0) - 0.01 * terms.sum(axis=0) - 100 * doubt

    return score


def explained_variance(belief: Belief) -> Floats:
    """The share of each direction that `pca` finds, largest first."""
    with one_blas_thread():
        return regions.principal_directions(belief)[1] if belief.runs.finished.sum() > 1 else np.empty(0)
