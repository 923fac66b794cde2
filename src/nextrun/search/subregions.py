"""The part of a region that each `search` looks in, worked out from the runs."""

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats
from nextrun.models import OutcomeModel
from nextrun.pareto import pareto_mask
from nextrun.search import narrowing
from nextrun.search.regions import widest_gaps
from nextrun.space.region import Region
from nextrun.surrogates import Surrogates

REPLAYED_BATCHES = 200


def searched_region(
    surrogates: Surrogates, region: Region, centre: Floats, rng: np.random.Generator
) -> Region:
    """The region itself where the search is "full", or has no model to go by."""
    spec, models = surrogates.spec, _models(surrogates)
    if spec.method.search in ("auto", "full") or not models:
        return region
    if spec.method.search == "trust_region":
        lengthscales = np.min([model.smoothness.lengthscales[: len(centre)] for model in models], axis=0)
        length = narrowing.trust_length(_batch_record(surrogates), int(region.free.sum()))
        return narrowing.trust_region(region, centre, length, lengthscales, widest_gaps(surrogates.space))
    if spec.method.search == "pca":
        return narrowing.principal_subspace(
            region, centre, *principal_directions(surrogates, region.free), rng
        )
    return narrowing.random_embedding(region, centre, int(surrogates.runs.finished.sum()), spec.seed or 0)


def principal_directions(surrogates: Surrogates, free: Bools | bool = True) -> tuple[Floats, Floats]:
    """The directions along which the outcomes change most, with each one's share; none with no model."""
    axes, finished = surrogates.space.axes, np.flatnonzero(surrogates.runs.finished)
    best_first = surrogates.points[
        finished[np.argsort(surrogates.rank[finished], kind="stable")[: tuning.SLOPE_RUNS]]
    ]
    moved = np.eye(len(axes.low))[free & ~axes.categorical]
    slopes = [
        np.array([_slopes(surrogates, model, point, moved) for point in best_first])
        for model in _models(surrogates)
    ]
    if not slopes or not len(moved):
        return moved[:0], np.empty(0)
    directions, shares = narrowing.principal_directions(np.array(slopes))
    return directions @ moved, shares


def _slopes(surrogates: Surrogates, model: OutcomeModel, point: Floats, moved: Floats) -> Floats:
    """How much the model's mean changes across a point, along each of some directions."""
    axes = surrogates.space.axes
    ends = axes.from_unit(axes.to_unit(point) + tuning.SLOPE_STEP * np.concatenate([moved, -moved]))
    ahead, behind = np.split(
        model.surrogate.mean(surrogates.space.features(np.where(axes.categorical, point, ends))), 2
    )
    return np.asarray(ahead - behind)


def _models(surrogates: Surrogates) -> list[OutcomeModel]:
    """Of the objectives, or of the limits where no objective is measured."""
    for outcomes in (surrogates.spec.objectives, surrogates.spec.limits):
        if models := [model for outcome in outcomes if (model := surrogates.model(outcome.name))]:
            return models
    return []


def _batch_record(surrogates: Surrogates) -> list[tuple[bool, int]]:
    """For each of the latest batches, whether it moved the front, and how many of its runs are finished."""
    runs, objectives = surrogates.runs, surrogates.spec.objectives
    if not objectives:
        return []
    costs = surrogates.proven_costs(
        {objective.name: surrogates.readings(objective.name) for objective in objectives}
    )
    finished = runs.finished
    feasible = runs.done & surrogates.within_limits & surrogates.obeys_rules & ~np.isnan(costs).any(axis=1)
    batches = np.unique(runs.batch[finished & (runs.batch > 0)])[-REPLAYED_BATCHES:]
    front, record = costs[feasible & ~np.isin(runs.batch, batches)], []
    for batch in batches:
        rows, front = runs.batch == batch, front[pareto_mask(front)]
        new = costs[rows & feasible]
        if len(front):
            record.append((any((cost < front).any(axis=1).all() for cost in new), int(finished[rows].sum())))
        front = np.concatenate([front, new])
    return record
