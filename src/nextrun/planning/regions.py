"""Where the next runs may be: what must hold of them, and where the chosen search looks."""

from collections.abc import Callable

import numpy as np

from nextrun.arrays import Bools, Floats
from nextrun.errors import NextrunError
from nextrun.pareto import pareto_mask
from nextrun.planning.belief import Belief, margin
from nextrun.search import narrowing
from nextrun.space.axes import Axes
from nextrun.space.region import Region, Test

CANCELLED_REACH = 0.02  # a continuous setting this close to a cancelled one is the same in practice
REPLAYED_BATCHES = 60


def permitted_region(belief: Belief, pins: Floats) -> Region:
    """Within the rules, the pins and the limits on formulas."""
    spec = belief.spec
    region = Region.whole(
        belief.space, pins, Axes(spec.parameters, digits) if (digits := _extra_digits(belief)) else None
    )
    for outcome in spec.limits:
        if formula := spec.formulas.get(outcome.name):
            region = region.passing(
                lambda points, o=outcome, f=formula: (
                    margin(o, f.evaluate(points)) >= -1e-9 * np.abs(f.evaluate(points))
                )
            )
    return region


def _extra_digits(belief: Belief) -> int:
    """Ranges get finer values once the best runs are only a few of the usual ones apart."""
    axes, done = belief.space.axes, np.flatnonzero(belief.runs.done)
    if len(done) < 12 or not axes.continuous.any():
        return 0
    best = belief.points[done[np.argsort(belief.rank[done])[:6]]]
    apart = np.abs(axes.to_unit(best) - axes.to_unit(best[:1]))[:, axes.continuous].max(axis=1)
    apart = np.sort(apart[apart > 0])
    return int(np.clip(np.ceil(np.log10(0.003 / apart[1])), 0, 6)) if len(apart) > 1 else 0


def within_reach(region: Region, point: Floats) -> Region:
    """No parameter moves further from the point than its `max_change`."""
    reach = np.array([parameter.max_change or np.inf for parameter in region.space.spec.parameters])
    return region if np.isinf(reach).all() else region.within(point - reach, point + reach)


def after_last_run(belief: Belief, region: Region) -> Region:
    made = np.flatnonzero(belief.runs.status != "cancelled")
    if not len(made):
        return region
    last = belief.points[made[-1]]
    near = within_reach(region, last)
    for j in np.flatnonzero(near.low > near.high):
        parameter = belief.spec.parameters[j]
        raise NextrunError(
            f"Run {belief.runs.number[made[-1]]} had {parameter.name} = {last[j]:g}, and no allowed value is "
            f"within max_change = {parameter.max_change:g} of that. Raise max_change, or allow a closer value."
        )
    return near


def other_than(belief: Belief, points: Floats) -> Test:
    taken = np.sort(np.append(belief.space.keys(points), np.iinfo(np.int64).max))

    def test(others: Floats) -> Bools:
        keys = belief.space.keys(others)
        return np.asarray(taken[taken.searchsorted(keys)] != keys)

    return test


def away_from_cancelled(belief: Belief, region: Region) -> Region:
    cancelled = belief.points[belief.runs.just_cancelled]
    if not len(cancelled):
        return region
    region, axes = region.passing(other_than(belief, cancelled)), region.axes
    if belief.spec.candidates is not None or not (axes.continuous & region.free).any():
        return region
    places, reach = axes.to_unit(cancelled[-50:]), np.where(axes.continuous, CANCELLED_REACH, 1e-9)
    return region.passing(
        lambda points: (np.abs(axes.to_unit(points)[:, None] - places) > reach).any(axis=2).all(axis=1)
    )


def searched_region(belief: Belief, region: Region, centre: Floats, seed: int) -> Region:
    """The part of the region that `search` asks for."""
    return _SEARCHES[belief.spec.method.search](belief, region, centre, seed)


def principal_directions(belief: Belief) -> tuple[Floats, Floats]:
    axes, finished = belief.space.axes, belief.runs.finished
    return narrowing.principal_directions(
        axes.to_unit(belief.points[finished]) * ~axes.categorical, belief.rank[finished]
    )


def _trust_region(belief: Belief, region: Region, centre: Floats, seed: int) -> Region:
    runs, objectives = belief.runs, belief.spec.objectives
    models = [model for objective in objectives if (model := belief.model(objective.name))]
    if not models:
        return region
    costs = belief.costs({objective.name: belief.values(objective.name) for objective in objectives})
    costs[~(runs.done & belief.within_limits)] = np.nan
    improved, sizes = [], []
    for batch in np.unique(runs.batch[runs.finished & (runs.batch > 0)])[-REPLAYED_BATCHES:]:
        earlier = costs[runs.batch < batch]
        front, new = earlier[pareto_mask(earlier)], costs[runs.batch == batch]
        unbeaten = (new[:, None] < front).any(axis=2).all(axis=1) & ~np.isnan(new).any(axis=1)
        improved.append(unbeaten.any() or not len(front))
        sizes.append(len(new))
    length = narrowing.trust_length(np.array(improved), sizes, len(centre))
    lengthscales = np.min([model.posterior.kernel.lengthscales for model in models], axis=0)
    return narrowing.trust_region(region, centre, length, lengthscales)


_SEARCHES: dict[str, Callable[[Belief, Region, Floats, int], Region]] = {
    "auto": lambda belief, region, centre, seed: region,
    "full": lambda belief, region, centre, seed: region,
    "trust_region": _trust_region,
    "pca": lambda belief, region, centre, seed: narrowing.principal_subspace(
        region, centre, *principal_directions(belief)
    ),
    "random_embedding": lambda belief, region, centre, seed: narrowing.random_embedding(
        region, centre, int(belief.runs.finished.sum()), seed
    ),
}
