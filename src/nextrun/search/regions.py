"""What must hold of the next runs: the rules, the fixed features, `max_change`, and that they are new."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from nextrun import tuning
from nextrun.arrays import Bools, Floats
from nextrun.constraints import Formula, Rule
from nextrun.errors import NextrunError
from nextrun.space.axes import Axes
from nextrun.space.region import Region, Test
from nextrun.space.space import Space
from nextrun.spec import Spec
from nextrun.surrogates import Surrogates
from nextrun.wording import setting_text

MOST_CANCELLED = 50
MOST_LEVELS = 1_000  # more are as good as a continuous range
MOST_EXTRA_DIGITS = 6
MOVES = 5  # values of a range within max_change, each way


def permitted_region(surrogates: Surrogates, fixed_features: Floats, finer: int = 0) -> Region:
    """Within the rules, the fixed features and the limits on formulas. `finer` adds digits."""
    spec = surrogates.spec
    digits = min(_digits_to_move(surrogates) + finer, MOST_EXTRA_DIGITS)
    limits = list(formula_limits(spec))
    region = Region.whole(surrogates.space, fixed_features, surrogates.space.finer_axes(digits), limits)
    for limit in limits:
        region = region.passing(limit.holds)
    for outcome in spec.objectives:
        if formula := spec.formulas.get(outcome.name):
            region = region.passing(partial(_defined, formula))
    return region


def _defined(formula: Formula, points: Floats) -> Bools:
    return np.isfinite(formula.evaluate(points))


def formula_limits(spec: Spec) -> Iterator[Rule]:
    for outcome in spec.limits:
        for relation, limit in ((">=", outcome.min), ("<=", outcome.max)):
            if outcome.name in spec.formulas and limit is not None:
                yield Rule(f"({outcome.formula}) {relation} {setting_text(limit)}", spec.parameters)


def _digits_to_move(surrogates: Surrogates) -> int:
    """Ranges get finer values where `max_change` would leave only a few."""
    axes = surrogates.space.axes
    needed = MOVES * axes.step / _max_changes(surrogates.spec)
    return math.ceil(math.log10(needed[axes.continuous].max(initial=1)))


def _max_changes(spec: Spec) -> Floats:
    return np.array([parameter.max_change or np.inf for parameter in spec.parameters])


def within_reach(region: Region, point: Floats) -> Region:
    """No parameter moves further from the point than its `max_change`, if it applies there."""
    reach = _max_changes(region.space.spec)
    if np.isinf(reach).all():
        return region
    reach[~region.space.conditions.applies(point[None])[0]] = np.inf
    reach += 4 * np.spacing(np.abs(point) + np.nan_to_num(reach, posinf=0))  # 0.7 + 0.1 must reach 0.8
    return region.within(point - reach, point + reach)


def after_last_run(surrogates: Surrogates, region: Region) -> Region:
    """Within `max_change` of the latest run that was not cancelled."""
    made = surrogates.whole.timeline.present
    if not len(made):
        return region
    last = surrogates.points[made[-1]]
    near = within_reach(region, last)
    for j in np.flatnonzero(near.low > near.high):
        parameter = surrogates.spec.parameters[j]
        wanted = "no allowed value is" if region.free[j] else f"{setting_text(region.low[j])} is not"
        raise NextrunError(
            f"Run {surrogates.runs.number[made[-1]]} had {parameter.name} = {setting_text(last[j])}, and "
            f"{wanted} within max_change = {parameter.max_change:g} of that. "
            "Raise max_change, or go there in steps."
        )
    return near


def within_runs(surrogates: Surrogates, region: Region) -> Region:
    """With each free number between the lowest and highest value that a done run had, where it can be."""
    points, axes = surrogates.points[surrogates.runs.done], region.axes
    applies = surrogates.space.conditions.applies(points)
    low, high = (
        np.where(applies, points, np.inf).min(axis=0, initial=np.inf),
        np.where(applies, points, -np.inf).max(axis=0, initial=-np.inf),
    )
    near = region.within(np.where(low <= high, low, -np.inf), np.where(low <= high, high, np.inf))
    narrowed = region.free & ~axes.categorical & (near.low <= near.high)
    return region.within(np.where(narrowed, near.low, -np.inf), np.where(narrowed, near.high, np.inf))


def other_than(space: Space, points: Floats) -> Test:
    taken = np.sort(np.append(space.keys(points), np.iinfo(np.int64).max))

    def test(others: Floats) -> Bools:
        keys = space.keys(others)
        return np.asarray(taken[taken.searchsorted(keys)] != keys)

    return test


def away_from_cancelled(surrogates: Surrogates, region: Region) -> Region:
    """Not at the runs that were just cancelled, nor a hair's breadth from them."""
    cancelled = surrogates.points[surrogates.runs.just_cancelled]
    if not len(cancelled):
        return region
    region, axes = region.passing(other_than(surrogates.space, cancelled)), region.axes
    if surrogates.spec.candidates is not None or not (axes.continuous & region.free).any():
        return region
    places, width = (
        axes.to_unit(cancelled[-MOST_CANCELLED:]),
        axes.to_unit(region.high) - axes.to_unit(region.low),
    )
    # All of them together leave most of the region open, even a narrow one.
    reach = np.where(axes.continuous, min(tuning.CANCELLED_REACH, 0.2 / len(places)) * width, 0) + 1e-9

    def test(points: Floats) -> Bools:
        unit = axes.to_unit(points)
        return np.asarray(np.all([(np.abs(unit - place) > reach).any(axis=1) for place in places], axis=0))

    return region.passing(test)


def levels_of(space: Space, j: int) -> Floats:
    """The places from 0 to 1 that a number can take, in order. Empty where it is as good as continuous."""
    axes, candidates = space.axes, space.spec.candidates
    if candidates is not None and not space.spec.parameters[j].context:
        values = np.unique(candidates[space.conditions.applies(candidates)[:, j], j])
    elif axes.counts[j] <= MOST_LEVELS:
        values = axes.levels(j)
    else:
        return np.empty(0)
    return Axes([space.spec.parameters[j]]).to_unit(values[:, None])[:, 0]


def widest_gaps(space: Space) -> Floats:
    """For each parameter, the longest step between neighbouring levels; 0 for a category."""
    gaps = np.zeros(len(space.spec.parameters))
    for j in np.flatnonzero(~space.axes.categorical).tolist():
        gaps[j] = np.diff(levels_of(space, j)).max(initial=0)
    return gaps
